import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.cluster import Cluster


@pytest.fixture(scope="session")
def cluster():
    if not shutil.which("sbatch"):
        pytest.skip("needs Debian's slurmctld, slurmd, slurm-client and munge")
    script = Path(__file__).with_name("slurm.sh")
    # pytest's own folders have names too long for a socket.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        try:
            subprocess.run([script, "start", folder], check=True)
            yield Cluster(
                os.environ | {"SLURM_CONF": f"{folder}/slurm.conf", "PATH": f"{folder}/bin:{os.environ['PATH']}"}
            )
        finally:
            subprocess.run([script, "stop", folder], check=True)


@pytest.fixture
def unfinished(finished_example, tmp_path):
    """Makes a copy of a finished run that lacks these shards' token files."""

    def without(*shards):
        copy = finished_example.copy_to(tmp_path / "copy")
        for shard in shards:
            (copy.results / "megatron" / f"{shard}_text_document.bin").unlink()
        return copy

    return without
