from collections import Counter

import pytest
from tokenizers import Tokenizer, models, pre_tokenizers

from corpusmill.errors import UserError
from support.cleaning import PROSE, Run, read_texts
from support.data import shared_data
from support.megatron_cleanup import plain_cleanup


def assert_equals_plain_loop(folder, texts):
    run = Run(folder, {"web": texts}, clean={"preset": "megatron"}, dedup={"method": "none"})
    expected, counters = plain_cleanup(texts, run.project.paths.file("fetch_gpt2"))
    assert run.kept() == expected
    assert Counter(run.report("concatenate", "web")["sources"]["web"]["megatron"]) == counters
    return run


@pytest.mark.slow
def test_decides_at_megatrons_limits(tmp_path, monkeypatch):
    word_counter = Tokenizer(models.WordLevel({"?": 0}, "?"))
    word_counter.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    word_counter.save(str(tmp_path / "words.json"))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_: tmp_path / "words.json")
    words = (PROSE.split() * 3)[:127]
    texts = [" ".join(words), " ".join(words[1:]), PROSE.ljust(1023), f"“{PROSE}”".ljust(1024), "12345 67890"]
    run = assert_equals_plain_loop(tmp_path, [*texts, "Le moulin se dressait au coude de la rivière."])
    assert run.verdicts() == ["kept", "too_few_tokens", "too_few_tokens", "kept", "no_language", "other_language"]


def test_no_way_to_the_hub_is_explained(tmp_path, monkeypatch):
    def offline(*_):
        raise OSError("no network")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    with pytest.raises(UserError, match=r"(?s)no network.*HF_HOME"):
        Run(tmp_path, {"web": [PROSE]}, clean={"preset": "megatron"})


@pytest.mark.slow
def test_equals_the_plain_loop_on_web_text(tmp_path):
    run = assert_equals_plain_loop(tmp_path, read_texts(sorted(shared_data("web/jsonl").iterdir()))[::15])
    assert {"kept", "too_few_tokens"} <= set(run.verdicts())
