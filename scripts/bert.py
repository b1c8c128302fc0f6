"""Make one shard's BERT examples, at each sequence length."""

from corpusmill.corpus.mix import drawn_of, kind_of, split_of
from corpusmill.engine.running import RunningJob
from corpusmill.outputs.bert.examples import BertExamples, encoded_shard
from corpusmill.outputs.bert.settings import Bert
from corpusmill.outputs.bert.stages import BalanceBertFacts, lenders
from corpusmill.outputs.common.containers import CONTAINERS
from corpusmill.outputs.common.examples import stretched


def main(job: RunningJob) -> None:
    shard, options = job.shard, job.config.outputs.of(Bert)
    vocabulary, windows = encoded_shard(job)

    figures = {}
    for length in options.max_seq_length:
        examples = BertExamples(options, vocabulary, windows, shard, job.config.seed, length)
        rows, path = examples.rows(), job.file(max_seq_length=length)
        if options.equal_shards:
            balance = job.of("balance_bert", split=split_of(shard)).facts(BalanceBertFacts)
            rows = stretched(rows, balance.counts[shard][length], balance.wanted[length])
        rows = examples.layout.shuffled(rows, examples.draws.bits("order"), job.buffer_bytes, job.scratch)
        CONTAINERS[options.container].write(job.in_place_of(path), examples.features(rows))
        figures[length] = examples.layout.figures(job.paths.name_of(path))
        print(f"{figures[length].examples:,} examples in {path}")
    if lenders(job) and kind_of(shard) != "train" and drawn_of(job.project).splits[split_of(shard)].documents == 1:
        job.warn(f"{shard} has its split's only document, so none of its BERT pairs is random. Hold out more.")
    job.record(windows.facts(vocabulary, figures))
