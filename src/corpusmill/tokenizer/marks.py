"""Tokenizers that strip accents and vowel signs, as BERT's uncased ones do, and the words that this changes."""

import unicodedata
from collections import Counter
from pathlib import Path

import regex
from tokenizers import Tokenizer

from corpusmill.errors import UserError
from corpusmill.tokenizer.facts import SourceFit

#: English stays below the share with its names and loanwords. German, French and Spanish have 8% or more.
_MANY_SHARE, _MANY_WORDS = 0.02, 3
_WORD = regex.compile(r"\p{Han}|[^\P{L}\p{Han}](?:[^\P{L}\p{Han}]|\p{M})*")
_MARK = regex.compile(r"[^\P{M}\p{Variation_Selector}]")
_MARKED_WORDS = ("café", "değişiklik", "ગુજરાતી", "がっこう")


def strips_marks(tokenizer: Tokenizer) -> bool:
    return any(_loses_marks(tokenizer, word) for word in _MARKED_WORDS)


def file_strips_marks(file: Path) -> bool:
    """Whether a `tokenizer.json` strips marks. A missing or damaged one is for its own job to mend."""
    try:
        return strips_marks(Tokenizer.from_file(str(file)))
    except Exception:  # `tokenizers` raises nothing narrower.
        return False


def words_of(text: str) -> list[str]:
    """A text's words. A Han character counts as one."""
    return _WORD.findall(text)


def stripped_words(tokenizer: Tokenizer, words: Counter[str]) -> Counter[str]:
    return Counter({word: uses for word, uses in words.items() if not word.isascii() and _loses_marks(tokenizer, word)})


def _loses_marks(tokenizer: Tokenizer, word: str) -> bool:
    normal = tokenizer.normalizer.normalize_str(word) if tokenizer.normalizer else word
    return _marks(normal) < _marks(word.replace("İ", "i"))  # Its dot is a matter of case.


def _marks(word: str) -> int:
    return len(_MARK.findall(unicodedata.normalize("NFD", word)))


def refuse_stripping(source: str, fit: SourceFit, remedy: str) -> None:
    """Raise if many of the source's words lose marks. `remedy` says how to keep them."""
    if (found := fit.stripped) and found.words >= _MANY_WORDS and found.share > _MANY_SHARE:
        raise UserError(
            f"The tokenizer strips accents or vowel signs from {found.share:.0%} of the words of {source}, so that "
            f"{found.example} becomes {found.becomes}. {remedy} If this is meant, set `tokenizer.strip_accents: true`."
        )
