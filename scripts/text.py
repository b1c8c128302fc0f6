"""Write one shard with a sentence per line."""

from corpusmill.engine.running import RunningJob
from corpusmill.outputs.common.shard import input_shard
from corpusmill.outputs.text.lines import write_sentences
from corpusmill.outputs.text.stages import TextFacts


def main(job: RunningJob) -> None:
    documents, sentences = input_shard(job), 0
    with job.output().open("wb") as file:
        for batch in documents.batches():
            counts = write_sentences(batch["text"], file)
            documents.enter(batch, blank=counts == 0)
            sentences += int(counts.sum())
    job.record(TextFacts(sentences))
    print(f"{documents.account.kept.documents:,} documents, {sentences:,} sentences")
