"""Megatron's datasets for each source, cut from those of the shards, and the weights that mix them again."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from corpusmill.base.facts import Facts
from corpusmill.base.units import BASE_MB
from corpusmill.corpus.mix import SPLITS, drawn_accounts, shards_of
from corpusmill.corpus.units import EACH_SHARD, EACH_SPLIT, SOURCE, shard_jobs
from corpusmill.engine.files import File, Kind, further, listing
from corpusmill.engine.job import Job, checked
from corpusmill.engine.project import Project
from corpusmill.engine.stage import READS_NO_WORK_FILES, Growth, Lifetime, Stage
from corpusmill.errors import UserError
from corpusmill.outputs.common.declaring import JOINING_COST, TRIFLING, its_shard, shard_cost
from corpusmill.outputs.common.facts import TokenFileFacts
from corpusmill.outputs.common.trainer_lines import folder_of, runs_with
from corpusmill.outputs.megatron.flags import (
    Blends,
    Dataset,
    check_blends,
    content_of,
    data_flags,
    flags_report,
    prefix_of,
    split_datasets,
    weighted,
)
from corpusmill.outputs.megatron.settings import Megatron

_WHEN = "outputs.megatron.by_source"
_LIST = "data_args.json"


class SourceDataset(TokenFileFacts):
    documents: int
    #: The source's tokens in the split's shards, repeats included.
    mixed_tokens: int


class BySourceFacts(Facts):
    #: For the sources that have a document in the split, in the order of the config.
    datasets: dict[str, SourceDataset]


def _datasets(project: Project, split: str) -> dict[str, SourceDataset]:
    return project.job("by_source", split=split).facts(BySourceFacts).datasets if shards_of(project, split) else {}


LABEL_SOURCES = Stage(
    "label_sources",
    Lifetime.OUTPUT,
    each=EACH_SHARD,
    when=_WHEN,
    writes={"labels": "work/label_sources/{shard}.labels"},
    needs=its_shard,
    key=lambda job: {"sources": list(job.config.sources)},
    cost=shard_cost(),
)


def _require_free_name(project: Project) -> None:
    if BY_SOURCE.is_on(project) and _LIST in project.config.sources:
        raise UserError(f"sources.{_LIST} has the name of the list in megatron/sources/. Rename the source.")


def _dealing_mb(job: Job) -> float:
    """The peak of a job that holds two ledgers for each shard, of which one counts every source's tokens."""
    return BASE_MB + len(shards_of(job.project, job.split)) * (0.02 + 0.0003 * len(job.config.sources))


def _check_datasets(job: Job) -> None:
    from corpusmill.outputs.common.megatron_index import check_dataset

    for source, facts in job.facts(BySourceFacts).datasets.items():
        check_dataset(job.file("ids", source=source), job.file("index", source=source), facts, facts.documents)


def _counts(project: Project, jobs: Sequence[Job]) -> dict[str, Any]:
    sources: dict[str, Any] = {source: {"by_source": {}} for source in project.config.sources}
    for split in SPLITS:
        for source, facts in _datasets(project, split).items():
            sources[source]["by_source"][split] = {"documents": facts.documents, "tokens": facts.tokens}
    return {"sources": sources}


# One job per split. With one per source, each would read every shard.
BY_SOURCE = Stage(
    "by_source",
    Lifetime.OUTPUT,
    each=EACH_SPLIT,
    when=_WHEN,
    writes={
        "files": listing("work/by_source/{split}.txt"),
        "ids": further("megatron/sources/{source}/{split}{suffix}.bin", source=SOURCE),
        "index": further("megatron/sources/{source}/{split}{suffix}.idx", source=SOURCE),
    },
    needs=lambda job: [*checked(shard_jobs(job, "tokenize")), *shard_jobs(job, "label_sources")],
    cost=replace(JOINING_COST, memory_mb=_dealing_mb, grows_with=Growth.MIX_WITHOUT_REPEATS),
    work_files=READS_NO_WORK_FILES,
    preflight=_require_free_name,
    verify=_check_datasets,
    report=_counts,
)


def _sources(run: Project, split: str) -> list[Dataset]:
    dealing = run.job("by_source", split=split)
    return [
        Dataset(source, prefix_of(dealing.file("ids", source=source)), dataset.mixed_tokens, content_of(dealing))
        for source, dataset in _datasets(run, split).items()
    ]


def _members(project: Project, split: str) -> list[Dataset]:
    """The datasets to blend. An earlier folder without `by_source` joins as a whole. Empty ones are left out."""
    members = []
    for run in runs_with(project, "megatron"):
        own = _sources(run, split) if BY_SOURCE.is_on(run) else split_datasets(run, split)
        owner = "" if run is project else f"{run.paths.root.resolve().name}-"
        members += [member._replace(name=owner + member.name) for member in own if member.tokens]
    return members


def _blend(project: Project, split: str) -> Sequence[str | float]:
    """A split's blend. Megatron takes no weights for separate validation losses, and needs them for a tiny test."""
    members = _members(project, split)
    is_apart = split == "valid" and (len(members) == 1 or not project.config.outputs.of(Megatron).split_sentences)
    return [member.prefix for member in members] if is_apart else weighted(members)


def source_blends(project: Project) -> Blends:
    return {split: _blend(project, split) or None for split in SPLITS}


def _source_args_key(job: Job) -> dict[str, Any]:
    *earlier_ones, project = runs_with(job.project, "megatron")
    earlier = [[str(folder_of(run, "megatron")), run.job("verify").ledger.stamp] for run in earlier_ones]
    return {"folder": str(folder_of(project, "megatron"))} | ({"earlier": earlier} if earlier else {})


def _check_sources(job: Job) -> None:
    check_blends(job.file())
    splits = [_datasets(job.project, split) for split in SPLITS]
    for source, account in drawn_accounts(job.project).items():
        dealt = sum(datasets[source].documents for datasets in splits if source in datasets)
        if dealt != account.kept.documents:
            raise UserError(
                f"megatron/sources/{source} has {dealt:,} documents, but the mix draws on "
                f"{account.kept.documents:,}. Run again with `--forcerun label_sources`."
            )


def _unvalidated(project: Project) -> list[str]:
    """Warnings of the sources that are meant to give validation documents, and have drawn none in any folder."""
    runs = filter(BY_SOURCE.is_on, runs_with(project, "megatron"))
    validated = {dataset.name for run in runs for dataset in _sources(run, "valid") if dataset.tokens}
    return [
        f"sources.{source} has drawn no validation document, so Megatron's flags have no validation set for it. Set "
        f"`sources.{source}.valid_documents` to hold some out, or to 0 if it needs none."
        for source in project.config.sources
        if project.config.holds_out(source, "valid") and source not in validated
    ]


def _flags(project: Project, jobs: Sequence[Job]) -> dict[str, Any]:
    members = {split: _members(project, split) for split in SPLITS}
    flags = data_flags(project, source_blends(project), jobs[0].file().resolve())
    sources = [member.name for member in members["valid"]]
    # BERT and T5 have one validation loss.
    if len(sources) > 1 and not project.config.outputs.of(Megatron).split_sentences:
        flags.append(["--multiple-validation-sets", "--full-validation", "--validation-set-names", *sources])
    report = flags_report(project, members, flags)
    report["warnings"] += _unvalidated(project)
    return report


SOURCE_ARGS = Stage(
    "source_args",
    Lifetime.OUTPUT,
    when=_WHEN,
    writes={"blends": File(f"megatron/sources/{_LIST}", Kind.LOCAL)},
    needs=lambda job: job.project.jobs("by_source"),
    key=_source_args_key,
    revision=2,
    cost=TRIFLING,
    work_files=READS_NO_WORK_FILES,
    verify=_check_sources,
    report=_flags,
)

STAGES = [LABEL_SOURCES, BY_SOURCE, SOURCE_ARGS]
