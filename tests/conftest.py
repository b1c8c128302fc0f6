import os
import shutil

import pytest

from support.project import Folder

# Every job starts an interpreter, which takes several times longer without bytecode.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# Snakemake calls scontrol wherever it is installed. Without a config that looks for a controller in DNS, and with the
# machine's own it would reach a real cluster.
os.environ["SLURM_CONF"] = os.devnull
# The workers fill the cores, and threads that wait for one another would spin.
os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


@pytest.fixture(scope="session")
def finished_example(tmp_path_factory):
    """One unbroken run of the example, to read only."""
    folder = Folder.example(tmp_path_factory.mktemp("example") / "a project")
    folder.console = folder.run()
    return folder


@pytest.fixture
def rerun(finished_example, tmp_path):
    """The finished example, at the path where it ran, to change freely."""
    saved = finished_example.path.rename(tmp_path / "saved")
    yield Folder(saved, finished_example.config).copy_to(finished_example.path)
    shutil.rmtree(finished_example.path, ignore_errors=True)
    saved.rename(finished_example.path)


@pytest.fixture(scope="session")
def every_stage(tmp_path_factory):
    """One run of nearly every rule, to read only."""
    folder = Folder.with_every_stage(tmp_path_factory.mktemp("stages") / "a project")
    folder.run()
    return folder
