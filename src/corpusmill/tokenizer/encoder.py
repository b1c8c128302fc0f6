"""The encoder that output jobs use: the reference ids, by the fastest way that is exact for this tokenizer."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from tokenizers import Tokenizer

from corpusmill.base.text.numbers import offsets_of
from corpusmill.base.text.texts import FlatIds, Texts
from corpusmill.engine.paths import Paths
from corpusmill.errors import UserError
from corpusmill.tokenizer.facts import EncoderChoice
from corpusmill.tokenizer.files import tokenizer_file
from corpusmill.tokenizer.reference import Backend, Reference, likely_cut, whole_characters
from corpusmill.tokenizer.unigram_words import IndentWordCache, UnigramWordCache
from corpusmill.tokenizer.words import BertWordCache, WordCache

#: The reference encodes this much in the time that a fast path takes to start.
SMALL_JOB_BYTES = 100_000
#: A job checks this much, and then one byte in `CHECK_EVERY`. Checking a byte takes as long as encoding a hundred.
CHECK_FIRST_BYTES = 16_000
CHECK_EVERY = 2_000
#: Of a longer document, the beginning is checked.
CHECK_DOCUMENT_BYTES = 2_000


def open_backend(name: str, reference: Reference, prepared: bytes, vocab_size: int) -> Backend:
    if name == "gigatoken":
        from corpusmill.tokenizer.giga import Gigatoken

        return Gigatoken(reference, prepared, vocab_size)
    caches = {cache.name: cache for cache in (WordCache, UnigramWordCache, IndentWordCache, BertWordCache)}
    return reference if name == Reference.name else caches[name](reference)


def _reference_file(paths: Paths, choice: EncoderChoice) -> Path:
    """The compact copy where gigatoken does the work and the tokenizer, which may be inherited, has one."""
    compact = tokenizer_file(paths, "compact")
    return compact if choice.encoder == "gigatoken" and compact.exists() else tokenizer_file(paths)


class Encoder:
    def __init__(self, paths: Paths, choice: EncoderChoice) -> None:
        self.name, self.family = choice.encoder, choice.family
        #: The highest id plus one.
        self.vocab_size = choice.vocab_size
        self.eod_id, self.bos_id, self.unk_id = choice.eod_id, choice.bos_id, choice.unk_id
        self.turn_end = choice.turn_end
        self.reference = Reference(Tokenizer.from_file(str(_reference_file(paths, choice))))
        #: Documents compared with the reference so far.
        self.checked = 0
        self._paths = paths
        self._encoded_bytes = 0
        self._check_bytes = float(CHECK_FIRST_BYTES)

    @cached_property
    def _fast(self) -> Backend:
        prepared = tokenizer_file(self._paths, "prepared").read_bytes() if self.name == "gigatoken" else b""
        return open_backend(self.name, self.reference, prepared, self.vocab_size)

    def memory_for(self, text: NDArray[np.uint8]) -> int:
        """The bytes that `encode` needs for one large text, besides its ids."""
        return self._fast.memory_for(text)

    def token_id(self, token: str) -> int | None:
        found: int | None = self.reference.tokenizer.token_to_id(token)
        return found

    def vocab(self) -> dict[str, int]:
        return dict(self.reference.tokenizer.get_vocab())

    def encode(self, texts: pa.Array | Sequence[str]) -> FlatIds:
        """The ids of all texts in one flat array, and each text's number of ids. Nothing is added to a text."""
        return self._encode(Texts.of(texts))

    def _encode(self, texts: Texts) -> FlatIds:
        self._encoded_bytes += len(texts.data)
        return (self.reference if self._encoded_bytes < SMALL_JOB_BYTES else self._fast).encode(texts)

    def check(self, texts: pa.Array | Sequence[str], ids: NDArray[np.uint32], lengths: NDArray[np.int64]) -> None:
        """Compare a sample of what `encode` returned with the reference. Call it for every batch."""
        batch, ends = Texts.of(texts), offsets_of(lengths)
        self._check_bytes += len(batch.data) / CHECK_EVERY
        # A stride by a large prime spreads the sample over the batch.
        for step in range(len(batch)):
            if self._check_bytes <= 0:
                break
            index = step * 1_000_003 % len(batch)
            self._check_bytes -= 20 + self._check_text(batch[index], ids[ends[index] : ends[index + 1]])
            self.checked += 1

    def _check_text(self, text: NDArray[np.uint8], ids: NDArray[np.uint32]) -> int:
        """Compare one text's ids with the reference. Returns the number of bytes compared."""
        whole = len(text) <= 2 * CHECK_DOCUMENT_BYTES
        # A place that is likely to be a cut needs no proof as long as the ids agree.
        likely = None if whole else likely_cut(text, CHECK_DOCUMENT_BYTES)
        if likely and self._begins_with(ids, text[:likely]):
            return likely
        cut = len(text) if whole else self.reference.cut_after(text, CHECK_DOCUMENT_BYTES)
        head = whole_characters(text[: CHECK_DOCUMENT_BYTES if cut is None else cut])
        [expected] = self.reference.ids([head])
        if cut is None:  # The ids of the beginning cannot be told from the rest, so it is encoded again.
            ids, _ = self._encode(Texts.of_bytes([head]))
        elif not whole:
            ids = ids[: len(expected)]
        if ids.tolist() != expected:
            raise UserError(
                f"The {self.name} encoder and the reference disagree on the text that begins {head.decode()[:80]!r}. "
                "Set `tokenizer.encoder: reference` and run again, and please report this with the tokenizer."
            )
        return len(head)

    def _begins_with(self, ids: NDArray[np.uint32], head: NDArray[np.uint8]) -> bool:
        [expected] = self.reference.ids([head.tobytes()])
        return bool(ids[: len(expected)].tolist() == expected)


def open_encoder(paths: Paths) -> Encoder:
    """The encoder for the finished `tokenizer/` folder of a run."""
    return Encoder(paths, msgspec.json.decode(tokenizer_file(paths, "encoder").read_bytes(), type=EncoderChoice))
