"""Collect one bucket's documents from every part and sort them by shard. Only very large runs need this step."""

from corpusmill.corpus.mix import layout_of
from corpusmill.engine.running import RunningJob
from corpusmill.shuffle.layout import load_layout
from corpusmill.shuffle.routing import counted
from corpusmill.shuffle.slices import read_slices, write_slices
from corpusmill.shuffle.stages import buffer_bytes, slices_for


def main(job: RunningJob) -> None:
    account = job.account(f"bucket {job.bucket}")
    documents = counted(read_slices(slices_for(job), int(job.bucket)), account)
    stretches = load_layout(job.project).stretches(layout_of(job.project).rounds)
    path, buffer = job.output(), buffer_bytes(job.project, job.buffer_bytes)
    write_slices(path, documents, len(layout_of(job.project).shards), 1, stretches, buffer)
    print(f"{account.kept.documents:,} documents regrouped")
