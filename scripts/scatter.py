"""Sort one part's kept documents by the shard that each goes to."""

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.shuffle.routing import counted, route
from corpusmill.shuffle.slices import write_slices
from corpusmill.stages.dedup import index_of
from corpusmill.stages.shuffle import ScatterStage, load_layout


def main(job: Job) -> None:
    source, part = job.names
    layout = load_layout(job.project)
    account = job.account(source)
    documents = counted(route(layout, index_of(job.project, source), part), account)
    path = job.output(job.paths.slices(job.id))
    write_slices(path, documents, len(layout.names), job.project.layout().bucket_width, job.buffer_bytes)
    print(f"{account.kept.documents:,} documents scattered")


if __name__ == "__main__":
    run(ScatterStage(), main)
