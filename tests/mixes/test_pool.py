import os
import random
import shutil
import sys
from contextlib import ExitStack

import pytest

from support import packing
from support.cli import corpusmill
from support.http import FileServer
from support.mixes import beside, pages, start_run, workspace, write_records
from support.project import CORPUS_STAGES, flip_a_bit

COUNTING = """
def keep(document):
    with open("calls.txt", "a") as file:
        file.write("x")
    return True
"""


def calls(folder):
    """How many documents have been cleaned in the working directory."""
    return (folder.path / "calls.txt").stat().st_size


def pool_files(folder):
    files = (path for path in (folder.path / "pool").rglob("*") if path.is_file())
    return {path: (path.stat().st_size, path.stat().st_mtime_ns) for path in files}


def entries(folder, stage):
    return list((folder.path / "pool" / stage).glob("*/*/ledger.json"))


def alone(folder):
    config = beside(folder, f"{folder.config['output_dir']} alone")
    del config.config["corpus_dir"]
    return config.build().deliverables()


@pytest.fixture
def server():
    files = {f"/{name}.jsonl": packing.jsonl([it["text"] for it in pages(name, 20)]) for name in ("a", "b")}
    with FileServer(files) as running:
        yield running


@pytest.fixture
def first(tmp_path, server):
    sys.modules.pop("counted_calls", None)
    clean = {"preset": "none", "filters": ["counted_calls:keep"]}
    folder = workspace(
        tmp_path, {"web": pages("web", 80)}, corpus_dir="pool", output_dir="first", part_mb=0.02, clean=clean
    )
    folder.config["sources"]["remote"] = {"format": "jsonl", "urls": [server.url("/a.jsonl")]}
    (tmp_path / "counted_calls.py").write_text(COUNTING)
    return folder


@pytest.mark.slow
def test_a_second_mix_does_no_work_on_the_corpus_and_has_the_bytes_of_a_run_on_its_own(first, server):
    first.build()
    done = calls(first), len(server.requests)
    second = beside(first, "second", seed=1)
    assert start_run(second).isdisjoint(CORPUS_STAGES)
    second.build()
    assert (calls(first), len(server.requests)) == done
    assert all(path.is_symlink() for path in second.results.glob("work/extract/*/*"))
    assert second.deliverables() == alone(second)


@pytest.mark.slow
def test_configs_that_differ_share_what_they_can_and_leave_each_other_alone(first, server):
    first.build("report_html")
    before, cleaned = pool_files(first), calls(first)
    stricter = beside(first, "stricter", clean=first.config["clean"] | {"min_chars": 200})
    assert start_run(stricter) & set(CORPUS_STAGES) == {"concatenate"}
    masked = beside(first, "masked", clean=first.config["clean"] | {"mask": ["email"]})
    assert start_run(masked) & set(CORPUS_STAGES) == {"clean", "concatenate"}
    counting_words = beside(first, "words", clean=first.config["clean"] | {"min_words": 30})
    assert "clean" in start_run(counting_words)

    more = beside(first, "more")
    more.config["sources"]["remote"]["urls"].append(server.url("/b.jsonl"))
    more.config["sources"]["web"]["paths"] = ["./in/web.jsonl"]
    server.requests.clear()
    more.build()
    assert {request.path for request in server.requests} == {"/b.jsonl"}
    assert calls(first) == cleaned + 20

    assert all(folder.build().deliverables() == alone(folder) for folder in (stricter, masked, counting_words, more))
    assert all(pool_files(first)[path] == state for path, state in before.items() if "lock" not in path.name)
    assert start_run(first) == set()


@pytest.mark.slow
def test_an_edit_that_keeps_size_and_time_does_not_pass_for_the_pooled_file(first):
    first.build()
    file = first.path / "in/web.jsonl"
    status = file.stat()
    file.write_text(file.read_text().replace("web-1-mark", "WEB-1-MARK"))
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    second = beside(first, "second")
    assert "plan" in start_run(second)
    assert any("WEB-1-MARK" in document["text"] for document in second.build().documents())


@pytest.mark.slow
def test_a_read_only_pool_is_not_written_and_what_it_lacks_stays_in_the_folder(first, server):
    first.build()
    (first.path / "pool").chmod(0o555)
    before = pool_files(first)
    second = beside(first, "second")
    assert start_run(second).isdisjoint(CORPUS_STAGES)
    second.build("report_html")
    assert "The pool is" in second.command_line("tidy")

    third = beside(first, "third", clean={"preset": "none", "mask": ["email"]})
    third.config["sources"]["remote"]["urls"].append(server.url("/b.jsonl"))
    server.requests.clear()
    third.build()
    assert {request.path for request in server.requests} == {"/b.jsonl"}
    assert pool_files(first) == before
    assert third.deliverables() == alone(third)


@pytest.mark.slow
def test_a_folder_that_ran_without_a_pool_gives_its_work_and_follows_a_pool_that_moves(first, server):
    del first.config["corpus_dir"]
    first.build("report_html")
    server.requests.clear()
    first.config["corpus_dir"] = "pool"
    assert start_run(first) == set()
    assert start_run(beside(first, "second")).isdisjoint(CORPUS_STAGES)

    (first.path / "pool").rename(first.path / "moved")
    first.config["corpus_dir"] = "moved"
    assert start_run(first) == set()
    assert all(path.exists() for path in first.results.rglob("*"))
    assert not server.requests


@pytest.mark.slow
def test_tidy_and_status_know_the_other_folders(first):
    first.build("report_html")
    second, gone = beside(first, "second", seed=1), beside(first, "gone")
    (preview,) = second.save().ask("status", "--configfile", "config/config.yaml", exits=3)
    assert all(stage["done"] == stage["jobs"] for stage in preview["stages"] if stage["name"] in CORPUS_STAGES)
    assert not second.results.exists()
    start_run(gone)
    shutil.rmtree(gone.results)
    second.build("report_html")
    assert second.ask("status")[0]["shared_with"] == [str(first.results)]

    count = len(entries(first, "clean"))
    (tidied,) = first.save().ask("tidy")
    assert tidied["shared_with"] == [str(second.results)]
    assert tidied["shared"].keys() >= {"extract", "clean"} and "clean" not in tidied["freed"]
    assert len(entries(first, "clean")) == count
    assert start_run(first) == set() and not list(first.results.glob("work/clean/*/*"))

    assert "clean" in second.save().ask("tidy", "--dry-run")[0]["freed"] and entries(first, "clean")
    corpusmill(first.path / "in", "tidy", "--output-dir", "../second")
    assert not entries(first, "clean") and not entries(first, "extract")
    assert list((first.path / "pool/cache/remote/files").iterdir())
    assert first.save().ask("status")[0]["state"] == "finished"


@pytest.mark.slow
def test_a_folder_on_another_machine_keeps_the_pool_whole(first):
    first.build("report_html")
    (first.path / "pool/users/0.json").write_text('{"folder": "/no/such/folder", "host": "another"}')
    assert "cannot be read from here" in first.command_line("tidy")
    assert entries(first, "clean")


@pytest.mark.slow
def test_two_runs_at_once_share_the_work_and_damage_heals_for_both(first, server):
    first.config["part_mb"] = 1
    second = beside(first, "second", seed=1)
    second.path = first.path / "elsewhere"
    second.path.mkdir()
    second.config["corpus_dir"] = "../pool"
    for name in ("in", "counted_calls.py", "calls.txt"):
        (second.path / name).symlink_to(first.path / name)
    with ExitStack() as runs:
        processes = [runs.enter_context(folder.started(cold=False)) for folder in (first, second)]
        assert [process.wait() for process in processes] == [0, 0], (first.path / "console.txt").read_text()
    assert calls(first) == 100
    assert [request.path for request in server.requests] == ["/a.jsonl"]
    expected = alone(second)
    assert second.deliverables() == expected

    flip_a_bit(next((first.path / "pool/extract/web").glob("*/*.texts")), random.Random(0))
    first.config["seed"] = 1
    assert "is damaged" in first.run(fails=True)
    first.run()
    assert first.deliverables() == expected
    third = beside(first, "third")
    assert "A real run takes these jobs from pool" in third.run("--dry-run") and not third.results.exists()
    third.run()
    assert third.deliverables() == expected
    assert not any((third.results / "logs" / stage).exists() for stage in CORPUS_STAGES)

    shutil.rmtree(first.path / "pool")
    write_records(first.path / "in/web.jsonl", pages("web", 81))
    del third.config["corpus_dir"]
    third.run()
    assert len(third.documents()) == 101
