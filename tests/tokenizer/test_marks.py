"""A tokenizer that strips accents or vowel signs stops the run until `strip_accents` says that this is meant."""

from contextlib import chdir

import pytest
from tokenizer.staged import Staged, made_up_texts, real_texts, trained

from corpusmill.errors import UserError
from corpusmill.tokenizer.facts import MeasureFacts
from corpusmill.tokenizer.stages import LOAD_TOKENIZER
from support.cli import Workspace

TURKISH = ["Bu değişiklik için çok büyük bir değişiklik gerekiyor."]
GUJARATI = ["ગુજરાતી ભાષા ખૂબ સુંદર છે."]
ENGLISH = [*made_up_texts(), "A café, a naïve résumé and a façade."]


@pytest.fixture(scope="module")
def uncased(tmp_path_factory):
    """A `tokenizer.json` with the rules of `bert-base-uncased`, which knows the letters of all the texts."""
    texts = ENGLISH + TURKISH + GUJARATI
    return trained(tmp_path_factory.mktemp("uncased"), "wordpiece", texts, lowercase=True, language="en")[0].file


def measured(folder, texts, **tokenizer):
    staged = Staged(folder, {"s": texts}, tokenizer, shards={"valid": 0, "test": 0})
    staged.build()
    return staged, staged.run("measure_tokenizer")


@pytest.mark.parametrize(
    ("texts", "change"), [(TURKISH, "değişiklik becomes degisiklik"), (GUJARATI, "becomes ગજરાતી")]
)
def test_stripping_many_words_stops_until_it_is_meant(tmp_path, uncased, texts, change):
    for settings in {}, {"strip_accents": False}:
        with pytest.raises(UserError, match=f"words of s, .*{change}.*`tokenizer.strip_accents: true`"):
            measured(tmp_path, texts, load=str(uncased), **settings)
    staged, ledger = measured(tmp_path, texts, load=str(uncased), strip_accents=True)
    assert ledger.facts(MeasureFacts).sources["s"].stripped.share > 0.5
    assert not staged.project.ledger("load_tokenizer").warnings


def test_a_few_loanwords_pass(tmp_path, uncased):
    _, ledger = measured(tmp_path, ENGLISH, load=str(uncased))
    fit = ledger.facts(MeasureFacts).sources["s"]
    assert fit.stripped.words == 4


def test_a_trained_tokenizer_is_judged_too(tmp_path):
    texts, settings = TURKISH * 50 + made_up_texts(), {"train": "wordpiece", "vocab_size": 300, "lowercase": True}
    with pytest.raises(UserError, match=r"`tokenizer.strip_accents: false`"):
        measured(tmp_path / "en", texts, language="en", **settings)
    _, ledger = measured(tmp_path / "tr", texts, language="tr", **settings)
    assert ledger.facts(MeasureFacts).sources["s"].stripped is None


def test_a_folder_that_extends_another_can_say_that_it_is_meant(tmp_path, uncased):
    outputs = {"megatron": {}}
    base = Workspace.tiny(tmp_path / "base", ENGLISH, tokenizer={"load": str(uncased)}, outputs=outputs).build()
    following = Workspace.tiny(tmp_path / "next", TURKISH, extends=str(base.results), outputs=outputs)
    with pytest.raises(UserError, match=r"without `extends`.*`tokenizer.strip_accents: true`"):
        following.build("measure_tokenizer")

    following.config["tokenizer"] = {"strip_accents": True}
    with chdir(following.path):
        LOAD_TOKENIZER.preflight(following.project)
    assert following.build().report()["tokenizer"]["sources"]["s"]["stripped"]["becomes"] == "degisiklik"

    following.config["tokenizer"] = {"strip_accents": False}
    with pytest.raises(UserError, match=r"`tokenizer.strip_accents` differs"):
        LOAD_TOKENIZER.preflight(following.project)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "language"), [("base-uncased", "tr"), ("base-multilingual-uncased", "gu")])
def test_berts_uncased_tokenizers(tmp_path, name, language):
    with pytest.raises(UserError, match="strips accents or vowel signs"):
        measured(tmp_path, real_texts(language, 10), load=f"google-bert/bert-{name}")
