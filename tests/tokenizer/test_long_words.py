"""Text that has no place to cut: exact ids, within the memory that was requested, or a refusal."""

import random

import pytest
from tokenizer.staged import TRAINERS, Staged, made_up_texts, real_texts, reference_ids, rows, trained
from tokenizers import Tokenizer, models

from corpusmill.api import Results
from corpusmill.base.text.texts import Texts
from corpusmill.errors import UserError
from corpusmill.tokenizer import bpe
from corpusmill.tokenizer.budget import FREE_BYTES
from corpusmill.tokenizer.encoder import open_encoder
from corpusmill.tokenizer.long_words import LongWords
from corpusmill.tokenizer.reference import Reference
from corpusmill.tokenizer.stages import encoder_mb, open_encoder_mb
from support.plain import plain_workspace
from support.project import write_jsonl

ALPHABETS = {"letters": "acgt", "digits": "0123456789", "spaces": " ", "dots": ".", "han": "水车磨坊山石"}


def run_of(kind, length):
    return "".join(random.Random(0).choices(ALPHABETS[kind], k=length))


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    texts = [*made_up_texts(), *(f"a {run_of(kind, 40)} b" for kind in ALPHABETS)] * 2
    return {trainer: trained(tmp_path_factory.mktemp(trainer), trainer, texts)[0] for trainer in TRAINERS}


def loading(folder, trained_before, text, **config):
    tokenizer = {"load": str(trained_before.file), "max_unknown_rate": 1}
    staged = Staged(folder, {"dna": ["the mill", text]}, tokenizer, **config)
    staged.build()
    return staged


@pytest.mark.slow
@pytest.mark.parametrize("trainer", TRAINERS)
def test_long_runs_have_the_reference_ids(folders, trainer, monkeypatch):
    texts = [f"{'x' * shift}{run_of(kind, 25_000)}b" for kind in ALPHABETS for shift in (1, 2)]
    texts.append("a" + "\x00" * 25_000 + "b")  # BERT deletes them, which joins the letters.
    encoder = open_encoder(folders[trainer].paths)
    for backend in (encoder._fast, encoder.reference):
        monkeypatch.setattr(backend, "batch_bytes", 3000)
        assert rows(backend.encode(Texts.of(texts))) == reference_ids(folders[trainer].file, texts)


@pytest.mark.parametrize(("pattern", "char"), [(bpe.MARKS, "1"), (None, ".")])
def test_a_cut_keeps_the_phase_of_a_run(monkeypatch, pattern, char):
    vocab = {char * length: length for length in (1, 2, 3)} | {"x": 0}
    tokenizer = bpe.build(models.BPE(vocab, [(char, char)] + [(char * 2, char)] * bool(pattern)), pattern).tokenizer
    reference = Reference(Tokenizer.from_str(tokenizer.to_str()))
    monkeypatch.setattr(reference, "batch_bytes", 3000)
    texts = ["x" * shift + char * 25_000 for shift in range(3)]
    assert rows(reference.encode(Texts.of(texts))) == [tokenizer.encode(text).ids for text in texts]


@pytest.mark.slow
@pytest.mark.parametrize("trainer", TRAINERS)
def test_a_word_that_does_not_fit_is_refused_before_any_shard(folders, trainer, tmp_path):
    staged = loading(tmp_path, folders[trainer], run_of("letters", 4_000_000), memory_mb=500)
    with pytest.raises(UserError, match=r"at 1 in input \(4.0 MB\).*`memory_mb` is 500.*`sources.dna.clean.max_chars`"):
        staged.run("measure_tokenizer")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("trainer", "text", "more_mb"),
    [
        ("bpe", "acgt" * 1_000_000, 140),
        ("bpe", "acgt" * 250_000 + "\U000323b0", 201),
        ("unigram", "acgt" * 250_000, 200),
        ("unigram", "the mill " * 300_000, 0),
        ("wordpiece", " " * 1_000_000 + "a", 0),
        ("wordpiece", "水车" * 500_000, 0),
    ],
    ids=range(6),
)
def test_only_text_without_a_cut_raises_the_request(folders, tmp_path, trainer, text, more_mb):
    staged = loading(tmp_path, folders[trainer], text)
    staged.run("measure_tokenizer")
    assert encoder_mb(staged.project) - open_encoder_mb(staged.project) == pytest.approx(more_mb)


@pytest.mark.parametrize(("kind", "length"), [("letters", 4000), ("letters", 60), ("digits", 4000), ("dots", 4000)])
def test_long_words_are_thinned_out_of_the_sample(kind, length):
    texts, words = [f"the {run_of(kind, length)} mill"] * (2_000_000 // length), LongWords()
    thinned = list(words.thinned(texts))
    assert set(thinned) == {texts[0], "the  mill"}
    assert FREE_BYTES < thinned.count(texts[0]) * length < FREE_BYTES + 200_000
    assert words.cut_bytes == thinned.count("the  mill") * length


def test_long_white_space_is_thinned_out_too():
    texts = ["a" + " \t" * 1000 + "b"] * 1000
    assert list(LongWords().thinned(texts)).count("ab") > 600


@pytest.mark.parametrize("language", ["en", "gu", "zh"])
def test_ordinary_text_stays_whole_in_the_sample(language):
    texts = [*real_texts(language) * 20, run_of("letters", 4000), *[run_of("han", 1000)] * 500]
    assert list(LongWords().thinned(texts)) == texts


@pytest.mark.slow
def test_a_genome_stays_within_every_request(tmp_path):
    folder = plain_workspace(tmp_path, outputs={"megatron": {}}, tokenizer={"train": "bpe", "vocab_size": 300})
    write_jsonl(tmp_path / "in.jsonl", [genome := run_of("letters", 20_000_000)])
    folder.config["memory_mb"] = 500
    assert "in in.jsonl (20.0 MB)" in folder.run(fails=True)
    folder.config["memory_mb"] = 2000
    assert "very long words were cut out of the tokenizer's sample" in folder.run(cold=True)
    stages = folder.report()["stages"]
    assert [name for name, stage in stages.items() if stage["peak_mb"] > stage["requested_mb"]] == []
    results = Results(folder.results)
    assert results.decode(results.shard("train_00000").tokens()[0][:1000]) in genome[:20_000]
