"""The cleaning and dedup jobs on given texts, in this process."""

import gzip
import json
import shutil
from contextlib import closing

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from corpusmill.config import Config
from corpusmill.corpus.parts import ExtractedWriter, read_measured, read_part
from corpusmill.corpus.tables import PART, tally
from corpusmill.dedup.facts import DedupFacts
from corpusmill.dedup.indexes import index_of
from corpusmill.dedup.removals import gave_way_to
from corpusmill.engine.ledger import Ledger
from corpusmill.engine.paths import JobId
from corpusmill.engine.runner import Runner
from corpusmill.pipeline import STAGES, open_project, paths_in
from corpusmill.reading.facts import ExtractFacts, PlanFacts
from corpusmill.reading.planned import parts_of

RULE_SETS = ("gopher_quality", "gopher_repetition", "c4", "fineweb")
PROSE = (
    "The mill stood at the bend of the river, and the farmers of the valley brought their grain to it. Every autumn "
    "the wheel turned through the night. The miller had to sleep beside the stones. He said that he could tell the "
    "grain by its sound. Nobody in the village doubted him."
)


def read_texts(paths):
    """The documents of JSONL files, plain or gzipped."""
    files = (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes() for path in paths)
    records = (json.loads(line) for data in files for line in data.splitlines() if line.strip())
    return [record["text"] if "text" in record else record["contents"] for record in records]


def datatrove_keeps(rule_set, texts):
    from datatrove.data import Document
    from datatrove.pipeline import filters

    theirs = (
        filters.GopherQualityFilter,
        filters.GopherRepetitionFilter,
        filters.C4QualityFilter,
        filters.FineWebQualityFilter,
    )
    judge = theirs[RULE_SETS.index(rule_set)]().filter
    return np.array([judge(Document(text, "")) is True for text in texts])


def random_words(rng, count, vocabulary=50_000):
    return [f"w{number}" for number in rng.integers(vocabulary, size=count)]


def planted_pair(rng, similarity, words=400):
    """Two texts whose sets of word 5-grams have this Jaccard similarity, to the nearest 5-gram."""
    first = random_words(rng, words)
    shared = round(2 * similarity * (words - 4) / (1 + similarity)) + 4
    return " ".join(first), " ".join(first[:shared] + random_words(rng, words - shared))


def extracted(source, documents, start=0):
    """A batch as `extract` writes it. A document is a text, or a dict of the columns to set."""
    rows = [
        {"id": xxhash.xxh3_128_digest(f"{source}/{position}".encode()), "file": "input", "position": position}
        | {"title": "", "meta": "", "dropped": ""}
        | (document if isinstance(document, dict) else {"text": document})
        for position, document in enumerate(documents, start)
    ]
    return pa.RecordBatch.from_pylist(rows, PART)


def pretend_extracted(project, source, documents, part_rows, group_rows=None):
    """Leave what `plan` and `extract` would, for documents that need no reader."""
    paths, parts = project.paths, {}
    for start in range(0, len(documents), part_rows):
        batch, part = extracted(source, documents[start : start + part_rows], start), f"p{start}"

        def extract(job, batch=batch):
            with closing(ExtractedWriter(job.file(), job.in_place_of)) as writer:
                for group in pa.Table.from_batches([batch]).to_batches(group_rows):
                    writer.write(group)
            job.account(source).keep(tally(batch.filter(pc.equal(batch["dropped"], ""))))
            job.record(ExtractFacts(counts={}, damaged={}, bad_records=[]))

        Runner(project).run(JobId("extract", (source, part)), extract)
        parts[part] = batch.nbytes
    plan = Ledger(f"plan/{source}")
    plan.record(PlanFacts(counts={}, damaged={}, parts=parts, windows={}, skipped={}, input_bytes=sum(parts.values())))
    plan.write(paths.ledger(JobId.parse(plan.job)))


class Run(Runner):
    """`Run(folder, {"web": texts}, clean={...})` runs all jobs from `clean` to `dedup`.

    `source` holds settings for every source, and `sources` those of single ones.
    """

    def __init__(self, folder, documents, *, source=None, sources=None, part_rows=1000, buffer_bytes=0, **settings):
        common = {"format": "jsonl", "paths": ["input"]} | (source or {})
        settings["sources"] = {name: common | (sources or {}).get(name, {}) for name in documents}
        shutil.rmtree(paths_in(folder).ledgers, ignore_errors=True)
        super().__init__(open_project(Config.model_validate({"output_dir": str(folder)} | settings)), buffer_bytes)
        for name, texts in documents.items():
            pretend_extracted(self.project, name, texts, part_rows)
        for stage in ("clean", "score", "concatenate", "eval_ngrams"):
            STAGES[stage].preflight(self.project)
        self.make(JobId("dedup"))

    def run(self, job, main=None):
        found = self.project.job_named(job)
        assert found.stage.cost.memory_mb(found) > 0 and found.stage.cost.minutes(found) > 0
        return super().run(job, main)

    def gave_way_to(self, source, row):
        return gave_way_to(self.project.paths, self.project.ledger("dedup").facts(DedupFacts).starts, source, row)

    def verdicts(self, source="web"):
        index = index_of(self.project, source)
        return np.array(index.reasons)[index.rows(0, index.count)["verdict"]].tolist()

    def column(self, name, source="web"):
        parts = (self.project.paths.file("clean", source=source, part=part) for part in parts_of(self.project, source))
        read = read_part if name in PART.names else read_measured
        return [value for part in parts for batch in read(part) for value in batch[name].to_pylist()]

    def kept(self):
        return [text for text, verdict in zip(self.column("text"), self.verdicts(), strict=True) if verdict == "kept"]

    def report(self, stage, *names):
        return STAGES[stage].report(self.project, [self.project.job_named(JobId(stage, names))])
