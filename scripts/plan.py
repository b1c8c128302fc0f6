"""Cut a source into parts of about `part_mb`: ranges of large files, and bundles of small ones."""

from collections import Counter
from itertools import islice

from corpusmill.base.units import BASE_MB, MB, number_of
from corpusmill.download.facts import DownloadFacts
from corpusmill.download.held_out import described, how_to_read
from corpusmill.engine.keys import has_run_as_set
from corpusmill.engine.running import RunningJob
from corpusmill.errors import UserError
from corpusmill.reading.facts import IN_LEDGER, PlanFacts, SplitFacts
from corpusmill.reading.inputs import files_of, memo_of
from corpusmill.reading.memo import Memo
from corpusmill.reading.pieces import write_pieces, write_planned
from corpusmill.reading.planning import Part, Planner
from corpusmill.reading.probe import check_first_records
from corpusmill.reading.settings import LARGE_RECORD
from corpusmill.reading.source_files import SourceFiles, suspecting_the_cache


def main(job: RunningJob) -> None:
    source = job.source
    inputs = files_of(job.project, source)
    with suspecting_the_cache(inputs.files):
        plan(job, source, inputs)


def plan(job: RunningJob, source: str, inputs: SourceFiles) -> None:
    settings = job.config.sources[source]
    held_out = inputs.held_out | held_out_downloads(job, source)
    if inputs.held_out and not inputs.files:
        raise UserError(f"sources.{source} has nothing to read but {described(held_out)}. {how_to_read(settings)}")
    check_first_records(source, settings, inputs.files, job.scratch)
    split = SplitFacts(counts={}, damaged={}, chunks={})
    if job.needs():
        if not has_run_as_set(job.of("split")):
            raise UserError(f"A file of sources.{source} changed during the run. Run again once nothing writes to it.")
        split = job.of("split").facts(SplitFacts)

    memo = memo_of(job.project, source)
    for scan in job.finished_helpers():
        memo.add(Memo.load(scan.file()))
    planner = Planner(settings, job.config.part_bytes, memo, len(inputs.files))
    parts = {part.name: part for part in planner.plan(inputs.files, split.chunks)}
    if not parts:
        raise UserError(f"sources.{source} has nothing to read. Check its files and its `exclude`.")
    for name, part in parts.items():
        if settings.traits.is_paged:
            require_room_for_pages(part, job.config.memory_mb)
        write_pieces(job.output("pieces", part=name), part.pieces)

    write_planned(job.output("files"), inputs.files)

    if not settings.reads_code and (empty := [file.name for file in inputs.files if not file.size]):
        job.warn(f"sources.{source}: {number_of(len(empty), 'file is', 'files are')} empty, such as {empty[0]}.")
    if held_out:
        job.warn(f"sources.{source}: left out {described(held_out)}. {how_to_read(settings)}")
    skipped = dict.fromkeys(held_out, "held_out") | inputs.skipped
    skipped_files = Counter(skipped.values()) + Counter(split.counts.get("skipped_files", {}))
    facts = PlanFacts(
        counts=split.counts | {"skipped_files": dict(skipped_files)},
        damaged=split.damaged,
        parts={name: part.size for name, part in parts.items()},
        windows={name: part.window for name, part in parts.items() if part.window},
        input_bytes=sum(file.size for file in inputs.files),
        skipped=dict(islice(skipped.items(), IN_LEDGER)),
        shares_templates=settings.renders_wikitext and len(parts) > 1,
        held_out=dict(Counter(held_out.values())),
        large_records={name: part.largest for name, part in parts.items() if part.largest > LARGE_RECORD},
    )
    job.record(facts)
    planner.memo.save(job.file("memo"))
    for name, reason in facts.skipped.items():
        print(f"left out {name}: {reason}")
    print(f"{len(inputs.files):,} files ({planner.hashed:,} newly hashed) make {len(parts):,} parts")


def held_out_downloads(job: RunningJob, source: str) -> dict[str, str]:
    """The split of each file that `download` did not fetch."""
    is_remote = job.config.sources[source].is_remote
    return job.of("download").facts(DownloadFacts).held_out if is_remote else {}


def require_room_for_pages(part: Part, allowed_mb: int) -> None:
    if (needed := BASE_MB + part.window // MB) > allowed_mb:
        files = part.pieces[0].name + (" or a file after it" if part.pieces[1:] else "")
        raise UserError(
            f"{files} has a Parquet page that takes {needed:,} MB to unpack. Raise `memory_mb` to that, or write the "
            "file again with smaller pages."
        )
