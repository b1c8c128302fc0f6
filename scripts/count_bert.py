"""Count the BERT examples that one shard gives, for `equal_shards`."""

from corpusmill.engine.running import RunningJob
from corpusmill.outputs.bert.examples import BertExamples, encoded_shard
from corpusmill.outputs.bert.settings import Bert
from corpusmill.outputs.bert.stages import CountBertFacts


def main(job: RunningJob) -> None:
    shard, options = job.shard, job.config.outputs.of(Bert)
    vocabulary, windows = encoded_shard(job)
    counts = {
        length: BertExamples(options, vocabulary, windows, shard, job.config.seed, length).count()
        for length in options.max_seq_length
    }
    job.record(CountBertFacts(counts))
