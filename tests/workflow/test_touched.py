"""Inputs count by their bytes, whatever their times and places."""

import gzip
import os
import shutil

import pytest

from corpusmill.reading import touched
from support.cli import Workspace
from support.project import write_jsonl

TEXTS = [f"Document {number} tells of the mill." for number in range(300)]


@pytest.fixture
def folder(tmp_path):
    """A file in ranges, one that is split, and a small one."""
    workspace = Workspace.tiny(tmp_path, part_mb=0.006)
    workspace.config["sources"]["s"]["paths"] = ["x"]
    lines = write_jsonl(tmp_path / "x/a.jsonl", TEXTS[:200]).read_bytes()
    (tmp_path / "x/b.jsonl.gz").write_bytes(gzip.compress(2 * lines.replace(b"mill", b"weir"), 0))
    write_jsonl(tmp_path / "x/c.jsonl", TEXTS[200:210])
    assert workspace.build("report_html").jobs("split")
    return workspace


def touch(folder):
    for path in (folder.path / "x").iterdir():
        os.utime(path, (1e9, 1e9))


def move(folder):
    shutil.copytree(folder.path / "x", folder.path / "y", copy_function=shutil.copy)
    shutil.rmtree(folder.path / "x")
    folder.config["sources"]["s"]["paths"] = ["y/c.jsonl", "y/*.gz", "y/a.jsonl"]


@pytest.mark.slow
@pytest.mark.parametrize("change", [touch, move])
def test_the_same_bytes_are_hashed_once_and_rebuild_nothing(folder, change, monkeypatch):
    before = folder.deliverables()
    change(folder)
    assert folder.save().ask("status", "--configfile", "config/config.yaml")[0]["state"] == "finished"
    assert "Nothing to be done" in folder.run()
    monkeypatch.delattr(touched, "sha256_of")
    monkeypatch.chdir(folder.path)
    touched.settle_touched_inputs(folder.project)
    assert folder.ask("status")[0]["state"] == "finished"
    for name in ("work/extract", "work/clean", "work/scatter", "work/shard", "jsonl"):
        shutil.rmtree(folder.results / name)
    for job in folder.jobs("extract", "clean", "scatter", "shard", "jsonl", "verify", "gather"):
        (folder.results / f"work/ledgers/{job}.json").unlink()
    folder.run()
    assert folder.deliverables() == before


@pytest.mark.slow
@pytest.mark.parametrize("keeps_time", [False, True], ids=["with a new time", "with its old time"])
def test_an_edit_of_the_same_size_is_seen_beside_touched_files(folder, keeps_time):
    path = folder.path / "x/c.jsonl"
    if not keeps_time:
        touch(folder)
    status, parts = path.stat(), folder.jobs("extract")
    path.write_text(path.read_text().replace("205", "777"))
    if keeps_time:
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    folder.run()
    assert folder.ran & folder.jobs("extract") == folder.jobs("extract") - parts
    assert "Document 777 tells of the mill." in [document["text"] for document in folder.documents()]
