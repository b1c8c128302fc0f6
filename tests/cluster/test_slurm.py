"""The shipped profile on a real SLURM, whose nodes have two CPUs."""

import time

import pytest

from corpusmill.corpus.mix import layout_of
from corpusmill.reading.planned import parts_of
from support.cluster import in_partition
from support.project import Folder, wait_until

pytestmark = [pytest.mark.cluster, pytest.mark.xdist_group("cluster")]


def test_the_example_takes_few_submissions_and_gives_the_same_bytes_as_locally(cluster, finished_example, tmp_path):
    folder = Folder.example(tmp_path / "a project")
    console = cluster.run(folder, cold=True)
    assert folder.deliverables() == finished_example.deliverables()
    assert folder.counts() == finished_example.counts()
    jobs = cluster.submitted(folder, "%C %T")
    assert 1 <= len(jobs) <= 6 and set(jobs) == {"1 COMPLETED"}
    assert len(console.splitlines()) < 70


def test_every_stage_runs_in_groups(cluster, every_stage, tmp_path):
    folder = Folder.with_every_stage(tmp_path / "a project")
    cluster.run(folder, "--retries", "0")
    assert folder.deliverables() == every_stage.deliverables()
    assert len(cluster.submitted(folder)) < len(folder.ran) / 5


def test_the_users_own_groups_hold_also_over_old_outputs(cluster, finished_example, tmp_path):
    folder = finished_example.copy_to(tmp_path / "copy")
    groups = [f"{rule}=corpus" for rule in ("extract", "clean", "concatenate")]
    cluster.run(folder, "cleaned", "--groups", *groups, "--forcerun", "extract")
    assert ["corpus" in comment for comment in cluster.submitted(folder)] == [True] * 3
    for source in folder.config["sources"]:
        (part,) = parts_of(folder.project, source)
        cleaned, judged = folder.project.ledger("clean", source, part), folder.project.ledger("concatenate", source)
        assert cleaned.usage.finished <= judged.usage.finished - judged.usage.seconds + 0.02
        assert judged.stamp == finished_example.project.ledger("concatenate", source).stamp


def test_the_jobs_of_an_array_are_known_by_their_ids(cluster, unfinished, finished_example):
    folder = unfinished("train_00000", "train_00001", "valid_00000")
    options = ("--slurm-array-jobs", "tokenize", "--jobs", "2")  # One job has to wait for the array.
    with cluster.started(folder, *options, fault="tokenize/ wait") as run:
        running = wait_until(lambda: len(found := cluster.status(folder)["running"]) == 2 and found)
        ids = {job["slurm_job"] for job in running}
        assert all("_" in name for name in ids) and ids == set(cluster.submitted(folder, "%i"))
        while run.poll() is None:
            (folder.path / "waiting").unlink(missing_ok=True)
            time.sleep(0.2)
        assert run.wait(600) == 0
    assert folder.deliverables() == finished_example.deliverables()


def test_no_rerun_beside_jobs_in_a_hidden_partition_and_no_edit_reaches_them(cluster, finished_example, tmp_path):
    folder = finished_example.copy_to(tmp_path / "copy")
    folder.config["shards"]["count"] = 1
    with cluster.closed("second"):
        with cluster.started(folder, *in_partition("second"), cold=True):
            (job,) = wait_until(lambda: cluster.submitted(folder, "%i"))
        assert job not in cluster.ask("squeue", "--format=%i").split()
        # The head is dead, and its job still waits when the config changes back.
        folder.config["shards"]["count"] = 2
        assert f"scancel {job}" in cluster.run(folder, fails=True)
        assert f"scancel {job}" in folder.run(env=cluster.environment, fails=True)
    wait_until(lambda: cluster.submitted(folder, "%T") in (["COMPLETED"], ["FAILED"]))
    layout = folder.project.ledger("layout")
    assert layout.settings.values["shards"]["count"] == layout_of(folder.project).splits["train"].shards == 1
    folder.run(env=cluster.environment)
    assert folder.deliverables() == finished_example.deliverables()


def test_a_score_has_its_own_memory_threads_and_partition(cluster, tmp_path):
    scores = {"a": {"field": "n", "partition": "main", "threads": 2, "memory_mb": 1234}, "b": {"field": "n"}}
    folder = Folder.tiny(tmp_path / "a project", clean={"preset": "none", "scores": scores})
    (folder.path / "in.jsonl").write_text('{"text": "The mill turns.", "n": 1}\n')
    cluster.run(folder, "cleaned", *in_partition("second"))
    jobs = [line.split() for line in cluster.submitted(folder, "%k %P %C %m %l")]
    assert sorted(job[1:3] for job in jobs if "score" in job[0]) == [["main", "2"], ["second", "1"]]
    assert ["main", "2", "1634M"] in [job[1:4] for job in jobs]
    # The partition's limit.
    assert max(job[4] for job in jobs if job[1] == "second") == "15:00"
