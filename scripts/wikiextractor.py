"""Write one split's documents in WikiExtractor's layout."""

from contextlib import closing

from corpusmill.base.units import MB
from corpusmill.corpus.tables import tally
from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.outputs.wikiextractor import COLUMNS, LayoutWriter, records
from corpusmill.shuffle.shard_files import read_shard
from corpusmill.stages.outputs.wikiextractor import WikiextractorStage

STAGE = WikiextractorStage()


def main(job: Job) -> None:
    (split,) = job.names
    options, escaped = STAGE.options(job.project), STAGE.escaped_sources(job.project)
    folder = job.paths.deliverable(STAGE.output, split)
    with closing(LayoutWriter(lambda name: job.output(folder / name), options.file_mb * MB)) as writer:
        for shard in job.project.shards(split):
            account = job.account(shard)
            for batch in read_shard(job.paths.shard(shard), COLUMNS, job.scratch):
                for record in records(batch, as_json=options.records == "json", escaped_sources=escaped):
                    writer.write(record)
                account.keep(tally(batch))
    print(f"{writer.files:,} files")


if __name__ == "__main__":
    run(STAGE, main)
