"""Write one source's kept documents, one per line, in reading order."""

from corpusmill.corpus.mix import removals_of
from corpusmill.corpus.tables import id_words, tally
from corpusmill.dedup.indexes import index_of
from corpusmill.engine.running import RunningJob
from corpusmill.outputs.text.lines import kept_batches, write_lines
from corpusmill.shuffle.takedown import removed_ids


def main(job: RunningJob) -> None:
    source = job.source
    account = job.account(source)
    removed = removed_ids(job.paths) if source in removals_of(job.project).sources else None
    with job.output().open("wb") as file:
        for batch in kept_batches(index_of(job.project, source)):
            if removed:
                batch = batch.filter(~removed.holds(id_words(batch["id"])))
            write_lines(batch["text"], file)
            account.keep(tally(batch))
    print(f"{account.kept.documents:,} documents")
