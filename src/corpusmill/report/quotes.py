"""What a report may quote. Reports are passed around, so they hold no text that was blocked or masked."""

import string
from collections.abc import Collection, Iterator
from typing import Any

from corpusmill.clean.facts import EXCERPT_CHARS
from corpusmill.jobs.project import Project
from corpusmill.stages.clean import cleaning_of
from corpusmill.steps.blocklist import BLOCKED
from corpusmill.steps.mask import Mask

_IN_ADDRESSES = string.ascii_letters + string.digits + "_.%+-@:"


def withhold_quotes(report: dict[str, Any], project: Project) -> None:
    """`clean` masks neither titles nor the documents that a reader dropped, but both are quoted."""
    kinds = {name: cleaning_of(project, name).step(Mask).kinds for name in project.config.sources}
    for source in report["sources"].values():
        source["samples"].pop(BLOCKED, None)  # Ledgers of format 1 have them.
    for name, excerpt in _excerpts(report):
        if kinds[name]:
            _mask(excerpt, kinds[name])


def _excerpts(report: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    for name, source in report["sources"].items():
        yield from ((name, excerpt) for excerpts in source["samples"].values() for excerpt in excerpts)
    for cluster in report["dedup"]["clusters"]:
        yield from ((excerpt["source"], excerpt) for excerpt in (cluster["first"], cluster["copy"]))


def _mask(excerpt: dict[str, Any], kinds: Collection[str]) -> None:
    from corpusmill.steps.measures.addresses import mask_text

    text = excerpt["text"]
    if len(text) == EXCERPT_CHARS:  # Half an address would not be recognised.
        text = text.rstrip(_IN_ADDRESSES)
    excerpt["title"], excerpt["text"] = mask_text(excerpt["title"], kinds), mask_text(text, kinds)
