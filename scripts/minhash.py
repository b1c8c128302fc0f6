"""Write a MinHash signature for each row of one part. Filters play no part here, so changing one repeats nothing."""

from corpusmill.corpus.parts import read_part
from corpusmill.dedup.minhash import write_signatures
from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.stages.dedup import MinhashStage


def main(job: Job) -> None:
    texts = (batch["text"] for batch in read_part(job.paths.part("clean", *job.names), ["text"]))
    rows = write_signatures(texts, job.config.dedup.ngram, job.output(job.paths.signatures(*job.names)))
    print(f"signed {rows:,} documents")


if __name__ == "__main__":
    run(MinhashStage(), main)
