"""One shard's BERT examples at one sequence length."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from corpusmill.engine.running import RunningJob
from corpusmill.outputs.bert.masked_lm import masked
from corpusmill.outputs.bert.settings import Bert
from corpusmill.outputs.bert.stages import lenders
from corpusmill.outputs.common.examples import Draws, ExampleRows, Examples, Features
from corpusmill.outputs.common.shard import input_shard
from corpusmill.outputs.common.spans import Cutter, Span
from corpusmill.outputs.common.vocabulary import Vocabulary
from corpusmill.outputs.common.windows import StoredWindows, Window, store_windows
from corpusmill.tokenizer.encoder import open_encoder
from corpusmill.tokenizer.files import role_ids


class BertExamples:
    def __init__(
        self, options: Bert, vocabulary: Vocabulary, windows: StoredWindows, shard: str, seed: int, length: int
    ) -> None:
        self.options, self.vocabulary, self.windows, self.length = options, vocabulary, windows, length
        self.layout = ExampleRows(vocabulary, length)
        self.draws = Draws(seed if options.random_seed is None else options.random_seed, shard, length)

    def _spans(self) -> Iterator[tuple[Window, Iterator[Span]]]:
        random, options, separator = self.draws.scalars("pairs"), self.options, self.vocabulary.sep
        for window in self.windows:
            if options.examples == "packed":
                joined = window.as_one_document(separator)
                yield joined, Cutter(joined, self.vocabulary, self.length, random).packed_text(separator)
            else:
                cutter = Cutter(window, self.vocabulary, self.length, random)
                yield window, chain(*(cutter.bert_pairs(options.short_seq_prob) for _ in range(options.dupe_factor)))

    def count(self) -> int:
        return sum(1 for _, spans in self._spans() for _ in spans)

    def rows(self) -> Iterator[Examples]:
        """The examples, in the order of the text."""
        for window, spans in self._spans():
            yield from self.layout.rows(window, spans)

    def features(self, chunks: Iterator[Examples]) -> Iterator[Features]:
        """The columns to write: under Google's names if masked, and else under those of Hugging Face's models."""
        bits = self.draws.bits("masks")
        for rows in chunks:
            features, labels = self.layout.features(rows), rows["is_random"].astype(np.int8)
            if self.options.examples == "masked":
                yield masked(features, self.options, self.vocabulary, bits) | {"next_sentence_labels": labels}
                continue
            ids, filled = features["input_ids"], features["input_mask"]
            special = (filled == 0) | (ids == self.vocabulary.cls) | (ids == self.vocabulary.sep)
            columns = {"input_ids": ids, "attention_mask": filled, "special_tokens_mask": special.view(np.int8)}
            if self.options.examples == "unmasked":
                columns |= {"token_type_ids": features["segment_ids"], "next_sentence_label": labels}
            yield columns


def encoded_shard(job: RunningJob) -> tuple[Vocabulary, StoredWindows]:
    """The job's shard as windows of sentences. The encoder's cache is gone afterwards, to make room for the shuffle."""
    encoder = open_encoder(job.paths)
    vocabulary, lent = Vocabulary(encoder, role_ids(job.paths)), [lender.file() for lender in lenders(job)]
    return vocabulary, store_windows(input_shard(job), encoder, vocabulary, job.scratch, lent)
