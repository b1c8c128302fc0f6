"""List for each part of a source the lines that too many documents hold. `clean` removes them."""

from corpusmill.clean.facts import CommonLinesFacts
from corpusmill.clean.lines import LineCounter, quoted
from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.stages.lines import CommonLinesStage, hashed_parts, line_limit


def main(job: Job) -> None:
    (source,) = job.names
    parts = hashed_parts(job.project, source)
    files = [job.paths.part("hash_lines", source, part) for part in parts]
    rows, lines = sum(part.rows for part in parts.values()), sum(part.lines for part in parts.values())
    counter = LineCounter(files, rows, lines, job.scratch, job.buffer_bytes)
    counter.find(line_limit(job.project, source))

    spans, start = {}, 0
    with job.output(job.paths.common_lines(source)).open("wb") as file:
        for number, part in enumerate(parts):
            common = counter.common_in(number)
            file.write(common.tobytes())
            spans[part] = (start, len(common))
            start += len(common)
    extracted = {job.paths.part("extract", source, part): facts.rows for part, facts in parts.items()}
    job.record(CommonLinesFacts(spans, counter.distinct, list(quoted(counter.commonest, extracted))))
    print(f"{counter.distinct:,} distinct lines are too common, among {lines:,} lines")


if __name__ == "__main__":
    run(CommonLinesStage(), main)
