"""The tokenizer's jobs on given texts, in this process."""

import functools
import json
import random

import numpy as np
from tokenizers import Tokenizer

from corpusmill.config import Config
from corpusmill.engine.paths import JobId
from corpusmill.engine.runner import Runner
from corpusmill.pipeline import STAGES, open_project
from corpusmill.tokenizer.encoder import open_encoder
from corpusmill.tokenizer.files import tokenizer_folder
from corpusmill.tokenizer.sample import read_sample
from support.cleaning import pretend_extracted
from support.data import shared_data
from support.project import write_jsonl

TRAINERS = ("bpe", "wordpiece", "unigram", "sentencepiece_bpe")
REAL = {
    "en": "web/jsonl/c4-train-head.jsonl",
    "tr": "languages/tr/ntrex-news.jsonl",
    "gu": "languages/gu/ntrex-news.jsonl",
    "zh": "languages/zh/ntrex-news.jsonl",
}
#: Starts a document that is to be dropped.
DROPPED = "DROPPED"
UNFILTERED = {"clean": {"preset": "none"}, "dedup": {"method": "none"}}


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
        self.project = open_project(
            Config.model_validate(
                {"output_dir": str(folder / "results"), "sources": described, "tokenizer": tokenizer}
                | UNFILTERED
                | config
            )
        )
        self.paths = self.project.paths
        self.file = tokenizer_folder(self.paths) / "tokenizer.json"
        self._runner = Runner(self.project)
        for name, texts in sources.items():
            documents = [{"text": text, "dropped": "marked" if text.startswith(DROPPED) else ""} for text in texts]
            pretend_extracted(self.project, name, documents, part_rows, group_rows=1 + part_rows // 3)

    def check(self):
        for name in ("sample", "load_tokenizer"):
            STAGES[name].preflight(self.project)

    def run(self, *stages):
        """Returns the last job's ledger."""
        if stages != ("load_tokenizer",):
            self._runner.make(JobId("dedup"))
        return [self._runner.run(JobId(name)) for name in stages][-1]

    def build(self):
        """Trains or loads the tokenizer, and returns its encoder."""
        self.check()
        self.run(*(["load_tokenizer"] if self.project.config.tokenizer.load else ["sample", "train_tokenizer"]))
        return open_encoder(self.paths)

    def sample(self):
        self.run("sample")
        return list(read_sample(self.paths.file("sample")))

    def files(self):
        return {path.name: path.read_bytes() for path in tokenizer_folder(self.paths).iterdir()}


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
