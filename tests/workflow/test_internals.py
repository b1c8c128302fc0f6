"""Each thing that `workflow/internals.py` asks of Snakemake, on a workflow of a few lines."""

import json
import os
import subprocess
import time

import pytest

from support import warm

SNAKEFILE = """
import atexit, json
from pathlib import Path
from corpusmill.workflow import internals

seen = {"head": internals.is_head(workflow), "conda": internals.uses_conda(workflow)}
seen["containers"] = internals.uses_containers(workflow)
seen["configs"] = [file.name for file in internals.config_files(workflow)]
if "layers" in config:
    configfile: "own.yaml"
seen["layers"] = [*(file.name for file in internals.by_precedence(workflow)), internals.config_overrides(workflow)]


def look(wildcards):
    seen.update(mode=internals.mode(workflow).name, cluster=internals.cluster(workflow))
    seen.update(rules={it.name: it._asdict() for it in internals.rule_outlines(workflow)})
    seen.update(plain=internals.asks_plainly(workflow))
    seen.setdefault("started_early", internals.has_started(workflow))
    seen.update(assigned=sorted(internals.assigned_outputs(workflow)))
    seen.setdefault("locks", [lock.name for lock in internals.locks_naming(workflow, Path("mine"))])
    internals.limit_memory(workflow, 150)
    seen.update(gpus=internals.limit_gpus(workflow, 1))
    seen.update(partition=internals.default_resource(workflow, "slurm_partition"))
    if config.get("lift"):
        internals.lift_default_rate_limit(workflow)
        internals.limit_choice(workflow)
    if config.get("plain"):
        internals.make_plain(rules.first)
    return internals.never_newer(Path("marker")) if config.get("vouch") else []


def end():
    seen.update(started=internals.has_started(workflow), failed=list(internals.failed_groups(workflow)))
    Path("seen.json" if seen["head"] else "seen-by-job.json").write_text(json.dumps(seen))


atexit.register(end)


rule second:
    input: "a.first", look
    output: "second"
    params: config.get("param", 0)
    resources: mem_mb=200, gpu=4
    shell: "echo {resources.gpu} >gpus; echo {resources.mem_mb} >{output}"


checkpoint first:
    output: "{name}.first"
    log: "logs/{name}.log"
    shell: "test {wildcards.name} = a && date +%N >{output}"


rule many:
    input: look, expand("{number}.any", number=range(40))


rule any:
    output: touch("{number}.any")


rule later:
    input: rules.first.output
    output: touch("{name}.later")


rule spawned:
    output: touch("spawned")
    run: pass
"""


@pytest.fixture
def snakemake(tmp_path):
    (tmp_path / "Snakefile").write_text(SNAKEFILE)
    (tmp_path / "marker").touch()

    def run(*arguments):
        command = [warm.python(), "-m", "snakemake", "--cores", "1", *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        return json.loads((tmp_path / "seen.json").read_text()) | {"console": done.stdout + done.stderr}

    return run


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "mode"), [(["--summary"], "LOOK"), (["--dry-run"], "DRY_RUN"), (["--touch"], "TOUCH"), ([], "RUN")]
)
def test_the_mode_is_known_to_input_functions(snakemake, options, mode):
    seen = snakemake(*options)
    assert (seen["mode"], seen["cluster"], seen["failed"]) == (mode, None, [])
    assert (seen["started_early"], seen["started"]) == (False, mode != "LOOK")


def test_the_command_line_is_seen(snakemake, tmp_path):
    (tmp_path / "mine.yaml").write_text("{}")
    plain = snakemake("--dry-run")
    assert (plain["configs"], plain["conda"]) == ([], False)
    assert not any(rule["is_until"] or rule["is_forced"] for rule in plain["rules"].values())
    seen = snakemake("--summary", "--configfile", "mine.yaml", "--until", "first", "-R", "any", "--sdm", "conda")
    assert (seen["configs"], seen["conda"], seen["containers"]) == (["mine.yaml"], True, False)
    assert snakemake("--summary", "--sdm", "apptainer")["containers"]
    assert list(seen["rules"]["first"].values()) == ["first", "logs/{name}.log", True, "", True, False]
    assert list(seen["rules"]["any"].values()) == ["any", "", True, "", False, True]
    assert seen["rules"]["later"]["reads_checkpoint"] == "first"
    assert plain["plain"] and not any(snakemake("-n", *it)["plain"] for it in (["second"], ["--forcerun", "first"]))


def test_the_layers_of_the_config_are_seen_in_the_order_in_which_they_win(snakemake, tmp_path):
    for name in ("own.yaml", "a.yaml", "b.yaml"):
        (tmp_path / name).write_text("other: 1")
    seen = snakemake("--dry-run", "--configfile", "a.yaml", "b.yaml", "--config", "layers={key: null}")
    assert seen["layers"] == ["own.yaml", "a.yaml", "b.yaml", {"layers": {"key": "null"}}]


@pytest.mark.slow
def test_a_cluster_is_named(snakemake):
    snakemake()
    assert snakemake("--executor", "slurm", "--jobs", "1")["cluster"] == "slurm"


@pytest.mark.slow
def test_a_spawned_snakemake_is_not_the_head(snakemake, tmp_path):
    assert snakemake("spawned")["head"]
    assert not json.loads((tmp_path / "seen-by-job.json").read_text())["head"]


def test_a_node_knows_the_outputs_of_its_jobs(snakemake):
    assert snakemake("--dry-run")["assigned"] == []
    assert snakemake("--dry-run", "--target-jobs", "first:name=a", "second:")["assigned"] == ["a.first", "second"]


@pytest.mark.slow
def test_the_memory_limit_holds_unless_the_user_has_one(snakemake, tmp_path):
    snakemake()
    assert (tmp_path / "second").read_text() == "150\n"
    snakemake("--force", "--resources", "mem_mb=180")
    assert (tmp_path / "second").read_text() == "180\n"


@pytest.mark.slow
def test_the_default_rate_limit_is_lifted_and_another_stays(snakemake):
    def is_limited(*arguments):
        return "Submitting maximum" in snakemake("--verbose", "--force", *arguments)["console"]

    assert is_limited()
    assert not is_limited("--config", "lift=1")
    assert is_limited("--config", "lift=1", "--max-jobs-per-timespan", "5/1s")


@pytest.mark.slow
def test_the_scheduler_weighs_only_some_jobs_unless_the_user_says_how_many(snakemake):
    assert "subsampled jobs: 32 (out of 40)" in snakemake("many", "--verbose", "--config", "lift=1")["console"]
    console = snakemake("many", "--verbose", "--forceall", "--scheduler-subsample=5", "--config", "lift=1")["console"]
    assert "subsampled jobs: 5 (out of 40)" in console


@pytest.mark.slow
def test_a_plain_rule_does_not_update_the_graph(snakemake):
    assert "Updating checkpoint" in snakemake()["console"]
    assert "Updating checkpoint" not in snakemake("--forceall", "--config", "plain=1")["console"]


def test_only_the_locks_of_runs_with_an_input_are_found(snakemake, tmp_path):
    (tmp_path / ".snakemake/locks").mkdir(parents=True)
    for number, inputs in enumerate(["mine/too\n", "other\nmine\n"]):
        (tmp_path / f".snakemake/locks/{number}.input.lock").write_text(inputs)
    assert snakemake("--dry-run")["locks"] == ["1.output.lock", "1.input.lock"]


def test_failed_jobs_are_listed(snakemake):
    assert snakemake("b.first")["failed"] == [[["logs/{name}.log", {"name": "b"}]]]


@pytest.mark.slow
def test_a_vouching_input_stops_only_the_comparison_with_the_last_run(snakemake, tmp_path):
    def would_run(*arguments):
        return "rule second:" in snakemake("--dry-run", *arguments)["console"]

    snakemake()
    (tmp_path / "a.first").write_text("newer")
    os.utime(tmp_path / "second", (time.time() - 60,) * 2)
    assert would_run()
    assert not would_run("--config", "vouch=1", "param=1")
    assert would_run("--config", "vouch=1", "--forcerun", "first")
    (tmp_path / "second").unlink()
    assert would_run("--config", "vouch=1")


@pytest.mark.slow
def test_gpus_are_limited_and_a_default_resource_is_seen(snakemake, tmp_path):
    seen = snakemake()
    assert (seen["gpus"], seen["partition"], (tmp_path / "gpus").read_text()) == (1, None, "1\n")
    seen = snakemake("-F", "--resources", "gpu=2", "--default-resources", "slurm_partition=a-100")
    assert (seen["gpus"], seen["partition"], (tmp_path / "gpus").read_text()) == (2, "a-100", "2\n")
