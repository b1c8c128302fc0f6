"""What is wrong with a source's downloads before any request is sent."""

from corpusmill.base.addresses import host_of, is_http
from corpusmill.config import Source
from corpusmill.download.hosts import GUTENBERG_SITE
from corpusmill.download.services.links import links
from corpusmill.download.stores import check_scheme
from corpusmill.errors import UserError

#: Beyond this many books a day, Project Gutenberg wants a mirror to be used.
_GUTENBERG_BOOKS = 100
_FORMATS = {
    "wiki": ["wikipedia"],
    "gutenberg": ["gutenberg", "text", "lines", "documents"],
    "commoncrawl": ["warc", "wet"],
}


def count_links(source: Source) -> int:
    """Raise `UserError`, or return the number of addresses that the source lists."""
    for key, formats in _FORMATS.items():
        if getattr(source, key) and source.format not in formats:
            raise UserError(f"`{key}` downloads cannot be read as {source.format}. Set `format: {formats[0]}`.")
    count = from_gutenberg = 0
    schemes = set()
    for link in links(source):
        count += 1
        from_gutenberg += host_of(link.url) in GUTENBERG_SITE
        if not is_http(link.url):
            schemes.add(link.url.partition("://")[0])
    for scheme in sorted(schemes):
        check_scheme(scheme)
    query = source.gutenberg
    if query and not query.bulk and host_of(source.mirror or "") in GUTENBERG_SITE:
        from_gutenberg = query.count or len(query.ids) or _GUTENBERG_BOOKS + 1
    if from_gutenberg > _GUTENBERG_BOOKS:
        raise UserError(
            f"www.gutenberg.org blocks robots that fetch more than about {_GUTENBERG_BOOKS} books. Ask for them with "
            "`gutenberg: {ids: [...]}` and no `mirror`, which uses Project Gutenberg's own mirror."
        )
    return count
