"""Megatron's datasets, and the file that lists them for the trainer."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from corpusmill.base.errors import UserError
from corpusmill.base.paths import JobId
from corpusmill.config.outputs import UINT16_IDS, Megatron
from corpusmill.corpus.shards import SPLITS
from corpusmill.jobs.claims import Claim
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.outputs.facts import TokenFileFacts
from corpusmill.stages.outputs.base import (
    PLAIN,
    OutputStage,
    SplitOutput,
    TokenOutput,
    documents_in,
    possible_splits,
    tokens_in,
    written,
)
from corpusmill.stages.outputs.megatron_flags import (
    Dataset,
    check_blends,
    content_of,
    data_flags,
    flags_report,
    weighted,
)


def dataset_file(project: Project, name: str, extension: str) -> Path:
    """A file of the dataset of a shard, a merged split or a source's split."""
    return project.paths.deliverable("megatron", name + TokenizeStage().options(project).suffix + extension)


def dataset_prefix(run: Project, name: str) -> str:
    return f"{TokenizeStage().folder(run) / name}{TokenizeStage().options(run).suffix}"


def _whole_split(run: Project, split: str) -> list[JobId]:
    """The jobs of the fewest datasets that hold one folder's split. An earlier release merged only when told to."""
    merge = JobId(MergeStage.name, (split,))
    if merge in MergeStage().targets(run) and (MergeStage().options(run).merge or run.paths.ledger(merge).exists()):
        return [merge]
    return [JobId(TokenizeStage.name, (shard,)) for shard in run.shards(split)]


def split_datasets(run: Project, split: str) -> list[Dataset]:
    ledgers = {job.names[0]: run.ledger(job.stage, *job.names) for job in _whole_split(run, split)}
    return [Dataset(name, dataset_prefix(run, name), tokens_in([it]), content_of(it)) for name, it in ledgers.items()]


def _verify_dataset(project: Project, ledger: Ledger, documents: int) -> None:
    from corpusmill.outputs.megatron_index import check_dataset

    tokens, index = written(project, ledger, ".bin"), written(project, ledger, ".idx")
    check_dataset(tokens, index, ledger.facts(TokenFileFacts), documents)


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

    def _may_join(self, project: Project, split: str) -> bool:
        return split != "train" or self.options(project).merges_training(project.config.shards.count)

    def jobs(self, project: Project) -> Sequence[tuple[str, ...]]:
        """Megatron repeats a lone dataset for as many evaluations as a run has."""
        fewest = 1 if self.options(project).merge else 2
        return [(it,) for it in SPLITS if self._may_join(project, it) and len(project.shards(it)) >= fewest]

    def settings(self, project: Project, job: JobId) -> Any:
        """The bytes are the same whatever has asked for them."""
        return super().settings(project, job) | {"merge": True}

    def checked_first(self, project: Project, job: JobId) -> Sequence[JobId]:
        return self.needs(project, job)

    def claims(self, project: Project) -> Sequence[Claim]:
        splits = (split for split in possible_splits(project) if self._may_join(project, split))
        stems = (split + self.options(project).suffix for split in splits)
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
        # The names follow from the layout, so a rebuilt shard does not rewrite the list. A merge that no setting
        # names may come later than the folder.
        return [JobId("layout"), *([] if self.options(project).merge else MergeStage().targets(project))]

    def settings(self, project: Project, job: JobId) -> Any:
        options = self.options(project)
        values = {"folder": str(self.folder(project)), "merge": bool(options.merge), "suffix": options.suffix}
        # The layout says nothing of earlier folders, nor of the shards that `remove` has emptied.
        earlier = [self._prefixes_of(run, split) for run in self.runs(project)[:-1] for split in SPLITS]
        emptied = [name for name in project.removals().shards if name not in project.shards()]
        declines = options.merge is False and options.needs_merging(project.config.shards.count)
        further = {"earlier": earlier, "emptied": emptied, "declines_merge": declines}
        return values | {name: found for name, found in further.items() if found}

    def claims(self, project: Project) -> Sequence[Claim]:
        return [("megatron", "data_args.json")]

    def prefixes(self, project: Project) -> dict[str, list[str] | None]:
        """Lists, because Megatron would split a string at the spaces in a folder's name."""
        runs = self.runs(project)
        return {split: [it for run in runs for it in self._prefixes_of(run, split)] or None for split in SPLITS}

    def _prefixes_of(self, run: Project, split: str) -> list[str]:
        return [dataset_prefix(run, *job.names) for job in _whole_split(run, split)]

    def verify(self, project: Project, ledger: Ledger) -> None:
        check_blends(written(project, ledger))

    def report(self, project: Project, ledgers: Sequence[Ledger]) -> Mapping[str, Any]:
        """The flags name the file only where it needs no weights. Those of `by_source` replace them."""
        if not ledgers or self.options(project).by_source:
            return {}
        datasets = {split: self._datasets(project, split) for split in SPLITS}
        blends = {split: weighted(its) if its[1:] else [it.prefix for it in its] for split, its in datasets.items()}
        is_listed = self.prefixes(project) == {split: blend or None for split, blend in blends.items()}
        file = self.folder(project) / "data_args.json" if is_listed else None
        return flags_report(project, datasets, data_flags(project, blends, file))

    def _datasets(self, project: Project, split: str) -> list[Dataset]:
        """Megatron cannot open a file without tokens."""
        return [it for run in self.runs(project) for it in split_datasets(run, split) if it.tokens]


STAGES: list[OutputStage[Any]] = [TokenizeStage(), MergeStage(), DataArgsStage()]
