"""Cut a source into parts of about `part_mb`: ranges of large files, and bundles of small ones."""

from collections import Counter

from corpusmill.base.errors import UserError
from corpusmill.base.hashes import fingerprint
from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.reading.listing import all_files
from corpusmill.reading.pieces import pieces_path, write_pieces
from corpusmill.reading.planning import Planner
from corpusmill.reading.probe import check_first_records
from corpusmill.reading.summary import IN_LEDGER
from corpusmill.stages.reading import PlanStage, cutting_settings


def main(job: Job) -> None:
    (source,) = job.names
    listing = all_files(job.project, source)
    check_first_records(source, job.config.sources[source], listing.files, job.scratch)

    split = job.project.ledger("split", source).notes if f"split/{source}" in job.ledger.needs else {}
    planner = Planner(job.project, source, fingerprint([PlanStage.revision, cutting_settings(job.project, source)]))
    parts = {part.name: part for part in planner.plan(listing.files, split.get("chunks", {}))}
    if not parts:
        raise UserError(f"sources.{source} has nothing to read. Check its files and its `exclude`.")
    for name, part in parts.items():
        write_pieces(job.output(pieces_path(job.paths, source, name)), part.pieces)

    if empty := [file.name for file in listing.files if not file.size]:
        job.warn(f"sources.{source}: {len(empty):,} files are empty, such as {empty[0]}.")
    counts = dict(split.get("counts", {}))
    counts["skipped_files"] = Counter(listing.skipped.values()) + Counter(counts.get("skipped_files", {}))
    job.ledger.notes |= {
        "parts": {name: part.size for name, part in parts.items()},
        "windows": {name: part.window for name, part in parts.items() if part.window},
        "files": [{"name": file.name, "size": file.size, "sha256": file.sha256} for file in listing.files],
        "skipped": dict(list(listing.skipped.items())[:IN_LEDGER]),
        "counts": counts,
        "damaged": split.get("damaged", {}),
    }
    for name, reason in job.ledger.notes["skipped"].items():
        print(f"left out {name}: {reason}")
    print(f"{len(listing.files):,} files ({planner.hashed:,} newly hashed) make {len(parts):,} parts")


if __name__ == "__main__":
    run(PlanStage(), main)
