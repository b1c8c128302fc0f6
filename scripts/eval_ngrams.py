"""Index the runs of words that tell the items of the evaluation files, which `dedup.decontaminate` names."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from corpusmill.base.units import number_of
from corpusmill.dedup.evalfiles import Item, evaluation_items, files_of, require_fields
from corpusmill.dedup.evidence import evidence_in
from corpusmill.dedup.facts import EvalNgramsFacts, ItemCounts
from corpusmill.dedup.matches import write_items
from corpusmill.dedup.overlap import Tables
from corpusmill.dedup.stages import evaluation_files_of
from corpusmill.engine.running import RunningJob
from corpusmill.errors import UserError

_TOO_LITTLE = "a few words, names, numbers or stock wording"


def main(job: RunningJob) -> None:
    settings, paths = job.config.dedup, evaluation_files_of(job.project)
    sizes = dict.fromkeys(paths, 0)

    def items() -> Iterator[Item]:
        for name, path in paths.items():
            for sizes[name], item in enumerate(evaluation_items(path, settings.decontaminate_fields), 1):
                yield item

    write_items(items(), job.output("records"))
    require_fields(paths.values(), settings.decontaminate_fields)
    runs = evidence_in(items, settings.decontaminate_ngram)
    file_of_item = np.repeat(np.arange(len(sizes), dtype=np.uint32), list(sizes.values()))
    tables = Tables.of(runs, file_of_item)
    for name, array in tables._asdict().items():
        np.save(job.output(name), array)

    ngrams = np.bincount(tables.files, minlength=len(sizes)).tolist()
    matchable = np.bincount(file_of_item[np.unique(runs["item"][runs["is_within"]])], minlength=len(sizes)).tolist()
    counts = {name: ItemCounts(size, size - some) for (name, size), some in zip(sizes.items(), matchable, strict=True)}
    by_file = dict(zip(sizes, ngrams, strict=True))
    require_evidence(settings.decontaminate, {paths[name] for name, count in by_file.items() if count})
    job.record(EvalNgramsFacts(by_file, counts))
    job.warn(*warnings_of(by_file, counts))
    print(f"indexed {len(tables.hashes):,} runs of words from {len(file_of_item):,} items of {len(sizes)} files")


def require_evidence(patterns: list[str], telling: set[Path]) -> None:
    """Raise for an entry that guards nothing. A folder may hold files of labels or notes beside its `telling` ones."""
    for pattern in patterns:
        if telling.isdisjoint(files_of(pattern)):
            raise UserError(
                f"dedup.decontaminate: {pattern!r} can match no document, since it has no text but {_TOO_LITTLE}. Name "
                "the file and the `decontaminate_fields` that hold the questions, lower `decontaminate_ngram`, or "
                "remove the entry."
            )


def warnings_of(runs: dict[str, int], counts: dict[str, ItemCounts]) -> Iterator[str]:
    for name, count in runs.items():
        if not count:
            yield f"The evaluation file {name} can match no document, since it has no text but {_TOO_LITTLE}."
    if some := {name: count for name, count in counts.items() if count.too_short and runs[name]}:
        items = number_of(sum(count.too_short for count in some.values()), "evaluation item is", "evaluation items are")
        yield (
            f"{items} only {_TOO_LITTLE}, such as in {next(iter(some))}. Such items match no document by themselves. "
            "The report counts them by file."
        )
