"""The command behind the manual's figures, at a size at which they mean nothing."""

import re
import subprocess
import sys

import pytest

from support import warm
from support.data import ROOT, shared_data


@pytest.mark.slow
@pytest.mark.readers
def test_every_part_that_the_manual_names_prints_a_table(tmp_path):
    options = ["--tiny", "--data", shared_data(""), "--folder", tmp_path, "--python", warm.python()]
    done = subprocess.run([sys.executable, ROOT / "benchmarks/figures.py", *options], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]
    parts = dict(section.split("\n", 1) for section in done.stdout.split("## ")[1:])
    assert all("| --- |" in text for text in parts.values())
    rows = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/contributing/benchmarks.md").read_text(), re.MULTILINE)
    assert set(re.findall(r"\w+", " ".join(rows))) == set(parts)
