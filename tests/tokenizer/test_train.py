import json
import os
import re
import subprocess

import pytest
from sentencepiece import SentencePieceProcessor
from tokenizer.staged import TRAINERS, Staged, made_up_texts, reference_ids, round_trip, rows, tokens, trained

from corpusmill.errors import UserError
from corpusmill.tokenizer.choice import awkward_texts
from corpusmill.tokenizer.stages import TRAIN_TOKENIZER
from corpusmill.workflow.script import launch_command

GPT = ("bpe", "unigram", "sentencepiece_bpe")
GUJARATI = "ગુજરાતી ભાષા સુંદર છે"


@pytest.fixture(scope="module", params=TRAINERS)
def plain(request, tmp_path_factory):
    return request.param, *trained(tmp_path_factory.mktemp("plain"), request.param)


@pytest.mark.slow
def test_has_the_size_asked_for_and_a_fast_encoder(plain):
    _, staged, encoder = plain
    assert encoder.vocab_size == len(encoder.vocab()) == 600
    assert encoder.name != "tokenizers"
    texts = awkward_texts(3000, seed=1) + made_up_texts(20, seed=1)
    assert rows(encoder.encode(texts)) == reference_ids(staged.file, texts)


def test_special_tokens_in_text_are_text(plain):
    _, staged, encoder = plain
    special = encoder.reference.tokenizer.get_added_tokens_decoder().keys() - {encoder.unk_id}
    [ids] = reference_ids(staged.file, ["the <|endoftext|> mill [SEP] [MASK] </s><s> <unk>"])
    assert encoder.eod_id in special
    assert not special & set(ids)


@pytest.mark.parametrize("trainer", GPT)
def test_gpt_tokenizers_decode_to_the_exact_text(tmp_path, trainer):
    _, encoder = trained(tmp_path, trainer)
    cases = ["if a:\n    b，x²", "the 河\nmill ığ", "  two spaces  ", "a▁b <0x41> </s>", *awkward_texts(500, seed=2)]
    assert [round_trip(encoder, text) for text in cases] == cases


@pytest.mark.parametrize("trainer", TRAINERS)
def test_long_lines_are_used(tmp_path, trainer):
    line = " ".join(made_up_texts()).replace("\n", "")
    assert len(line) > 4192
    _, encoder = trained(tmp_path, trainer, [line])
    assert len(tokens(encoder, " mill")) == 1


@pytest.mark.slow
@pytest.mark.parametrize("trainer", TRAINERS)
def test_the_same_files_at_any_core_count(tmp_path, trainer):
    staged, _ = trained(tmp_path, trainer)
    first = staged.files()
    (tmp_path / "config.json").write_text(json.dumps(staged.project.config.given()))
    command = [*launch_command(tmp_path / "config.json"), "--job=train_tokenizer", "--threads=3"]
    staged.file.unlink()
    subprocess.run(command, check=True, env=os.environ | {"RAYON_NUM_THREADS": "3"})
    assert staged.files() == first


@pytest.mark.parametrize("trainer", TRAINERS)
@pytest.mark.parametrize(("size", "message"), [(32000, "too small for a vocabulary"), (20, "cannot hold")])
def test_an_impossible_size_is_refused_with_one_that_works(tmp_path, trainer, size, message):
    with pytest.raises(UserError, match=message) as refusal:
        trained(tmp_path, trainer, vocab_size=size)
    offered = int(re.search(r"vocab_size: (\d+)", str(refusal.value))[1])
    assert trained(tmp_path, trainer, vocab_size=offered)[1].vocab_size == offered


@pytest.mark.parametrize("trainer", TRAINERS)
def test_special_tokens_slots_digits_and_padding(tmp_path, trainer):
    options = {"special_tokens": ["<tool>"], "eod_token": "<end>", "unused_tokens": 3, "pad_to_multiple": 128}
    staged, encoder = trained(tmp_path, trainer, split_digits=True, **options)
    vocab = encoder.vocab()
    assert encoder.vocab_size == 640
    assert sorted(vocab.values()) == list(range(640))
    assert encoder.eod_id == vocab["<end>"]
    assert max(vocab[token] for token in ("<tool>", "[unused0]", "[unused2]")) < 12
    assert [token for token in tokens(encoder, "the 42") if "4" in token or "2" in token][-1] == "2"
    reserved = {vocab[token] for token in ("<tool>", "<end>", "[unused1]", "[unused9]")}
    assert not reserved & set(reference_ids(staged.file, ["<tool> <end>[unused1] [unused9]"])[0])
    assert encoder.name != "tokenizers"


def test_wordpiece_keeps_3000_han_characters(tmp_path):
    han = "".join(map(chr, range(0x4E00, 0x4E00 + 3000)))
    _, encoder = trained(tmp_path, "wordpiece", [han], language="zh", vocab_size=3005)
    assert tokens(encoder, han) == list(han)


def test_wordpiece_has_berts_layout_and_both_forms_of_each_letter(tmp_path):
    staged, encoder = trained(tmp_path, "wordpiece", [*made_up_texts(), "Ωa"], unused_tokens=2)
    lines = staged.files()["vocab.txt"].decode().splitlines()
    assert lines[:7] == ["[PAD]", "[unused0]", "[unused1]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    assert {token: index for index, token in enumerate(lines)} == encoder.vocab()
    assert tokens(encoder, "aΩ") == ["a", "##Ω"]


@pytest.mark.parametrize("trainer", ["bpe", "unigram"])
def test_chinese_tokens_span_words(tmp_path, trainer):
    texts = [
        text.replace(" ", "我们今天去河边", 2).replace(" ", "")
        for text in made_up_texts(letters="水车磨坊山石木火土金")
    ]
    _, encoder = trained(tmp_path, trainer, texts, language="zh", vocab_size=500)
    assert len(tokens(encoder, "我们今天去河边")) <= 2


@pytest.mark.parametrize("trainer", TRAINERS)
def test_turkish_lower_case_is_saved_in_the_file(tmp_path, trainer):
    staged, encoder = trained(
        tmp_path, trainer, [*made_up_texts(), "IŞIK İzmir ılık çöğü"], language="tr", lowercase=True
    )
    upper, lower = reference_ids(staged.file, ["IŞIK İzmir ılık I\u0307", "ışık izmir ılık i"])
    assert upper == lower
    assert round_trip(encoder, "IŞIK İzmir ılık ÇÖĞÜ") == "ışık izmir ılık çöğü"
    assert encoder.name != "tokenizers"


@pytest.mark.parametrize(
    ("language", "settings", "text", "expected"),
    [
        ("gu", {"lowercase": True}, GUJARATI, GUJARATI),
        (None, {"lowercase": True}, "Café", "café"),
        ("en", {"lowercase": True}, "Café I", "cafe i"),
        ("en", {}, "Café", "Café"),
        ("tr", {"lowercase": True, "strip_accents": True}, "Çöğ", "cog"),
        ("en", {"lowercase": True, "language": "tr-TR"}, "IRMAK", "ırmak"),
        ("ja", {}, "水車が回る", "水車が回る"),
        ("ja", {"split_cjk": True}, "水車が", "水 車 が"),
    ],
)
def test_wordpiece_defaults_by_language(tmp_path, language, settings, text, expected):
    sources = {"text": [*made_up_texts(), text, text]}
    staged = Staged(tmp_path, sources, {"train": "wordpiece", "vocab_size": 300} | settings, language=language)
    assert round_trip(staged.build(), text) == expected


def test_mixed_languages_have_to_choose_a_rule_for_the_capital_i(tmp_path):
    settings = {"train": "wordpiece", "vocab_size": 300, "lowercase": True}
    staged = Staged(tmp_path, {"a": made_up_texts()}, settings, language=["de", "tr"])
    for attempt in lambda: TRAIN_TOKENIZER.preflight(staged.project), staged.build:
        with pytest.raises(UserError, match=r"`tokenizer.language: tr`.*`tokenizer.language: de`"):
            attempt()
    chosen = Staged(
        tmp_path / "tr", {"a": [*made_up_texts(), "ışık"] * 9}, settings | {"language": "tr"}, language=["de", "tr"]
    )
    assert round_trip(chosen.build(), "IŞIK") == "ışık"


def test_bpe_keeps_vowel_signs_in_their_words(tmp_path):
    _, encoder = trained(tmp_path, "bpe", [*made_up_texts(), *[GUJARATI] * 100])
    assert len(tokens(encoder, GUJARATI)) == 4
    assert encoder.name == "gigatoken"


@pytest.mark.parametrize("trainer", ["unigram", "sentencepiece_bpe"])
def test_the_sentencepiece_model_gives_the_same_ids(tmp_path, trainer):
    staged, _ = trained(tmp_path, trainer)
    texts = [*made_up_texts(20), "if a:\n    b，x²\t河"]
    model = SentencePieceProcessor(model_proto=staged.files()["tokenizer.model"])
    assert model.encode(texts) == reference_ids(staged.file, texts)


@pytest.mark.parametrize(("outputs", "family"), [({"megatron": {}}, "bpe"), ({"electra": {}}, "wordpiece")])
def test_the_default_trainer_suits_the_outputs(tmp_path, outputs, family):
    assert Staged(tmp_path, {"text": made_up_texts()}, {"vocab_size": 400}, outputs=outputs).build().family == family
