import random

import pytest

from corpusmill.base.units import MB
from corpusmill.corpus.tables import SHARD, read_batches
from corpusmill.engine.paths import JobId
from corpusmill.shuffle import batching, rounds, shard_files
from corpusmill.shuffle.shard_files import read_shard, shard_rows
from support.outputs import Run

TEXTS = [f"{number} " + "é" * random.Random(number).choice([0, 9, 300, 2000]) for number in range(400)]


def shard_of(path, shuffle, buffer_bytes=None, **settings):
    settings["sources"] = {"web": {"format": "jsonl", "paths": [str(path / "corpus.jsonl")], "epochs": 2.5}}
    run = Run(path, TEXTS, {"jsonl": {}}, buffer_bytes, shards={"count": 4, "shuffle": shuffle}, **settings)
    run.make(JobId("shard", ("train_00001",)))
    return run.live.paths.file("shard", shard="train_00001")


@pytest.mark.slow
@pytest.mark.parametrize("shuffle", [True, False])
@pytest.mark.parametrize("way", ["in memory", "on disk", "through buckets"])
def test_rounds_change_no_batch_of_a_shard(tmp_path, monkeypatch, shuffle, way):
    monkeypatch.setattr(batching, "BATCH_BYTES", 30_000)
    expected = list(read_shard(shard_of(tmp_path / "whole", shuffle), SHARD.names))
    monkeypatch.setattr(rounds, "ROUND_BYTES", 30_000)
    monkeypatch.setattr(rounds, "_LEAST_SLICE", 1)
    if way == "on disk":
        monkeypatch.setattr(shard_files, "SORTING_BYTES", 20_000)
    if way == "through buckets":
        monkeypatch.setattr(rounds, "MAX_SLICES", -1)
    shard = shard_of(tmp_path / "cut", shuffle, 40_000, part_mb=0.2)
    (table,) = read_batches(shard)
    assert max(table["round"].to_pylist()) > 3
    assert all(name.startswith("regroup/") == (way == "through buckets") for name in table["file"].to_pylist())
    assert list(read_shard(shard, SHARD.names, tmp_path)) == expected

    texts = [text for batch in expected for text in batch["text"].to_pylist()]
    for start in (0, 1, len(texts) // 2, len(texts) - 1, len(texts)):
        assert [row["text"] for row in shard_rows(shard, start, ["text"])] == texts[start:]


@pytest.mark.parametrize(("corpus_gb", "shards"), [(1, 8), (50, 8), (50, 1536), (100, 1), (500, 256), (1000, 40)])
def test_slices_stay_large_and_a_shards_table_small(corpus_gb, shards):
    shard_bytes = corpus_gb * 1000 * MB // shards
    count = rounds.round_count(shard_bytes, shards, 256 * MB)
    slice_bytes = min(256 * MB, rounds.useful_buffer(shards * count, shard_bytes)) / shards / count
    assert slice_bytes >= 48_000 and round(shard_bytes / slice_bytes) <= 100_000
    assert (shard_bytes / count < rounds.SORTING_BYTES) == (corpus_gb <= 50)


def test_the_text_is_stored_twice(tmp_path):
    texts = [random.Random(number).randbytes(5000).hex() for number in range(200)] + ["cafÃ© " * 50]
    run = Run(tmp_path, texts, {"jsonl": {}}, clean={"preset": "none", "repair": "safe"}, shards={"shuffle": True})
    run.finish()
    stored = {
        folder.name: sum(path.stat().st_size for path in folder.rglob("*")) for folder in run.results.glob("work/*")
    }
    assert {name for name, size in stored.items() if size > 100_000} == {"extract", "scatter"}
    written = [document["text"] for document in run.documents()]
    assert sorted(written) == sorted([*texts[:-1], "café " * 50])
