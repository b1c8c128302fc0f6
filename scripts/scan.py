"""Hash a share of a large source's new files and find where they can be cut, to spare `plan` that work."""

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.reading.planning import Planner
from corpusmill.reading.probe import check_first_records
from corpusmill.stages.reading import ScanStage, local_files_of, memo_of


def main(job: Job) -> None:
    source, share = job.names
    settings, files = job.config.sources[source], local_files_of(job.project, source).files
    check_first_records(source, settings, files, job.scratch)
    planner = Planner(settings, job.config.part_bytes, memo_of(job.project, source), len(files))
    for file in ScanStage().files(job.project, job.id):
        planner.scan(file)
    planner.memo.save(job.output(job.paths.scanned(source, share)))
    print(f"hashed {planner.hashed:,} files")


if __name__ == "__main__":
    run(ScanStage(), main)
