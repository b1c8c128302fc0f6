"""From a sample to a tokenizer of exactly the size asked for."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from tokenizers import normalizers

from corpusmill.errors import UserError
from corpusmill.tokenizer import bpe, wordpiece
from corpusmill.tokenizer.folder import Bundle, unused_names
from corpusmill.tokenizer.rules import TextRules
from corpusmill.tokenizer.settings import Tokenizer as Settings
from corpusmill.tokenizer.settings import Trainer
from corpusmill.tokenizer.spec import SPACE
from corpusmill.tokenizer.split_patterns import regex_of

#: Above this share of combining marks, as in Indic scripts and Thai, byte-level BPE keeps them inside words.
MANY_MARKS = 0.01
#: With more runs of three spaces than this to a character, as in any mix with code, SentencePiece learns such runs.
MANY_INDENTS = 0.0005


@dataclass(frozen=True)
class Training:
    trainer: Trainer
    settings: Settings
    rules: TextRules
    #: Reads the sample anew.
    texts: Callable[[], Iterable[str]]

    def run(self) -> Bundle:
        bundle = {"bpe": self._bpe, "wordpiece": self._wordpiece}.get(self.trainer, self._sentencepiece)()
        size, wanted = bundle.tokenizer.get_vocab_size(), self.settings.vocab_size
        if size < wanted:
            raise UserError(
                f"The sample is too small for a vocabulary of {wanted:,}: it fills {size:,} entries. "
                f"Set `tokenizer.vocab_size: {size}` or less, or train on more text."
            )
        return bundle

    def _need(self, entries: int) -> None:
        if self.settings.vocab_size < entries:
            raise UserError(
                f"A vocabulary of {self.settings.vocab_size:,} cannot hold the {entries:,} characters, bytes and "
                f"reserved tokens that come first. Set `tokenizer.vocab_size: {entries}` or more."
            )

    def _markers(self, *first: str | None) -> list[str]:
        own = [*self.settings.special_tokens, *unused_names(self.settings.unused_tokens)]
        return list(dict.fromkeys([*filter(None, first), *own]))

    def _bpe(self) -> Bundle:
        end = self.settings.eod_token or bpe.END_OF_TEXT
        first = self._markers(end)
        self._need(len(first) + bpe.BYTES)
        return bpe.learn(self.texts(), first, self.settings.vocab_size, self.rules, self._pattern())

    def _pattern(self) -> str | None:
        if self.settings.split_pattern:
            return regex_of(self.settings.split_pattern)
        if self.settings.split_digits:
            return bpe.MARKS_AND_DIGITS
        counts = count_characters(self.texts())
        marks = sum(count for char, count in counts.items() if unicodedata.category(char).startswith("M"))
        return bpe.MARKS if marks > MANY_MARKS * sum(counts.values()) else None

    def _wordpiece(self) -> Bundle:
        first, digits = wordpiece.reserved(self.settings), self.settings.split_digits
        empty = wordpiece.build(["[UNK]"], self.rules, split_digits=digits).tokenizer
        letters = wordpiece.alphabet(count_characters(self.texts()), self.settings.character_coverage or 1, empty)
        self._need(len(first) + len(letters))
        tokens = wordpiece.learn(self.texts(), empty, first, letters, self.settings.vocab_size)
        return wordpiece.build(tokens, self.rules, split_digits=digits, is_new=True)

    def _sentencepiece(self) -> Bundle:
        from corpusmill.tokenizer import spm

        settings, steps = self.settings, self.rules.plain_steps()
        control = [token for token in self._markers(settings.eod_token) if token not in spm.OWN_TOKENS]
        kind, coverage = self.trainer.removeprefix("sentencepiece_"), settings.character_coverage or 0.9995

        indents = sum(text.count("   ") - MANY_INDENTS * len(text) for text in self.texts()) > 0

        def learn(size: int) -> bytes:
            texts = map(normalizers.Sequence(steps).normalize_str, self.texts()) if steps else self.texts()
            return spm.learn(texts, kind, size, control, coverage, split_digits=settings.split_digits, indents=indents)

        try:
            # Below this size the trainer fails before it has counted the characters.
            model = learn(max(settings.vocab_size, len(spm.OWN_TOKENS) + len(control) + bpe.BYTES + 1))
        except RuntimeError as error:
            if needed := re.search(r"smaller than required_chars\. \d+ vs (\d+)", str(error)):
                self._need(int(needed[1]))
            raise
        bundle = spm.to_bundle(model, "The trained model")
        spm.make_lossless(bundle.tokenizer, steps)
        if steps:  # The model alone would not lower-case.
            bundle.sentencepiece = None
        elif any(SPACE in text for text in self.texts()):
            bundle.warnings.append(
                f"The text has the character {SPACE}. tokenizer.json and the shards keep it, but SentencePiece "
                "reads it as a space, so tokenizer.model gives other ids there. Use tokenizer.json for such text."
            )
        return bundle


def count_characters(texts: Iterable[str]) -> dict[str, int]:
    counts = np.zeros(0x110000, np.int64)
    for text in texts:
        np.add.at(counts, np.frombuffer(text.encode("utf-32-le"), "<u4"), 1)
    return {chr(code): int(counts[code]) for code in np.flatnonzero(counts)}
