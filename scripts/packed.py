"""Cut one shard's running tokens into rows of one length."""

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.outputs.packed import write_rows
from corpusmill.stages.outputs.parquet import PackedStage

STAGE = PackedStage()


def main(job: Job) -> None:
    path = job.output(STAGE.file(job.project, *job.names))
    facts = write_rows(STAGE.tokens(job), STAGE.options(job.project).seq_length, path)
    job.record(facts)
    print(f"{facts.rows:,} rows, and {facts.dropped_tokens:,} tokens dropped")


if __name__ == "__main__":
    run(STAGE, main)
