"""The three stages under Snakemake, with local and downloaded files in one source."""

import os

import pytest

from support.http import FileServer
from support.packing import COMPRESSORS, jsonl
from support.project import Folder


def corpus(name, count):
    return [f"{name} {number} " + "the wheel turned " * 5 for number in range(count)]


def of_stage(folder, stage):
    return [job for job in folder.ran if job.startswith(f"{stage}/")]


@pytest.mark.slow
def test_order_and_reruns(tmp_path):
    texts = {"a {1} [x].jsonl": corpus("a", 20), "b.jsonl.gz": corpus("b", 300), "ç.jsonl": corpus("c", 20)}
    (data := tmp_path / "my data").mkdir()
    for name in ("a {1} [x].jsonl", "ç.jsonl"):
        (data / name).write_bytes(jsonl(texts[name]))
    with FileServer({"/b.jsonl.gz": COMPRESSORS["gz"](jsonl(texts["b.jsonl.gz"]))}) as server:
        config = {
            "part_mb": 0.02,
            "sources": {"s": {"format": "jsonl", "paths": ["my data"], "urls": [server.url("/b.jsonl.gz")]}},
            "clean": {"preset": "none"},
            "shards": {"count": 1, "valid": 0, "test": 0, "shuffle": False},
            "outputs": {"jsonl": {}},
        }
        folder = Folder(tmp_path, config)
        folder.run()
    assert [document["text"] for document in folder.documents()] == [text for file in texts.values() for text in file]
    assert len(of_stage(folder, "extract")) > 3

    os.utime(data / "a {1} [x].jsonl", ns=(1, 1))
    (data / "ç.jsonl").write_bytes(jsonl(["edited"]))
    folder.run()
    assert (len(of_stage(folder, "extract")), len(of_stage(folder, "clean"))) == (1, 1)
    assert folder.documents()[-1]["text"] == "edited"


def test_a_source_gives_one_warning_for_a_guess(read):
    result = read({f"{n}.txt": f"{n} Добрый день, друзья".encode("cp1251") for n in range(4)}, "text", part_mb=0.00003)
    result.check()
    assert len(result.warnings) == 1
    assert result.warnings[0] in result.project.ledger("concatenate", "s").warnings
