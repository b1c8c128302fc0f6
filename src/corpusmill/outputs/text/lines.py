"""Documents as lines of text: a sentence per line, or a document per line."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from corpusmill.base.text.arrays import BATCH_BYTES
from corpusmill.base.text.pieces import in_pieces
from corpusmill.corpus.index import KEPT, SourceIndex
from corpusmill.corpus.parts import read_part
from corpusmill.outputs.common.damage import damaged, expect
from corpusmill.outputs.common.sentences import split_sentences


def write_sentences(texts: pa.Array, file: BinaryIO) -> NDArray[np.int64]:
    """Write a sentence on each line. Returns each text's number of sentences.

    The last document is followed by a blank line too: BERT's script would join it to the next file's first.
    """
    counts = []
    for pieces in in_pieces(texts):
        count = 0
        for piece in pieces:
            if not piece.isspace() and piece:
                sentences = split_sentences(piece)
                file.write("\n".join(map(str.strip, sentences)).encode() + b"\n")
                count += len(sentences)
        if count:
            file.write(b"\n")
        counts.append(count)
    return np.array(counts, np.int64)


def write_lines(texts: pa.Array, file: BinaryIO) -> None:
    for pieces in in_pieces(texts):
        separator = b""
        for piece in pieces:
            if line := " ".join(filter(None, map(str.strip, piece.splitlines()))):
                file.write(separator + line.encode())
                separator = b" "
        file.write(b"\n")


def kept_batches(index: SourceIndex) -> Iterator[pa.RecordBatch]:
    """`id` and `text` of the documents that survived cleaning and dedup, in reading order."""
    for part, rows in index.parts.items():
        start = rows.start
        for batch in read_part(index.file_of(part), ["id", "text"]):
            kept = index.rows(start, len(batch))["verdict"] == KEPT
            start += len(batch)
            if kept.any():
                yield batch if kept.all() else batch.filter(kept)


def check_lines(path: Path, lines: int, documents: int | None = None) -> None:
    """Raise unless the file is UTF-8 and has so many lines, `documents` of them blank."""
    found = blank = 0
    previous = ""
    try:
        with path.open(encoding="utf-8", newline="") as file:
            while block := file.read(BATCH_BYTES):
                found += block.count("\n")
                blank += (previous + block).count("\n\n")
                previous = block[-1]
    except UnicodeDecodeError as error:
        raise damaged(path, "it is not UTF-8") from error
    expect(found == lines, path, f"it has {found:,} lines in place of {lines:,}")
    expect(documents in (None, blank), path, f"it has {blank:,} documents in place of {documents}")
