"""Apply the filters to the measurements of a source's parts, and join them into one index without text."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from corpusmill.base.messages import printable
from corpusmill.base.text.numbers import Flags
from corpusmill.base.units import number_of
from corpusmill.clean.cleaning import Cleaning
from corpusmill.clean.facts import CleanFacts, CommonLinesFacts, ConcatenateFacts, LineSummary
from corpusmill.clean.judge import Judge
from corpusmill.clean.repeated_ids import REPEATED_ID, Repeats, repeated_ids
from corpusmill.clean.samples import Sampler
from corpusmill.clean.scores.keeping import Keeper
from corpusmill.clean.scores.summary import score_warnings, summary_of
from corpusmill.clean.sources import new_cleaning
from corpusmill.clean.steps.blocklist import Blocklist
from corpusmill.clean.steps.lines import CommonLines
from corpusmill.clean.steps.scores import Scores
from corpusmill.engine.accounts import Account
from corpusmill.engine.job import combined
from corpusmill.engine.running import RunningJob
from corpusmill.errors import UserError
from corpusmill.reading.facts import ExtractFacts
from corpusmill.reading.planned import part_jobs, plan_of
from corpusmill.reading.prose import refuse_counted
from corpusmill.reading.summary import require_readable, source_warnings, summed


def main(job: RunningJob) -> None:
    source = job.source
    project, account = job.project, job.account(source)
    files = {cleaned.part: cleaned.file() for cleaned in part_jobs(job, "clean")}
    cleaning = new_cleaning(project, source)
    check_reading(job, cleaning)
    require_url_field(job, cleaning)
    keeper = keeper_for(job, cleaning)
    repeated = find_repeated_ids(job, source, files.values(), keeper) if job.config.sources[source].id_field else None
    lines = job.of("common_lines").facts(CommonLinesFacts) if cleaning.step(CommonLines).is_on else None
    commonest = lines.commonest if lines else []
    judge, sampler = Judge(cleaning, account, keeper, repeated), Sampler()
    sizes, start = dict.fromkeys(files, 0), 0
    with job.output().open("wb") as index:
        for part, file in files.items():
            for rows, quotable in judge.rows(file):
                index.write(rows.data)
                sampler.offer(start, rows, quotable)
                commonest = [line for line in commonest if not withheld(line.row - start, quotable)]
                sizes[part] += len(rows)
                start += len(rows)
    print(f"kept {account.kept.documents:,} of {account.read.documents:,} documents")

    # `dedup` samples the kept documents, since it has the last word on them.
    cleaned = {files[part]: size for part, size in sizes.items()}
    samples = sampler.samples(cleaned, judge.reasons, judge.reasons[1:])
    summaries = {name: summary_of(keeper.files_of(name), keeper.bounds.get(name), cleaned) for name in keeper.scores}
    repairs = Counter[str]()
    for part in files:
        repairs.update(job.of("clean", part=part).facts(CleanFacts).repairs)
    job.record(
        ConcatenateFacts(
            rows=sizes,
            reasons=judge.reasons,
            samples=samples,
            lengths=judge.lengths(),
            languages=judge.languages(),
            repairs=dict(sorted(repairs.items())),
            megatron=judge.megatron_counters(repairs),
            common_lines=LineSummary(lines.distinct, judge.trimmed["line_bytes"], commonest) if lines else None,
            scores=summaries or None,
            blocklist=cleaning.step(Blocklist).counts(),
            rules=judge.rules.summaries(),
        )
    )

    for step in cleaning.steps:
        job.warn(*step.warnings())
    for name, summary in summaries.items():
        job.warn(*score_warnings(source, name, cleaning.step(Scores).scores[name], summary))
    if repeated:
        job.warn(*id_warnings(job, source))
    for complaint, stops in judge.complaints():
        if stops:
            for reason in account.dropped:
                for sample in samples.get(reason, ()):
                    print(printable(f"{reason}: {sample.file}, position {sample.position}: {sample.text!r}"))
            raise UserError(f"{complaint} The log shows documents dropped for each reason.")
        job.warn(complaint)


def require_url_field(job: RunningJob, cleaning: Cleaning) -> None:
    """Stop if `keep_fields` hides the documents' addresses from a block list."""
    source, blocklist = job.config.sources[cleaning.source], cleaning.step(Blocklist)
    field = str(blocklist.settings.url_field)
    if blocklist.is_on and source.hides_addresses(field):
        raise UserError(
            f"sources.{cleaning.source}.keep_fields leaves out {field!r}, which the block list needs. Add it there, or "
            "name the right field in `clean.url_field`. If the source has no addresses, give it "
            "`clean: {url_blocklist: []}`."
        )


def keeper_for(job: RunningJob, cleaning: Cleaning) -> Keeper:
    settings = cleaning.step(Scores)

    def files(score: str) -> dict[Path, Path]:
        return {it.file(): it.of("score", score=score).file("scores") for it in part_jobs(job, "clean")}

    return Keeper(settings.keep, {name: files(name) for name in settings.scores})


def withheld(place: int, quotable: Flags) -> bool:
    return 0 <= place < len(quotable) and not quotable[place]


def find_repeated_ids(job: RunningJob, source: str, parts: Iterable[Path], keeper: Keeper) -> Repeats:
    """The rows whose id came before. It is a pass of its own, so that a rejected document costs no other its id."""
    trial = Judge(new_cleaning(job.project, source), Account(), keeper)
    count = combined(part_jobs(job, "extract"), source).read.documents
    return repeated_ids((rows for part in parts for rows, _ in trial.rows(part)), count, job.scratch, job.buffer_bytes)


def id_warnings(job: RunningJob, source: str) -> Iterator[str]:
    field, account = job.config.sources[source].id_field, job.account(source)
    missing = sum(it.facts(ExtractFacts).counts.get("ids", {}).get("missing", 0) for it in part_jobs(job, "extract"))
    if missing and missing == account.read.documents:
        raise UserError(f"sources.{source}: no document has a value in the field {field!r}. Correct `id_field`.")
    if missing:
        lacking = number_of(missing, "document has", "documents have")
        yield f"sources.{source}: {lacking} no {field!r}. Such a document's id follows from its place."
    if repeats := account.dropped.get(REPEATED_ID):
        yield (
            f"sources.{source}: {number_of(repeats.documents, 'document was', 'documents were')} dropped, since an "
            f"earlier one has the same {field!r}. To keep all, name a field of unique values in `id_field`, or remove "
            "that setting."
        )


def check_reading(job: RunningJob, cleaning: Cleaning) -> None:
    source = job.source
    extractions, plan = part_jobs(job, "extract"), plan_of(job.project, source)
    parts = [extraction.facts(ExtractFacts) for extraction in extractions]
    if not cleaning.takes_files_as_they_are:
        refuse_counted(source, job.config.sources[source], summed((plan, *parts)))
    allowed = job.config.sources[source].max_bad_share
    require_readable(
        source, allowed, combined(extractions, source), parts, job.of("extract", part="*").file("bad_records")
    )
    job.warn(*source_warnings(source, plan, parts))
