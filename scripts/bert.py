"""Make one shard's BERT examples, at each sequence length."""

from corpusmill.corpus.shards import split_of
from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.outputs.bert import BertExamples
from corpusmill.outputs.containers import CONTAINERS
from corpusmill.outputs.examples import stretched
from corpusmill.outputs.facts import BalanceBertFacts
from corpusmill.outputs.shard import InputShard
from corpusmill.outputs.vocabulary import Vocabulary
from corpusmill.outputs.windows import store_windows
from corpusmill.stages.outputs.bert import BertStage
from corpusmill.tokenizer.encoder import open_encoder


def main(job: Job) -> None:
    (shard,) = job.names
    stage, encoder = BertStage(), open_encoder(job.paths)
    options, vocabulary = stage.options(job.project), Vocabulary(encoder)
    documents = InputShard(job.paths.shard(shard), job.account(shard), job.scratch)
    lenders = list(map(job.paths.shard, stage.lenders(job.project, shard)))
    windows = store_windows(documents, encoder, vocabulary, job.scratch, lenders)
    del encoder  # Its cache makes room for the shuffle.

    figures = {}
    for length in options.max_seq_length:
        examples = BertExamples(options, vocabulary, windows, shard, job.config.seed, length)
        rows, path = examples.rows(), stage.file(job.project, shard, length)
        if options.equal_shards:
            balance = job.project.ledger("balance_bert", split_of(shard)).facts(BalanceBertFacts)
            rows = stretched(rows, balance.counts[shard][length], balance.wanted[length])
        rows = examples.layout.shuffled(rows, examples.draws.bits("order"), job.buffer_bytes, job.scratch)
        CONTAINERS[options.container].write(job.output(path), examples.features(rows))
        figures[length] = examples.layout.figures(job.paths.name_of(path))
        print(f"{figures[length].examples:,} examples in {path}")
    if lenders and split_of(shard) != "train" and job.project.drawn().splits[split_of(shard)].documents == 1:
        job.warn(f"{shard} has its split's only document, so none of its BERT pairs is random. Hold out more.")
    job.record(windows.facts(vocabulary, figures))


if __name__ == "__main__":
    run(BertStage(), main)
