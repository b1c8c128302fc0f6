"""Follows docs/mixes.md, block by block."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from corpusmill.api import Results
from corpusmill.cli.init import initialise
from support.data import ROOT, shared_data
from support.project import CORPUS_STAGES, Folder

BLOCKS = re.findall(r"^```(yaml|bash)\n(.*?)^```", (ROOT / "docs/mixes.md").read_text(), re.MULTILINE | re.DOTALL)
LISTED = "Beginners BBQ Class Taking Place in Missoula"


def texts(folder, split=None):
    return {document.text for shard in Results(folder.results).shards(split) for document in shard.documents()}


def tokens(folder):
    return [source["tokens"] for source in folder.report()["sources"].values()]


def follow(blocks, path):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    console = ""
    for kind, block in blocks:
        if kind == "yaml":
            (path / block.splitlines()[0].removeprefix("# ")).write_text(block)
            continue
        done = subprocess.run(["bash", "-ec", block], cwd=path, env=environment, text=True, capture_output=True)
        assert done.returncode == 0, done.stderr[-4000:]
        console += done.stdout + done.stderr
    return console


@pytest.mark.slow
def test_one_pool_three_mixes_two_tokenizers_an_append_and_a_takedown(tmp_path):
    (tmp_path / "data").symlink_to(shared_data(""))
    initialise(tmp_path, None)
    small, large, no_news, later = (
        Folder(tmp_path, {"output_dir": it}) for it in ("small", "large", "no-news", "next")
    )
    console = follow(BLOCKS[:-1], tmp_path)

    assert tokens(small) == pytest.approx([500_000, 250_000, 250_000], rel=0.01)
    assert tokens(large) == pytest.approx([1_500_000, 750_000, 750_000], rel=0.01)
    assert tokens(no_news)[2] == 0 and "budget_tokens" in console
    assert texts(small, "train") < texts(large, "train")
    assert texts(small, "valid") == texts(large, "valid") == texts(no_news, "valid")
    assert not any((folder.results / "logs" / stage).exists() for folder in (large, no_news) for stage in CORPUS_STAGES)
    tokenizers = [
        (folder.results / "tokenizer/tokenizer.json").read_bytes() for folder in (small, large, later, no_news)
    ]
    assert tokenizers[0] == tokenizers[1] == tokenizers[2] != tokenizers[3]

    assert texts(later).isdisjoint(texts(large))
    assert later.report()["sources"]["web"]["dropped"]["already_used"] >= large.report()["sources"]["web"]["kept"]
    prefixes = json.loads((later.results / "megatron/data_args.json").read_text())["train"][1::2]
    assert [Path(prefix).parents[1].name for prefix in prefixes] == ["large"] * 4 + ["next"]

    before, finished = texts(large), large.finished()
    console = follow(BLOCKS[-1:], tmp_path)
    (gone,) = before - texts(large)
    report = large.report()["remove"]
    assert gone.startswith(LISTED) and report["unmatched"] == ["https://example.org/not-in-the-corpus"]
    assert report["unmatched"][0] in console
    again = {job for job, written in large.finished().items() if finished.get(job) != written}
    assert {job.split("/")[1] for job in again if job.startswith("tokenize/")} == set(report["shards"])
    assert 0 < len(report["shards"]) <= 2
    assert not any(
        LISTED in text for text in pq.read_table(list(large.results.glob("parquet/*.parquet")))["text"].to_pylist()
    )
