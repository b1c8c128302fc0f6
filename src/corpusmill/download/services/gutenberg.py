"""`gutenberg`: books chosen from Project Gutenberg's catalog, or its archive of all of them."""

import csv
from pathlib import Path
from typing import Any

from corpusmill.base.addresses import shown
from corpusmill.base.units import number_of
from corpusmill.config import Source
from corpusmill.download.facts import Provenance
from corpusmill.download.fetcher import Fetcher
from corpusmill.download.remote import Remote, RemoteFiles
from corpusmill.download.settings import GutenbergQuery
from corpusmill.errors import UserError

#: The main site blocks robots that fetch books. This mirror is Project Gutenberg's own.
MIRROR = "https://gutenberg.pglaf.org"
_COLUMNS = {"Text#", "Type", "Title", "Language", "Authors"}


def list_files(source: Source, query: GutenbergQuery, fetcher: Fetcher) -> RemoteFiles:
    mirror = source.mirror or MIRROR
    if query.bulk:
        return RemoteFiles([_feed(mirror, "txt-files.tar.zip")])
    # The catalog stays in the cache, so that a rerun chooses the same books.
    (catalog,) = fetcher.fetch_all(RemoteFiles([_feed(mirror, "pg_catalog.csv")]))
    if not catalog.payload:
        raise UserError(
            f"Cannot fetch {shown(catalog.remote.url)}: {catalog.reason}. Run again, or set another `mirror`."
        )
    path = catalog.payload.path
    # A book that is asked for by number is wanted whatever the source's language.
    languages = query.language or ([] if query.ids else source.languages)
    books = _choose(path, {language.lower() for language in languages}, set(query.ids))
    if not books:
        raise UserError(
            f"No book in the catalog {path} matches `gutenberg`. Check `ids`, and give `language` as a code: `en`."
        )
    wanted = RemoteFiles(
        [_book(mirror, number, books[number]) for number in sorted(books)[: query.count]],
        Provenance(catalog_sha256=catalog.payload.sha256),
    )
    if query.count and len(books) < query.count:
        matching = number_of(len(books), "book matches", "books match")
        wanted.warnings.append(f"Only {matching} `gutenberg`, not the {query.count:,} asked for.")
    return wanted


def _feed(mirror: str, name: str) -> Remote:
    return Remote(name, f"{mirror}/cache/epub/feeds/{name}", name)


def _choose(catalog: Path, languages: set[str], ids: set[int]) -> dict[int, dict[str, Any]]:
    """The `meta` of each matching book, by number."""
    books, missing = {}, set(ids)
    with catalog.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        rows = csv.DictReader(file, restval="")
        if not _COLUMNS.issubset(rows.fieldnames or ()):
            catalog.unlink()
            raise UserError("The mirror's pg_catalog.csv is not Project Gutenberg's catalog. Set another `mirror`.")
        for row in rows:
            if row["Type"] != "Text" or not row["Text#"].isdecimal():
                continue
            number = int(row["Text#"])
            missing.discard(number)
            spoken = {language.strip() for language in row["Language"].lower().split(";")}
            if (not ids or number in ids) and (not languages or languages & spoken):
                books[number] = {
                    "gutenberg_id": number,
                    "title": " ".join(row["Title"].split()),
                    "authors": row["Authors"],
                }
    if missing:
        raise UserError(
            f"The catalog has no text numbered {', '.join(map(str, sorted(missing)))}. Correct `gutenberg.ids`, or "
            f"delete {catalog} to fetch a newer catalog."
        )
    return books


def _book(mirror: str, number: int, meta: dict[str, Any]) -> Remote:
    """The generated text, else the UTF-8 file of the main collection, where 12345 is in `1/2/3/4/12345/`."""
    name, original = f"pg{number}.txt", f"{number}-0.txt"
    shelf = "/".join(str(number)[:-1] or "0")
    fallback = Remote(original, f"{mirror}/{shelf}/{number}/{original}", original, meta=meta)
    return Remote(name, f"{mirror}/cache/epub/{number}/{name}", name, meta=meta, fallback=fallback)
