"""Count the tokens of as many of one source's training documents as it takes to meet `mix.budget_tokens`."""

from corpusmill.corpus.draws import TRAIN
from corpusmill.dedup.indexes import index_of
from corpusmill.engine.running import RunningJob
from corpusmill.shuffle.counting import count_tokens
from corpusmill.tokenizer.encoder import open_encoder
from corpusmill.tokenizer.sample import Candidates


def main(job: RunningJob) -> None:
    pool = Candidates(index_of(job.project, job.source), [TRAIN], job.config)
    counted, facts = count_tokens(pool, open_encoder(job.paths), job.config)
    job.output().write_bytes(counted.data)
    job.record(facts)
    print(f"encoded {facts.documents:,} of {pool.documents:,} training documents")
