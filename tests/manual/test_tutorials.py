"""Both tutorials, block by block, up to a model whose loss falls."""

import json
import math
import re

import pytest

from support.data import ROOT, shared_data

pytestmark = [pytest.mark.readers, pytest.mark.xdist_group("manual")]


def assert_learns(console, vocab_size):
    losses = [float(loss) for loss in re.findall(r"validation loss (\S+)", console)]
    assert len(losses) == 4
    assert losses[0] == pytest.approx(math.log(vocab_size), abs=0.1)
    assert losses[-1] < losses[0] - 0.4


def test_an_encoder_for_turkish(shell, steps, tmp_path):
    (tmp_path / "articles.jsonl").symlink_to(shared_data("languages/tr/wikipedia.jsonl"))
    console = shell(tmp_path, *steps("start/encoder.md"))
    assert_learns(console, 2000)
    assert "[CLS]" in console
    model = tmp_path / "turkish/model"
    assert {"ı", "İ", "ğ"} <= json.loads((model / "tokenizer.json").read_text())["model"]["vocab"].keys()
    assert json.loads((model / "config.json").read_text())["architectures"] == ["BertForMaskedLM"]


def test_a_small_gpt(shell, steps, tmp_path):
    console = shell(tmp_path, *steps("start/gpt.md"))
    assert_learns(console, 400)
    (summary,) = re.findall(r"```text\n(.*?)```", (ROOT / "docs/start/gpt.md").read_text(), re.DOTALL)
    assert " ".join(summary.split()) in " ".join(console.split())
    assert "dropped: duplicate of" in console
