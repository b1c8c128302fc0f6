"""List for each part of a source the lines that too many documents hold. `clean` removes them."""

from corpusmill.clean.facts import CommonLinesFacts, HashLinesFacts
from corpusmill.clean.lines import LineCounter, quoted
from corpusmill.clean.stages import line_limit
from corpusmill.engine.running import RunningJob
from corpusmill.reading.planned import part_jobs


def main(job: RunningJob) -> None:
    hashings = part_jobs(job, "hash_lines")
    parts = {hashing.part: hashing.facts(HashLinesFacts) for hashing in hashings}
    files = [hashing.file() for hashing in hashings]
    rows, lines = sum(part.rows for part in parts.values()), sum(part.lines for part in parts.values())
    counter = LineCounter(files, rows, lines, job.scratch, job.buffer_bytes)
    counter.find(line_limit(job.project, job.source))

    spans, start = {}, 0
    with job.output().open("wb") as file:
        for number, part in enumerate(parts):
            common = counter.common_in(number)
            file.write(common.tobytes())
            spans[part] = (start, len(common))
            start += len(common)
    extracted = {job.of("extract", part=part).file(): facts.rows for part, facts in parts.items()}
    job.record(CommonLinesFacts(spans, counter.distinct, list(quoted(counter.commonest, extracted))))
    print(f"{counter.distinct:,} distinct lines are too common, among {lines:,} lines")
