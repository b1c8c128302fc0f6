"""Write the `meta.pkl` from which nanoGPT takes the size of its embedding."""

import pickle

from corpusmill.engine.running import RunningJob
from corpusmill.outputs.nanogpt.stages import needs_meta
from corpusmill.tokenizer.facts import MeasureFacts


def main(job: RunningJob) -> None:
    if needs_meta(job.project):
        meta = {"vocab_size": job.of("measure_tokenizer").facts(MeasureFacts).vocab_size}
        job.output("meta").write_bytes(pickle.dumps(meta, protocol=4))
