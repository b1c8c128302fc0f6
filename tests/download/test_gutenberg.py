"""Choosing books from Project Gutenberg's catalog."""

import pytest

from corpusmill.base.addresses import host_of
from corpusmill.download import preflight
from corpusmill.errors import UserError
from support.data import shared_data
from support.services import CATALOG, gutenberg_mirror

MORE_ROWS = (
    b'50,Sound,2001-01-01,Songs,en,,,,\n51,Text,2001-01-01,Le moulin,fr,,,,\n52,Text,2001-01-01,Both,"en; fr",,,,\n'
)


@pytest.fixture
def source(server):
    source = gutenberg_mirror(server, {number: b"Book %d" % number for number in (1, 2, 7, 11, 50, 51, 52)})
    server.files[CATALOG] = b"\n".join(server.files[CATALOG].splitlines()[:5]) + b"\n" + MORE_ROWS
    return source


@pytest.mark.parametrize(
    ("settings", "numbers"),
    [
        ({"gutenberg": {}}, [1, 2, 7, 11, 51, 52]),
        ({"gutenberg": {"count": 3}}, [1, 2, 7]),
        ({"gutenberg": {"language": "FR"}}, [51, 52]),
        ({"gutenberg": {"count": 1}, "language": "fr"}, [51]),
        ({"gutenberg": {"ids": [51, 7]}, "language": "fr"}, [7, 51]),
        ({"gutenberg": {"ids": [51, 7], "language": "en"}}, [7]),
    ],
)
def test_a_query_chooses_books(download, source, settings, numbers):
    assert download(**source | settings) == {f"pg{number}.txt": b"Book %d" % number for number in numbers}


def test_rows_of_the_real_catalog_give_the_metadata(download, server, source):
    server.files[CATALOG] = shared_data("books/pg_catalog-slice.csv")
    assert len(download(**source | {"gutenberg": {"count": 4}})) == 4
    assert download.files[1].meta["title"].startswith("The United States Bill of Rights The Ten Original")
    assert download.files[3].meta == {
        "gutenberg_id": 11,
        "title": "Alice's Adventures in Wonderland",
        "authors": "Carroll, Lewis, 1832-1898",
    }


def test_the_main_collection_stands_in_for_a_missing_generated_text(download, server):
    source = gutenberg_mirror(server, {9: b"", 12345: b""})
    server.files = {CATALOG: server.files[CATALOG], "/0/9/9-0.txt": b"9", "/1/2/3/4/12345/12345-0.txt": b"12345"}
    assert download(**source) == {"9-0.txt": b"9", "12345-0.txt": b"12345"}


def test_a_larger_count_keeps_the_catalog_and_the_books(download, server, source):
    download(**source | {"gutenberg": {"count": 5}})
    server.requests.clear()
    download(**source | {"gutenberg": {"count": 100}})
    assert [request.path for request in server.requests] == ["/cache/epub/52/pg52.txt"]
    assert "Only 6 books match" in download.ledger.warnings[0]


@pytest.mark.parametrize(
    ("query", "message"), [({"ids": [7, 50, 99]}, "no text numbered 50, 99"), ({"language": "English"}, "No book")]
)
def test_a_query_that_cannot_be_met_is_refused(download, source, query, message):
    with pytest.raises(UserError, match=message):
        download(**source | {"gutenberg": query})


def test_a_wrong_catalog_is_not_kept(download, server, source):
    catalog, server.files[CATALOG] = server.files[CATALOG], b"Down for maintenance"
    with pytest.raises(UserError, match="not Project Gutenberg's catalog"):
        download(**source)
    server.files[CATALOG] = catalog
    assert len(download(**source)) == 6


def test_the_main_site_is_not_asked_for_many_books(download, server, source, monkeypatch):
    monkeypatch.setattr(preflight, "GUTENBERG_SITE", [host_of(server.url())])
    for settings in (source, {"urls": [server.url(f"/{number}.txt") for number in range(101)]}):
        with pytest.raises(UserError, match="blocks robots"):
            download(**settings)
    assert server.requests == []
    assert len(download(**source | {"gutenberg": {"count": 2}})) == 2
