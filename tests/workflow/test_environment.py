import re
import tomllib

import pytest
import yaml

from corpusmill.config import Config
from corpusmill.engine.job import Job
from corpusmill.engine.keys import RUN_VERSIONS, require_run_versions
from corpusmill.errors import UserError
from corpusmill.pipeline import STAGES, open_project
from support.data import ROOT


def name_of(requirement):
    return re.match(r"[\w-]+", requirement)[0]


def test_the_conda_environment_follows_the_lock_file():
    listed = yaml.safe_load((ROOT / "envs" / "corpusmill.yaml").read_text())["dependencies"][-1]["pip"]
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert {name_of(it) for it in listed} == {name_of(it) for it in needed if not it.startswith("snakemake")}
    locked = {f"{it['name']}=={it['version']}" for it in tomllib.loads((ROOT / "uv.lock").read_text())["package"]}
    sources = {"s": {"format": "warc", "paths": ".", "language": "en", "extractor": "trafilatura"}}
    config = Config.model_validate({"sources": sources})
    jobs = [Job(open_project(config), stage, ("s", "")) for stage in (STAGES["extract"], STAGES["clean"])]
    shaping = {name for job in jobs for name in job.libraries()}
    shaping |= {name for stage in STAGES.values() if not callable(stage.libraries) for name in stage.libraries}
    assert {"trafilatura", "pycld2", "tokenizers"} <= shaping
    assert {it for it in listed if name_of(it) in shaping} <= locked


def test_a_job_refuses_other_libraries_than_its_runs(monkeypatch):
    monkeypatch.setenv(RUN_VERSIONS, '{"ftfy": "1.0"}')
    require_run_versions(["regex"])
    with pytest.raises(UserError, match=r"the run started with 1\.0"):
        require_run_versions(["regex", "ftfy"])
