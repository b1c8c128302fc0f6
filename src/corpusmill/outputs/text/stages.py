"""`text` writes each shard with a sentence per line."""

from functools import partial

from corpusmill.base.facts import Facts
from corpusmill.engine.job import Job
from corpusmill.engine.stage import Lifetime, Stage
from corpusmill.outputs.common.declaring import its_shard, options_key, shard_cost, shard_report
from corpusmill.outputs.common.spelling import NVIDIA, PLAIN, each_shard_as
from corpusmill.outputs.text.settings import Text


class TextFacts(Facts):
    sentences: int


def _check(job: Job) -> None:
    from corpusmill.outputs.text.lines import check_lines

    documents = job.ledger.account(job.shard).kept.documents
    check_lines(job.file(), job.facts(TextFacts).sentences + documents, documents)


TEXT = Stage(
    "text",
    Lifetime.OUTPUT,
    each=each_shard_as(lambda config: NVIDIA if config.outputs.of(Text).names == "nvidia" else PLAIN),
    when="outputs.text",
    writes={"sentences": "text/{prefix}{name}.txt"},
    needs=its_shard,
    key=partial(options_key, without=["joined"]),
    revision=2,
    cost=shard_cost(mb_per_minute=200),
    verify=_check,
    report=shard_report(lambda project, jobs: {"sentences": sum(job.facts(TextFacts).sentences for job in jobs)}),
)

STAGES = [TEXT]
