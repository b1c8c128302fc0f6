"""The cleaning and dedup jobs on given texts, in this process."""

import gzip
import json

import numpy as np
import pyarrow as pa
import xxhash

from corpusmill.base.paths import JobId
from corpusmill.config import Config
from corpusmill.corpus.index import SourceIndex
from corpusmill.corpus.tables import PART, TableWriter, read_batches, tally
from corpusmill.estimate.trial import main_of
from corpusmill.jobs.job import Job
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.stages import all_stages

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


class Run:
    """`Run(folder, {"web": texts}, clean={...})` runs all jobs from `clean` to `dedup`.

    `source` holds settings for every source, and `sources` those of single ones.
    """

    def __init__(self, folder, documents, *, source=None, sources=None, part_rows=1000, buffer_bytes=0, **settings):
        common = {"format": "jsonl", "paths": ["input"]} | (source or {})
        settings["sources"] = {name: common | (sources or {}).get(name, {}) for name in documents}
        self.project = Project(Config.model_validate({"output_dir": str(folder)} | settings))
        self._buffer_bytes = buffer_bytes
        for name, texts in documents.items():
            self._extract(name, texts, part_rows)
        for stage in ("clean", "concatenate", "eval_ngrams"):
            all_stages()[stage].check(self.project)
        self._done = set()
        self._run(JobId("dedup"))

    def _extract(self, source, documents, part_rows):
        paths, parts = self.project.paths, {}
        for start in range(0, len(documents), part_rows):
            batch, part = extracted(source, documents[start : start + part_rows], start), f"p{start}"
            paths.part("extract", source, part).parent.mkdir(parents=True, exist_ok=True)
            with TableWriter(paths.part("extract", source, part), PART) as writer:
                writer.write_batch(batch)
            ledger = Ledger(f"extract/{source}/{part}")
            ledger.account(source).read = ledger.account(source).kept = tally(batch)
            ledger.write(paths.ledger(JobId.parse(ledger.job)))
            parts[part] = batch.nbytes
        Ledger(f"plan/{source}", notes={"parts": parts}).write(paths.ledger(JobId("plan", (source,))))

    def _run(self, job_id):
        if job_id.stage in ("plan", "extract") or job_id in self._done:
            return
        stage = all_stages()[job_id.stage]
        for need in stage.needs(self.project, job_id):
            self._run(need)
        assert stage.memory_mb(self.project, job_id) > 0 and stage.minutes(self.project, job_id) > 0
        with Job(self.project, stage, *job_id.names) as job:
            job.buffer_bytes = self._buffer_bytes or job.buffer_bytes
            main_of(stage)(job)
        self._done.add(job_id)

    def verdicts(self, source="web"):
        index = SourceIndex(self.project, source)
        return np.array(index.reasons)[index.rows(0, index.count)["verdict"]].tolist()

    def column(self, name, source="web"):
        parts = (self.project.paths.part("clean", source, part) for part in self.project.parts(source))
        return [value for part in parts for batch in read_batches(part) for value in batch[name].to_pylist()]

    def kept(self):
        return [text for text, verdict in zip(self.column("text"), self.verdicts(), strict=True) if verdict == "kept"]

    def report(self, stage, *names):
        return all_stages()[stage].report(self.project, [self.project.ledger(stage, *names)])
