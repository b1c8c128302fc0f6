"""Sort one part's kept documents by the shard that each goes to."""

from corpusmill.clean.sources import score_names, scores_of, step_of
from corpusmill.clean.steps.mask import Mask
from corpusmill.corpus.mix import layout_of
from corpusmill.dedup.indexes import index_of
from corpusmill.engine.running import RunningJob
from corpusmill.shuffle.layout import load_layout
from corpusmill.shuffle.routing import counted, route
from corpusmill.shuffle.slices import write_slices
from corpusmill.shuffle.stages import buffer_bytes


def main(job: RunningJob) -> None:
    source, part = job.source, job.part
    layout = load_layout(job.project)
    account = job.account(source)
    scores = {name: job.of("score", score=name).file("scores") for name in scores_of(job.project, source)}
    routed = route(layout, index_of(job.project, source), part, scores if score_names(job.project) else None)
    documents = counted(map(step_of(job, Mask).with_masked_fields, routed), account)
    path = job.output()
    facts, buffer = layout_of(job.project), buffer_bytes(job.project, job.buffer_bytes)
    # A bucket is cut into rounds when it is regrouped.
    stretches = layout.stretches(facts.rounds if facts.bucket_width == 1 else 1)
    write_slices(path, documents, len(layout.names), facts.bucket_width, stretches, buffer)
    print(f"{account.kept.documents:,} documents scattered")
