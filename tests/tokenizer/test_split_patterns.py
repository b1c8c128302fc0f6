import json

import pytest
from tokenizer.staged import Staged, loaded, made_up_texts, round_trip, tokens, trained

from corpusmill.config.loading import check_config
from corpusmill.errors import UserError
from corpusmill.tokenizer.setup import Setup
from corpusmill.tokenizer.split_patterns import GPT4

TEXTS = [*made_up_texts(), *["1234567 riverMill " * 40] * 5]


def checked(**tokenizer):
    return check_config({"sources": {"s": {"format": "text", "paths": "in"}}, "tokenizer": tokenizer})


@pytest.mark.parametrize(
    ("pattern", "encoder_name", "words"),
    [
        ("gpt2", "gigatoken", ["1234567", "ĠriverMill"]),
        ("gpt4", "gigatoken", ["123", "456", "7", "ĠriverMill"]),
        ("o200k", "gigatoken", ["123", "456", "7", "Ġriver", "Mill"]),
        (r"\d{1,2}|\p{L}+|\s|\S", "tokenizers", ["12", "34", "56", "7", "Ġ", "riverMill"]),
    ],
)
def test_training_cuts_words_by_the_pattern(tmp_path, pattern, encoder_name, words):
    staged, encoder = trained(tmp_path, "bpe", TEXTS, split_pattern=pattern)
    assert (encoder.name, tokens(encoder, "1234567 riverMill")) == (encoder_name, words)
    assert round_trip(encoder, "Çay  水\x00\n") == "Çay  水\x00\n"
    assert ("merges.txt" in staged.files()) == (pattern == "gpt2")


def test_a_vocab_json_takes_the_pattern_and_a_tokenizer_json_keeps_its_own(tmp_path):
    folder = trained(tmp_path, "bpe", TEXTS)[0].file.parent
    staged, _ = loaded(tmp_path / "bare", folder / "vocab.json", split_pattern="gpt4")
    assert json.loads(staged.file.read_text())["pre_tokenizer"]["pretokenizers"][0]["pattern"] == {"Regex": GPT4}
    staged, _ = loaded(tmp_path / "whole", folder, split_pattern="gpt4")
    assert "`tokenizer.split_pattern` has no effect" in staged.project.ledger("load_tokenizer").warnings[0]


@pytest.mark.parametrize(
    ("written", "meant"),
    [("GPT-4", "gpt4"), (" gpt_2", "gpt2"), ("cl100k_base", "gpt4"), ("O200K", "o200k"), ("\\s|\\S+\n", r"\s|\S+")],
)
def test_a_spelling_with_one_reading_is_accepted(written, meant):
    assert checked(split_pattern=written).tokenizer.split_pattern == meant


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"split_pattern": "gtp4"}, "'gtp4' is not the name of a pattern. Write gpt2, gpt4, o200k or a regex"),
        ({"split_pattern": r"(\w+|\W"}, "The regex cannot be used"),
        ({"split_pattern": r"(?P<word>\w+)|\W"}, "The regex cannot be used"),
        ({"split_pattern": "zq+"}, "has to match all text"),
        ({"split_pattern": r"\w*"}, "has to match all text"),
        ({"split_pattern": r"\w+|\s+"}, '''leaves out "'"'''),
        ({"split_pattern": r"\w+|."}, r"leaves out '\\n"),
        ({"split_pattern": r"\d{1,3}+|\s|\S"}, "has two readings"),
        ({"split_pattern": r" +$|\s|\S"}, "has two readings"),
        ({"split_pattern": "gpt4", "train": "unigram"}, "is for byte-level BPE, not unigram"),
        ({"split_pattern": "gpt4", "split_digits": True}, "both say how numbers are cut"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(UserError, match=f"`tokenizer.*{message}"):
        checked(**settings)


def test_a_pattern_that_keeps_words_together_needs_a_smaller_sample(tmp_path):
    assert not Setup(checked(split_pattern="o200k")).budget.spans_words
    with pytest.raises(UserError, match=r"Set `tokenizer\.sample_mb: \d\d` or less"):
        Staged(tmp_path, {"text": ["x"]}, {"split_pattern": r".+|\n", "sample_mb": 100}).check()
