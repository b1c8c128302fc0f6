"""The pipelines of SmolLM2, Llama 3 and Qwen get gigatoken, and keep the reference ids."""

import json
import unicodedata

import pytest
import regex
from tokenizer.staged import REAL, loaded, made_up_texts, real_texts, reference_ids, rows
from tokenizers import AddedToken, Regex, Tokenizer, models, normalizers, pre_tokenizers, trainers

from corpusmill.base.text.texts import Texts
from corpusmill.tokenizer import bpe
from corpusmill.tokenizer.choice import awkward_texts
from corpusmill.tokenizer.prepared import RARE_BYTES, for_reference
from corpusmill.tokenizer.reference import Reference
from support.data import ROOT

LLAMA3 = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
QWEN = LLAMA3.replace("{1,3}", "")
TRICKY = ("<think>", "<|fim_1|>", "<|im_start|>", "\x04", "\x1d", "\U00050000", "\u212a", "\u0958", "१२", "𝟗", "  1")
RUNS = [
    f"a{space * spaces}{digit * digits}{end}"
    for space in (" ", "\n", " \n", "\xa0")
    for spaces in (0, 1, 2, 3, 300)
    for digit in "7٣½"
    for digits in (1, 2, 3, 4, 500)
    for end in ("", "a", " ")
]
HARD = awkward_texts(2000, 7, TRICKY) + RUNS


def as_smollm2(tokenizer):
    steps = [pre_tokenizers.Digits(individual_digits=True), pre_tokenizers.ByteLevel(add_prefix_space=False)]
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(steps)


def split_by(tokenizer, pattern):
    steps = [pre_tokenizers.Split(Regex(pattern), "isolated"), pre_tokenizers.ByteLevel(False, use_regex=False)]
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(steps)


def as_llama3(tokenizer):
    split_by(tokenizer, LLAMA3)
    tokenizer.model.ignore_merges = True


def as_qwen(tokenizer):
    split_by(tokenizer, QWEN)
    tokenizer.model.ignore_merges = False
    tokenizer.normalizer = normalizers.NFC()
    tokenizer.add_special_tokens(["<|im_start|>"])
    tokenizer.add_tokens([AddedToken(token, normalized=False) for token in ("<think>", "<|fim_1|>")])


PIPELINES = pytest.mark.parametrize("pipeline", [as_smollm2, as_llama3, as_qwen])


def installed(folder, tokenizer, pipeline):
    pipeline(tokenizer)
    tokenizer.save(str(folder / "tokenizer.json"))
    return loaded(folder, folder / "tokenizer.json")


def differing(staged, encoder, texts):
    compared = zip(texts, rows(encoder._fast.encode(Texts.of(texts))), reference_ids(staged.file, texts), strict=True)
    return [text for text, ours, theirs in compared if ours != theirs]


def unsplit_vocabulary(lacking=RARE_BYTES):
    """Its merges cross every border between words, so a wrong split shows. Only `ignore_merges` finds "weir"."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=2000, initial_alphabet=alphabet, max_token_length=8, show_progress=False)
    tokenizer.train_from_iterator(HARD, trainer)
    model = json.loads(tokenizer.to_str())["model"]
    entries = [entry for entry in [*model["vocab"], "weir", bpe.END_OF_TEXT] if not set(entry) & set(lacking)]
    merges = [tuple(merge) for merge in model["merges"] if not set("".join(merge)) & set(lacking)]
    return Tokenizer(models.BPE({entry: index for index, entry in enumerate(entries)}, merges))


@pytest.mark.slow
@PIPELINES
def test_the_ids_are_the_references(tmp_path, pipeline):
    staged, encoder = installed(tmp_path, unsplit_vocabulary(), pipeline)
    assert encoder.name == "gigatoken"
    assert not differing(staged, encoder, [*HARD, "weir", "t\x04he", "<think>\u0338", "e\u0301<think>"])


@pytest.mark.parametrize(("pipeline", "text"), [(as_smollm2, "in  1984, ٣½ cups"), (as_qwen, "cafe\u0301 \u0958")])
def test_numerals_and_decomposed_text_stay_on_the_fast_path(tmp_path, monkeypatch, pipeline, text):
    staged, encoder = installed(tmp_path, unsplit_vocabulary(), pipeline)
    monkeypatch.setattr(Reference, "encode_batch", lambda *_: pytest.fail("The text went to the reference."))
    assert not differing(staged, encoder, [text])


def test_a_vocabulary_that_lacks_a_common_byte_gets_the_word_cache(tmp_path):
    tokenizer = bpe.build(unsplit_vocabulary(lacking="Ã").model).tokenizer
    staged, encoder = installed(tmp_path, tokenizer, lambda _: None)
    assert encoder.name == "word cache"
    assert not differing(staged, encoder, ["café   ", "a ", "", " ", *made_up_texts(3)])


@pytest.mark.parametrize("merge", [["a", "b"], ["a", " b"], ["#version", "b"]])
def test_the_compact_copy_is_the_same_tokenizer(merge):
    vocab = {entry: index for index, entry in enumerate([*merge, "".join(merge)])}
    definition = Tokenizer(models.BPE(vocab, [tuple(merge)])).to_str()
    assert Tokenizer.from_buffer(for_reference(json.loads(definition))).to_str() == definition


@pytest.mark.slow
@PIPELINES
def test_every_character(tmp_path, pipeline):
    # Any byte merges with any of these beside it, so the ids show where the words were cut.
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    merges = list(dict.fromkeys(pair for one in "a1.Ġ" for byte in alphabet for pair in ((one, byte), (byte, one))))
    vocab = {token: index for index, token in enumerate([*alphabet, *map("".join, merges), bpe.END_OF_TEXT])}
    staged, encoder = installed(tmp_path, Tokenizer(models.BPE(vocab, merges)), pipeline)
    known = (chr(code) for code in range(0x20000) if not (0x3500 < code < 0x9F00 or 0xAD00 < code < 0xF800))
    characters = regex.findall(r"\P{Cn}", "".join(known))
    assert encoder.name == "gigatoken"
    assert not differing(staged, encoder, [f"a{char}  {char}a 1{char} .{char}\u0323" for char in characters])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "pipeline"),
    [("SmolLM2-135M", as_smollm2), ("SmolLM3-3B", as_llama3), ("SmolLM3-3B", as_qwen)],
)
def test_real_vocabularies_on_real_text(tmp_path, name, pipeline):
    staged, encoder = installed(tmp_path, Tokenizer.from_pretrained(f"HuggingFaceTB/{name}"), pipeline)
    prose = [text for language in REAL for text in real_texts(language, 25)]
    decomposed = [unicodedata.normalize("NFD", text) for text in prose]
    code = [path.read_text(encoding="utf-8") for path in (ROOT / "scripts").glob("*.py")]
    assert encoder.name == "gigatoken"
    assert not differing(staged, encoder, prose + decomposed + code + HARD)
