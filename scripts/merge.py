"""Join the Megatron datasets of one split."""

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.outputs.facts import TokenFileFacts
from corpusmill.outputs.joining import join_files, joined_facts
from corpusmill.outputs.megatron_index import Index, IndexWriter
from corpusmill.stages.outputs.megatron import MergeStage, dataset_file


def main(job: Job) -> None:
    (split,) = job.names
    project, shards = job.project, job.project.shards(split)
    facts = joined_facts([project.ledger("tokenize", shard).facts(TokenFileFacts) for shard in shards])
    job.record(facts)
    pieces = [dataset_file(project, shard, ".bin") for shard in shards]
    join_files(pieces, job.output(dataset_file(project, split, ".bin")))
    index = IndexWriter(facts.dtype, job.scratch)
    for shard in shards:
        index.add_index(Index(dataset_file(project, shard, ".idx")))
    index.finish(job.output(dataset_file(project, split, ".idx")))


if __name__ == "__main__":
    run(MergeStage(), main)
