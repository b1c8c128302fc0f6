"""Long words: cutting them for WordPiece, and thinning them out of a sample.

They never repeat, so a trainer spends ten times the usual memory on them.
"""

import re
from collections.abc import Iterable, Iterator

from corpusmill.base.text.scripts import UNSPACED_BLOCKS
from corpusmill.tokenizer.budget import FREE_BYTES

#: WordPiece makes a longer word [UNK]. Where Han characters are not split, a whole clause is one word.
WORD_LIMITS = MAX_WORD_CHARS, MAX_CLAUSE_CHARS = 100, 300
LONG_LETTERS, LONG_SYMBOLS = 50, 500
#: Past `FREE_BYTES` of long words, one byte in so many stays.
_ONE_IN = 12

#: A clause without spaces is one word, and the trainers' budgets allow for that.
_LETTER = rf"[^\W_{UNSPACED_BLOCKS}]"
_SYMBOL = rf"[^\s{UNSPACED_BLOCKS}]"
_RUNS = {_SYMBOL: LONG_SYMBOLS, r"\s": LONG_SYMBOLS, _LETTER: LONG_LETTERS}
_LONG_WORD = re.compile("|".join(f"(?<!{kind}){kind}{{{length},}}" for kind, length in _RUNS.items()))


def long_run_pattern(longest: int) -> str:
    """A pattern that cuts a passage without spaces into stretches that WordPiece will spell."""
    return f"(?=.{{0,{longest}}}[{UNSPACED_BLOCKS}]).{{{longest}}}"


def _may_have_long_word(text: str) -> bool:
    """Whether a text may have a long word. It is several times as fast as the pattern."""
    lengths = list(map(len, text.split()))
    spare_spaces = len(text) - sum(lengths) - (len(lengths) - 1)
    return max(lengths, default=0) >= LONG_LETTERS or spare_spaces >= LONG_SYMBOLS - 1


class LongWords:
    def __init__(self) -> None:
        #: In the latest pass over the sample.
        self.cut_bytes = self._kept_bytes = 0

    def thinned(self, texts: Iterable[str]) -> Iterator[str]:
        self.cut_bytes = self._kept_bytes = 0
        for text in texts:
            yield _LONG_WORD.sub(self._kept_or_cut, text) if _may_have_long_word(text) else text

    def _kept_or_cut(self, word: re.Match[str]) -> str:
        size = len(word[0].encode())
        if self._kept_bytes + size <= FREE_BYTES + self.cut_bytes // _ONE_IN:
            self._kept_bytes += size
            return word[0]
        self.cut_bytes += size
        return ""
