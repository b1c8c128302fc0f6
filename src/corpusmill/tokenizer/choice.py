"""Which encoder a tokenizer gets: its structure proposes fast paths, and a probe must confirm one."""

import random
import string
from collections.abc import Iterator, Sequence

import numpy as np

from corpusmill.base.text.numbers import offsets_of
from corpusmill.base.text.texts import Texts
from corpusmill.tokenizer.encoder import open_backend
from corpusmill.tokenizer.long_words import WORD_LIMITS, long_run_pattern
from corpusmill.tokenizer.prepared import suits_gigatoken
from corpusmill.tokenizer.reference import Backend, Reference
from corpusmill.tokenizer.spec import WORD_AFTER_SPACES, Spec, ordinary_tokens, outline, steps
from corpusmill.tokenizer.unigram_words import IndentWordCache, UnigramWordCache
from corpusmill.tokenizer.words import BertWordCache, WordCache

#: Normalizers that never look past a space, and those among them that never look past punctuation either.
_PER_CHARACTER = {"BertNormalizer", "Lowercase", "NFD", "NFKD", "StripAccents"}
_PER_WORD = _PER_CHARACTER | {"NFC", "NFKC", "Nmt", "Precompiled"}
#: Pre-tokenizers that drop the spaces between words, and those that keep them but split there.
_DROP_SPACES = {"BertPreTokenizer", "Whitespace", "WhitespaceSplit"}

#: Strings on which encoders are known to go wrong.
AWKWARD = (
    *(" ", " ", " ", "  ", "    ", "\n", "\n\n", "\r\n", "\t", "\x00", "\x0b", "\x0c", "\x1c", "\x7f", "\x85"),
    *("\xa0", "\xad", "\u2003", "\u200b", "\u200d", "\u2028", "\u3000", "\ufeff", "\ufffd", "\ue000", "▁", "Ġ"),
    *("the", "The", "MILL", "river", "isn't", "I'LL", "'s", "'ſ", "’s", "a" * 120, "<0x41>", "##", "##ing"),
    *("7", "2024", "3.14159", "²", "½", "٣", "Ⅷ", "。", "，", "…", "—", "«", "//", "=\u0338", *string.punctuation),
    *("é", "e\u0301", "\u0301", "ß", "ﬁ", "Ａ", "ǅ", "ʕ", "IŞIK", "İzmir", "I\u0307", "ılık", "ΟΔΟΣ", "река"),
    *("河", "水车磨坊", "䷀", "𠀀", "ひらがな", "ｶﾞ", "한국어", "ગુજરાતી", "हिन्दी", "ภาษาไทย", "نهر", "\u0600"),
    *("🙂", "👩\u200d🌾", "🇹🇷", "\u088f", "\ua7ce", "\U000323b0", "\U0010ffff"),
)


def awkward_texts(count: int, seed: int, extra: Sequence[str] = ()) -> list[str]:
    pieces, rng = (*AWKWARD, *extra), random.Random(seed)
    return ["".join(rng.choices(pieces, k=rng.randrange(14))) for _ in range(count)]


def _is_local(step: Spec, known: set[str]) -> bool:
    if step["type"] != "Replace":
        return step["type"] in known
    pattern = step["pattern"].get("String", " ")
    return not any(
        char in string.punctuation or char.isspace() or "‐" <= char <= "‧" or "一" <= char <= "鿿" for char in pattern
    )


def _splits_at_spaces(spec: Spec) -> bool:
    normalizers = steps(spec["normalizer"])
    splitters = [step for step in steps(spec["pre_tokenizer"]) if step["type"] != "Digits"]
    if not splitters or not all(_is_local(step, _PER_WORD) for step in normalizers):
        return False
    first = splitters[0]
    if first["type"] in _DROP_SPACES or first.get("delimiter") == " ":
        return all(step.get("prepend_scheme") != "first" for step in splitters)
    if first["type"] == "Metaspace":
        return bool(first["split"]) and all(step["type"] != "Precompiled" for step in normalizers)
    # A normalizer that deletes characters can join two runs of whitespace, which GPT-2's pattern takes as one.
    keeps_characters = all(step["type"] == "Lowercase" or step.get("content") for step in normalizers)
    # Once a digit is split off, the pattern takes all the spaces before it as one, too.
    is_first = steps(spec["pre_tokenizer"])[0] is first
    return first["type"] == "ByteLevel" and first["use_regex"] and keeps_characters and is_first


def _splits_before_indents(spec: Spec) -> bool:
    """The rule of our own Unigram vocabularies that have runs of spaces."""
    first, *_ = *steps(spec["pre_tokenizer"]), {}
    is_local = all(_is_local(step, _PER_WORD) for step in steps(spec["normalizer"]))
    return is_local and first.get("pattern") == {"Regex": WORD_AFTER_SPACES}


def _has_whole_words(spec: Spec) -> bool:
    """Whether a Unigram model is given each word in one piece, unless one character by itself parts it."""
    kinds = {step["type"] for step in steps(spec["pre_tokenizer"])[_splits_before_indents(spec) :]}
    replaced = (step["pattern"].get("String", "") for step in steps(spec["normalizer"]) if step["type"] == "Replace")
    is_simple = kinds <= {"Metaspace", "WhitespaceSplit", "CharDelimiterSplit", "Digits"}
    return spec["model"]["type"] == "Unigram" and is_simple and all(len(text) == 1 for text in replaced)


def _cuts_long_runs(step: Spec) -> bool:
    """The rule of our own WordPiece vocabularies, which leaves short words and those in ASCII whole."""
    return step["type"] == "Split" and step["pattern"].get("Regex") in map(long_run_pattern, WORD_LIMITS)


def _candidates(spec: Spec) -> Iterator[str]:
    if suits_gigatoken(spec):
        yield "gigatoken"
    if ordinary_tokens(spec):
        return  # They are matched before the text is split into words.
    splitters = [step["type"] for step in steps(spec["pre_tokenizer"]) if not _cuts_long_runs(step)]
    bert = splitters == ["BertPreTokenizer"] and spec["model"]["type"] == "WordPiece"
    if bert and all(_is_local(step, _PER_CHARACTER) for step in steps(spec["normalizer"])):
        yield BertWordCache.name
    elif _splits_at_spaces(spec):
        if _has_whole_words(spec):
            yield UnigramWordCache.name
        yield WordCache.name
    elif _splits_before_indents(spec) and _has_whole_words(spec):
        yield IndentWordCache.name


def first_difference(backend: Backend, texts: Sequence[str]) -> str | None:
    ids, lengths = backend.encode(Texts.of(texts))
    rows = np.split(ids, offsets_of(lengths)[1:-1])
    expected = backend.reference.ids([text.encode() for text in texts])
    return next((text for text, row, right in zip(texts, rows, expected, strict=True) if row.tolist() != right), None)


def choose(spec: Spec, reference: Reference, prepared: bytes, vocab_size: int) -> tuple[str, str]:
    """The name of the fastest exact encoder, and the reason for the log. `prepared` is for gigatoken."""
    added = [token["content"] for token in spec["added_tokens"]]
    ids = range(0, reference.tokenizer.get_vocab_size(), 1 + reference.tokenizer.get_vocab_size() // 150)
    own_words = [reference.tokenizer.decode([token]) for token in ids]
    probe = awkward_texts(1000, 0, added[:20] + own_words) + [f"a {token} b{token}{token}\n" for token in added[:500]]
    failures = []
    for name in _candidates(spec):
        try:
            backend = open_backend(name, reference, prepared, vocab_size)
        except (RuntimeError, ValueError) as error:
            failures.append(f"{name} cannot load it ({str(error).splitlines()[0]})")
            continue
        text = first_difference(backend, probe)
        if text is None:
            return name, "; ".join([*failures, f"it equals the reference on {len(probe):,} probe strings"])
        failures.append(f"{name} differs from the reference on {text[:60]!a}")
    return Reference.name, "; ".join(failures) or f"no fast path is known to be exact for its steps ({outline(spec)})"
