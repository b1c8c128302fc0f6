"""Count the tokens of as many of one source's training documents as it takes to meet `mix.budget_tokens`."""

from corpusmill.corpus.draws import TRAIN
from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.stages.dedup import index_of
from corpusmill.stages.tokenizer import CountTokensStage
from corpusmill.tokenizer.counting import count_tokens
from corpusmill.tokenizer.encoder import open_encoder
from corpusmill.tokenizer.sample import Pool


def main(job: Job) -> None:
    (source,) = job.names
    pool = Pool(index_of(job.project, source), [TRAIN], job.config)
    counted, facts = count_tokens(pool, open_encoder(job.paths), job.config)
    job.output(job.paths.token_counts(source)).write_bytes(counted.data)
    job.record(facts)
    print(f"encoded {facts.documents:,} of {pool.documents:,} training documents")


if __name__ == "__main__":
    run(CountTokensStage(), main)
