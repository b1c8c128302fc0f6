"""`scan` and `check` share out the work of `plan` and `verify`, and change no result."""

import os
from random import Random

import pytest

from support.cli import Workspace, built_afresh, corpusmill
from support.project import CLOSING, flip_a_bit, with_helper_jobs, write_jsonl

pytestmark = pytest.mark.slow


def texts(name, count=60):
    return [f"Page {number} of the book of {name}, in which the mill turns." for number in range(count)]


@pytest.fixture
def folder(tmp_path):
    folder = Workspace.tiny(tmp_path / "project", part_mb=0.002, shards={"count": 3, "valid": 0, "test": 0})
    folder.config["sources"]["s"]["paths"] = ["data"]
    for name in "abc":
        write_jsonl(folder.path / f"data/{name}.jsonl", texts(name))
    folder.environment = with_helper_jobs(tmp_path)
    folder.run()
    return folder


def fresh_deliverables(folder, tmp_path):
    return built_afresh(folder, tmp_path / "fresh", "data").deliverables()


def log(folder, name):
    return (folder.results / f"logs/{name}.log").read_text()


def test_helpers_do_the_work_once_and_only_for_what_changed(folder, tmp_path):
    assert len(folder.jobs("scan")) == len(folder.jobs("check")) == 3
    assert "(0 newly hashed)" in log(folder, "plan/s")
    assert {"scan", "check"} <= folder.report()["stages"].keys()
    assert "Nothing to be done" in folder.run()
    os.utime(folder.path / "data/a.jsonl")
    assert "Nothing to be done" in folder.run()

    before = folder.jobs("extract")
    write_jsonl(folder.path / "data/b.jsonl", texts("dd"))
    folder.run()
    assert folder.ran & folder.jobs("scan") == folder.jobs("scan") == {"scan/s/0-of-1"}
    assert "hashed 1 files" in log(folder, "scan/s/0-of-1") and "(0 newly hashed)" in log(folder, "plan/s")
    assert len(before & folder.jobs("extract") - folder.ran) == len(before) * 2 // 3
    assert folder.deliverables() == fresh_deliverables(folder, tmp_path)

    corpusmill(folder.path, "tidy", "--output-dir", "results")
    assert "Nothing to be done" in folder.run()
    assert "finished" in corpusmill(folder.path, "status", "--output-dir", "results").output


def test_an_earlier_check_vouches_for_nothing(folder):
    before = folder.deliverables()
    flip_a_bit(folder.results / "jsonl/train_00002.jsonl", Random(0))
    (folder.results / "jsonl/train_00000.jsonl").unlink()
    assert "train_00002.jsonl" in folder.run(fails=True).splitlines()[-1]
    assert not (folder.results / "SHA256SUMS").exists()
    folder.run()
    assert folder.ran == {"jsonl/train_00002"} | folder.jobs("check") | CLOSING
    assert folder.deliverables() == before


def test_a_file_that_changes_after_its_scan_is_hashed_again(folder, tmp_path):
    write_jsonl(folder.path / "data/b.jsonl", texts("d"))
    folder.run("--until", "scan")
    assert folder.ran == {"scan/s/0-of-1"}
    write_jsonl(folder.path / "data/b.jsonl", texts("e"))
    folder.run()
    assert folder.deliverables() == fresh_deliverables(folder, tmp_path)
