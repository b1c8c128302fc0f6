"""Make one shard's ELECTRA examples."""

from collections.abc import Iterator
from itertools import chain

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.outputs.examples import Draws, ExampleRows, Examples
from corpusmill.outputs.shard import InputShard
from corpusmill.outputs.spans import Cutter
from corpusmill.outputs.tfrecord import write_tfrecords
from corpusmill.outputs.vocabulary import Vocabulary
from corpusmill.outputs.windows import Window, store_windows
from corpusmill.stages.outputs.electra import ElectraStage
from corpusmill.tokenizer.encoder import open_encoder


def main(job: Job) -> None:
    (shard,) = job.names
    stage, encoder = ElectraStage(), open_encoder(job.paths)
    options, vocabulary = stage.options(job.project), Vocabulary(encoder)
    documents = InputShard(job.paths.shard(shard), job.account(shard), job.scratch)
    stored = store_windows(documents, encoder, vocabulary, job.scratch)
    del encoder  # Its cache makes room for the shuffle.
    windows = iter(stored) if options.blanks_separate_docs else map(Window.as_one_document, stored)

    length, path = options.max_seq_length, stage.file(job.project, job.id)
    layout, draws = ExampleRows(vocabulary, length), Draws(job.config.seed, shard, length)
    random = draws.scalars("segments")
    rows: Iterator[Examples] = chain.from_iterable(
        layout.rows(window, Cutter(window, vocabulary, length, random).electra_examples()) for window in windows
    )
    if job.config.shards.shuffle:
        rows = layout.shuffled(rows, draws.bits("order"), job.buffer_bytes, job.scratch)
    write_tfrecords(job.output(path), map(layout.features, rows))
    figures = layout.figures(job.paths.name_of(path))
    job.record(stored.facts(vocabulary, {length: figures}))
    print(f"{figures.examples:,} examples in {path}")


if __name__ == "__main__":
    run(ElectraStage(), main)
