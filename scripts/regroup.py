"""Collect one bucket's documents from every part and sort them by shard. Only very large runs need this step."""

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.shuffle.routing import counted
from corpusmill.shuffle.slices import read_slices, write_slices
from corpusmill.stages.shuffle import RegroupStage, buffer_bytes, load_layout, scattered_files


def main(job: Job) -> None:
    (bucket,) = job.names
    account = job.account(f"bucket {bucket}")
    documents = counted(read_slices(scattered_files(job.project), int(bucket)), account)
    stretches = load_layout(job.project).stretches(job.project.layout().rounds)
    path, buffer = job.output(job.paths.slices(job.id)), buffer_bytes(job.project, job.buffer_bytes)
    write_slices(path, documents, len(job.project.layout().shards), 1, stretches, buffer)
    print(f"{account.kept.documents:,} documents regrouped")


if __name__ == "__main__":
    run(RegroupStage(), main)
