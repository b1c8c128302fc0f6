"""Write one source's kept documents, one per line, in reading order."""

from corpusmill.corpus.tables import id_words, tally
from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.outputs.lines import kept_batches, write_lines
from corpusmill.shuffle.takedown import removed_ids
from corpusmill.stages.dedup import index_of
from corpusmill.stages.outputs.joined import JoinSourceStage, source_file


def main(job: Job) -> None:
    (source,) = job.names
    account = job.account(source)
    removed = removed_ids(job.paths.removed) if source in job.project.removals().sources else None
    with job.output(source_file(job.project, source)).open("wb") as file:
        for batch in kept_batches(index_of(job.project, source)):
            if removed:
                batch = batch.filter(~removed.holds(id_words(batch["id"])))
            write_lines(batch["text"], file)
            account.keep(tally(batch))
    print(f"{account.kept.documents:,} documents")


if __name__ == "__main__":
    run(JoinSourceStage(), main)
