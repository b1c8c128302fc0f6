"""Follows a page of the manual as a user would, with the package installed from its wheel."""

import os
import re
import shutil
import site
import subprocess
import sys
from pathlib import Path

import pytest

from support.data import ROOT

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"# (\S+\.\w+)\n")


def call(*command, **options):
    done = subprocess.run(command, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)
    assert done.returncode == 0, done.stdout[-5000:]
    return done.stdout


def steps_of(page):
    """A shell command for each `bash` block, and one that saves each block whose first line names a file."""
    steps = []
    for kind, block in BLOCK.findall((ROOT / "docs" / page).read_text()):
        if kind == "bash":
            steps.append(block)
        elif named := FILE_NAME.match(block):
            steps.append(f"cat > {named[1]} <<'END_OF_BLOCK'\n{block}END_OF_BLOCK\n")
    return steps


@pytest.fixture(scope="session")
def shell(tmp_path_factory):
    """Runs commands in an environment that has the wheel, and borrows the other libraries from this one."""
    if not shutil.which("uv"):
        pytest.skip("needs uv")
    home = tmp_path_factory.mktemp("installed")
    call("uv", "build", "--wheel", "--out-dir", home, cwd=ROOT)
    call("uv", "venv", "--python", sys.executable, "venv", cwd=home)
    call("uv", "pip", "install", "--python", "venv", "--no-deps", "--compile-bytecode", *home.glob("*.whl"), cwd=home)
    (packages,) = home.glob("venv/lib/python*/site-packages")
    # Python does not read the .pth files of these folders, so the checkout's editable install stays out of sight.
    (packages / "libraries.pth").write_text("\n".join(site.getsitepackages()))
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | {
        "PATH": f"{home / 'venv/bin'}{os.pathsep}{os.environ['PATH']}",
        "HF_HOME": str(home / "huggingface"),
        "HF_HUB_OFFLINE": "1",
        "OMP_NUM_THREADS": "1",
    }

    def run(folder, *commands):
        return call("bash", "-ec", "\n".join(commands), cwd=folder, env=environment)

    workflow = run(home, "python -c 'import corpusmill; print(corpusmill.snakefile())'")
    assert Path(workflow.strip()).is_relative_to(packages)
    return run


@pytest.fixture(scope="session")
def steps():
    return steps_of
