"""`nanochat` writes a file for each training shard, and one for all of validation, whose name sorts last.

nanochat trains on every file but the last, so the test split has none.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from corpusmill.base.facts import Facts
from corpusmill.base.units import BASE_MB, MB
from corpusmill.corpus.mix import kind_of, shards_of
from corpusmill.corpus.units import EACH_SHARD, may_have_split, no_such_file, size_of
from corpusmill.engine.accounts import total
from corpusmill.engine.job import Job
from corpusmill.engine.project import Project
from corpusmill.engine.stage import Cost, Lifetime, Names, Stage
from corpusmill.errors import UserError
from corpusmill.outputs.common.declaring import of_split, shard_report
from corpusmill.outputs.common.trainer_lines import (
    by_phase,
    folder_for_links,
    folders_with,
    link_line,
    links_to,
    runs_with,
)
from corpusmill.shuffle.stages import reading, shard_reading_mb

#: Where nanochat looks for its data, under the folder that `NANOCHAT_BASE_DIR` names.
_BASE, _DATA = "nanochat_base", "nanochat_base/base_data_climbmix"
_USUAL_PROCESSES = 8
_NO_VALIDATION = (
    "No document is held out for validation, so nanochat would validate on a training shard, and not train on it. "
    "Raise `shards.valid`."
)


class NanochatFacts(Facts):
    row_groups: int


def _has_file(project: Project, shard: str) -> bool:
    is_first_of_validation = shard == next(iter(shards_of(project, "valid")), None)
    return is_first_of_validation or (kind_of(shard) == "train" and shard in shards_of(project))


def _files(project: Project, sources: Collection[str] = ()) -> list[Names]:
    return [(shard,) for shard in shards_of(project) if _has_file(project, shard)]


def shards_in(job: Job) -> list[Job]:
    """The shards whose documents the job's file has."""
    names = shards_of(job.project, "valid") if kind_of(job.shard) == "valid" else [job.shard]
    return [job.of("shard", shard=name) for name in names]


def _memory_mb(job: Job) -> float:
    return BASE_MB + 40 + max(shard_reading_mb(shard) + 5 * size_of(shard).largest / MB for shard in shards_in(job))


def _require_validation(project: Project) -> None:
    runs = runs_with(project, "nanochat")
    if NANOCHAT.is_on(project) and not any(may_have_split(run, "valid") for run in runs):
        raise UserError(_NO_VALIDATION)


def require_drawn_validation(project: Project) -> None:
    """Raise if a share for validation has drawn no document. The sample of `estimate` has no such share."""
    sharing = [run for run in runs_with(project, "nanochat") if may_have_split(run, "valid")]
    if sharing and not any(shards_of(run, "valid") for run in sharing):
        raise UserError(_NO_VALIDATION)


def _check(job: Job) -> None:
    from corpusmill.outputs.parquet.documents import check_documents

    check_documents(job.file(), total(shard.ledger.account(shard.shard).kept for shard in shards_in(job)))


def _usage(project: Project, validation: Job) -> list[str]:
    """Shell lines that make its data folder, of links. It reads them in the order of their names, phase after phase."""
    folders, splits = folders_with(project, "nanochat"), [step.split for step in project.config.plan]

    def training_links(split: str) -> list[str]:
        return links_to(folders, ".parquet", f"{_DATA}/{splits.index(split):03}_", f"{split}_{'[0-9]' * 5}")

    return [
        f'export NANOCHAT_BASE_DIR="$PWD/{_BASE}"',
        *folder_for_links(_DATA),
        link_line(validation.file().resolve(), f"{_DATA}/validation.parquet"),
        *by_phase(project, training_links),
    ]


def _figures(project: Project, jobs: Sequence[Job]) -> dict[str, Any]:
    require_drawn_validation(project)  # A takedown can empty that split, and leave every other job current.
    held_out = [job for run in runs_with(project, "nanochat") for job in of_split(run.jobs("nanochat"), "valid")]
    validation = held_out[-1]
    training = max(job.facts(NanochatFacts).row_groups for job in of_split(jobs, "train"))
    most = min(training, validation.facts(NanochatFacts).row_groups)
    few = (
        f"nanochat/ has documents for only {most} of nanochat's processes, and any further one would wait for ever. "
        "Train with no more than that, or raise `shards.valid`."
    )
    return {"most_processes": most, "usage": _usage(project, validation), "warnings": [few] * (most < _USUAL_PROCESSES)}


NANOCHAT = Stage(
    "nanochat",
    Lifetime.OUTPUT,
    each=replace(
        EACH_SHARD,
        names=_files,
        refusal=lambda job: "" if _has_file(job.project, job.shard) else no_such_file(job, [job.shard]),
    ),
    when="outputs.nanochat",
    writes={"documents": "nanochat/{shard}.parquet"},
    needs=lambda job: reading(shards_in(job)),
    libraries=["pyarrow"],
    cost=Cost(_memory_mb, lambda job: 1 + sum(size_of(shard).bytes for shard in shards_in(job)) / (500 * MB)),
    preflight=_require_validation,
    verify=_check,
    report=shard_report(_figures),
)

STAGES = [NANOCHAT]
