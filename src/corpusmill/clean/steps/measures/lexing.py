"""Words and punctuation marks for the quality rules, cut nearly as spaCy's English tokenizer cuts them."""

from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import regex
from numpy.typing import NDArray

from corpusmill.base.text import arrays
from corpusmill.base.text.arrays import CharacterTable
from corpusmill.base.text.hashing import SpanHasher, word_breaks
from corpusmill.base.text.numbers import Flags, Hashes, Ints
from corpusmill.base.text.scripts import ETHIOPIC_SPACE, IDEOGRAPH, LETTERS_PER_WORD, UNSPACED_LETTER

_PATTERNS = (
    rf"[\s\x1c-\x1f{ETHIOPIC_SPACE}]",
    r"[\p{Terminal_Punctuation}!\"#%&'()*\-<=>\[\]_`{}$§«»“”„‘’–—…「」『』（）《》〈〉【】·]",
    r"[\p{So}\p{Sc}]",
    r"[^\p{L}\p{M}\p{N}]",
    r"\p{N}",
    rf"[\p{{L}}\p{{M}}&&{IDEOGRAPH}]",
    UNSPACED_LETTER,
    r"\p{Lu}",
    r"(?s).",
)
#: A mark or an icon is a token by itself, unless a rule below glues it into a word. A sign, such as `@`, never is.
SPACE, MARK, ICON, SIGN, DIGIT, HAN, UNSPACED, UPPER, LOWER = range(len(_PATTERNS))
_COMPILED = [regex.compile(pattern, regex.VERSION1) for pattern in _PATTERNS]
_kinds = CharacterTable(lambda text: next(kind for kind, it in enumerate(_COMPILED) if it.match(text)), np.uint8)
_NOT_A_WORD = regex.compile(r"(?![•‘])[\p{P}\p{Cc}$+<=>^`|~►]")
_wordless = CharacterTable(lambda character: bool(_NOT_A_WORD.match(character)), np.uint8)

#: Words whose full stop ends no sentence.
ABBREVIATIONS = "Mr|Mrs|Ms|Dr|Prof|St|Mt|Jr|Inc|Ltd|Co|Corp|Gen|Gov|Sen|Rep|Rev|vs|Jan|Feb|Aug|Sept|Oct|Nov|Dec"


def word_hashes(words: list[str]) -> Hashes:
    points, offsets = arrays.code_points(pa.array(words, pa.string()))
    return SpanHasher(points).of(offsets[:-1], offsets[1:])


def _among(points: NDArray[np.uint32], characters: str) -> Flags:
    return arrays.any_of(points == ord(character) for character in characters)


class Tokens:
    """Some texts, cut into lines and tokens. All positions count characters from the start of the first text."""

    def __init__(self, texts: pa.Array) -> None:
        self.texts = texts
        self.points, self.offsets = arrays.code_points(texts)
        self.kinds = _kinds[self.points]
        self.hasher = SpanHasher(self.points)
        self.starts, self.ends = self._cut()
        #: Each text's first token.
        self.spans = np.searchsorted(self.starts, self.offsets)

    @cached_property
    def hashes(self) -> Hashes:
        return self.hasher.of(self.starts, self.ends)

    def holding(self, flags: Flags) -> Flags:
        """The tokens with a flagged character. No space may be flagged."""
        return arrays.count_between(flags, np.append(self.starts, len(flags))) > 0

    @property
    def are_words(self) -> Flags:
        """The tokens that are more than punctuation."""
        return self.holding((self.kinds != SPACE) & (_wordless[self.points] == 0))

    def per_text(self, numbers: Ints | Flags) -> Ints:
        return arrays.sum_between(numbers, self.spans)

    def _cut(self) -> tuple[Ints, Ints]:
        points, kinds = self.points, self.kinds
        solid = kinds != SPACE
        # `cuts[i]` lies before character i.
        edges = np.zeros(len(points) + 1, bool)
        edges[self.offsets] = True
        edges[1:-1] |= solid[1:] != solid[:-1]
        cuts = edges.copy()
        marks = np.flatnonzero((kinds == MARK) | (kinds == ICON) | (points == ord("/")))
        cut_before, cut_after = self._around(marks, edges)
        cuts[marks[cut_before]] = cuts[marks[cut_after] + 1] = True
        for kind, length in (HAN, 2), (UNSPACED, LETTERS_PER_WORD):
            places = np.flatnonzero(kinds == kind)
            cuts[places] |= word_breaks(points, places, length)
        return np.flatnonzero(cuts[:-1] & solid), np.flatnonzero(cuts[1:] & solid) + 1

    def _around(self, marks: Ints, edges: Flags) -> tuple[Flags, Flags]:
        """Whether to cut before and after each mark. `edges` are the ends of runs without spaces."""
        bounds = np.flatnonzero(edges)
        run = np.searchsorted(bounds, marks, "right")
        start, end = bounds[run - 1], bounds[run]

        def near(step: int) -> tuple[NDArray[Any], NDArray[Any]]:
            inside = (marks + step >= start) & (marks + step < end)
            return self.points.take(marks + step, mode="clip") * inside, self.kinds.take(
                marks + step, mode="clip"
            ) * inside

        (mark, kind), (last, before), (following, after), (_, earlier) = near(0), near(-1), near(1), near(-2)
        inner = (before >= DIGIT) & (after >= DIGIT) & (before != HAN) & (after != HAN) & (kind != ICON)
        divides = (
            (_among(mark, "-–—:<>=/") & (after != DIGIT))
            | (_among(mark, "-*") & (before == DIGIT))
            | ((mark == ord(",")) & (before != DIGIT) & (after != DIGIT))
            | ((mark == ord(".")) & (before == LOWER) & (after == UPPER))
        )
        abbreviated = ((before > DIGIT) & (before != HAN) & (earlier < DIGIT)) | np.isin(
            self.hasher.of(start, marks), word_hashes(ABBREVIATIONS.split("|"))
        )
        glued = (inner & ~divides) | ((mark == ord(".")) & abbreviated & (following != ord(".")))
        glued |= _among(mark, "-/") & ~inner & ((before == SPACE) | (after < DIGIT))
        # A web address is one token, up to the punctuation after it.
        address = np.isin(run, run[(mark == ord("/")) & (last == ord(":"))])
        glued |= address & (before != SPACE) & ((after >= DIGIT) | (following == ord("/")))
        # In "it's" and "don't" the apostrophe starts a second token. Runs of dots or dashes are one.
        contraction = inner & _among(mark, "'’") & _among(following, "sStmdlrv")
        repeats = _among(mark, ".-")
        return (~glued | contraction) & ~(repeats & (last == mark)), ~glued & ~(repeats & (following == mark))
