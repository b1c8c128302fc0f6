"""A tokenizer loses no text, or says what it loses."""

import json

import pytest
from tokenizer.staged import Staged, loaded, made_up_texts, reference_ids, round_trip, rows, trained
from tokenizers import Tokenizer

from corpusmill.errors import UserError
from corpusmill.tokenizer.facts import MeasureFacts, TokenizerFacts
from support.data import shared_data

THAI, LAO = "โรงสีอยู่ริมแม่น้ำ", "ໂຮງສີຢູ່ແຄມນ້ຳ"


@pytest.mark.slow
@pytest.mark.parametrize("settings", [{}, {"split_digits": True}, {"split_cjk": False, "lowercase": True}])
def test_wordpiece_spells_runs_without_spaces_at_any_length(tmp_path, settings):
    staged, encoder = trained(tmp_path, "wordpiece", [*made_up_texts(), THAI * 8, LAO * 8], **settings)
    texts = [THAI * 8, LAO * 8, f"mill {THAI * 500} {'a' * 90}{LAO * 30}", (THAI * 6)[:101]]
    ids = reference_ids(staged.file, texts)
    assert rows(encoder.encode(texts)) == ids
    assert not any(encoder.unk_id in row for row in ids)
    assert [round_trip(encoder, text).replace(" ", "") for text in texts] == [it.replace(" ", "") for it in texts]
    assert encoder.name.endswith("word cache")


def test_the_text_that_few_unknown_tokens_stand_for_stops_the_run_until_it_is_accepted(tmp_path):
    (tmp_path / "vocab.txt").write_text("[UNK]\n[SEP]\na\n")
    sources, settings = {"thai": ["a " * 200 + THAI * 100]}, {"load": str(tmp_path / "vocab.txt")}
    with pytest.raises(UserError, match=r"of its text is lost.*max_unknown_rate: 0.83"):
        Staged(tmp_path, sources, settings).run("load_tokenizer", "measure_tokenizer")
    staged = Staged(tmp_path, sources, settings | {"max_unknown_rate": 0.83})
    ledger = staged.run("load_tokenizer", "measure_tokenizer")
    fit = ledger.facts(MeasureFacts).sources["thai"]
    assert fit.unknown_rate < 0.01 < 0.7 < fit.text_lost
    assert f"{fit.text_lost:.1%} of its text is lost" in ledger.warnings[0]


@pytest.mark.parametrize("trainer", ["unigram", "sentencepiece_bpe"])
def test_trained_sentencepiece_writes_wide_punctuation_and_says_where_its_files_differ(tmp_path, trainer):
    staged, encoder = trained(tmp_path, trainer, [*made_up_texts(), "水，山。level▁low"])
    assert round_trip(encoder, "水，山！（ａ）level▁low") == "水，山！（ａ）level▁low"
    assert "tokenizer.model gives other ids" in staged.project.ledger("train_tokenizer").warnings[0]


def test_a_loaded_model_that_folds_common_characters_draws_a_warning(tmp_path):
    settings = {"load": str(shared_data("reference/sentencepiece/test_ja_model.model"))}
    staged = Staged(tmp_path, {"wide": ["水，山。川，海！"], "narrow": ["水と山。"]}, settings)
    (warning,) = staged.run("load_tokenizer", "measure_tokenizer").warnings
    assert "turns ， ！ in wide into other characters" in warning


def chat_folder(folder, special, end):
    staged, _ = trained(folder / "base", "bpe", eod_token=special[0], special_tokens=special[1:])
    Tokenizer.from_file(str(staged.file)).save(str(folder / "tokenizer.json"))
    (folder / "tokenizer_config.json").write_text(json.dumps({"eos_token": end}))
    return folder


@pytest.mark.parametrize(
    ("base", "turn"), [("<|endoftext|>", "<|im_end|>"), ("<|end_of_text|>", "<|eot_id|>"), ("<eos>", "<end_of_turn>")]
)
def test_a_chat_tokenizer_ends_documents_as_its_base_model(tmp_path, base, turn):
    folder = chat_folder(tmp_path, [turn, base], turn)
    for name, settings, end in ("plain", {}, base), ("chosen", {"eod_token": turn}, turn):
        ledger = loaded(tmp_path / name, folder, **settings)[0].project.ledger("load_tokenizer")
        assert ledger.facts(TokenizerFacts).eod_token == end
        assert any("chat model" in warning for warning in ledger.warnings) == (end == base)


def test_a_chat_tokenizer_without_a_base_token_asks(tmp_path):
    with pytest.raises(UserError, match=r"ends a chat's turn.*`tokenizer.eod_token`"):
        loaded(tmp_path / "run", chat_folder(tmp_path, ["<|im_end|>", "<|doc|>"], "<|im_end|>"))


@pytest.mark.slow
def test_smollm2_instruct(tmp_path):
    staged, encoder = loaded(tmp_path, "HuggingFaceTB/SmolLM2-135M-Instruct")
    assert staged.project.ledger("load_tokenizer").facts(TokenizerFacts).eod_token == "<|endoftext|>"
    assert encoder.name == "gigatoken"
