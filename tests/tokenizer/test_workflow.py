"""Whole runs, from raw text to a vocabulary to shards."""

import re

import numpy as np
import pytest
import yaml
from tokenizer.staged import REAL, TRAINERS, made_up_texts, real_texts, reference_ids
from tokenizers import Tokenizer, models

from support.cli import Workspace
from support.data import ROOT
from support.project import Folder, write_jsonl

ONE_SHARD = {"shards": {"count": 1, "valid": 0, "test": 0}, "outputs": {"megatron": {}, "jsonl": {}}}


def in_shards(folder, dtype):
    files = sorted((folder.results / "megatron").glob("*.bin"))
    return np.concatenate([np.fromfile(file, dtype) for file in files]).tolist()


@pytest.mark.readers
@pytest.mark.parametrize("trainer", TRAINERS)
def test_autotokenizer_gives_the_ids_in_the_shards(tmp_path, trainer):
    from transformers import AutoTokenizer

    write_jsonl(tmp_path / "all.jsonl", [text for language in REAL for text in real_texts(language, 30)])
    config = {"sources": {"all": {"format": "jsonl", "paths": ["all.jsonl"]}}} | ONE_SHARD
    folder = Workspace(tmp_path, config | {"tokenizer": {"train": trainer, "vocab_size": 4000}}).build()
    theirs, texts = AutoTokenizer.from_pretrained(folder.results / "tokenizer"), [d["text"] for d in folder.documents()]
    rows = theirs(texts, add_special_tokens=False, split_special_tokens=True)["input_ids"]
    assert in_shards(folder, "<u2") == [token for row in rows for token in (*row, theirs.eos_token_id)]


@pytest.mark.slow
def test_the_worked_example_of_the_manual(tmp_path):
    page = (ROOT / "docs/reference/tokenizers.md").read_text()
    folder = Folder.example(tmp_path)
    folder.config = yaml.safe_load(re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1])
    folder.run()
    report = folder.report()["tokenizer"]
    assert report["vocab_size"] == len((folder.results / "tokenizer" / "vocab.txt").read_text().splitlines()) == 640
    assert report["sources"].keys() == report["sample"]["sources"].keys() == folder.config["sources"].keys()
    rows = reference_ids(folder.results / "tokenizer" / "tokenizer.json", [d["text"] for d in folder.documents()])
    assert in_shards(folder, "<u2") == [token for row in rows for token in (*row, report["eod_id"])]

    folder.config["tokenizer"]["vocab_size"] = 500
    folder.run()
    assert "train_tokenizer" in folder.ran and "sample" not in folder.ran


@pytest.mark.slow
def test_an_id_of_70000_gives_int32(tmp_path):
    Tokenizer(models.BPE({"a": 0, "b": 1, "</s>": 70_000}, [])).save(str(tmp_path / "tokenizer.json"))
    write_jsonl(tmp_path / "text.jsonl", made_up_texts(3))
    config = {
        "sources": {"text": {"format": "jsonl", "paths": ["text.jsonl"]}},
        "tokenizer": {"load": "tokenizer.json"},
    }
    folder = Workspace(tmp_path, config | ONE_SHARD).build()
    assert in_shards(folder, "<i4").count(70_000) == 3
