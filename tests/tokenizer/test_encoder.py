import json
import random

import numpy as np
import pyarrow as pa
import pytest
import regex
from tokenizer.staged import TRAINERS, loaded, made_up_texts, reference_ids, rows, trained
from tokenizers import AddedToken, Tokenizer, models, normalizers, pre_tokenizers

from corpusmill.base.text.texts import Texts
from corpusmill.errors import UserError
from corpusmill.tokenizer import bpe, giga, word_table, words
from corpusmill.tokenizer.choice import awkward_texts
from corpusmill.tokenizer.encoder import open_encoder
from corpusmill.tokenizer.files import tokenizer_file
from corpusmill.tokenizer.reference import Reference


@pytest.fixture(autouse=True)
def always_fast(monkeypatch):
    monkeypatch.setattr("corpusmill.tokenizer.encoder.SMALL_JOB_BYTES", 0)


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    return {trainer: trained(tmp_path_factory.mktemp(trainer), trainer)[0] for trainer in TRAINERS}


@pytest.fixture(params=TRAINERS)
def staged(request, folders):
    return folders[request.param]


def variant(staged, folder, change):
    tokenizer = Tokenizer.from_file(str(staged.file))
    change(tokenizer)
    tokenizer.save(str(folder / "tokenizer.json"))
    return loaded(folder / "out", folder / "tokenizer.json")


def test_any_kind_of_batch(staged):
    encoder, texts = open_encoder(staged.paths), ["", "the mill", "", " ", "河", ""]
    expected = reference_ids(staged.file, texts)
    for batch in (texts, pa.array(["skip", *texts])[1:], pa.array(texts, pa.large_string()), pa.chunked_array([texts])):
        assert rows(encoder.encode(batch)) == expected
    assert rows(encoder.encode([""])) == [[]]
    assert [len(array) for array in encoder.encode([])] == [0, 0]


@pytest.mark.slow
def test_long_texts_are_encoded_in_pieces_with_the_same_ids(staged, monkeypatch):
    rng = random.Random(0)
    han = "".join(rng.choice("水车磨坊山石，") for _ in range(20_000))
    texts = ["the", "".join(made_up_texts(120)), "", han, " ".join(awkward_texts(2500, seed=3)), "ab" * 25_000, "mill"]
    encoder, sizes = open_encoder(staged.paths), []
    for backend in (encoder._fast, encoder.reference):
        monkeypatch.setattr(backend, "batch_bytes", 3000)
        assert rows(backend.encode(Texts.of(texts))) == reference_ids(staged.file, texts)
    monkeypatch.setattr(
        Reference, "encode_batch", lambda _, batch: sizes.append(len(batch.data)) or encoder.encode([""] * len(batch))
    )
    encoder.reference.encode(Texts.of(texts[:4]))
    assert max(sizes) < 25_000


@pytest.mark.parametrize("length", [50, 3000])
def test_a_mismatch_is_fatal(staged, length):
    encoder, texts = open_encoder(staged.paths), made_up_texts(1, words=length)
    ids, lengths = encoder.encode(texts)
    encoder.check(texts, ids, lengths)
    with pytest.raises(UserError, match="encoder: reference"):
        encoder.check(texts, np.roll(ids, 1), lengths)


def test_checking_keeps_to_its_budget_and_goes_on(folders):
    encoder, texts = open_encoder(folders["bpe"].paths), made_up_texts(500) * 8
    encoded = encoder.encode(texts)
    encoder.check(texts, *encoded)
    first = encoder.checked
    encoder.check(texts, *encoded)
    assert 10 < first < encoder.checked < 50


def test_the_word_cache_is_bounded(folders, monkeypatch):
    monkeypatch.setattr(word_table, "MOST_WORDS", 700)
    encoder = open_encoder(folders["wordpiece"].paths)
    for seed in range(8):
        texts = made_up_texts(20, seed=seed)
        assert rows(encoder.encode(texts)) == reference_ids(folders["wordpiece"].file, texts)
        assert encoder._fast._table._words < 1400


def test_gigatoken_is_replaced_when_its_cache_has_grown(folders, monkeypatch):
    monkeypatch.setattr(giga, "CACHE_BYTES", -(10**12))
    encoder, texts = open_encoder(folders["bpe"].paths), made_up_texts(5)
    first = encoder._fast._library
    for _ in range(3):
        assert rows(encoder.encode(texts)) == reference_ids(folders["bpe"].file, texts)
    assert encoder._fast._library is not first


def test_letters_newer_than_the_references_unicode(tmp_path):
    # gigatoken takes U+A7CE for a letter and would split it from the full stop, with which the reference merges it.
    staged, encoder = trained(tmp_path, "bpe", [*made_up_texts(), *["a\ua7ce. \U000323b0."] * 100])
    texts = ["the", "a\ua7ce.", "mill \U000323b0."]
    assert encoder.name == "gigatoken"
    assert rows(encoder.encode(texts)) == reference_ids(staged.file, texts)


def sequence(*first):
    return lambda t: setattr(t, "pre_tokenizer", pre_tokenizers.Sequence([*first, pre_tokenizers.ByteLevel(False)]))


@pytest.mark.parametrize(
    ("change", "name"),
    [
        (lambda t: setattr(t, "normalizer", normalizers.NFC()), "gigatoken"),
        (lambda t: t.add_tokens(["the mill", "    "]), "gigatoken"),
        (lambda t: setattr(t, "normalizer", normalizers.NFKC()), "tokenizers"),
        (sequence(pre_tokenizers.Digits(True)), "gigatoken"),
        (sequence(pre_tokenizers.Digits(False)), "tokenizers"),
        (lambda t: setattr(t, "normalizer", normalizers.Replace("the mill", "x")), "tokenizers"),
        (lambda t: t.add_tokens([AddedToken("mill", lstrip=True)]), "tokenizers"),
        (lambda t: t.add_tokens([AddedToken("|>mill", normalized=False)]), "tokenizers"),
    ],
)
def test_the_structure_decides_and_the_ids_stay_exact(folders, tmp_path, change, name):
    staged, encoder = variant(folders["bpe"], tmp_path, change)
    texts = awkward_texts(1000, 4, ["the mill", "mill", "<|endoftext|>"]) + made_up_texts(10)
    assert encoder.name == name
    assert rows(encoder.encode(texts)) == reference_ids(staged.file, texts)


def test_a_difference_in_the_probe_leads_to_the_reference_and_the_log_says_so(folders, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(words.BertWordCache, "_ALONE", b"\x0b")
    _, encoder = loaded(tmp_path, folders["wordpiece"].file)
    assert encoder.name == "tokenizers"
    assert "BERT word cache differs from the reference on" in capsys.readouterr().out


def test_a_fall_back_to_the_reference_is_announced(folders, tmp_path):
    staged, _ = variant(folders["bpe"], tmp_path, lambda t: setattr(t, "normalizer", normalizers.NFKC()))
    [warning] = staged.project.ledger("load_tokenizer").warnings
    assert "its steps (NFKC, ByteLevel, BPE)" in warning and "10 to 100 times as long" in warning


def test_a_folder_without_the_compact_copy_still_opens(folders, tmp_path):
    staged, _ = loaded(tmp_path, folders["bpe"].file)
    tokenizer_file(staged.paths, "compact").unlink()
    texts = made_up_texts(3)
    assert rows(open_encoder(staged.paths).encode(texts)) == reference_ids(staged.file, texts)


def test_the_reference_can_be_asked_for_and_the_folder_is_the_same(folders, tmp_path):
    staged, encoder = loaded(tmp_path, folders["bpe"].file, encoder="reference")
    assert encoder.name == "tokenizers"
    assert not staged.project.ledger("load_tokenizer").warnings
    assert json.loads(staged.file.read_bytes()) == json.loads(folders["bpe"].file.read_bytes())


@pytest.mark.slow
@pytest.mark.parametrize("pattern", [None, bpe.MARKS, bpe.MARKS_AND_DIGITS], ids=["gpt2", "marks", "digits"])
def test_gigatoken_classifies_every_character_as_the_reference_does(tmp_path, pattern):
    # Any byte merges with any of these beside it, so the ids show where the words were cut.
    alphabet, neighbours = sorted(pre_tokenizers.ByteLevel.alphabet()), "aA1."
    pairs = (pair for one in neighbours for byte in alphabet for pair in ((one, byte), (byte, one)))
    merges = list(dict.fromkeys(pairs))
    vocab = {token: index for index, token in enumerate([*alphabet, *map("".join, merges), "<|endoftext|>"])}
    bpe.build(models.BPE(vocab, merges), pattern).tokenizer.save(str(tmp_path / "tokenizer.json"))
    staged, encoder = loaded(tmp_path, tmp_path / "tokenizer.json")
    known = (chr(code) for code in range(0x20000) if not (0x3500 < code < 0x9F00 or 0xAD00 < code < 0xF800))
    texts = [f"a{char} {char}A 1{char} .{char}" for char in regex.findall(r"\P{Cn}", "".join(known))]
    assert encoder.name == "gigatoken"
    different = zip(texts, rows(encoder.encode(texts)), reference_ids(staged.file, texts), strict=True)
    assert not [text for text, ours, theirs in different if ours != theirs]
