"""Sentence boundaries by rule: no language setting, and no character lost.

A line break always ends a sentence. White space belongs to the sentence after it, which is where byte-level
tokenizers attach it.
"""

import re
from array import array
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa
import regex
from numpy.typing import NDArray

from corpusmill.base.text.arrays import text_offsets
from corpusmill.base.text.pieces import in_pieces
from corpusmill.base.text.scripts import CJK_LETTERS
from corpusmill.base.text.sentence_marks import OTHER_STOPS, STAND_INS
from corpusmill.outputs.common.abbreviations import (
    BEFORE_NUMBER,
    BEFORE_ORDINAL,
    EITHER,
    IN_CLDR,
    LEADING,
    MONTHS,
    OPENERS,
    SPELT_INITIALS,
    is_cldr_abbreviation,
)

#: These need no space after them. Left out are Armenian's and Burmese's commas, which Unicode counts among the stops.
_FULL_STOPS = "".join(mark for mark in OTHER_STOPS if mark not in "․၊" and mark <= "\uffff")
#: In a class with the others, these would make `re` four times slower.
_RARE_STOPS = {ord(mark): "。" for mark in OTHER_STOPS if mark > "\uffff"}
_MARKS = ".!?…" + _FULL_STOPS
_CLOSING = re.escape("\"'”’»)]}」』）】》〉〕］_*")
_OPENING = "\"'“‘„«([{「『（¿¡_*"

_CANDIDATE = re.compile(
    rf"""(?P<marks>[{_MARKS}][{_MARKS}]*+(?:\ \.(?!\w)|\ [།༎])*+)
    (?P<closers>(?:[{_CLOSING}]|\[\d{{1,3}}\]|\s[»”](?!\w)|[“‘«](?=\s))*+)
    (?=(?P<space>\s*+)[{re.escape(_OPENING)}]{{0,4}}(?P<next>\w{{1,12}}\.?|\S))""",
    re.VERBOSE,
)
_PLAIN = re.compile(r"(?<=[a-z]{3})\. [A-Z]")
_ABBREVIATION_ENDINGS = frozenset(word[-3:] for word in LEADING | EITHER | IN_CLDR)
_CJK = re.compile(f"[{CJK_LETTERS}]")
_DOTTED = re.compile(r"(?:[^\W\d_]{1,2}\.)+[^\W\d_]{1,2}")
_ORDINAL = re.compile(r"\d{1,3}|[IVX]{1,5}")
_TURKISH = re.compile("[ğışİ]")
_VERSE_NUMBER = re.compile(r"\s*\d+\s*[।॥]")
#: After 「…。」 or "…።", these tie the quotation to the verb that reports it, or are that verb.
_QUOTATIVES = ("と", "って", "など", "の", "を", "が", "አለ", "አሉ", "ብሎ", "ብለ", "ብላ", "በማለት", "ሲል", "ሲሉ", "ይላ", "ኢሉ")
_RUNS_OF = {script: regex.compile(rf"\p{{{script}}}+") for script in STAND_INS}
_HAS_OTHER_MARKS = re.compile("[\u0370-\u03ff\u0530-\u058f\u1200-\u137f\U00010a00-\U0001dfff]")
#: In these scripts, hardly a word of one letter ends a sentence.
_LONE_LETTER = regex.compile(r"(?!я)[\p{Greek}\p{Cyrillic}\p{Armenian}\p{Arabic}\p{Hebrew}]")
_SPACED_LETTERS = re.compile(r"[^\W\d_]\.")
_LETTERED_ITEM = re.compile(r"\s*([a-y])[.)] ")
_PASSAGE_CHARS = 150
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
            start, line = 0, line if line.isascii() else _with_plain_marks(line)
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


def _with_plain_marks(line: str) -> str:
    """A line of the same length, in which what its main script uses to end a sentence looks like it."""
    if not _HAS_OTHER_MARKS.search(line):
        return line
    line = line.translate(_RARE_STOPS)
    for script, stand_ins in STAND_INS.items():
        if 2 * sum(map(len, _RUNS_OF[script].findall(line))) > sum(map(str.isalpha, line)):
            for mark in stand_ins:
                line = line.replace(mark, "?" if len(mark) == 1 else "።።")
    return line


def _end_of(line: str, candidate: re.Match[str]) -> int:
    """Where a sentence ends. Without a space, a straight quote opens the next one unless a quotation is open."""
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
        # In a list, `b.` follows the item `a.`
        item = _LETTERED_ITEM.match(line, start)
        return bool(item and item.end() < place and following == chr(ord(item[1]) + 1) + ".")
    return marks != "." or _dot_ends_sentence(line, start, place, following, closers)


def _dot_ends_sentence(line: str, start: int, dot: int, following: str, closers: str) -> bool:
    before = line[max(start, dot - _LONGEST_ABBREVIATION) : dot].split()
    if not before or line[dot - 1].isspace():
        return bool(before)
    word = before[-1].rpartition("—")[2].rpartition("-")[2].lstrip(_OPENING)
    previous = before[-2].lstrip(_OPENING) if len(before) > 1 else ""
    if word in LEADING or (len(word) > 1 and word[0].lower() + word[1:] in LEADING) or word in SPELT_INITIALS:
        return bool(closers)
    before_number = following[0].isdigit()
    if before_number and word.lower() in BEFORE_NUMBER:
        return False
    is_number, is_letter = bool(_ORDINAL.fullmatch(word)), len(word) == 1 and word.isalpha()
    is_label = not previous and dot - start <= _LONGEST_ABBREVIATION and closers in ("", ")")
    if is_label and (is_number or (is_letter and word.islower())):
        return False
    passage = line[max(0, dot - _PASSAGE_CHARS) : dot + _PASSAGE_CHARS]
    may_go_on = (
        (is_number and _may_be_ordinal(before, following, passage))
        or (is_letter and _may_be_abbreviated(word, previous, following))
        or word in EITHER
        or ("." in word and _is_dotted(word))
        or is_cldr_abbreviation(word, passage, before_number=before_number)
    )
    return not may_go_on or following in OPENERS or following in ("Mr.", "Mrs.", "Ms.")


def _may_be_ordinal(before: list[str], following: str, passage: str) -> bool:
    """Whether a number may be an ordinal, as in `2. Dünya Savaşı`, `3. Oktober` and `beim 4. Anlauf`."""
    follows_article = len(before) > 1 and before[-2].lower() in BEFORE_ORDINAL and before[-3:-1] != ["I", "am"]
    return follows_article or following in MONTHS or bool(_TURKISH.search(passage))


def _may_be_abbreviated(letter: str, previous: str, following: str) -> bool:
    """An initial, a title such as `κ.`, or a part of `z. B.`"""
    return (
        letter.isupper()
        or any(map(_SPACED_LETTERS.fullmatch, (previous, following)))
        or bool(_LONE_LETTER.match(letter))
    )


def _is_dotted(word: str) -> bool:
    return bool(_DOTTED.fullmatch(word)) or word.rpartition(".")[2] in SPELT_INITIALS
