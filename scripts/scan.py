"""Hash a share of a large source's new files and find where they can be cut, to spare `plan` that work."""

from corpusmill.engine.running import RunningJob
from corpusmill.reading.inputs import local_files_of, memo_of
from corpusmill.reading.plan_stages import files_to_scan
from corpusmill.reading.planning import Planner
from corpusmill.reading.probe import check_first_records


def main(job: RunningJob) -> None:
    source = job.source
    settings, files = job.config.sources[source], local_files_of(job.project, source).files
    check_first_records(source, settings, files, job.scratch)
    planner = Planner(settings, job.config.part_bytes, memo_of(job.project, source), len(files))
    for file in files_to_scan(job):
        planner.scan(file)
    planner.memo.save(job.output())
    print(f"hashed {planner.hashed:,} files")
