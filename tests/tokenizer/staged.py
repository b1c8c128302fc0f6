"""A corpus as `dedup` leaves it, so that the tokenizer's jobs can run without the stages before them."""

import functools
import json
import random
import runpy

import numpy as np
import pyarrow as pa
import xxhash
from tokenizers import Tokenizer

from corpusmill.base.paths import JobId
from corpusmill.config import Config
from corpusmill.corpus.accounts import Account, Tally
from corpusmill.corpus.index import ROW
from corpusmill.corpus.tables import TableWriter
from corpusmill.jobs.job import Job
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.stages import all_stages
from corpusmill.stages.tokenizer import sample_file
from corpusmill.tokenizer.encoder import open_encoder
from corpusmill.tokenizer.sample import SCHEMA, read_sample
from support.data import ROOT, shared_data
from support.project import write_jsonl

TRAINERS = ("bpe", "wordpiece", "unigram", "sentencepiece_bpe")
REAL = {
    "en": "web/jsonl/c4-train-head.jsonl",
    "tr": "languages/tr/ntrex-news.jsonl",
    "gu": "languages/gu/ntrex-news.jsonl",
    "zh": "languages/zh/ntrex-news.jsonl",
}
#: Starts a document that `dedup` is to have dropped.
DROPPED = "DROPPED"


@functools.cache
def real_texts(language, count=100):
    lines = shared_data(REAL[language]).read_bytes().splitlines()
    return [json.loads(line)["text"] for line in lines[:count]]


def made_up_texts(count=60, words=80, seed=0, letters="abcdefghijklmnopqrstuvwxyz"):
    rng = random.Random(seed)
    lexicon = ["".join(rng.choices(letters, k=rng.randint(2, 8))) for _ in range(500)] + ["the", "mill", "42"] * 20
    return [" ".join(rng.choices(lexicon, k=words)).capitalize() + ".\n" for _ in range(count)]


def reference_ids(file, texts):
    """Straight from the library, by the definition."""
    tokenizer = Tokenizer.from_file(str(file))
    tokenizer.no_truncation()
    tokenizer.no_padding()
    tokenizer.encode_special_tokens = True
    return [encoding.ids for encoding in tokenizer.encode_batch_fast(list(texts), add_special_tokens=False)]


def rows(encoded):
    ids, lengths = encoded
    return [row.tolist() for row in np.split(ids, np.cumsum(lengths)[:-1])]


class Staged:
    def __init__(self, folder, sources, tokenizer, *, language=None, part_rows=25, **config):
        inputs = {name: write_jsonl(folder / f"{name}.jsonl", texts) for name, texts in sources.items()}
        described = {name: {"format": "jsonl", "paths": [str(inputs[name])], "language": language} for name in sources}
        self.project = Project(
            Config.model_validate(
                {"output_dir": str(folder / "results"), "sources": described, "tokenizer": tokenizer} | config
            )
        )
        self.paths = self.project.paths
        self.file = self.paths.tokenizer / "tokenizer.json"
        accounts = {name: self._stage_source(name, texts, part_rows) for name, texts in sources.items()}
        self._record(JobId("dedup"), {"reasons": ["", "duplicate"]}, accounts)

    def _record(self, job, notes, accounts=None):
        Ledger(str(job), notes=notes, accounts=accounts or {}).write(self.paths.ledger(job))

    def _stage_source(self, name, texts, part_rows):
        index = np.zeros(len(texts), ROW)
        ids = b"".join(xxhash.xxh3_128_digest(f"{name}/{number}".encode()) for number in range(len(texts)))
        index["id"] = np.frombuffer(ids, "<u8").reshape(-1, 2)
        index["bytes"] = [len(text.encode()) for text in texts]
        verdicts = np.array([text.startswith(DROPPED) for text in texts], np.uint8)
        for path, array in ((self.paths.index(name), index), (self.paths.verdicts(name), verdicts)):
            path.parent.mkdir(parents=True, exist_ok=True)
            array.tofile(path)
        parts = {f"p{start}": texts[start : start + part_rows] for start in range(0, len(texts), part_rows)}
        for part, its_texts in parts.items():
            path = self.paths.part("clean", name, part)
            path.parent.mkdir(parents=True, exist_ok=True)
            with TableWriter(path, SCHEMA) as writer:
                writer.write_table(pa.table({"text": its_texts}, SCHEMA), row_group_size=1 + part_rows // 3)
        self._record(JobId("concatenate", (name,)), {"rows": {part: len(each) for part, each in parts.items()}})
        self._record(JobId("plan", (name,)), {"files": [{"name": name, "size": 2 * int(index["bytes"].sum())}]})
        kept = Tally.of(index["id"][verdicts == 0], index["bytes"][verdicts == 0])
        return Account(kept, kept)

    def check(self):
        for name in ("sample", "load_tokenizer"):
            all_stages()[name].check(self.project)

    def run(self, *stages):
        """Returns the last job's ledger."""
        for name in stages:
            with Job(self.project, all_stages()[name]) as job:
                runpy.run_path(str(ROOT / "scripts" / f"{name}.py"))["main"](job)
        return job.ledger

    def build(self):
        """Trains or loads the tokenizer, and returns its encoder."""
        self.check()
        self.run(*(["load_tokenizer"] if self.project.config.tokenizer.load else ["sample", "train_tokenizer"]))
        return open_encoder(self.paths)

    def sample(self):
        self.run("sample")
        return list(read_sample(sample_file(self.paths)))

    def files(self):
        return {path.name: path.read_bytes() for path in self.paths.tokenizer.iterdir()}


def trained(folder, trainer, texts=None, *, language=None, **settings):
    settings = {"train": trainer, "vocab_size": 600} | settings
    staged = Staged(
        folder, {"text": texts or made_up_texts()}, settings, language=language, shards={"valid": 0, "test": 0}
    )
    return staged, staged.build()


def loaded(folder, name, config=None, **settings):
    staged = Staged(folder, {"text": made_up_texts()}, {"load": str(name)} | settings, **config or {})
    return staged, staged.build()


def tokens(encoder, text):
    return [encoder.reference.tokenizer.id_to_token(int(index)) for index in encoder.encode([text])[0]]


def round_trip(encoder, text):
    return encoder.reference.tokenizer.decode(encoder.encode([text])[0].tolist(), skip_special_tokens=False)
