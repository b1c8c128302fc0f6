"""List the sources' datasets, with the weights that give the mix."""

from corpusmill.engine.running import RunningJob
from corpusmill.outputs.megatron.flags import write_blends
from corpusmill.outputs.megatron.source_stages import source_blends


def main(job: RunningJob) -> None:
    write_blends(source_blends(job.project), job.output())
