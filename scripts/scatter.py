"""Sort one part's kept documents by the shard that each goes to."""

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.shuffle.routing import counted, route
from corpusmill.shuffle.slices import write_slices
from corpusmill.stages.clean import declared
from corpusmill.stages.dedup import index_of
from corpusmill.stages.scores import score_names, scores_of
from corpusmill.stages.shuffle import ScatterStage, buffer_bytes, load_layout
from corpusmill.steps.mask import Mask


def main(job: Job) -> None:
    source, part = job.names
    layout = load_layout(job.project)
    account = job.account(source)
    scores = {name: job.paths.scores(source, part, name) for name in scores_of(job.project, source)}
    routed = route(layout, index_of(job.project, source), part, scores if score_names(job.project) else None)
    documents = counted(map(declared(job.project, source).step(Mask).with_masked_fields, routed), account)
    path = job.output(job.paths.slices(job.id))
    facts, buffer = job.project.layout(), buffer_bytes(job.project, job.buffer_bytes)
    # A bucket is cut into rounds when it is regrouped.
    stretches = layout.stretches(facts.rounds if facts.bucket_width == 1 else 1)
    write_slices(path, documents, len(layout.names), facts.bucket_width, stretches, buffer)
    print(f"{account.kept.documents:,} documents scattered")


if __name__ == "__main__":
    run(ScatterStage(), main)
