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
    Blends,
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
    revision = 2
    names_its_folder = True
    reads_work_files = False

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [JobId("layout"), *TokenizeStage().targets(project), *MergeStage().targets(project)]

    def settings(self, project: Project, job: JobId) -> Any:
        options = self.options(project)
        values = {"folder": str(self.folder(project)), "merge": bool(options.merge), "suffix": options.suffix}
        earlier = [split_datasets(run, split) for run in self.runs(project)[:-1] for split in SPLITS]
        further = {
            "earlier": [[dataset.prefix for dataset in datasets] for datasets in earlier],
            "earlier_tokens": [dataset.tokens for datasets in earlier for dataset in datasets],
            "emptied": [name for name in project.removals().shards if name not in project.shards()],
            "declines_merge": options.merge is False and options.needs_merging(project.config.shards.count),
        }
        return values | {name: found for name, found in further.items() if found}

    def claims(self, project: Project) -> Sequence[Claim]:
        return [("megatron", "data_args.json")]

    def blends(self, project: Project) -> Blends:
        """Each split's datasets as a list. Megatron would split a string at the spaces in a folder's name."""
        return {split: _blend(self._datasets(project, split)) or None for split in SPLITS}

    def _datasets(self, project: Project, split: str) -> list[Dataset]:
        """The split's datasets in all folders, without the empty ones, which Megatron cannot open."""
        return [it for run in self.runs(project) for it in split_datasets(run, split) if it.tokens]

    def verify(self, project: Project, ledger: Ledger) -> None:
        check_blends(written(project, ledger))

    def report(self, project: Project, ledgers: Sequence[Ledger]) -> Mapping[str, Any]:
        """The flags for the trainer, unless those of `by_source` replace them."""
        if not ledgers or self.options(project).by_source:
            return {}
        # An earlier release's file has no weights.
        file = None if self.is_outdated(project, ledgers[0]) else self.folder(project) / "data_args.json"
        datasets = {split: self._datasets(project, split) for split in SPLITS}
        return flags_report(project, datasets, data_flags(project, self.blends(project), file))


def _blend(datasets: Sequence[Dataset]) -> Sequence[str | float]:
    """The prefixes with their weights. Megatron repeats a lone dataset without one."""
    return weighted(datasets) if len(datasets) > 1 else [dataset.prefix for dataset in datasets]


STAGES: list[OutputStage[Any]] = [TokenizeStage(), MergeStage(), DataArgsStage()]
