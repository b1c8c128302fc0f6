"""Jobs that fail on a real SLURM, or that it refuses, interrupts or forgets."""

import signal
import time
from pathlib import Path

import pytest

from support.cluster import SLURM, console_of, in_partition, waiting_job
from support.project import CLOSING, Folder, wait_until

pytestmark = [pytest.mark.cluster, pytest.mark.xdist_group("failures")]

SHARDS = ("train_00000", "train_00001", "valid_00000")
BEFORE, MIDDLE, AFTER = (f"tokenize/{shard}" for shard in SHARDS)


def test_of_a_failed_group_only_the_failed_shard_is_worked_again(cluster, unfinished, finished_example):
    folder = unfinished(*SHARDS)
    console = cluster.run(folder, "--retries", "0", fault=f"{MIDDLE} die", fails=True)
    assert console.splitlines()[-1].startswith("Error: tokenize of shard train_00001 was killed")
    assert {job for job in folder.ran if job.startswith("tokenize")} == {BEFORE, AFTER}
    assert len(cluster.submitted(folder)) == 1
    cluster.run(folder)
    assert folder.ran == {MIDDLE, "data_args"} | CLOSING
    assert folder.deliverables() == finished_example.deliverables()


def test_a_job_killed_for_memory_is_explained_and_succeeds_on_retry(cluster, unfinished, finished_example):
    folder = unfinished("train_00001")
    folder.config["job_minutes"] = 0
    console = cluster.run(folder, "--retries", "0", fault=f"{MIDDLE} swell", fails=True, cold=True)
    assert "tokenize of shard train_00001 ran out of memory" in console.splitlines()[-1]
    cluster.run(folder, fault=f"{MIDDLE} swell", cold=True)
    attempts = [job.split() for job in cluster.submitted(folder, "%k %T %m") if "tokenize" in job][1:]
    assert (attempts[0][1], attempts[-1][1]) == ("FAILED", "COMPLETED")
    assert attempts[0][2] != attempts[-1][2]
    assert folder.deliverables() == finished_example.deliverables()


def test_a_cancelled_group_keeps_what_it_finished_and_the_rest_goes_on(cluster, unfinished):
    folder = unfinished(*SHARDS)
    with cluster.started(folder, "--retries", "0", fault=f"{MIDDLE} wait", cold=True) as run:
        job, before = waiting_job(folder), folder.finished()[BEFORE]
        cluster.ask("scancel", job)
        assert run.wait(600)
    assert "train_00001 was ended by SLURM (CANCELLED)" in console_of(folder)
    assert (folder.results / "megatron/valid_00000_text_document.bin").exists()
    assert (folder.results / "megatron/train_00000_text_document.bin").exists()
    assert folder.finished()[BEFORE] == before


def test_a_job_that_times_out_is_explained(cluster, unfinished):
    folder = unfinished("train_00001")
    folder.config["job_minutes"] = 0
    options = ("--retries", "0", "--set-resources", "tokenize:runtime=1")
    console = cluster.run(folder, *options, fault=f"{MIDDLE} wait", fails=True)
    assert "train_00001 ran out of time. Raise `shards.count`" in console.splitlines()[-1]


def test_a_group_that_takes_too_long_leaves_the_rest_to_another(cluster, unfinished, finished_example):
    folder = unfinished(*SHARDS)
    folder.config["job_minutes"] = 0.05
    with cluster.started(folder, "--retries", "0", fault=f"{BEFORE} wait") as run:
        waiting_job(folder)
        time.sleep(30)
        (folder.path / "waiting").unlink()
        assert run.wait(600) == 0
    first, *later = (job for job in cluster.submitted(folder, "%k %T") if "tokenize" in job)
    assert first.endswith("FAILED") and later and all(job.endswith("COMPLETED") for job in later)
    assert "Error" not in console_of(folder)
    assert folder.deliverables() == finished_example.deliverables()


def test_a_job_that_refuses_its_input_is_submitted_once(cluster, tmp_path):
    folder = Folder.tiny(tmp_path / "a project")
    (folder.path / "in.jsonl").write_text('{"body": "The mill turns."}\n')
    console = cluster.run(folder, fails=True)
    assert "text_field" in console.splitlines()[-1]
    assert cluster.submitted(folder, "%T").count("FAILED") == 1


def test_a_job_that_sbatch_rejects_shows_its_message_and_is_offered_once(cluster, unfinished):
    folder = unfinished(*SHARDS)
    folder.command()  # Writes the config.
    console = cluster.corpusmill(folder, "run", "--configfile", "config.yaml", *SLURM, *in_partition("nowhere"))
    assert console.count("SLURM refused a job") == 1
    (error,) = (line for line in console.splitlines() if line.startswith("Error: tokenize"))
    assert "invalid partition specified: nowhere" in error and "slurm_partition=NAME" in error
    assert "invalid partition specified" in cluster.status(folder)["failed"][0]["cause"]


def test_waiting_jobs_are_shown_and_one_that_can_never_start_is_given_up(cluster, unfinished):
    folder = unfinished(*SHARDS)
    try:
        with cluster.closed("main"), cluster.started(folder) as run:
            wait_until(lambda: cluster.submitted(folder, "%r") == ["PartitionDown"])
            (job,), status = cluster.submitted(folder, "%i"), cluster.status(folder)
            assert status["state"] == "queued" and not status["failed"]
            assert {"job": MIDDLE, "slurm_job": job, "reason": "PartitionDown"} in status["queued"]
            assert f" more, in SLURM job {job} (PartitionDown)" in cluster.corpusmill(folder, "status")
            cluster.ask("scontrol", "update", "PartitionName=main", "State=UP", "MaxTime=5")
            assert run.wait(600)
    finally:
        cluster.ask("scontrol", "update", "PartitionName=main", "MaxTime=UNLIMITED")
    assert "would wait for ever, for the reason PartitionTimeLimit" in console_of(folder)
    assert cluster.submitted(folder, "%T") == ["CANCELLED"]


@pytest.mark.parametrize("partition", ["cancelled", "requeued"])
def test_a_preempted_group_resumes_without_a_retry(cluster, unfinished, finished_example, partition):
    folder = unfinished(*SHARDS)
    with cluster.started(folder, "--retries", "0", *in_partition(partition), fault=f"{MIDDLE} wait", cold=True) as run:
        job, before = waiting_job(folder), folder.finished()[BEFORE]
        assert [it["job"] for it in cluster.status(folder)["running"]] == [MIDDLE]
        urgent = ("--partition=urgent", "--exclusive", "--mem=0", "--output=/dev/null", "--wrap=sleep 600")
        intruder = cluster.ask("sbatch", "--parsable", *urgent).strip()
        wait_until(lambda: MIDDLE in [it["job"] for it in cluster.status(folder)["preempted"]])
        assert not cluster.status(folder)["failed"]
        wait_until(lambda: "PENDING" in cluster.submitted(folder, "%T"))
        assert f"Preempted: {MIDDLE} and" in cluster.corpusmill(folder, "status")
        (folder.path / "waiting").unlink()
        cluster.ask("scancel", intruder)
        if partition == "requeued":  # SLURM would hold it back for two minutes.
            time.sleep(2)  # A node refuses a job in the second in which it has revoked the job's credential.
            cluster.ask("scontrol", "update", f"JobId={job}", "StartTime=now")
        waiting_job(folder)
        (folder.path / "waiting").unlink()
        assert run.wait(600) == 0
    assert folder.finished()[BEFORE] == before
    assert folder.deliverables() == finished_example.deliverables()


def test_jobs_that_slurm_has_forgotten_count_by_their_ledgers(cluster, unfinished, finished_example):
    """With so low a `MinJobAge` the plugin turns to sacct, which fails without accounting."""
    folder, settings = unfinished(*SHARDS), Path(cluster.environment["SLURM_CONF"])
    usual = settings.read_text()
    settings.write_text(usual + "MinJobAge=2\n")
    try:
        cluster.ask("scontrol", "reconfigure")
        with cluster.started(folder, fault=f"{MIDDLE} wait", cold=True) as run:
            job, before = waiting_job(folder), folder.finished()[BEFORE]
            run.send_signal(signal.SIGSTOP)
            cluster.ask("scancel", job)
            wait_until(lambda: not cluster.submitted(folder))
            (folder.path / "waiting").unlink()
            run.send_signal(signal.SIGCONT)
            waiting_job(folder)
            (folder.path / "waiting").unlink()
            assert run.wait(600) == 0
    finally:
        settings.write_text(usual)
        cluster.ask("scontrol", "reconfigure")
    assert folder.finished()[BEFORE] == before
    assert folder.deliverables() == finished_example.deliverables()
