"""Note the source of each of one shard's documents, and which of them are repeats."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from corpusmill.base.text.numbers import Flags
from corpusmill.corpus.tables import id_words
from corpusmill.engine.project import Project
from corpusmill.engine.running import RunningJob
from corpusmill.outputs.common.shard import InputShard, input_shard
from corpusmill.outputs.megatron.dealer import LABEL, REPEAT
from corpusmill.shuffle.layout import load_layout


def main(job: RunningJob) -> None:
    shard = input_shard(job)
    label_of = {source: label for label, source in enumerate(job.config.sources)}
    with job.output().open("wb") as file:
        for batch, repeats in with_repeats(job.project, shard):
            labels = np.array([label_of[source] for source in batch["source"].to_pylist()], LABEL)
            labels[repeats] = REPEAT
            file.write(labels.data)
            shard.enter(batch, repeat=repeats)
    print(f"{shard.account.kept.documents:,} of {shard.account.read.documents:,} documents are first copies")


def with_repeats(project: Project, shard: InputShard) -> Iterator[tuple[pa.RecordBatch, Flags]]:
    if not any(account.repeated.documents for account in project.job("layout").ledger.accounts.values()):
        return ((batch, np.zeros(len(batch), np.bool_)) for batch in shard.batches("source", any_batches=True))
    layout, batches = load_layout(project), shard.batches("source", "order", any_batches=True)
    return ((batch, ~layout.are_first_copies(id_words(batch["id"]), batch["order"].to_numpy())) for batch in batches)
