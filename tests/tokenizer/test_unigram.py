"""Unigram's word cache finds the pieces itself, and has to find the reference's."""

import json
import random
from itertools import product

import pytest
import regex
from tokenizer.staged import rows
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers

from corpusmill.base.text.texts import Texts
from corpusmill.tokenizer.choice import AWKWARD, awkward_texts, choose, first_difference
from corpusmill.tokenizer.encoder import open_backend
from corpusmill.tokenizer.reference import Reference
from corpusmill.tokenizer.spec import WORD_AFTER_SPACES

LETTERS = "ab0.é河"
SPLITTERS = {
    "trained": [pre_tokenizers.Metaspace("▁", "never")],
    "prefixed": [pre_tokenizers.Metaspace("▁", "first")],
    "t5": [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()],
    "loaded": [pre_tokenizers.CharDelimiterSplit(" "), pre_tokenizers.Metaspace()],
    "digits": [pre_tokenizers.Metaspace(), pre_tokenizers.Digits(individual_digits=True)],
    "indents": [
        pre_tokenizers.Split(Regex(WORD_AFTER_SPACES), "isolated"),
        pre_tokenizers.Metaspace("▁", "never", False),
    ],
}


def tied_model(byte_fallback=False):
    """Many paths have the same pieces in another order, so that rounding alone decides between them."""
    rng = random.Random(0)
    pieces = {"".join(piece) for size in (1, 2) for piece in product("▁\n" + LETTERS, repeat=size)}
    pieces |= {"".join(rng.choices(LETTERS, k=rng.randint(3, 6))) for _ in range(300)} | set("".join(AWKWARD[::2]))
    scored = [(piece, rng.choice([-3.1, -3.3, -5.7])) for piece in sorted(pieces)]
    spare = [(f"<0x{byte:02X}>", -99.0) for byte in range(256)]
    return models.Unigram([("<unk>", 0.0), *scored, ("ab", -0.7), *spare], 0, byte_fallback)


def cache_for(tokenizer):
    reference, size = Reference(tokenizer), tokenizer.get_vocab_size()
    name, reason = choose(json.loads(tokenizer.to_str()), reference, b"", size)
    assert name in ("Unigram word cache", "indent word cache") and "differs" not in reason
    return open_backend(name, reference, b"", size)


def tokenizer_with(splitters, normalizer=None, byte_fallback=False):
    tokenizer = Tokenizer(tied_model(byte_fallback))
    tokenizer.pre_tokenizer, tokenizer.normalizer = pre_tokenizers.Sequence(SPLITTERS[splitters]), normalizer
    return tokenizer


def tied_texts(count, extra=()):
    rng, parts = random.Random(1), [*LETTERS * 3, "aaa", "000", "....", " ", " ", " ", "\n", *extra]
    return ["".join(rng.choices(parts, k=rng.randrange(60))) for _ in range(count)]


@pytest.mark.parametrize(
    ("splitters", "normalizer", "byte_fallback"),
    [
        *((name, None, number % 2 == 0) for number, name in enumerate(SPLITTERS)),
        ("trained", normalizers.Lowercase(), True),
        ("trained", normalizers.NFC(), False),
        ("t5", normalizers.NFKC(), False),
        ("loaded", normalizers.Sequence([normalizers.Nmt(), normalizers.NFKD()]), False),
    ],
)
def test_the_ids_are_the_references_also_in_ties(splitters, normalizer, byte_fallback):
    cache = cache_for(tokenizer_with(splitters, normalizer, byte_fallback))
    odd = ["<unk>", "<unk><unk>", "A", "e\u0301", "\u1100\u1161", "가\u11a8", "\r\n", "  ", "▁", "\U00016d67"]
    assert first_difference(cache, tied_texts(1500) + tied_texts(1500, odd) + awkward_texts(1000, 5, odd)) is None


@pytest.mark.parametrize("splitters", ["trained", "t5", "indents"])
def test_few_ordinary_words_go_to_the_reference(splitters, monkeypatch):
    cache, asked, ids = cache_for(tokenizer_with(splitters)), [], Reference.ids
    monkeypatch.setattr(Reference, "ids", lambda self, texts: asked.extend(texts) or ids(self, texts))
    text = " ".join(tied_texts(1000))
    assert rows(cache.encode(Texts.of([text])))[0]
    assert len(asked) < 40 < 2500 < len(set(text.split()))


@pytest.mark.slow
@pytest.mark.readers
def test_every_character_under_sentencepieces_own_normalizer():
    tokenizer = Tokenizer.from_pretrained("FacebookAI/xlm-roberta-base")
    known = (chr(code) for code in range(0x11000) if not (0x3500 < code < 0x9F00 or 0xAD00 < code < 0xF800))
    texts = [f"a e{char} {char}\n{char}a ﬁ{char} ²{char} 가{char}" for char in regex.findall(r"\P{Cn}", "".join(known))]
    assert first_difference(cache_for(tokenizer), texts) is None
