"""Apply the filters to the measurements of a source's parts, and join them into one index without text."""

from collections import Counter

from corpusmill.base.errors import UserError
from corpusmill.clean.judge import Judge
from corpusmill.clean.samples import Sampler
from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.reading.summary import require_readable
from corpusmill.stages.clean import ConcatenateStage, cleaning_of


def main(job: Job) -> None:
    (source,) = job.names
    project, account = job.project, job.ledger.account(source)
    parts = dict.fromkeys(project.parts(source), 0)
    require_readable(project, source, [project.ledger("extract", source, part) for part in parts])

    cleaning = cleaning_of(project, source)
    judge, sampler, repairs, start = Judge(source, cleaning, account), Sampler(), Counter[str](), 0
    with job.output(job.paths.index(source)).open("wb") as index:
        for part in parts:
            repairs.update(project.ledger("clean", source, part).notes["repairs"])
            for rows in judge.rows(job.paths.part("clean", source, part)):
                index.write(rows.data)
                sampler.offer(start, rows)
                parts[part] += len(rows)
                start += len(rows)

    # `dedup` samples the kept documents, since it has the last word on them.
    samples = sampler.samples(job.paths, source, parts, judge.reasons, judge.reasons[1:])
    job.ledger.notes = {"rows": parts, "reasons": judge.reasons, "samples": samples} | judge.statistics(repairs)
    print(f"kept {account.kept.documents:,} of {account.read.documents:,} documents")

    if judge.blocklist and not judge.blocklist.saw_url:
        job.warn(
            f"No document of {source!r} has a URL in the field {cleaning.url_field!r}, so the block list dropped "
            "nothing. Name the field with `clean.url_field`."
        )
    if complaint := judge.mass_removal():
        if judge.is_large:
            for reason in account.dropped:
                print(*(f"{reason}: {sample}" for sample in samples[reason]), sep="\n")
            raise UserError(f"{complaint} The log shows documents dropped for each reason.")
        job.warn(complaint)


if __name__ == "__main__":
    run(ConcatenateStage(), main)
