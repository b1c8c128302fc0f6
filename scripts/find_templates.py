"""Find the template pages in one part of a wiki's dump."""

from corpusmill.engine.running import RunningJob
from corpusmill.reading.pieces import pieces_of
from corpusmill.reading.template_search import TemplateSearch
from corpusmill.reading.wiki.library import write_templates


def main(job: RunningJob) -> None:
    source, part = job.source, job.part
    settings = job.config.sources[source]
    search = TemplateSearch(settings, lambda piece: job.output("unpacked", piece=piece))
    templates = search.templates(pieces_of(job.paths, source, part, settings))
    count = write_templates(job.output(), templates)
    job.record(search.facts())
    print(f"found {count:,} templates")
