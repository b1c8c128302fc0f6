"""Megatron's datasets for each source, cut from those of the shards, and the weights that mix them again."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from corpusmill.base.errors import UserError
from corpusmill.base.paths import JobId, Paths
from corpusmill.base.units import BASE_MB
from corpusmill.config.outputs import Megatron
from corpusmill.corpus.shards import SPLITS
from corpusmill.jobs.claims import Claim
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.outputs.facts import BySourceFacts, SourceDataset
from corpusmill.stages.outputs.base import OutputStage, ShardOutput, SplitOutput, possible_splits, written
from corpusmill.stages.outputs.megatron import dataset_file, dataset_prefix, split_datasets
from corpusmill.stages.outputs.megatron_flags import (
    Blends,
    Dataset,
    check_blends,
    content_of,
    data_flags,
    flags_report,
    weighted,
)

_LIST = "data_args.json"


def labels_file(paths: Paths, shard: str) -> Path:
    return paths.work("label_sources", shard, suffix=".labels")


def source_file(project: Project, source: str, split: str, extension: str) -> Path:
    return dataset_file(project, f"sources/{source}/{split}", extension)


def _datasets(project: Project, split: str) -> dict[str, SourceDataset]:
    return project.ledger("by_source", split).facts(BySourceFacts).datasets if project.shards(split) else {}


class _BySource(OutputStage[Megatron]):
    output = "megatron"
    #: Those that shape the tokens reach them through `tokenize`.
    indifferent_to = tuple(Megatron.model_fields)

    @property
    def switch(self) -> str:
        return "outputs.megatron.by_source"

    def is_on(self, project: Project) -> bool:
        return super().is_on(project) and self.options(project).by_source


class LabelSourcesStage(_BySource, ShardOutput[Megatron]):
    name = "label_sources"

    def settings(self, project: Project, job: JobId) -> Any:
        return {"sources": list(project.config.sources)}

    def report(self, project: Project, ledgers: Sequence[Ledger]) -> Mapping[str, Any]:
        return {}


class BySourceStage(_BySource, SplitOutput[Megatron]):
    """One job per split. With one per source, each would read every shard."""

    name = "by_source"
    joins = "tokenize"
    reads_work_files = False

    def check(self, project: Project) -> None:
        if self.is_on(project) and _LIST in project.config.sources:
            raise UserError(f"sources.{_LIST} has the name of the list in megatron/sources/. Rename the source.")

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        labels = (JobId(LabelSourcesStage.name, (shard,)) for shard in project.shards(*job.names))
        return [*super().needs(project, job), *labels]

    def checked_first(self, project: Project, job: JobId) -> Sequence[JobId]:
        return super().needs(project, job)

    def listing(self, project: Project, job: JobId) -> Path:
        return project.paths.work(self.name, *job.names, suffix=".txt")

    def claims(self, project: Project) -> Sequence[Claim]:
        suffix = self.options(project).suffix
        names = {split + suffix + extension for split in possible_splits(project) for extension in (".bin", ".idx")}
        return [("megatron", "sources", source, names.__contains__) for source in project.config.sources]

    def memory_mb(self, project: Project, job: JobId) -> float:
        """It holds two ledgers for each shard, of which one counts every source's tokens."""
        return BASE_MB + len(project.shards(*job.names)) * (0.02 + 0.0003 * len(project.config.sources))

    def verify(self, project: Project, ledger: Ledger) -> None:
        from corpusmill.outputs.megatron_index import check_dataset

        (split,) = JobId.parse(ledger.job).names
        for source, facts in ledger.facts(BySourceFacts).datasets.items():
            tokens, index = (source_file(project, source, split, extension) for extension in (".bin", ".idx"))
            check_dataset(tokens, index, facts, facts.documents)

    def report(self, project: Project, ledgers: Sequence[Ledger]) -> Mapping[str, Any]:
        sources: dict[str, Any] = {source: {"by_source": {}} for source in project.config.sources}
        for split in SPLITS:
            for source, facts in _datasets(project, split).items():
                sources[source]["by_source"][split] = {"documents": facts.documents, "tokens": facts.tokens}
        return {"sources": sources}


class SourceArgsStage(_BySource):
    name = "source_args"
    revision = 2
    names_its_folder = True
    reads_work_files = False

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return BySourceStage().targets(project)

    def settings(self, project: Project, job: JobId) -> Any:
        earlier = [[str(self.folder(run)), run.ledger("verify").stamp] for run in self.runs(project)[:-1]]
        return {"folder": str(self.folder(project))} | ({"earlier": earlier} if earlier else {})

    def claims(self, project: Project) -> Sequence[Claim]:
        return [("megatron", "sources", _LIST)]

    def file(self, project: Project) -> Path:
        return project.paths.deliverable("megatron", "sources", _LIST)

    def blends(self, project: Project) -> Blends:
        return {split: self._blend(project, split) or None for split in SPLITS}

    def _blend(self, project: Project, split: str) -> Sequence[str | float]:
        """Megatron takes no weights for separate validation losses. Without any, it fails on a tiny test dataset."""
        members = self._members(project, split)
        is_apart = split == "valid" and (len(members) == 1 or not self.options(project).split_sentences)
        return [member.prefix for member in members] if is_apart else weighted(members)

    def _members(self, project: Project, split: str) -> list[Dataset]:
        """An earlier folder without `by_source` joins as a whole. Megatron cannot open a file without tokens."""
        members = []
        for run in self.runs(project):
            own = self._sources(run, split) if self.options(run).by_source else split_datasets(run, split)
            owner = "" if run is project else f"{run.paths.root.resolve().name}-"
            members += [member._replace(name=owner + member.name) for member in own if member.tokens]
        return members

    def _sources(self, run: Project, split: str) -> list[Dataset]:
        if not (datasets := _datasets(run, split)):
            return []
        content = content_of(run.ledger("by_source", split))
        return [
            Dataset(source, dataset_prefix(run, f"sources/{source}/{split}"), dataset.mixed_tokens, content)
            for source, dataset in datasets.items()
        ]

    def verify(self, project: Project, ledger: Ledger) -> None:
        check_blends(written(project, ledger))
        splits = [_datasets(project, split) for split in SPLITS]
        for source, account in project.drawn_accounts().items():
            dealt = sum(datasets[source].documents for datasets in splits if source in datasets)
            if dealt != account.kept.documents:
                raise UserError(
                    f"megatron/sources/{source} has {dealt:,} documents, but the mix draws on "
                    f"{account.kept.documents:,}. Run again with `--forcerun label_sources`."
                )

    def report(self, project: Project, ledgers: Sequence[Ledger]) -> Mapping[str, Any]:
        members = {split: self._members(project, split) for split in SPLITS}
        flags = data_flags(project, self.blends(project), self.folder(project) / "sources" / _LIST)
        sources = [member.name for member in members["valid"]]
        if len(sources) > 1 and not self.options(project).split_sentences:  # BERT and T5 have one validation loss.
            flags.append(["--multiple-validation-sets", "--full-validation", "--validation-set-names", *sources])
        report = flags_report(project, members, flags)
        report["warnings"] += map(_without_validation, self._unvalidated(project))
        return report

    def _unvalidated(self, project: Project) -> list[str]:
        """The sources that are meant to give validation documents, and have drawn none in any folder."""
        runs = (run for run in self.runs(project) if self.options(run).by_source)
        validated = {dataset.name for run in runs for dataset in self._sources(run, "valid") if dataset.tokens}
        meant = (name for name in project.config.sources if project.config.holds_out(name, "valid"))
        return [name for name in meant if name not in validated]


def _without_validation(source: str) -> str:
    return (
        f"sources.{source} has drawn no validation document, so Megatron's flags have no validation set for it. Set "
        f"`sources.{source}.valid_documents` to hold some out, or to 0 if it needs none."
    )


STAGES: list[OutputStage[Any]] = [LabelSourcesStage(), BySourceStage(), SourceArgsStage()]
