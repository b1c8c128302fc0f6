"""Sort one part's kept documents by the shard that each goes to."""

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.shuffle.layout import Layout
from corpusmill.shuffle.routing import counted, route
from corpusmill.shuffle.slices import write_slices
from corpusmill.stages.shuffle import ScatterStage, planned_width, slices_of


def main(job: Job) -> None:
    source, part = job.names
    layout = Layout.load(job.project)
    account = job.ledger.account(source)
    documents = counted(route(job.project, layout, source, part), account)
    path = job.output(slices_of(job.project, job.id))
    write_slices(path, documents, len(layout.names), planned_width(job.project), job.buffer_bytes)
    print(f"{account.kept.documents:,} documents scattered")


if __name__ == "__main__":
    run(ScatterStage(), main)
