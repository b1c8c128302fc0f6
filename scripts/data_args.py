"""List the Megatron datasets and their weights for `--per-split-data-args-path`."""

from corpusmill.engine.running import RunningJob
from corpusmill.outputs.megatron.flags import write_blends
from corpusmill.outputs.megatron.stages import shard_blends


def main(job: RunningJob) -> None:
    write_blends(shard_blends(job.project), job.output())
