"""What `clean` does to a batch: every rewrite of the text, and every measurement that a filter needs."""

from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash
from numpy.typing import NDArray

from corpusmill.base.paths import Paths
from corpusmill.config.clean import Cleaning
from corpusmill.stages.clean import gpt2_file
from corpusmill.text.arrays import flat, text_sizes, values
from corpusmill.text.lengths import count_words

Columns = dict[str, NDArray[Any] | pa.Array]


def text_hashes(texts: pa.Array) -> pa.Array:
    data, offsets = flat(texts)
    view, bounds = data.data, offsets.tolist()
    digests = b"".join(map(xxhash.xxh3_128_digest, map(view.__getitem__, map(slice, bounds, bounds[1:]))))
    return pa.Array.from_buffers(pa.binary(16), len(texts), [None, pa.py_buffer(digests)])


class Cleaner:
    """Appends these columns to a part, and those of each rule set that is on.

    hash, bytes, chars, words: of the final text. blank: whether it is only white space.
    language: an index into `LANGUAGES`. trimmed: the bytes of the lines that the C4 rules removed.
    tokens: see `megatron.TokenCounter`. objection: the reason that a user's filter gave, or nothing.

    Each step imports what it needs, so that a job pays only for the steps that are on.
    """

    def __init__(self, cleaning: Cleaning, source: str, paths: Paths) -> None:
        self._cleaning = cleaning
        self._masked: Counter[str] = Counter()
        self._repairer = self._tokens = self._filters = None
        if cleaning.repair != "none":
            from corpusmill.clean.repair import CONFIGS, Repairer

            self._repairer = Repairer(CONFIGS[cleaning.repair])
        if cleaning.min_tokens:
            from corpusmill.clean.megatron import TokenCounter

            self._tokens = TokenCounter(gpt2_file(paths))
        if cleaning.filters:
            from corpusmill.clean.custom import UserFilters

            self._filters = UserFilters(cleaning.filters, source)

    @property
    def repairs(self) -> Counter[str]:
        """The documents changed so far, by kind of change."""
        return self._masked + (self._repairer.counts if self._repairer else Counter())

    def clean(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        live = text_sizes(batch["dropped"]) == 0
        # What a reader dropped stays as it is, and costs nothing here.
        texts = batch["text"] if live.all() else pc.if_else(live, batch["text"], "")
        if self._repairer:
            texts = self._repairer.repair(texts)
        languages = self._identify(texts)
        columns: Columns = {"language": languages}
        rules = self._cleaning
        if rules.gopher_quality or rules.gopher_repetition or rules.c4 or rules.fineweb:
            from corpusmill.clean.quality import apply_rules

            texts, measured = apply_rules(texts, languages, rules)
            columns |= measured
        if rules.mask:
            from corpusmill.clean.masking import mask

            texts = mask(texts, rules.mask, self._masked)
        if self._tokens:
            columns["tokens"] = self._tokens.count(texts)
        if self._filters:
            columns["objection"] = self._filters.objections(batch, texts, languages)
        if not live.all():
            texts = pc.if_else(live, texts, batch["text"])
        sizes = text_sizes(texts)
        columns |= {
            "hash": text_hashes(texts),
            "bytes": sizes.astype(np.uint32),
            "chars": values(pc.utf8_length(texts)).astype(np.uint32),
            "words": count_words(texts).astype(np.uint32),
            "blank": (sizes == 0) | values(pc.utf8_is_space(texts)),
        }
        return pa.record_batch({name: batch[name] for name in batch.schema.names} | {"text": texts} | columns)

    def _identify(self, texts: pa.Array) -> NDArray[np.uint8]:
        if self._cleaning.identifier == "builtin":
            from corpusmill.clean.language import identify_all

            return identify_all(texts)
        if self._cleaning.identifier == "langdetect":
            from corpusmill.clean.megatron import detect_languages

            return detect_languages(texts)
        return np.zeros(len(texts), np.uint8)
