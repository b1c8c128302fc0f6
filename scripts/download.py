"""Fetch a source's remote files into the cache, and write their receipt."""

from corpusmill.download.fetcher import Fetcher
from corpusmill.download.listing import list_files
from corpusmill.download.receipt import receipt_path, write_receipt
from corpusmill.download.summary import record, require_success
from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.stages.download import DownloadStage


def main(job: Job) -> None:
    (name,) = job.names
    source = job.config.sources[name]
    fetcher = Fetcher(job.paths, name, source)

    listing = list_files(source, fetcher)
    outcomes = fetcher.fetch_all(listing)
    print(f"{len(outcomes):,} files listed, {sum(outcome.cached for outcome in outcomes):,} found in the cache")
    for warning in listing.warnings + fetcher.warnings:
        job.warn(f"Source {name}: {warning}")

    require_success(job, listing, outcomes)
    write_receipt(job.output(receipt_path(job.paths, name)), outcomes, job.paths)
    record(job, listing, outcomes)


if __name__ == "__main__":
    run(DownloadStage(), main)
