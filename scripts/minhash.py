"""Write a MinHash signature for each row of one part. Filters play no part here, so changing one repeats nothing."""

from corpusmill.corpus.parts import read_part
from corpusmill.dedup.minhash import STEP_ROWS, sign
from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.stages.dedup import MinhashStage


def main(job: Job) -> None:
    rows = 0
    with job.output(job.paths.signatures(*job.names)).open("wb") as file:
        for batch in read_part(job.paths.part("clean", *job.names), ["text"]):
            for start in range(0, len(batch), STEP_ROWS):
                file.write(sign(batch["text"].slice(start, STEP_ROWS), job.config.dedup.ngram).data)
            rows += len(batch)
    print(f"signed {rows:,} documents")


if __name__ == "__main__":
    run(MinhashStage(), main)
