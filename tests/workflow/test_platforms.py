"""A whole run on systems that lack what Linux usually has."""

import os
import shutil
import subprocess

import pytest

from corpusmill.engine import usage
from corpusmill.engine.ledger import Usage
from support.cli import Workspace
from support.project import Folder

NO_FLOCK = "#include <errno.h>\nint flock(int file, int operation) { errno = CODE; return -1; }\n"


def test_the_peak_is_known_where_the_status_file_lacks_it(tmp_path, monkeypatch):
    (tmp_path / "status").write_text("VmSize:\t1000 kB\nVmRSS:\t500 kB\nVmData:\t300 kB\n")
    monkeypatch.setattr(usage, "_STATUS", tmp_path / "status")
    usage.enter_costs(costs := Usage(), 0)
    assert 10 < costs.peak_mb < 100_000


@pytest.mark.slow
@pytest.mark.parametrize("code", ["ENOLCK", "524"])
def test_a_run_with_a_pool_needs_no_flock(tmp_path, code):
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    library = tmp_path / "no_flock.so"
    build = ["cc", "-shared", "-fPIC", f"-DCODE={code}", "-x", "c", "-", "-o", library]
    subprocess.run(build, input=NO_FLOCK, text=True, check=True)
    folder = Folder.tiny(tmp_path / "project", corpus_dir="corpus")
    folder.environment = os.environ | {"LD_PRELOAD": str(library)}
    folder.run(cold=True)
    assert len(folder.documents()) == 2
    (folder.path / ".snakemake/locks").mkdir(exist_ok=True)
    (folder.path / ".snakemake/locks/0.input.lock").write_text("results/work/out_of_date\n")
    assert "run this command once with `--unlock`" in folder.run(fails=True, cold=True)


@pytest.mark.slow
def test_a_run_works_under_gvisor(tmp_path):
    if not shutil.which("runsc") or os.geteuid():
        pytest.skip("needs Debian's runsc, and root")
    folder = Folder.tiny(tmp_path / "project", outputs={"megatron": {}}, tokenizer={"train": "bpe", "vocab_size": 260})
    sandbox = [
        "runsc",
        f"--root={tmp_path / 'state'}",
        "--network=none",
        "--ignore-cgroups",
        "do",
        "--force-overlay=false",
    ]
    done = subprocess.run([*sandbox, *folder.command(cold=True)], cwd=folder.path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    outside = Workspace.tiny(tmp_path / "outside", **folder.config).build("report_html")
    assert folder.deliverables() == outside.deliverables()
    assert folder.project.ledger("layout").usage.peak_mb > 10
