"""Fetch a model from the Hugging Face Hub."""

import shutil

from corpusmill.clean.facts import FetchModelFacts
from corpusmill.clean.scores.models import fetch
from corpusmill.clean.sources import hub_models
from corpusmill.engine.running import RunningJob


def main(job: RunningJob) -> None:
    model = hub_models(job.project)[job.model]
    commit, files = fetch(model)
    for file in files:
        shutil.copyfile(file, job.output("file", name=file.name))
    job.record(FetchModelFacts(commit))
    print(f"fetched {len(files)} files of {model.repository} at {commit}")
