from collections import Counter

import numpy as np
import pytest
from tokenizer.staged import DROPPED, Staged, made_up_texts

from corpusmill.corpus import draws
from corpusmill.corpus.splits import limits_of
from corpusmill.corpus.splits import splits as splits_of
from corpusmill.dedup.indexes import index_of
from corpusmill.engine.keys import recipe
from corpusmill.errors import UserError
from corpusmill.tokenizer import budget
from corpusmill.tokenizer.facts import SampleFacts
from corpusmill.tokenizer.sample import PASSAGE_BYTES, script_bytes

HAN = "".join(map(chr, range(0x4E00, 0x4F00)))


def size(texts):
    return sum(len(text.encode()) for text in texts)


def test_holds_every_kept_training_document_once_and_no_other(tmp_path):
    texts = [f"{DROPPED} {text}" if number % 5 == 0 else text for number, text in enumerate(made_up_texts(100))]
    staged = Staged(tmp_path, {"web": texts}, {}, shards={"valid": 0.2, "test": 0.2})
    staged.run("dedup")
    index, config = index_of(staged.project, "web"), staged.project.config
    splits = splits_of(index.rows(0, 100), config, limits_of(index, config))
    wanted = [text for text, split in zip(texts, splits, strict=True) if split == draws.TRAIN and DROPPED not in text]
    assert 30 < len(wanted) < 70
    assert staged.sample() == wanted


@pytest.mark.slow
def test_follows_from_the_seed_alone(tmp_path):
    def sample(name, **options):
        return Staged(tmp_path / name, {"web": made_up_texts(300)}, {"sample_mb": 0.02}, **options).sample()

    first = sample("a")
    assert 19_000 < size(first) <= 20_000
    assert sample("b", part_rows=7, memory_mb=500, shards={"count": 3}) == first
    assert sample("c", seed=1) != first


def test_vocabulary_size_and_shard_count_do_not_resample(tmp_path):
    def key(tokenizer, **config):
        return recipe(Staged(tmp_path, {"web": ["text"]}, tokenizer, **config).project.job("sample"))

    assert key({"vocab_size": 500}) == key({"vocab_size": 900}, shards={"count": 3}, memory_mb=900)
    assert key({}) != key({"sample_mb": 1})


@pytest.mark.parametrize("text", ["".join(made_up_texts(100)), HAN * 100])
def test_long_documents_are_cut_without_loss_and_can_be_taken_in_part(tmp_path, text):
    passages = Staged(tmp_path / "all", {"book": [text]}, {}).sample()
    assert "".join(passages) == text
    assert max(len(passage.encode()) for passage in passages) <= PASSAGE_BYTES
    assert 15_000 < size(Staged(tmp_path / "part", {"book": [text]}, {"sample_mb": 0.02}).sample()) <= 20_000


@pytest.mark.slow
@pytest.mark.parametrize(
    ("wanted", "share"), [({}, 0.1), ({"small": 0.4}, 0.4), ({"small": 1, "big": 3}, 0.25), ({"small": 0}, 0)]
)
def test_shares(tmp_path, wanted, share):
    sources = {"big": made_up_texts(450), "small": made_up_texts(50, seed=1)}
    staged = Staged(tmp_path, sources, {"sample_mb": 0.04, "sample_shares": wanted})
    assert staged.run("sample").facts(SampleFacts).sources["small"] == pytest.approx(40_000 * share, abs=700)


def test_a_share_holds_when_its_source_runs_out(tmp_path):
    sources = {"big": made_up_texts(450), "small": made_up_texts(20, seed=1)}
    ledger = Staged(tmp_path, sources, {"sample_shares": {"small": 0.5}}).run("sample")
    assert ledger.facts(SampleFacts).sources["big"] == pytest.approx(
        ledger.facts(SampleFacts).sources["small"], abs=600
    )
    assert "all of small is needed" in ledger.warnings[0]


@pytest.mark.parametrize(
    ("wanted", "message"),
    [({"c": 0.5}, "'c', which is no source"), ({"a": 30}, "more than 1"), ({"a": 0, "b": 0}, "every")],
)
def test_impossible_shares(tmp_path, wanted, message):
    with pytest.raises(UserError, match=message):
        Staged(tmp_path, {"a": ["x"], "b": ["y"]}, {"sample_shares": wanted}).check()


def test_nothing_left_to_sample(tmp_path):
    with pytest.raises(UserError, match="No training document"):
        Staged(tmp_path, {"web": [DROPPED]}, {}).run("sample")


def test_scripts():
    data = np.frombuffer("ab река 河流 かなไทย 🙂".encode(), np.uint8)
    assert script_bytes(data) == Counter(latin=6, other=12, han=6, unspaced=15)


def test_the_default_size_follows_the_text_when_no_language_is_named(tmp_path):
    assert Staged(tmp_path / "en", {"web": made_up_texts()}, {}).run("sample").facts(SampleFacts).sample_mb == 100
    assert Staged(tmp_path / "zh", {"web": [HAN] * 50}, {}).run("sample").facts(SampleFacts).sample_mb == 16


@pytest.mark.parametrize("trainer", ["bpe", "wordpiece", "unigram", "sentencepiece_bpe"])
@pytest.mark.parametrize("mixture", [*({script: 1} for script in budget.SCRIPTS), {"latin": 0.9, "han": 0.1}])
def test_default_samples_fit_the_default_memory(trainer, mixture):
    plan = budget.Budget(trainer)
    assert plan.memory_mb(plan.default_mb(mixture), mixture) <= 2000


@pytest.mark.parametrize(
    ("language", "sample_mb", "memory_mb", "message"),
    [("en", 1000, 2000, "needs about"), ("zh", 50, 2000, "needs about"), ("en", 3000, 10**6, "32-bit")],
)
def test_a_sample_that_cannot_work_is_refused_with_one_that_does(tmp_path, language, sample_mb, memory_mb, message):
    def check(size):
        Staged(tmp_path, {"web": ["x"]}, {"sample_mb": size}, language=language, memory_mb=memory_mb).check()

    with pytest.raises(UserError, match=message) as refusal:
        check(sample_mb)
    check(float(str(refusal.value).partition("sample_mb: ")[2].partition("`")[0]))


def test_the_default_is_refused_up_front_only_for_a_corpus_that_outgrows_the_memory(tmp_path):
    Staged(tmp_path, {"web": [HAN] * 50}, {}, language="zh", memory_mb=300).check()
    with pytest.raises(UserError, match=r"sample_mb: 0\.4`"):
        Staged(tmp_path, {"web": [HAN] * 1000}, {}, language="zh", memory_mb=300).check()


def test_training_refuses_text_that_is_costlier_than_the_config_said(tmp_path):
    staged = Staged(tmp_path, {"web": [HAN * 10] * 130}, {"sample_mb": 1}, memory_mb=300)
    with pytest.raises(UserError, match=r"sample_mb: 0\.4`"):
        staged.build()
