"""What `corpusmill run` hands to Snakemake."""

import subprocess

from support import warm
from support.cli import Workspace


def test_targets_may_follow_two_dashes(tmp_path):
    Workspace.tiny(tmp_path, outputs={"megatron": {}}).save()
    command = [warm.python(), "-m", "corpusmill", "run", "-n", "--configfile", "config/config.yaml", "--", "tokenizer"]
    console = subprocess.check_output(command, cwd=tmp_path, stderr=subprocess.STDOUT, text=True)
    assert "rule tokenizer:" in console and "rule all:" not in console
