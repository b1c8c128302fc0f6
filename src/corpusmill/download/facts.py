"""What `download` records. The report shows all of it."""

import msgspec

from corpusmill.base.facts import Facts


class Provenance(Facts, kw_only=True):
    """What a service says about the files that it listed."""

    wiki: str | None = None
    date: str | None = None
    dump_layout: str | None = None
    dataset: str | None = None
    revision: str | None = None
    commit: str | None = None
    catalog_sha256: str | None = None
    crawl: str | None = None


class FetchedFile(Facts):
    name: str
    url: str
    size: int
    sha256: str
    checked: str


class DeadLink(Facts):
    name: str
    url: str
    reason: str


class DownloadFacts(Provenance):
    listed: int
    fetched: int
    failed: int
    bytes: int
    #: Files by what they were checked against.
    checked: dict[str, int]
    files: list[FetchedFile]
    dead_links: list[DeadLink]
    #: The files of the data set's own validation and test splits, which were not fetched, each with its split.
    held_out: dict[str, str] = msgspec.field(default_factory=dict)
