"""Make one shard's ELECTRA examples."""

from itertools import chain

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.outputs.examples import Draws, ExampleRows
from corpusmill.outputs.spans import Cutter
from corpusmill.outputs.tfrecord import write_tfrecords
from corpusmill.outputs.vocabulary import Vocabulary
from corpusmill.outputs.windows import Window, store_windows
from corpusmill.stages.outputs.examples import ElectraStage
from corpusmill.tokenizer.encoder import open_encoder


def main(job: Job) -> None:
    (shard,) = job.names
    stage, encoder = ElectraStage(), open_encoder(job.paths)
    options, vocabulary = stage.options(job.project), Vocabulary(encoder)
    windows = map(Window.load, store_windows(job, encoder, vocabulary))
    del encoder  # Its cache makes room for the shuffle.
    if not options.blanks_separate_docs:
        windows = map(Window.as_one_document, windows)

    length, path = options.max_seq_length, stage.file(job.project, shard)
    layout, draws = ExampleRows(vocabulary, length), Draws(job.config.seed, shard, length)
    random = draws.scalars("segments")
    rows = chain.from_iterable(
        layout.rows(window, Cutter(window, vocabulary, length, random).electra_examples()) for window in windows
    )
    ordered = layout.shuffled(rows, draws.bits("order"), job) if job.config.shards.shuffle else rows
    write_tfrecords(job.output(path), map(layout.features, ordered))
    layout.note(job, path)


if __name__ == "__main__":
    run(ElectraStage(), main)
