"""Join the templates of all parts of a source into the file that `extract` looks them up in."""

from contextlib import closing

from corpusmill.base.hashes import fingerprint
from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.reading.facts import SearchFacts, TemplatesFacts
from corpusmill.reading.wiki.library import Library, build_library, read_templates
from corpusmill.stages.extract import TemplatesStage


def main(job: Job) -> None:
    (source,) = job.names
    parts, file = job.project.plan(source).parts, job.output(job.paths.templates(source))
    build_library(file, (it for part in parts for it in read_templates(job.paths.found_templates(source, part))))
    with closing(Library(file)) as library:
        by_wiki = library.digests()
    wikis = {part: job.project.ledger("find_templates", source, part).facts(SearchFacts).wikis for part in parts}
    job.record(TemplatesFacts({part: fingerprint(list(map(by_wiki.get, names))) for part, names in wikis.items()}))
    print(f"kept the templates of {len(by_wiki):,} wikis")


if __name__ == "__main__":
    run(TemplatesStage(), main)
