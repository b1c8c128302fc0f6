"""Sentence boundaries by rule: no model, no language setting, and no character lost.

A line break always ends a sentence. White space belongs to the sentence after it, which is where byte-level
tokenizers attach it.
"""

import re
from array import array
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from corpusmill.outputs.abbreviations import BEFORE_NUMBER, EITHER, LEADING, MONTHS, OPENERS, SPELT_INITIALS
from corpusmill.text.arrays import text_offsets
from corpusmill.text.pieces import in_pieces
from corpusmill.text.scripts import CJK_LETTERS

#: Chinese and Japanese, dandas, Arabic script, Armenian, Ethiopic, Burmese and Khmer. These need no space after them.
_FULL_STOPS = "。！？｡．।॥؟۔։።፧။។"
_MARKS = ".!?…" + _FULL_STOPS
_CLOSING = re.escape("\"'”’»)]}」』）】》〉〕］_*")
_OPENING = "\"'“‘„«([{「『（¿¡_*"

_CANDIDATE = re.compile(
    rf"""(?P<marks>[{_MARKS}][{_MARKS}]*+(?:\ \.(?!\w))*+)
    (?P<closers>(?:[{_CLOSING}]|\[\d{{1,3}}\]|\s[»”](?!\w))*+)
    (?=(?P<space>\s*+)[{re.escape(_OPENING)}]{{0,4}}(?P<next>\w{{1,12}}\.?|\S))""",
    re.VERBOSE,
)
_PLAIN = re.compile(r"(?<=[a-z]{3})\. [A-Z]")
_ABBREVIATION_ENDINGS = frozenset(word[-3:] for word in LEADING | EITHER)
_CJK = re.compile(f"[{CJK_LETTERS}]")
_DOTTED = re.compile(r"(?:[^\W\d_]{1,2}\.)+[^\W\d_]{1,2}")
_ORDINAL = re.compile(r"\d{1,3}|[IVX]{1,5}")
_TURKISH = re.compile("[ğışİ]")
_VERSE_NUMBER = re.compile(r"\s*\d+\s*[।॥]")
#: After 「…。」, these particles tie the quotation to the verb that reports it.
_QUOTATIVES = ("と", "って", "など", "の", "を", "が")
_LONGEST_ABBREVIATION = 16
_LONGEST_QUOTATION = 1000


def split_sentences(text: str) -> list[str]:
    """At least one sentence, such that `"".join(sentences) == text`."""
    ends = list(_sentence_ends(text))
    ends[-1:] = [len(text)]
    return [text[start:end] for start, end in pairwise([0, *ends])]


def split_column(texts: pa.Array) -> tuple[pa.Array, NDArray[np.int64]]:
    """The sentences of all texts, sharing their memory, and the number of sentences in each text."""
    sizes, counts = array("i", [text_offsets(texts)[0]]), array("q")
    for pieces in in_pieces(texts):
        before = len(sizes)
        for piece in pieces:
            sizes.extend(map(len, map(str.encode, split_sentences(piece))))
        counts.append(len(sizes) - before)
    offsets = pa.py_buffer(np.cumsum(sizes, dtype=np.int32))
    return pa.Array.from_buffers(pa.string(), len(sizes) - 1, [None, offsets, texts.buffers()[2]]), np.asarray(counts)


def _sentence_ends(text: str) -> Iterator[int]:
    offset = 0
    for whole_line in text.splitlines(keepends=True):
        if line := whole_line.rstrip():
            start = 0
            for candidate in _CANDIDATE.finditer(line):
                place = candidate.start()
                # Most boundaries look like `word. Word`, and a few comparisons settle them.
                if _PLAIN.match(line, place) and line[place - 3 : place] not in _ABBREVIATION_ENDINGS:
                    start = place + 1
                elif _is_boundary(line, start, candidate):
                    start = _end_of(line, candidate)
                else:
                    continue
                yield offset + start
            yield offset + len(line)
        offset += len(whole_line)


def _end_of(line: str, candidate: re.Match[str]) -> int:
    """With no space to tell by, a straight quote opens the next sentence unless a quotation is open."""
    if candidate["closers"] == '"' and not candidate["space"]:
        earlier = line[max(0, candidate.start() - _LONGEST_QUOTATION) : candidate.start()]
        if sum(map(earlier.count, '"“”')) % 2 == 0:
            return candidate.end("marks")
    return candidate.end()


def _is_boundary(line: str, start: int, candidate: re.Match[str]) -> bool:
    marks, closers, space, following = candidate.groups()
    first, place = following[0], candidate.start()
    if first in ",;:，、；：" or first in _MARKS:
        return False
    if marks[-1] in _FULL_STOPS:
        if closers and following.startswith(_QUOTATIVES):
            return False
        if marks == "．":
            return not (first.isdigit() and line[place - 1 : place].isdigit())
        return not _VERSE_NUMBER.match(line, candidate.end())
    if not space:
        # Chinese and Japanese are also typed with the ASCII marks.
        return (
            len(marks) == 1 and marks != "…" and not closers and bool(_CJK.match(first) and _CJK.match(line, place - 1))
        )
    # Georgian sentences start with letters that Unicode calls lower case.
    if first.islower() and not "\u10d0" <= first <= "\u10ff":
        return False
    return marks != "." or _dot_ends_sentence(line, start, place, following, closed=bool(closers))


def _dot_ends_sentence(line: str, start: int, dot: int, following: str, *, closed: bool) -> bool:
    before = line[max(start, dot - _LONGEST_ABBREVIATION) : dot].split()
    if not before or line[dot - 1].isspace():
        return bool(before)
    word = before[-1].rpartition("—")[2].rpartition("-")[2].lstrip(_OPENING)
    if word in LEADING or (len(word) > 1 and word[0].lower() + word[1:] in LEADING) or word in SPELT_INITIALS:
        return closed
    if following[0].isdigit() and word.lower() in BEFORE_NUMBER:
        return False
    if _ORDINAL.fullmatch(word):
        numbers_an_item = len(before) == 1 and dot - start <= _LONGEST_ABBREVIATION
        if numbers_an_item and not closed:
            return False
        # Turkish writes `2. Dünya Savaşı`, German `3. Oktober`.
        if following in MONTHS or _TURKISH.search(line, max(0, dot - 80), dot + 80):
            return following in OPENERS
    is_initial = len(word) == 1 and word.isupper()
    if is_initial or word in EITHER or ("." in word and _is_dotted(word)):
        return following in OPENERS or following in ("Mr.", "Mrs.", "Ms.")
    return True


def _is_dotted(word: str) -> bool:
    return bool(_DOTTED.fullmatch(word)) or word.rpartition(".")[2] in SPELT_INITIALS
