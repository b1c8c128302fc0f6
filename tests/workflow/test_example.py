import json

import pytest

from support.data import ROOT
from support.project import Folder


def test_every_document_is_accounted_for(finished_example):
    sources, splits = finished_example.counts()
    assert {name: (read, kept, sum(dropped.values())) for name, (read, kept, dropped) in sources.items()} == {
        "wiki": (11, 8, 3),
        "books": (3, 3, 0),
        "web": (15, 12, 3),
    }
    assert len(sources["wiki"][2]) == len(sources["web"][2]) == 3
    documents = finished_example.documents()
    assert len({document["id"] for document in documents}) == len(documents) == 23
    for name, split in splits.items():
        assert split["documents"] == len(finished_example.documents(f"{name}_*")) > 0


def test_each_stage_left_its_mark_on_the_text(finished_example):
    text = "\n".join(document["text"] for document in finished_example.documents())
    for wanted in (
        "may be 2 kilometres (1.2 mi) long",
        "serving crème brûlée",
        "the river had shrunk to a thread, and the wheel",
    ):
        assert wanted in text
    for unwanted in ("{{", "[[", "GUTENBERG", "Mühle", "Click here"):
        assert unwanted not in text
    assert text.count("How to keep a sourdough starter") == 1


def test_the_run_ends_with_a_summary(finished_example):
    lines = [line.split()[:4] for line in finished_example.console.splitlines()]
    assert ["web", "15", "3", "12"] in lines
    assert "Results are in results" in finished_example.console


def test_jobs_stay_within_their_requests(finished_example):
    for name, stage in finished_example.report()["stages"].items():
        assert 0 < stage["peak_mb"] <= stage["requested_mb"] <= 2000, name


def test_one_core_tiny_parts_and_little_memory_give_the_same_bytes(finished_example, tmp_path):
    other = Folder.example(tmp_path, part_mb=0.002, memory_mb=500)
    other.run(cores=1)
    assert other.report()["stages"]["extract"]["jobs"] > finished_example.report()["stages"]["extract"]["jobs"]
    assert other.deliverables() == finished_example.deliverables()
    assert other.counts() == finished_example.counts()


def test_without_a_shuffle_the_order_is_that_of_the_input(tmp_path):
    shards = {"count": 3, "valid": 0, "test": 1e-9, "shuffle": False}
    folder = Folder.example(tmp_path, shards=shards, clean={"preset": "none"}, dedup={"method": "none"}, part_mb=0.003)
    folder.config |= {"outputs": {"jsonl": {}}, "tokenizer": {}}
    folder.config["sources"] = {"web": {"format": "jsonl", "paths": ["example/web"], "epochs": 2}}
    console = folder.run()
    given = [json.loads(line)["text"] for line in (ROOT / "example/web/pages.jsonl").read_bytes().splitlines()]
    assert [document["text"] for document in folder.documents()] == given * 2
    assert folder.report()["sources"]["web"]["repeated"] == 15
    assert "The test split drew no document" in console
    assert not (folder.results / "tokenizer").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"shard": {}}, "Did you mean `shards`?"),
        ({"sources": {"web": {"format": "jsonl", "paths": ["nowhere/*.jsonl"]}}}, "nowhere/*.jsonl"),
        ({"tokenizer": {"load": "./absent/tokenizer.json"}}, "absent/tokenizer.json"),
    ],
)
def test_a_bad_config_gets_one_line_before_any_job(tmp_path, change, message):
    folder = Folder.example(tmp_path, **change)
    console = folder.run(fails=True)
    assert message in console.splitlines()[-1]
    assert "Traceback" not in console
    assert not folder.results.exists()
