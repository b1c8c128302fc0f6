"""The chunks of a large compressed file go once they are read, and come back only for a job that reads one."""

import gzip

import pytest

from support.cli import Workspace
from support.project import CLOSING, write_jsonl

pytestmark = pytest.mark.slow
TEXTS = [f"Page {number} says that {number**5} sacks of barley came to the mill." for number in range(60)]


@pytest.fixture
def folder(tmp_path):
    folder = Workspace.tiny(tmp_path, TEXTS, part_mb=0.002)
    (tmp_path / "in").mkdir()
    (tmp_path / "in/large.jsonl.gz").write_bytes(gzip.compress((tmp_path / "in.jsonl").read_bytes()))
    folder.config["sources"]["s"]["paths"] = ["in"]
    return folder


def chunks(folder):
    return list(folder.results.glob("work/split/s/*.zst"))


def test_they_are_made_again_only_to_be_read(folder):
    folder.save().run("extracted")
    assert len(chunks(folder)) > 1
    folder.run()
    assert not chunks(folder) and "split/s" not in folder.ran
    assert "Nothing to be done" in folder.run()

    extracted = folder.jobs("extract")
    write_jsonl(folder.path / "in/small.jsonl", ["One more."])
    folder.run()
    assert folder.ran.isdisjoint({"split/s", *extracted})
    finished = folder.deliverables()

    lost = min(extracted)
    (folder.results / f"work/{lost}.texts").unlink()
    folder.run("--forcerun", "scatter")
    assert {"split/s", lost} | CLOSING <= folder.ran and not chunks(folder)
    assert folder.deliverables() == finished

    folder.config["sources"]["s"]["keep_fields"] = []
    folder.run()
    assert {"split/s", *extracted} <= folder.ran and len(folder.documents()) == len(TEXTS) + 1


def test_they_stay_in_a_pool_for_the_next_folder(folder):
    folder.config["corpus_dir"] = "pool"
    folder.run()
    folder.config |= {"output_dir": "second", "seed": 1}
    assert "not run again: split 1, plan 1, extract" in folder.run()
    assert all(chunk.exists() for chunk in chunks(folder))
