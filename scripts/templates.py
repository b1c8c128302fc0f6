"""Join the templates of all parts of a source into the file that `extract` looks them up in."""

from contextlib import closing

from corpusmill.base.hashes import fingerprint
from corpusmill.engine.running import RunningJob
from corpusmill.reading.facts import SearchFacts, TemplatesFacts
from corpusmill.reading.wiki.library import Library, build_library, read_templates


def main(job: RunningJob) -> None:
    parts, file = [need for need in job.needs() if "part" in need.wildcards], job.output()
    build_library(file, (it for part in parts for it in read_templates(part.file())))
    with closing(Library(file)) as library:
        by_wiki = library.digests()
    wikis = {part.part: part.facts(SearchFacts).wikis for part in parts}
    job.record(TemplatesFacts({part: fingerprint(list(map(by_wiki.get, names))) for part, names in wikis.items()}))
    print(f"kept the templates of {len(by_wiki):,} wikis")
