"""Write a training shard's documents for nanochat, or those of all validation shards."""

from collections.abc import Iterator

import pyarrow as pa

from corpusmill.corpus.units import size_of
from corpusmill.engine.running import RunningJob
from corpusmill.outputs.common.shard import InputShard
from corpusmill.outputs.nanochat.groups import write_groups
from corpusmill.outputs.nanochat.stages import NanochatFacts, require_drawn_validation, shards_in


def main(job: RunningJob) -> None:
    require_drawn_validation(job.project)
    sizes = list(map(size_of, shards_in(job)))
    documents, text_bytes = sum(size.documents for size in sizes), sum(size.bytes for size in sizes)
    job.record(NanochatFacts(write_groups(batches(job), documents, text_bytes, job.output())))


def batches(job: RunningJob) -> Iterator[pa.RecordBatch]:
    for each in shards_in(job):
        shard = InputShard(each.file(), job.account(each.shard), job.scratch)
        for batch in shard.batches(any_batches=True):
            shard.enter(batch)
            yield batch
