"""Note the source of each of one shard's documents, and which of them are repeats."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from corpusmill.base.errors import UserError
from corpusmill.corpus.tables import id_words
from corpusmill.jobs.job import Job
from corpusmill.jobs.project import Project
from corpusmill.jobs.script import run
from corpusmill.outputs.by_source import LABEL, REPEAT
from corpusmill.outputs.shard import InputShard
from corpusmill.shuffle.shard_files import holds_documents
from corpusmill.stages.outputs.by_source import LabelSourcesStage, labels_file
from corpusmill.stages.shuffle import load_layout
from corpusmill.text.numbers import Flags


def main(job: Job) -> None:
    (name,) = job.names
    shard = InputShard(job.paths.shard(name), job.account(name), job.scratch)
    label_of = {source: label for label, source in enumerate(job.config.sources)}
    with job.output(labels_file(job.paths, name)).open("wb") as file:
        for batch, repeats in with_repeats(job.project, shard):
            labels = np.array([label_of[source] for source in batch["source"].to_pylist()], LABEL)
            labels[repeats] = REPEAT
            file.write(labels.data)
            shard.enter(batch, repeat=repeats)
    print(f"{shard.account.kept.documents:,} of {shard.account.read.documents:,} documents are first copies")


def with_repeats(project: Project, shard: InputShard) -> Iterator[tuple[pa.RecordBatch, Flags]]:
    if not any(account.repeated.documents for account in project.ledger("layout").accounts.values()):
        return ((batch, np.zeros(len(batch), np.bool_)) for batch in shard.batches("source", any_batches=True))
    if holds_documents(shard.path):
        raise UserError(
            f"{shard.path} is from an earlier corpusmill, and does not say which documents are repeats, as "
            "`outputs.megatron.by_source` needs. Run again with `--forcerun shard`, which writes the outputs anew."
        )
    layout, batches = load_layout(project), shard.batches("source", "order", any_batches=True)
    return ((batch, ~layout.are_first_copies(id_words(batch["id"]), batch["order"].to_numpy())) for batch in batches)


if __name__ == "__main__":
    run(LabelSourcesStage(), main)
