"""A job's script by itself: the config that it takes, and the memory that it reports."""

import json
import subprocess
import sys

import pytest

from corpusmill.config.loading import check_config
from corpusmill.pipeline import open_project, project_of_job
from corpusmill.reading.planned import parts_of
from corpusmill.workflow.script import launch_command
from support.project import write_jsonl

PEAK_WITH_A_CHILD = """
import subprocess, sys
from corpusmill.engine.ledger import Usage
from corpusmill.engine.usage import enter_costs
held = b"x" * 200_000_000
subprocess.run(sys.argv[1:], check=True)
enter_costs(usage := Usage(), 0)
print(usage.peak_mb)
"""


def test_a_hand_written_config_is_checked_first(tmp_path):
    write_jsonl(tmp_path / "in.jsonl", ["One"])
    source = {"format": "jsonl", "paths": str(tmp_path / "in.jsonl")}
    config = {"output_dir": str(tmp_path / "results"), "sources": {"s": source}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    assert project_of_job(tmp_path / "config.json").config.sources["s"].paths == [source["paths"]]
    subprocess.run([*launch_command(tmp_path / "config.json"), "--job", "plan/s"], check=True)
    assert len(parts_of(open_project(check_config(config)), "s")) == 1


def peak_with(*child):
    return int(subprocess.check_output([sys.executable, "-c", PEAK_WITH_A_CHILD, *child]))


@pytest.mark.slow
def test_only_a_child_that_works_adds_to_the_peak():
    busy = "import time\nheld = b'x' * 200_000_000\nwhile time.process_time() < 0.2: pass"
    assert 200 < peak_with("true") < 400 < peak_with(sys.executable, "-c", busy)
