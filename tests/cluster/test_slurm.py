"""The shipped profile on a real two-node SLURM."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.data import ROOT
from support.project import CLOSING, Folder, wait_until, with_fault

pytestmark = [pytest.mark.cluster, pytest.mark.xdist_group("cluster")]

PROFILE = ("--profile", str(ROOT / "profiles" / "slurm"), "--slurm-init-seconds-before-status-checks", "1")
SLURM = (*PROFILE, "--seconds-between-status-checks", "1")


@pytest.fixture(scope="module")
def cluster():
    """The environment of a user on the cluster."""
    if not shutil.which("sbatch"):
        pytest.skip("needs Debian's slurmctld, slurmd, slurm-client and munge")
    script = Path(__file__).with_name("slurm.sh")
    # pytest's own folders have names too long for a socket.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        try:
            subprocess.run([script, "start", folder], check=True)
            yield os.environ | {"SLURM_CONF": f"{folder}/slurm.conf", "PATH": f"{folder}/bin:{os.environ['PATH']}"}
        finally:
            subprocess.run([script, "stop", folder], check=True)


def submitted(cluster, folder, field="%k"):
    """A field of each job that the folder has submitted in the last five minutes."""
    command = ["squeue", "--noheader", "--states=all", "--sort=i", f"--format=%Z|{field}"]
    lines = subprocess.run(command, env=cluster, capture_output=True, text=True, check=True).stdout.splitlines()
    return [line.partition("|")[2] for line in lines if line.startswith(f"{folder.path}|")]


def unfinished(folder, tmp_path, *shards):
    """A copy of a finished run that lacks these shards' token files."""
    copy = folder.copy_to(tmp_path / "copy")
    for shard in shards:
        (copy.results / "megatron" / f"{shard}_text_document.bin").unlink()
    return copy


def waiting_job(folder):
    return wait_until(lambda: (folder.path / "waiting").exists() and (folder.path / "waiting").read_text())


def test_the_example_gives_the_same_bytes_as_locally(cluster, finished_example, tmp_path):
    folder = Folder.example(tmp_path / "a project")
    console = folder.run(*SLURM, env=cluster)
    assert folder.deliverables() == finished_example.deliverables()
    assert folder.counts() == finished_example.counts()
    comments = submitted(cluster, folder)
    assert len(comments) >= 25 and not any("report" in comment for comment in comments)
    assert len(console.splitlines()) < 70


def test_jobs_run_in_groups_also_over_old_outputs(cluster, finished_example, tmp_path):
    folder = finished_example.copy_to(tmp_path / "copy")
    members = {"corpus": ("extract", "clean", "concatenate"), "outputs": ("shard", "tokenize", "jsonl")}
    groups = [f"{rule}={group}" for group, rules in members.items() for rule in rules]
    # A group asks for the CPUs of its widest level, and the nodes have two.
    folder.run(*SLURM, "--groups", *groups, "--forcerun", "extract", env=cluster)
    assert folder.deliverables() == finished_example.deliverables()
    assert sum("corpus" in comment for comment in submitted(cluster, folder)) == 3
    assert sum("outputs" in comment for comment in submitted(cluster, folder)) == 4
    for source in folder.config["sources"]:
        (part,) = folder.project.parts(source)
        cleaned, judged = folder.project.ledger("clean", source, part), folder.project.ledger("concatenate", source)
        assert cleaned.usage.finished <= judged.usage.finished - judged.usage.seconds + 0.02


def test_a_job_killed_for_memory_succeeds_on_retry(cluster, finished_example, tmp_path):
    folder = unfinished(finished_example, tmp_path, "train_00001")
    swelling = with_fault("tokenize/train_00001", "swell", cluster)
    console = folder.run(*SLURM, "--retries", "0", env=swelling, fails=True)
    assert "tokenize of shard train_00001 ran out of memory" in console.splitlines()[-1]
    folder.run(*SLURM, "--default-resources", "slurm_partition=second", env=swelling)
    attempts = [job.split() for job in submitted(cluster, folder, "%k %T %m %P") if "tokenize" in job][1:]
    assert (attempts[0][1], attempts[-1][1], attempts[-1][3]) == ("FAILED", "COMPLETED", "second")
    assert attempts[0][2] != attempts[-1][2]
    assert folder.deliverables() == finished_example.deliverables()


def test_after_a_cancelled_shard_only_that_shard_is_submitted(cluster, finished_example, tmp_path):
    folder = unfinished(finished_example, tmp_path, "train_00000", "train_00001")
    with folder.started(*SLURM, "--retries", "0", env=with_fault("tokenize/train_00001", "wait", cluster)) as run:
        subprocess.run(["scancel", waiting_job(folder)], env=cluster, check=True)
        assert run.wait(600)
    assert "train_00001 was ended by SLURM (CANCELLED)" in (folder.path / "console.txt").read_text()
    last = max(map(int, submitted(cluster, folder, "%i")))
    folder.run(*SLURM, env=cluster)
    new = [job.split()[1] for job in submitted(cluster, folder, "%i %k") if int(job.split()[0]) > last]
    assert new == ["rule_tokenize_wildcards_train_00001", "rule_verify"]
    assert folder.ran == {"tokenize/train_00001"} | CLOSING
    assert folder.deliverables() == finished_example.deliverables()


def test_a_job_that_times_out_is_explained(cluster, finished_example, tmp_path):
    folder = unfinished(finished_example, tmp_path, "train_00001")
    options = ("--retries", "0", "--set-resources", "tokenize:runtime=1")
    console = folder.run(*SLURM, *options, env=with_fault("tokenize/train_00001", "wait", cluster), fails=True)
    assert "train_00001 ran out of time. Raise `shards.count`" in console.splitlines()[-1]


def test_no_rerun_beside_live_jobs_and_no_edit_reaches_them(cluster, finished_example, tmp_path):
    folder = finished_example.copy_to(tmp_path / "copy")
    folder.config["shards"]["count"] = 1

    def partition(state):
        subprocess.run(["scontrol", "update", "PartitionName=main", f"State={state}"], env=cluster, check=True)

    partition("DOWN")
    try:
        with folder.started(*SLURM, env=cluster):
            (job,) = wait_until(lambda: submitted(cluster, folder, "%i"))
        # The head is dead, and its job still waits when the config changes back.
        folder.config["shards"]["count"] = 2
        folder.run("--unlock")
        assert f"scancel {job}" in folder.run(*SLURM, env=cluster, fails=True)
        assert f"scancel {job}" in folder.run(env=cluster, fails=True)
    finally:
        partition("UP")
    wait_until(lambda: submitted(cluster, folder, "%T") in (["COMPLETED"], ["FAILED"]))
    layout = folder.project.ledger("layout")
    assert layout.settings.values["shards"]["count"] == folder.project.layout().splits["train"].shards == 1
    folder.run(env=cluster)
    assert folder.deliverables() == finished_example.deliverables()


def test_a_score_has_its_own_memory_threads_and_partition(cluster, tmp_path):
    scores = {"a": {"field": "n", "partition": "main", "threads": 2, "memory_mb": 1234}, "b": {"field": "n"}}
    folder = Folder.tiny(tmp_path / "a project", clean={"preset": "none", "scores": scores})
    (folder.path / "in.jsonl").write_text('{"text": "The mill turns.", "n": 1}\n')
    folder.run("cleaned", *SLURM, "--default-resources", "slurm_partition=second", env=cluster)
    jobs = [line.split() for line in submitted(cluster, folder, "%k %P %C %m") if "rule_score" in line]
    assert sorted(job[1:3] for job in jobs) == [["main", "2"], ["second", "1"]]
    assert ["main", "2", "1634M"] in [job[1:] for job in jobs]
