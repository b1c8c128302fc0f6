"""Join the Megatron datasets of one split."""

from corpusmill.engine.running import RunningJob
from corpusmill.outputs.common.facts import TokenFileFacts
from corpusmill.outputs.common.joining import join_files, joined_facts
from corpusmill.outputs.common.megatron_index import Index, IndexWriter


def main(job: RunningJob) -> None:
    shards = job.needs()
    facts = joined_facts([shard.facts(TokenFileFacts) for shard in shards])
    job.record(facts)
    join_files([shard.file("tokens") for shard in shards], job.output("tokens"))
    index = IndexWriter(facts.dtype, job.scratch)
    for shard in shards:
        index.add_index(Index(shard.file("index")))
    index.finish(job.output("index"))
