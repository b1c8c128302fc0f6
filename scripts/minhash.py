"""Write a MinHash signature for each row of one part. Filters play no part here, so changing one repeats nothing."""

from corpusmill.corpus.parts import read_part
from corpusmill.dedup.minhash import write_signatures
from corpusmill.engine.running import RunningJob


def main(job: RunningJob) -> None:
    texts = (batch["text"] for batch in read_part(job.of("clean").file(), ["text"]))
    rows = write_signatures(texts, job.config.dedup.ngram, job.output())
    print(f"signed {rows:,} documents")
