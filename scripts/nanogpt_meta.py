"""Write the `meta.pkl` from which nanoGPT takes the size of its embedding."""

import pickle

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.stages.outputs.nanogpt import NanogptMetaStage
from corpusmill.tokenizer.facts import MeasureFacts


def main(job: Job) -> None:
    if NanogptMetaStage().is_needed(job.project):
        meta = {"vocab_size": job.project.ledger("measure_tokenizer").facts(MeasureFacts).vocab_size}
        job.output(job.paths.deliverable("nanogpt", "meta.pkl")).write_bytes(pickle.dumps(meta, protocol=4))


if __name__ == "__main__":
    run(NanogptMetaStage(), main)
