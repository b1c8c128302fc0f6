"""The built-in language identifier.

CLD2 knows many languages, and says when a text is in none of them. The letter statistics in `profiles` know fewer and
always answer, but are right more often on a sentence. So CLD2 decides, and they settle what it leaves in doubt. Both
score in integers, and a text's result does not depend on the texts beside it.
"""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pycld2
import regex
from numpy.typing import NDArray

from corpusmill.base.text import arrays
from corpusmill.base.text.arrays import spread_over
from corpusmill.base.text.languages import ANOTHER, BY_SCRIPT, LANGUAGES, PROFILED, TWINS, UNDETERMINED
from corpusmill.base.text.numbers import Bytes, Ints


class _Look(NamedTuple):
    """A sample of windows spread over a text."""

    windows: int
    window_bytes: int
    #: The languages that a clear answer settles.
    settles: frozenset[str]


#: The first is for English, the commonest, and for scripts that one language has to itself.
_LOOKS = (
    _Look(4, 64, frozenset({"en", *BY_SCRIPT.values()} - {"am", "bn", "bo", "he"})),
    _Look(8, 128, frozenset(LANGUAGES) - TWINS.keys()),
    _Look(32, 128, frozenset()),
)
_CLEAR_PERCENT = 90
#: With less, what CLD2 has recognised are the names and loans in another language.
_KNOWN_PERCENT = 50
#: It counts names as English, so a language with this much beside that is the text's own.
_BESIDE_ENGLISH_PERCENT = 40
#: Up to these sizes, a text is a sentence or two; a few words.
_SENTENCE_BYTES, _PHRASE_BYTES = 400, 100
_NEAREST = frozenset({*PROFILED, *BY_SCRIPT.values()})
_NUMBERS = {code: number for number, code in enumerate(LANGUAGES)}
_CLD2_CODES = {"iw": "he", "jw": "jv", "zh-Hant": "zh", "sr-ME": "sr", "bh": "bho", "ku": "ckb"}
#: It names some scripts and not their languages.
_CLD2_CODES |= {"xx-Bugi": "bug", "xx-Goth": "got", "xx-Mtei": "mni", "xx-Nkoo": "nqo", "xx-Olck": "sat"}
_CLD2_CODES |= {"xx-Tfng": "zgh", "xx-Vaii": "vai", "xx-Yiii": "ii"}
_REFUSED_BY_CLD2 = regex.compile(r"[\p{Cc}\p{Noncharacter_Code_Point}]")
_LETTER = regex.compile(r"\p{L}")
#: CLD2 takes some sentences in the neighbouring languages for Serbian. Their letters tell them apart.
_SERBIAN = regex.compile("[ђјљњћџ]")
_MACEDONIAN = regex.compile(r"[ѓќѕ]|\b[вс]о\b")
_ACCENT = regex.compile("[\u0300-\u036f]")


def identify(text: str) -> str:
    """The ISO 639 code of a text's language; `mis` for another language, and `und` for a text without letters."""
    return LANGUAGES[int(identify_all([text])[0])]


def identify_all(texts: pa.Array | Sequence[str]) -> NDArray[np.uint8]:
    """Each text's language, as an index into `LANGUAGES`."""
    data, offsets = arrays.flat(texts if isinstance(texts, pa.Array) else pa.array(texts, pa.string()))
    result = np.zeros(len(offsets) - 1, np.uint8)
    for chunk in arrays.chunks(offsets, most=2000, size=len(data)):
        result[chunk] = [_NUMBERS[code] for code in _identify(data, offsets[chunk.start : chunk.stop + 1])]
    return result


def _identify(data: Bytes, offsets: Ints) -> list[str]:
    starts, sizes = offsets[:-1], np.diff(offsets)
    codes = [UNDETERMINED] * len(sizes)
    #: The whole or the largest sample of each text that is not settled, by its place.
    doubtful: dict[int, str] = {}
    pending = np.flatnonzero(sizes)
    for look in _LOOKS:
        samples = spread_over(data, starts[pending], sizes[pending], look.windows, look.window_bytes)
        is_last = (sizes[pending] <= look.windows * look.window_bytes) | (look is _LOOKS[-1])
        is_open = np.zeros(len(pending), np.bool_)
        for rank, (place, sample) in enumerate(zip(pending.tolist(), samples, strict=True)):
            codes[place], percent = _ask_cld2(sample)
            if percent >= _CLEAR_PERCENT and codes[place] in look.settles:
                continue
            if not is_last[rank]:
                is_open[rank] = True
            elif percent < _CLEAR_PERCENT and (respelt := _in_older_spelling(sample)):
                codes[place] = respelt
            elif codes[place] in (ANOTHER, "sr") or sizes[place] <= _SENTENCE_BYTES:
                doubtful[place] = sample
        pending = pending[is_open]
    for (place, sample), nearest in zip(doubtful.items(), _nearest_languages(list(doubtful.values())), strict=True):
        codes[place] = _second_opinion(sample, codes[place], nearest)
    return codes


def _shares(text: str, *, guess: bool = False) -> list[tuple[str, str, int, float]]:
    """CLD2's three main languages, each as its name, code, percentage of the text and score."""
    try:
        return list(pycld2.detect(text, True, bestEffort=guess)[2])
    except pycld2.error:
        return list(pycld2.detect(_REFUSED_BY_CLD2.sub(" ", text), True, bestEffort=guess)[2])


def _ask_cld2(text: str) -> tuple[str, int]:
    """The main language, and its percentage of the text."""
    (_, code, percent, _), (_, second, second_percent, _), _ = _shares(text)
    if code == "en" and second_percent >= _BESIDE_ENGLISH_PERCENT:
        code, percent = second, second_percent
    code = _CLD2_CODES.get(code, code)
    is_known = code in _NUMBERS and percent + second_percent >= _KNOWN_PERCENT
    return (code, percent) if is_known else (ANOTHER, 0)


def main_language(passage: str) -> str:
    """A passage's language by CLD2 alone, for a caller that asks about one at a time."""
    return _ask_cld2(passage)[0]


def _nearest_languages(samples: list[str]) -> list[str]:
    if not samples:
        return []
    from corpusmill.clean.steps.measures.profiles import nearest_languages

    return [LANGUAGES[number] for number in nearest_languages(pa.array(samples, pa.string()))]


def _second_opinion(sample: str, by_cld2: str, nearest: str) -> str:
    if nearest == "mk" and _MACEDONIAN.search(sample):
        return "mk"
    if by_cld2 == "sr" and nearest in ("bg", "ru", "uk") and not _SERBIAN.search(sample):
        return nearest
    if by_cld2 != ANOTHER:
        is_new = by_cld2 not in _NEAREST and by_cld2 not in TWINS.get(nearest, ())
        return by_cld2 if is_new or nearest == UNDETERMINED else nearest
    if not _LETTER.search(sample):
        return UNDETERMINED
    guesses = {_CLD2_CODES.get(code, code) for _, code, _, _ in _shares(sample, guess=True)}
    is_backed = not guesses.isdisjoint([nearest, *TWINS.get(nearest, ())])
    is_phrase = len(sample.encode()) <= _PHRASE_BYTES
    return nearest if nearest != UNDETERMINED and (is_backed or is_phrase) else ANOTHER


def _in_older_spelling(text: str) -> str | None:
    """The language, if it is one that CLD2 learned otherwise: Yoruba and Tongan without accents, Sorani without ە."""
    respelt = _ACCENT.sub("", unicodedata.normalize("NFD", text)).replace("ە", "ه\u200c")
    code = _ask_cld2(respelt)[0] if respelt != text else None
    return code if code in ("yo", "to", "ckb") else None
