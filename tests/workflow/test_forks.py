"""A job that is forked from a parent behaves as one that has started by itself."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest

from corpusmill.engine.state import State
from corpusmill.workflow.forks import forking_jobs
from corpusmill.workflow.launch import AS_PARENT, FORKS_VARIABLE
from corpusmill.workflow.script import launch_command
from support.project import Folder, hear_ctrl_c, wait_until, with_fault

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks its jobs")]


@pytest.fixture
def folder(tmp_path):
    folder = Folder.tiny(tmp_path)
    (tmp_path / "config.json").write_text(json.dumps(folder.config))
    return folder


def launch(folder, env=None):
    with (folder.path / "log").open("w") as log:
        command = [*launch_command("config.json"), "--job=plan/s"]
        return subprocess.Popen(command, cwd=folder.path, env=env, stdout=log, stderr=log, preexec_fn=hear_ctrl_c)


def state_of(folder):
    project = folder.project
    return State.read(project.paths.state(project.job("plan", source="s").id))


@contextmanager
def waiting_job(folder):
    """The launcher, and the process that does the work."""
    with forking_jobs():
        launcher = launch(folder, with_fault("plan/s", "wait"))
        wait_until((folder.path / "waiting").exists, 60)
        try:
            yield launcher, psutil.Process(state_of(folder).pid)
        finally:
            (folder.path / "waiting").unlink(missing_ok=True)


def test_a_fork_has_the_jobs_folder_environment_and_log(folder):
    with waiting_job(folder) as (launcher, job):
        assert job.pid != launcher.pid and AS_PARENT in job.parent().cmdline()
        assert (job.cwd(), job.environ()["FAULT"]) == (str(folder.path), "plan/s wait")
    assert launcher.wait() == 0
    assert "make 1 parts" in (folder.path / "log").read_text()


def test_jobs_share_a_parent_only_with_the_same_environment(folder):
    with forking_jobs():
        for extra in ({}, {}, {"OMP_NUM_THREADS": "3"}):
            assert launch(folder, os.environ | extra).wait() == 0
        parents = [it for it in psutil.Process().children() if AS_PARENT in it.cmdline()]
        assert len(parents) == 2
    assert not any(it.is_running() for it in parents)


def test_a_refusal_reaches_the_log_and_the_exit_code(folder):
    (folder.path / "in.jsonl").write_text('{"body": "No text."}\n')
    with forking_jobs():
        assert launch(folder).wait() == 1
    assert "text_field" in (folder.path / "log").read_text()


def test_a_job_and_its_launcher_end_together(folder):
    with waiting_job(folder) as (launcher, job):
        job.kill()
        assert launcher.wait(30) == 1
    with waiting_job(folder) as (launcher, job):
        launcher.kill()
        wait_until(lambda: not state_of(folder).runs_on_this_host, 30)
    assert launcher.wait() and not folder.finished()


def test_the_launcher_leaves_ctrl_c_to_the_job(folder):
    with waiting_job(folder) as (launcher, _):
        launcher.send_signal(signal.SIGINT)
        with pytest.raises(subprocess.TimeoutExpired):
            launcher.wait(0.3)


def test_a_job_starts_by_itself_once_its_run_is_gone(folder):
    assert launch(folder, os.environ | {FORKS_VARIABLE: str(folder.path / "gone")}).wait() == 0


def test_a_broken_library_shows_in_the_jobs_log(folder):
    (folder.path / "msgspec.py").write_text("raise ImportError('half installed')")
    with forking_jobs():
        assert launch(folder, os.environ | {"PYTHONPATH": str(folder.path)}).wait() == 1
    assert "half installed" in (folder.path / "log").read_text()
