"""Find the template pages in one part of a wiki's dump."""

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.reading.pieces import pieces_of
from corpusmill.reading.template_search import TemplateSearch
from corpusmill.reading.wiki.library import write_templates
from corpusmill.stages.extract import FindTemplatesStage


def main(job: Job) -> None:
    source, part = job.names
    settings = job.config.sources[source]
    search = TemplateSearch(settings, lambda piece: job.output(job.paths.unpacked(source, part, piece)))
    templates = search.templates(pieces_of(job.paths, source, part, settings))
    count = write_templates(job.output(job.paths.found_templates(source, part)), templates)
    job.record(search.facts())
    print(f"found {count:,} templates")


if __name__ == "__main__":
    run(FindTemplatesStage(), main)
