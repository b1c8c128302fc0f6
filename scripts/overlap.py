"""List the documents of one part that quote an evaluation item. `dedup` drops them."""

import msgspec
import numpy as np

from corpusmill.base.integrity import open_checked
from corpusmill.clean.facts import Match
from corpusmill.corpus.parts import read_part
from corpusmill.dedup.corpus import HIT
from corpusmill.dedup.facts import EvalNgramsFacts
from corpusmill.dedup.matches import Matched, read_items
from corpusmill.dedup.overlap import Finder, Tables
from corpusmill.engine.running import RunningJob


def main(job: RunningJob) -> None:
    finder = Finder(load_tables(job), job.config.dedup.decontaminate_ngram)
    names = list(job.of("eval_ngrams").facts(EvalNgramsFacts).files)
    rows = found = 0
    with (
        job.output().open("wb") as file,
        job.output("matches").open("wb") as lines,
    ):
        for batch in read_part(job.of("clean").file(), ["id", "text"]):
            hits = finder.hits(batch["text"])
            file.write(np.array([(rows + hit.row, hit.file) for hit in hits], HIT).tobytes())
            items = read_items(job.of("eval_ngrams").file("records"), {hit.item for hit in hits})
            for hit in hits:
                match = Match(names[hit.file], *items[hit.item], hit.words)
                matched = Matched(rows + hit.row, batch["id"][hit.row].as_py().hex(), match)
                lines.write(msgspec.json.encode(matched) + b"\n")
            rows += len(batch)
            found += len({hit.row for hit in hits})
    print(f"{found:,} of {rows:,} documents overlap with evaluation files")


def load_tables(job: RunningJob) -> Tables:
    arrays = []
    for name in Tables._fields:
        with open_checked(job.of("eval_ngrams").file(name)) as file:
            arrays.append(np.load(file))
    return Tables(*arrays)
