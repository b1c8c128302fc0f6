"""Megatron's datasets, and the file that lists them for the trainer."""

import json
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import orjson

from corpusmill.base.errors import UserError
from corpusmill.base.paths import JobId
from corpusmill.config.outputs import UINT16_IDS, Megatron
from corpusmill.corpus.shards import SPLITS
from corpusmill.jobs.claims import Claim
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.outputs.checks import expect
from corpusmill.outputs.facts import TokenFileFacts
from corpusmill.stages.outputs.base import (
    PLAIN,
    OutputStage,
    SplitOutput,
    TokenOutput,
    documents_in,
    possible_splits,
    written,
)

#: By split, as Megatron takes them: prefixes, each after its weight if they have weights.
Blends = Mapping[str, Sequence[str | float] | None]


def dataset_file(project: Project, name: str, extension: str) -> Path:
    """A file of the dataset of a shard, a merged split or a source's split."""
    return project.paths.deliverable("megatron", name + TokenizeStage().options(project).suffix + extension)


def _verify_dataset(project: Project, ledger: Ledger, documents: int) -> None:
    from corpusmill.outputs.megatron_index import check_dataset

    tokens, index = written(project, ledger, ".bin"), written(project, ledger, ".idx")
    check_dataset(tokens, index, ledger.facts(TokenFileFacts), documents)


def write_blends(blends: Blends, path: Path) -> None:
    # Escaped to ASCII, since Megatron opens the file in the locale's encoding.
    path.write_text(json.dumps(blends, indent=2) + "\n")


def check_blends(path: Path) -> None:
    for blend in orjson.loads(path.read_bytes()).values():
        for prefix in (item for item in blend or () if isinstance(item, str)):
            expect(all(Path(prefix + end).is_file() for end in (".bin", ".idx")), path, f"{prefix} is missing")


def usage_lines(project: Project, blends: Blends, file: Path, more: Sequence[list[str]] = ()) -> list[str]:
    """The trainer's flags for these blends, which are in `file`."""
    if TokenizeStage().options(project).split_sentences:
        # The scripts for BERT and T5 take the splits from these flags, and do not read the file.
        lines = [[f"--{split}-data-path", *map(str, blend)] for split, blend in blends.items() if blend]
    else:
        lines = [["--per-split-data-args-path", str(file)]]
    tokenizer = [
        "--tokenizer-type",
        "HuggingFaceTokenizer",
        "--tokenizer-model",
        str(project.paths.tokenizer.resolve()),
    ]
    return [shlex.join(line) for line in (*lines, *more, tokenizer)]


class TokenizeStage(TokenOutput[Megatron]):
    name = "tokenize"
    # A `tokenize.py` beside the other scripts would hide the standard library's module from all of them.
    script = "tokenize_shard"
    output = "megatron"
    indifferent_to = ("merge", "by_source")
    must_match = ("split_sentences", "prepend_bos", "ends_documents")

    def revision_for(self, settings: Any) -> int:
        return self.revision + bool(settings.get("split_sentences"))

    def check_width(self, project: Project, vocab_size: int) -> None:
        if self.options(project).dtype == "uint16" and vocab_size > UINT16_IDS:
            raise UserError(f"{vocab_size:,} ids do not fit uint16. Set `outputs.megatron.dtype` to `int32` or `auto`.")

    def claims(self, project: Project) -> Sequence[Claim]:
        suffix = self.options(project).suffix
        return [("megatron", PLAIN.files(project, "", f"{suffix}.bin", f"{suffix}.idx"))]

    def verify(self, project: Project, ledger: Ledger) -> None:
        _verify_dataset(project, ledger, documents_in(ledger))

    def figures(self, project: Project, ledgers: Sequence[Ledger]) -> dict[str, Any]:
        facts = ledgers[0].facts(TokenFileFacts)
        return super().figures(project, ledgers) | {"dtype": facts.dtype, "eod_id": facts.eod_id}


class MergeStage(SplitOutput[Megatron]):
    name = "merge"
    output = "megatron"
    joins = "tokenize"
    indifferent_to = ("by_source",)
    reads_work_files = False

    @property
    def switch(self) -> str:
        return "outputs.megatron.merge"

    def is_on(self, project: Project) -> bool:
        return super().is_on(project) and self.options(project).merge

    def checked_first(self, project: Project, job: JobId) -> Sequence[JobId]:
        return self.needs(project, job)

    def claims(self, project: Project) -> Sequence[Claim]:
        stems = (split + self.options(project).suffix for split in possible_splits(project))
        return [("megatron", stem + extension) for stem in stems for extension in (".bin", ".idx")]

    def verify(self, project: Project, ledger: Ledger) -> None:
        shards = project.shards(JobId.parse(ledger.job).names[0])
        _verify_dataset(project, ledger, sum(shard.documents for shard in shards.values()))


class DataArgsStage(OutputStage[Megatron]):
    name = "data_args"
    output = "megatron"
    names_its_folder = True
    reads_work_files = False

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        # The names follow from the layout alone, so rebuilding a shard does not rewrite the list.
        return [JobId("layout")]

    def settings(self, project: Project, job: JobId) -> Any:
        options = self.options(project)
        values = {"folder": str(self.folder(project)), "merge": options.merge, "suffix": options.suffix}
        # The layout says nothing of earlier folders, nor of the shards that `remove` has emptied.
        earlier = [self.own_prefixes(run, split) for run in self.runs(project)[:-1] for split in SPLITS]
        emptied = [name for name in project.removals().shards if name not in project.shards()]
        return values | {name: found for name, found in {"earlier": earlier, "emptied": emptied}.items() if found}

    def claims(self, project: Project) -> Sequence[Claim]:
        return [("megatron", "data_args.json")]

    def prefixes(self, project: Project) -> dict[str, list[str] | None]:
        """Lists, because Megatron would split a string at the spaces in a folder's name."""
        runs = self.runs(project)
        return {split: [it for run in runs for it in self.own_prefixes(run, split)] or None for split in SPLITS}

    def own_prefixes(self, run: Project, split: str) -> list[str]:
        options, shards = self.options(run), list(run.shards(split))
        return [
            f"{self.folder(run) / name}{options.suffix}" for name in ([split] if options.merge and shards else shards)
        ]

    def verify(self, project: Project, ledger: Ledger) -> None:
        check_blends(written(project, ledger))

    def report(self, project: Project, ledgers: Sequence[Ledger]) -> Mapping[str, Any]:
        if not ledgers:
            return {}
        usage = usage_lines(project, self.prefixes(project), self.folder(project) / "data_args.json")
        return {"outputs": {"megatron": {"usage": usage}}}


STAGES: list[OutputStage[Any]] = [TokenizeStage(), MergeStage(), DataArgsStage()]
