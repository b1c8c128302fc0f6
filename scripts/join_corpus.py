"""Join the sources' document-per-line files, in the order of the config."""

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.outputs.joining import join_files
from corpusmill.stages.outputs.joined import JoinCorpusStage, source_file


def main(job: Job) -> None:
    sources = [source_file(job.project, source) for source in job.config.sources]
    join_files(sources, job.output(job.paths.deliverable("text", "joined", "corpus.txt")))


if __name__ == "__main__":
    run(JoinCorpusStage(), main)
