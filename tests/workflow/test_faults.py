"""Runs that are killed, crowded or out of disk end in the bytes of an unbroken one."""

import os
import random
import subprocess
import time

import pytest

from corpusmill.engine.accounts import Tally
from corpusmill.engine.records import ancestry, by_stage
from corpusmill.errors import UserError
from corpusmill.reading.planned import parts_of
from corpusmill.report.accounts import check_accounts
from corpusmill.workflow.failures import explain
from support.project import Folder, kill_tree, wait_until, with_fault

#: Kills 20 runs in place of 4, and fills the disk at 5 points in place of 2.
THOROUGH = bool(os.environ.get("THOROUGH"))


def assert_same_result(folder, unbroken):
    assert folder.deliverables() == unbroken.deliverables()
    assert folder.counts() == unbroken.counts()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(20) if THOROUGH else [1, 9, 18])
def test_sigkill_at_any_moment(finished_example, tmp_path, seed):
    # Moments are counted in finished jobs, so that they spread over the run on a machine of any speed.
    rng = random.Random(seed)
    finished_jobs = int((seed + rng.random()) / 20 * (len(finished_example.ran) - 1))
    folder = Folder.example(tmp_path)
    with folder.started(cold=False) as run:
        wait_until(lambda: len(list(folder.results.glob("work/ledgers/**/*.json"))) >= finished_jobs)
        time.sleep(rng.random() * 0.3)
        kill_tree(run)
    folder.run()
    assert_same_result(folder, finished_example)


@pytest.fixture
def small_disk(tmp_path):
    """A real file system of 64 MiB."""
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", disk], capture_output=True).returncode:
        pytest.skip("mounting a small file system needs root")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.slow
@pytest.mark.parametrize("free_kb", [0, 60, 250, 450, 600] if THOROUGH else [0, 450])
def test_a_full_disk(finished_example, small_disk, free_kb):
    folder = Folder.example(small_disk / "project")
    command = folder.command()
    room = os.statvfs(small_disk)
    (small_disk / "ballast").write_bytes(bytes(room.f_bavail * room.f_bsize - free_kb * 1024))
    full = subprocess.run(command, cwd=folder.path, capture_output=True, text=True, timeout=600)
    assert full.returncode
    assert "ran out of disk space" in full.stderr
    (small_disk / "ballast").unlink()
    folder.run()
    assert_same_result(folder, finished_example)


@pytest.mark.slow
def test_no_run_starts_beside_a_live_run_or_its_orphans(finished_example, tmp_path):
    folder = Folder.example(tmp_path)
    with folder.started(env=with_fault("layout", "wait")) as run:
        wait_until((folder.path / "waiting").exists)
        assert "Another run is writing" in folder.run(fails=True)
        run.kill()
        run.wait()
        assert "Jobs of an earlier run are still writing" in folder.run(fails=True)
    (folder.path / "waiting").unlink()
    wait_until(lambda: not any(folder.results.glob("work/states/**/*.json")))
    folder.run()
    assert_same_result(folder, finished_example)


def test_a_killed_part_is_named_by_its_files(finished_example):
    project = finished_example.project
    (part,) = parts_of(project, "books")
    assert "(dry-summer.txt and 2 more files)" in explain(project.job("extract", source="books", part=part))


@pytest.mark.slow
def test_verify_fails_on_a_changed_byte(rerun):
    path = rerun.results / "megatron" / "train_00000_text_document.bin"
    data = path.read_bytes()
    path.write_bytes(bytes([data[0] ^ 1]) + data[1:])
    console = rerun.run("--forcerun", "verify", "--retries", "0", fails=True)
    assert "train_00000_text_document.bin (changed)" in console.splitlines()[-1]
    assert "moved to results/work/set_aside" in rerun.run()
    assert path.read_bytes() == data


@pytest.mark.parametrize("stage", ["extract", "clean", "concatenate", "dedup", "layout", "shard", "jsonl"])
def test_one_lost_document_beside_one_doubled_is_found(finished_example, stage):
    project = finished_example.project
    ledgers = by_stage(project, ancestry(project, ["verify"]))
    check_accounts(project, ledgers)
    account = next(iter(ledgers[stage][0].ledger.accounts.values()))
    account.read += Tally(digest=1)
    account.kept += Tally(digest=1)
    with pytest.raises(UserError, match="do not balance"):
        check_accounts(project, ledgers)
