"""From a source's settings to the files that it needs."""

from corpusmill.config import Source
from corpusmill.download.fetcher import Fetcher
from corpusmill.download.held_out import described, how_to_read
from corpusmill.download.remote import RemoteFiles
from corpusmill.download.services import commoncrawl, gutenberg, links, wikimedia
from corpusmill.errors import UserError


def list_files(source: Source, fetcher: Fetcher) -> RemoteFiles:
    wanted = _ask_service(source, fetcher)
    if wanted.held_out and not wanted.remotes:
        raise UserError(f"There is nothing to download but {described(wanted.held_out)}. {how_to_read(source)}")
    return wanted


def _ask_service(source: Source, fetcher: Fetcher) -> RemoteFiles:
    if source.wiki:
        return wikimedia.list_files(source, fetcher)
    if source.gutenberg:
        return gutenberg.list_files(source, source.gutenberg, fetcher)
    if source.commoncrawl:
        return commoncrawl.list_files(source, source.commoncrawl, fetcher)
    if source.hub:
        from corpusmill.download.services import hub  # Its client is slow to import.

        return hub.list_files(source, source.hub, fetcher)
    return links.list_files(source, fetcher)
