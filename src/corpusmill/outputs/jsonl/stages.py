"""`jsonl` writes each shard's documents."""

from collections.abc import Sequence
from typing import Any

from corpusmill.corpus.units import EACH_SHARD
from corpusmill.engine.job import Job
from corpusmill.engine.project import Project
from corpusmill.engine.stage import Lifetime, Stage
from corpusmill.outputs.common.declaring import document_cost, its_shard, options_key, shard_report
from corpusmill.outputs.common.meta_fields import meta_figures
from corpusmill.outputs.common.trainer_lines import folders_with, one_or_all


def _check(job: Job) -> None:
    from corpusmill.outputs.jsonl.documents import check_documents

    check_documents(job.file(), job.ledger.account(job.shard).read)


def _figures(project: Project, jobs: Sequence[Job]) -> dict[str, Any]:
    files = one_or_all([str(folder / "train_*.jsonl") for folder in folders_with(project, "jsonl")])
    return meta_figures(jobs) | {"usage": [f"datasets.load_dataset('json', data_files={files!r})"]}


JSONL = Stage(
    "jsonl",
    Lifetime.OUTPUT,
    each=EACH_SHARD,
    when="outputs.jsonl",
    writes={"documents": "jsonl/{shard}.jsonl"},
    needs=its_shard,
    key=options_key,
    cost=document_cost(copies=3),
    verify=_check,
    report=shard_report(_figures),
)

STAGES = [JSONL]
