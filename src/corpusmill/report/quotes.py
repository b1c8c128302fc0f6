"""What a report may quote. Reports are passed around, so they hold no text that was blocked, masked or removed."""

import string
from collections.abc import Collection, Iterator
from typing import Any

from corpusmill.clean.facts import EXCERPT_CHARS
from corpusmill.clean.sources import cleaning_of
from corpusmill.clean.steps.mask import Mask
from corpusmill.corpus.mix import removals_of
from corpusmill.engine.project import Project

_IN_ADDRESSES = string.ascii_letters + string.digits + "_.%+-@:"


def withhold_quotes(report: dict[str, Any], project: Project) -> None:
    """Mask or withhold what the report quotes. `clean` masks neither titles nor what a reader dropped."""
    kinds = {name: cleaning_of(project, name).step(Mask).kinds for name in project.config.sources}
    if project.config.remove:
        _withhold_removed(report, project)
    for name, excerpt in _excerpts(report):
        if kinds[name]:
            _mask(excerpt, kinds[name])


def _withhold_removed(report: dict[str, Any], project: Project) -> None:
    import numpy as np

    from corpusmill.shuffle.takedown import removed_ids

    removed = removed_ids(project.paths, dropped_too=True)

    def stays(excerpt: dict[str, Any]) -> bool:
        return not removed.holds(np.frombuffer(bytes.fromhex(excerpt["id"]), "<u8").reshape(1, 2))[0]

    for source in report["sources"].values():
        for samples in _samples_in(source):
            samples[:] = filter(stays, samples)
        if lines := source.get("common_lines"):
            lines["commonest"] = [line for line in lines["commonest"] if stays(line["first"])]
    report["dedup"]["clusters"] = [cluster for cluster in report["dedup"]["clusters"] if stays(cluster["first"])]
    # Nothing says which document the tokenizer's example is from.
    for name, fit in report.get("tokenizer", {}).get("sources", {}).items():
        if name in removals_of(project).sources:
            fit["example"] = []


def _samples_in(source: dict[str, Any]) -> Iterator[list[dict[str, Any]]]:
    for holder in (source, *source.get("scores", {}).values()):
        yield from holder["samples"].values()


def _excerpts(report: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    for name, source in report["sources"].items():
        yield from ((name, excerpt) for excerpts in _samples_in(source) for excerpt in excerpts)
        yield from ((name, line["first"]) for line in source.get("common_lines", {}).get("commonest", ()))
    for cluster in report["dedup"]["clusters"]:
        yield from ((excerpt["source"], excerpt) for excerpt in (cluster["first"], cluster["copy"]))


def _mask(excerpt: dict[str, Any], kinds: Collection[str]) -> None:
    from corpusmill.clean.steps.measures.addresses import mask_text

    text = excerpt["text"]
    if len(text) == EXCERPT_CHARS:  # Half an address would not be recognised.
        text = text.rstrip(_IN_ADDRESSES)
    excerpt["title"], excerpt["text"] = mask_text(excerpt["title"], kinds), mask_text(text, kinds)
