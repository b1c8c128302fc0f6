"""status, verify and tidy."""

import shutil
from dataclasses import replace

import pytest
from filelock import FileLock

from corpusmill.engine.paths import JobId
from corpusmill.engine.state import State
from support.cli import corpusmill


def stages_of(status):
    return {stage["name"]: stage for stage in status["stages"]}


def test_status_before_and_after_a_run(built, small):
    (before,) = small.save().ask("status", exits=3)
    assert (before["state"], before["all_jobs_known"], stages_of(before)["plan"]["done"]) == ("unfinished", False, 0)
    assert not small.results.exists()

    (after,) = built.ask("status")
    assert after["state"] == "finished"
    assert stages_of(after)["tokenize"]["done"] == len(built.report()["shards"])


def test_status_tells_running_killed_and_refused_jobs_apart(small):
    paths, alive = small.build("shard/train_00000").project.paths, State.of_this_process(300)
    alive.write(paths.state(JobId("shard", ("train_00001",))))
    (status,) = small.ask("status", exits=3)
    assert [job["job"] for job in status["running"]] == ["shard/train_00001"]
    assert status["state"] == "running" and stages_of(status)["shard"]["seconds_left"] is not None
    assert stages_of(status)["jsonl"]["seconds_left"] is None

    # A process that is younger than the job cannot be the job.
    replace(alive, started=1, ending="killed").write(paths.state(JobId("shard", ("train_00001",))))
    replace(alive, error="Mend the dam.", refused=True).write(paths.state(JobId("jsonl", ("train_00000",))))
    (status,) = small.ask("status", exits=1)
    causes = {failure["job"]: failure["cause"] for failure in status["failed"]}
    assert "killed" in causes["shard/train_00001"] and "Mend the dam." in causes["jsonl/train_00000"]
    assert "Failed: jsonl/train_00000 stopped: Mend the dam. Log: results/logs" in small.command_line("status", exits=1)


def test_status_notices_an_edited_config(small):
    small.build("dedup")
    assert "differ" not in small.command_line("status", exits=3)
    small.config["clean"]["min_chars"] = 10
    assert "settings differ" in small.save().command_line("status", exits=3)
    stages = stages_of(small.ask("status", "--configfile", "config/config.yaml", exits=3)[0])
    assert (stages["clean"]["done"], stages["concatenate"]["done"]) == (2, 0)


@pytest.mark.parametrize(("text", "message"), [("sources: [", "not valid YAML"), ("", "holds no settings")])
def test_an_unreadable_config_gets_a_plain_message(tmp_path, text, message):
    (tmp_path / "mine.yaml").write_text(text)
    assert message in corpusmill(tmp_path, "status", "--configfile", "mine.yaml", exits=1).output


def test_verify_checks_a_copy_that_has_only_the_deliverables(built, tmp_path):
    copy = shutil.copytree(built.results, tmp_path / "copy", ignore=shutil.ignore_patterns("work", "logs"))
    assert f"All {len(built.deliverables()) - 1} files match" in corpusmill(tmp_path, "verify", "copy").output

    (copy / "jsonl/train_00000.jsonl").rename(copy / "jsonl/stray.jsonl")
    with (copy / "nanogpt/train.bin").open("r+b") as file:
        file.write(b"\xff\xff")
    (verdict,) = built.ask("verify", copy, exits=1)
    assert [verdict[fault] for fault in ("missing", "changed", "unlisted")] == [
        ["jsonl/train_00000.jsonl"],
        ["nanogpt/train.bin"],
        ["jsonl/stray.jsonl"],
    ]


def test_verify_reads_a_list_saved_on_windows_and_refuses_a_damaged_one(workspace):
    manifest = workspace.results / "SHA256SUMS"
    listed = manifest.read_bytes()
    manifest.write_bytes(b"\xef\xbb\xbf" + listed.replace(b"\n", b"\r\n") + b"\r\n")
    assert workspace.ask("verify")[0]["ok"]
    for content, message in ((listed[:30], "Line 1 of"), (b"", "lists no files")):
        manifest.write_bytes(content)
        assert message in workspace.command_line("verify", exits=1)
    manifest.unlink()
    assert "SHA256SUMS is missing" in workspace.command_line("verify", exits=1)


def test_tidy_frees_what_it_announced_and_the_run_stays_finished_and_traceable(workspace):
    for stale in ("data_args", "verify", "report", "report_html"):
        (workspace.results / f"work/ledgers/{stale}.json").unlink()
    questions = [("inspect", "token", "train_00001", 100), ("inspect", "find", "Water mill")]
    answers = [workspace.build("report_html").ask(*question) for question in questions]
    deliverables = workspace.deliverables()

    def files():
        return {path: path.stat().st_size for path in workspace.results.rglob("*") if path.is_file()}

    listing = workspace.project.paths.file("gather")
    before, (announced,) = files(), workspace.ask("tidy", "--dry-run")
    assert before.keys() <= files().keys()
    (done,) = workspace.ask("tidy")
    assert done["freed"] == announced["freed"] and {"extract", "clean", "scatter", "shard"} <= done["freed"].keys()
    assert sum(done["freed"].values()) == sum(before[path] for path in before.keys() - files().keys() - {listing})
    assert not listing.exists()

    assert workspace.ask("status")[0]["state"] == "finished"
    assert workspace.deliverables() == deliverables
    assert workspace.ask("tidy")[0]["freed"] == {}
    assert [workspace.ask(*question) for question in questions] == answers


@pytest.mark.slow
@pytest.mark.parametrize(("keep", "first"), [((), ["extract"]), (("clean",), ["scatter"]), (("shard",), [])])
def test_the_cost_that_tidy_names_is_what_a_new_output_then_runs_again(small, keep, first):
    small.config["tokenizer"] = {"train": "bpe", "vocab_size": 300}
    (done,) = small.build("report_html").ask("tidy", *(f"--keep={stage}" for stage in keep))
    costs = {cost["change"]: cost["stages"] for cost in done["costs"]}

    def undone():
        stages = stages_of(small.save().ask("status", "--configfile", "config/config.yaml", exits=3)[0])
        return [name for name in ("extract", "clean", "dedup", "layout") if not stages[name]["done"]], stages

    small.config["outputs"]["text"] = {}
    named, (early, stages) = costs.get("another output, or a lost shard", []), undone()
    assert named[:1] == first and set(early) <= set(named)
    assert not any(stages[name]["done"] for name in named if name in stages)

    # Its sample is drawn from the cleaned parts.
    small.config["tokenizer"]["sample_mb"] = 1
    (early, stages), named = undone(), costs["another tokenizer"]
    assert ("clean" in early) == ("clean" in named) == ("clean" not in keep)
    assert "shard" in named and not stages.get("shard", {}).get("done")


def test_tidy_leaves_an_unfinished_or_running_folder_alone(small):
    assert "No run has started" in small.save().command_line("tidy", exits=1)
    paths = small.build("shard/train_00000").project.paths
    assert "not finished" in small.command_line("tidy", exits=1)
    assert "Choose from" in small.command_line("tidy", "--keep", "cleen", exits=1)
    with FileLock(paths.lock):
        assert "Another run" in small.command_line("tidy", exits=1)
    assert paths.file("shard", shard="train_00000").exists()
