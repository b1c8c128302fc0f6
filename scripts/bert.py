"""Make one shard's BERT examples, at each sequence length."""

from corpusmill.corpus.shards import split_of
from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.outputs.bert import BertExamples
from corpusmill.outputs.containers import CONTAINERS
from corpusmill.outputs.examples import stretched
from corpusmill.outputs.vocabulary import Vocabulary
from corpusmill.outputs.windows import store_windows
from corpusmill.stages.outputs.examples import BertStage
from corpusmill.tokenizer.encoder import open_encoder


def main(job: Job) -> None:
    (shard,) = job.names
    stage, encoder = BertStage(), open_encoder(job.paths)
    options, vocabulary = stage.options(job.project), Vocabulary(encoder)
    windows = store_windows(job, encoder, vocabulary, stage.lenders(job.project, shard))
    del encoder  # Its cache makes room for the shuffle.
    if split_of(lender := job.ledger.notes.get("borrowed_from", shard)) != split_of(shard):
        job.warn(f"{shard} holds a single document, so its random BERT pairs end in training text from {lender}.")

    for length in options.max_seq_length:
        examples, path = BertExamples(job, options, vocabulary, windows, length), stage.file(job.project, shard, length)
        rows = examples.rows()
        if options.equal_shards:
            balance = job.project.ledger("balance_bert", split_of(shard)).notes
            rows = stretched(rows, balance["counts"][shard][str(length)], balance["wanted"][str(length)])
        rows = examples.layout.shuffled(rows, examples.draws.bits("order"), job)
        CONTAINERS[options.container].write(job.output(path), examples.features(rows))
        examples.layout.note(job, path)


if __name__ == "__main__":
    run(BertStage(), main)
