import pytest
from tokenizer.staged import Staged, made_up_texts, reference_ids
from tokenizers import models, trainers

from corpusmill.base.facts import as_json
from corpusmill.errors import UserError
from corpusmill.tokenizer import bpe
from corpusmill.tokenizer.facts import MeasureFacts

HELD_OUT = {"shards": {"valid": 0.2}}
TRAIN = ("sample", "train_tokenizer", "measure_tokenizer")
RUSSIAN = made_up_texts(letters="абвгдежзик")


def test_figures_by_source_predict_the_size(tmp_path):
    sources = {"latin": made_up_texts(200), "russian": RUSSIAN, "tiny": ["One short text."]}
    staged = Staged(tmp_path, sources, {"vocab_size": 700, "sample_shares": {"russian": 0}}, **HELD_OUT)
    notes = as_json(staged.run(*TRAIN).facts(MeasureFacts))
    latin, russian, tiny = notes["sources"].values()
    assert latin["bytes_per_token"] > 1.5 and russian["bytes_per_token"] < 1.1
    assert latin["vocabulary_use"] > 0.5 > russian["vocabulary_use"]
    assert (latin["held_out"], latin["unknown_rate"], latin["round_trip_failures"]) == (True, 0, 0)
    assert 20 < latin["passages"] < 60
    assert not tiny["held_out"] and "".join(tiny["example"]) == "One short text."
    assert any(text.startswith("".join(russian["example"])) for text in RUSSIAN)
    actual = sum(len(ids) for texts in sources.values() for ids in reference_ids(staged.file, texts))
    assert notes["size"]["tokens"] == pytest.approx(actual, rel=0.02)
    assert f"{notes['size']['input_bytes'] / 1000:.1f} kB of input files" in notes["size"]["explanation"]


def test_a_high_unknown_rate_stops_the_run_unless_accepted(tmp_path):
    sources = {"latin": made_up_texts(), "russian": RUSSIAN}
    settings = {"train": "wordpiece", "vocab_size": 400, "lowercase": True, "sample_shares": {"russian": 0}}
    with pytest.raises(UserError, match=r"of russian are the unknown token.*max_unknown_rate: 0\.\d\d") as refusal:
        Staged(tmp_path, sources, settings, **HELD_OUT).run(*TRAIN)
    offered = float(str(refusal.value).rpartition(": ")[2].strip("`."))
    ledger = Staged(tmp_path, sources, settings | {"max_unknown_rate": offered}, **HELD_OUT).run(*TRAIN)
    latin, russian = as_json(ledger.facts(MeasureFacts).sources).values()
    assert "russian" in ledger.warnings[0]
    assert not ledger.facts(MeasureFacts).lossless
    assert (latin["round_trip_failures"], russian["round_trip_failures"]) == (0, russian["passages"])


def test_a_vocabulary_that_drops_unseen_bytes_draws_a_warning(tmp_path):
    careless = bpe.build(models.BPE()).tokenizer
    careless.train_from_iterator(made_up_texts(), trainers.BpeTrainer(special_tokens=["</s>"], show_progress=False))
    careless.save(str(tmp_path / "tokenizer.json"))
    staged = Staged(tmp_path, {"latin": made_up_texts(), "russian": RUSSIAN}, {"load": str(tmp_path)})
    [warning] = staged.run("load_tokenizer", "measure_tokenizer").warnings
    assert "loses or changes characters" in warning and "russian" in warning
