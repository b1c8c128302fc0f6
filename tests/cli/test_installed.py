"""The ways to run the workflow other than `snakemake` in a checkout. Each is a whole run."""

import os
import pty
import re
import shutil
import subprocess
import sys
from contextlib import suppress

import pytest
import yaml

from corpusmill import snakefile
from support.cli import Workspace, corpusmill
from support.data import ROOT
from support.project import Folder, example_config, wait_until, with_fault

pytestmark = pytest.mark.slow
SNAKEMAKE = [sys.executable, "-m", "snakemake"]
RUN = [sys.executable, "-m", "corpusmill", "run"]


def call(folder, *command, exits=0):
    done = subprocess.run(command, cwd=folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert done.returncode == exits, done.stdout[-5000:]
    return done.stdout


@pytest.mark.skipif(not shutil.which("uv"), reason="needs uv")
def test_an_installed_wheel_gives_the_checkouts_bytes_and_survives_an_upgrade(finished_example, tmp_path):
    call(ROOT, "uv", "build", "--wheel", "--out-dir", tmp_path)
    call(ROOT, "uv", "export", "--frozen", "--no-dev", "--no-emit-project", "--no-hashes", "-o", tmp_path / "pins.txt")
    (wheel,), project = tmp_path.glob("*.whl"), Folder(tmp_path / "my corpus", example_config())

    def install(name):
        call(tmp_path, "uv", "venv", "--python", sys.executable, name)
        call(tmp_path, "uv", "pip", "install", "--python", name, "--constraint", "pins.txt", wheel)
        return tmp_path / name / "bin"

    programs = install("an environment")
    call(project.path, programs / "corpusmill", "init")
    config = project.path / "config/config.yaml"
    config.write_text(yaml.safe_dump(yaml.safe_load(config.read_text()) | {"shards": project.config["shards"]}))
    call(project.path, programs / "snakemake", "--cores", "2")
    assert project.deliverables() == finished_example.deliverables()
    assert "finished" in call(project.path, programs / "corpusmill", "status")
    assert (project.results / "report.html").exists()

    call(project.path, programs / "corpusmill", "tidy")
    shutil.rmtree(programs.parent)
    programs = install("a later one")
    assert "Nothing to be done" in call(project.path, programs / "snakemake", "--cores", "2")


def test_the_workflow_is_a_module_that_another_can_build_on(finished_example, tmp_path):
    project = Workspace.example(tmp_path).save()
    manual = (ROOT / "docs/reference/snakemake.md").read_text().partition("## As a module")[2]
    (tmp_path / "Snakefile").write_text(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1])
    call(tmp_path, *SNAKEMAKE, "--cores", "2")
    assert project.deliverables() == finished_example.deliverables()
    assert (tmp_path / "corpus.tar").stat().st_size


def test_the_linter_has_no_complaint(tmp_path):
    corpusmill(tmp_path, "init")
    call(tmp_path, *SNAKEMAKE, "--lint")
    call(tmp_path, *SNAKEMAKE, "--lint", "--snakefile", snakefile())


def watch(folder, job, sign, channel, *arguments):
    """`corpusmill run`, with one job held until the display has shown `sign`."""
    reading, writing = channel
    environment = with_fault(job, "wait") | {"TERM": "xterm"}
    process = subprocess.Popen([*RUN, "--retries", "0", *arguments], cwd=folder, stderr=writing, env=environment)
    os.close(writing)
    shown, held = b"", True
    # Reading a terminal fails once the run has closed its end.
    with suppress(OSError), os.fdopen(reading, "rb", buffering=0) as file:
        while more := file.read(4096):
            shown += more
            if held and sign.encode() in shown:
                wait_until((folder / "waiting").exists)
                (folder / "waiting").unlink()
                held = False
    return process.wait(), shown.decode()


def test_run_shows_progress_and_passes_on_options_failures_and_exit_codes(small):
    corpusmill(small.save().path, "init")
    small.config["shards"]["count"] = 500
    exit_code, failed = watch(small.save().path, "dedup", "jobs done", os.pipe(), "--config", "output_dir=elsewhere")
    assert exit_code == 1
    assert re.search(r"^\[[\d:]+\] \w+ \d/\d.*jobs done", failed, re.MULTILINE)
    assert "shards.count is 500" in failed and "\x1b" not in failed and "Select jobs" not in failed
    assert "Failed: layout stopped: shards.count is 500" in small.command_line("status", "-o", "elsewhere", exits=1)

    small.config |= {"shards": {"count": 1}, "output_dir": "elsewhere"}
    assert "layout" in call(small.save().path, *RUN, "--dry-run")
    exit_code, drawn = watch(small.path, "layout", "━", pty.openpty())
    assert exit_code == 0
    assert "━" in drawn and "Results are in elsewhere" in drawn
