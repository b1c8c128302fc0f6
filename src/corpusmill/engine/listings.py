"""Listings: the small files that stand as a rule's output, where its real files cannot be named ahead."""

import json
from pathlib import Path

from corpusmill.engine.files import Kind
from corpusmill.engine.job import Job
from corpusmill.engine.ledger import Ledger


def listing_of(job: Job) -> Path | None:
    name = job.stage.file_of_kind(Kind.LISTING) or job.stage.file_of_kind(Kind.FIGURES)
    return job.file(name) if name else None


def _listed_files(job: Job, ledger: Ledger) -> list[Path] | None:
    """The files that a listing names in place of the job's own, if it does."""
    name = job.stage.file_of_kind(Kind.LISTING)
    listed = job.stage.files[name].listed if name else None
    return list(listed(job, ledger)) if listed else None


def listing_text(job: Job, ledger: Ledger) -> str:
    if job.stage.file_of_kind(Kind.FIGURES):
        return json.dumps(ledger.stored_facts, indent=2) + "\n"
    files = _listed_files(job, ledger)
    return "".join(f"{name}\n" for name in (ledger.files if files is None else map(job.paths.name_of, files)))


def update_listing(job: Job, ledger: Ledger) -> None:
    """Write it if it is lost. It tells Snakemake that its files are there, so it goes when they do."""
    if (listing := listing_of(job)) is None:
        return
    if not ledger.is_whole(job.paths.root) or not all(map(Path.exists, _listed_files(job, ledger) or ())):
        listing.unlink(missing_ok=True)
        return
    content = listing_text(job, ledger).encode()
    if not listing.exists() or listing.read_bytes() != content:
        listing.parent.mkdir(parents=True, exist_ok=True)
        listing.write_bytes(content)
