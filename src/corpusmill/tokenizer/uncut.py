"""Documents with a long stretch that has to be encoded in one piece, such as a genome without a space."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from corpusmill.base.text.texts import Texts
from corpusmill.base.units import MB, size
from corpusmill.corpus.index import KEPT, SourceIndex
from corpusmill.corpus.parts import part_groups
from corpusmill.errors import UserError
from corpusmill.tokenizer.encoder import Encoder
from corpusmill.tokenizer.reference import Reference

#: Every job that encodes has room for this much.
ORDINARY_MB = 100
_HARMLESS_BYTES = ORDINARY_MB * MB // Reference.memory_per_byte


class Uncut(NamedTuple):
    #: What encoding the stretch takes.
    memory_mb: int
    #: The size of the whole document.
    bytes: int
    source: str
    file: str
    position: int

    def require_room(self, besides_mb: float, allowed_mb: int) -> None:
        if (needed := math.ceil(besides_mb + self.memory_mb)) > allowed_mb:
            raise UserError(
                f"The document at {self.position} in {self.file} ({size(self.bytes)}) has a stretch that the tokenizer "
                f"can encode only in one piece, such as a very long word. That needs about {needed:,} MB of memory, "
                f"and `memory_mb` is {allowed_mb:,}. Raise that, or drop such documents with "
                f"`sources.{self.source}.clean.max_chars`."
            )


def uncut_documents(index: SourceIndex, encoder: Encoder) -> Iterator[Uncut]:
    """The kept documents that take more than `ORDINARY_MB`. Only row groups with a large document are read."""
    for part, span in index.parts.items():
        if not any((rows["bytes"] > _HARMLESS_BYTES).any() for _, rows in index.chunks(span)):
            continue
        for group in part_groups(index.file_of(part)):
            rows = index.rows(span.start + group.rows.start, len(group.rows))
            if large := np.flatnonzero((rows["bytes"] > _HARMLESS_BYTES) & (rows["verdict"] == KEPT)).tolist():
                batch = group.read(["file", "position", "text"])
                texts = Texts.of(batch["text"])
                for row in large:
                    if (memory_mb := math.ceil(encoder.memory_for(texts[row]) / MB)) > ORDINARY_MB:
                        file, position = batch["file"][row].as_py(), batch["position"][row].as_py()
                        yield Uncut(memory_mb, len(texts[row]), index.source, file, position)
                del batch, texts
