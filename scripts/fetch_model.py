"""Fetch a model from the Hugging Face Hub."""

import shutil

from corpusmill.clean.facts import FetchModelFacts
from corpusmill.clean.scores.models import fetch
from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.stages.models import FetchModelStage, hub_models


def main(job: Job) -> None:
    (name,) = job.names
    model = hub_models(job.project)[name]
    commit, files = fetch(model)
    for file in files:
        shutil.copyfile(file, job.output(job.paths.model(name) / file.name))
    job.record(FetchModelFacts(commit))
    print(f"fetched {len(files)} files of {model.repository} at {commit}")


if __name__ == "__main__":
    run(FetchModelStage(), main)
