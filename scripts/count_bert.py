"""Count the BERT examples that one shard gives, for `equal_shards`."""

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.outputs.bert import BertExamples
from corpusmill.outputs.facts import CountBertFacts
from corpusmill.outputs.shard import InputShard
from corpusmill.outputs.vocabulary import Vocabulary
from corpusmill.outputs.windows import store_windows
from corpusmill.stages.outputs.bert import CountBertStage
from corpusmill.tokenizer.encoder import open_encoder


def main(job: Job) -> None:
    (shard,) = job.names
    stage, encoder = CountBertStage(), open_encoder(job.paths)
    options, vocabulary = stage.options(job.project), Vocabulary(encoder)
    documents = InputShard(job.paths.shard(shard), job.account(shard), job.scratch)
    lenders = list(map(job.paths.shard, stage.lenders(job.project, shard)))
    windows = store_windows(documents, encoder, vocabulary, job.scratch, lenders)
    counts = {
        length: BertExamples(options, vocabulary, windows, shard, job.config.seed, length).count()
        for length in options.max_seq_length
    }
    job.record(CountBertFacts(counts))


if __name__ == "__main__":
    run(CountBertStage(), main)
