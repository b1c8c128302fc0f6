"""Dumps: every page gets a record."""

import bz2
from collections import Counter
from io import BytesIO

import pytest

from corpusmill.errors import UserError
from corpusmill.reading.wiki.dump import read_site
from support.data import shared_data
from support.reading import read_source
from support.wiki import dump, page, read, revision


def verdicts(records):
    return [(record.title, record.dropped or record.text) for record in records]


def test_empty_pages_and_redirects_are_counted():
    data = dump(page("Boş"), page("Ab", "#YÖNLENDİRME [[Su]]"), page("Su", "Su akar."), language="tr")
    assert verdicts(read(data)[0]) == [("Boş", "empty"), ("Ab", "redirect"), ("Su", "Su akar.")]


def test_each_kind_of_page_has_its_reason():
    records, counts = read(
        dump(
            page("Tides: A Story", "A book, see [[Tides: A Story]]."),
            page("Talk:Mill", "Words.", ns=1),
            page("A", "Moved.", extra='<redirect title="B" />'),
            page("B", " #redirect: [[C]]"),
            page("C", "#Read [[D]]\n#Write"),
            page("D", "{{Infobox}}\n== Heading ==\n[[Category:X]]"),
            page("E", revisions=revision("{}", extra="<model>json</model>")),
            page("F", revisions='<revision><id>1</id><text deleted="deleted" /></revision>'),
        )
    )
    assert verdicts(records) == [
        ("Tides: A Story", "A book, see Tides: A Story."),
        ("Talk:Mill", "other_namespace"),
        ("A", "redirect"),
        ("B", "redirect"),
        ("C", "Read D\nWrite"),
        ("D", "empty"),
        ("E", "not_wikitext"),
        ("F", "empty"),
    ]
    assert counts["other_namespaces"] == {"Talk": 1}


def test_old_schemas_tell_the_namespace_by_the_title():
    pages = [page(title, "Text.", ns=None) for title in ("Vorlage:A", "User talk:B", "Tides: A Story")]
    records, _ = read(dump(*pages, namespaces={10: "Vorlage"}))
    assert [record.dropped for record in records] == ["other_namespace", "other_namespace", ""]


def test_the_headers_namespaces_hide_categories():
    records, _ = read(dump(page("A", "Melin.[[Categori:Melinau]]"), language="cy", namespaces={14: "Categori"}))
    assert records[0].text == "Melin."


@pytest.mark.parametrize("order", [1, -1])
def test_the_newest_revision_wins(order):
    revisions = [revision("Old.", 90, "2001-01-01T00:00:00Z"), revision("New.", 8, "2009-01-01T00:00:00Z")]
    (record,), _ = read(dump(page("A", revisions="".join(revisions[::order]))))
    assert record.text == "New."
    assert record.meta == {"id": "7", "revid": "8", "url": "https://en.wikipedia.org/wiki?curid=7", "title": "A"}


def test_the_sources_language_outranks_the_dumps():
    data = dump(page("A", "{{formatnum:4200}}"), language="de")
    assert [read(data, language=language)[0][0].text for language in (None, "en")] == ["4.200", "4,200"]


def test_titles_can_be_kept():
    assert verdicts(read(dump(page("A", "Text."), page("B")), keep_titles=True)[0]) == [
        ("A", "A\n\nText."),
        ("B", "empty"),
    ]


def test_runs_of_pages_give_the_records_of_the_whole():
    data = dump(*(page(f"É{number}", "{{formatnum:4200}} ü") for number in range(3)), language="de")
    whole, _ = read(data)
    first, second, _ = (record.position for record in whole)
    assert data[second:].startswith(b"<page>")
    site = read_site(BytesIO(data))
    assert read(data[first:second], site, first, last=False)[0] + read(data[second:], site, second)[0] == whole


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_byte_order_marks_and_crlf(encoding):
    data = dump(page("Ç", "Çay\nvar.\n\nSu.")).decode().replace("\n", "\r\n").encode(encoding)
    assert verdicts(read(data)[0]) == [("Ç", "Çay var.\n\nSu.")]


WHOLE = dump(page("A", "Text."), page("B", "More."))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (WHOLE.removesuffix(b"</mediawiki>\n"), "ends without `</mediawiki>`, at or after the page 'B'"),
        (WHOLE.replace(b"More", b"<\xff"), "has damaged XML at or after the page 'B'"),
        (WHOLE * 2, "goes on after `</mediawiki>`"),
        (b'{"text": "a"}', "is not XML"),
        (b'<doc id="1">', "starts with <doc>"),
    ],
)
def test_damage_is_an_error_that_names_the_file(data, message):
    with pytest.raises(UserError, match=f"dump.xml {message}"):
        read(data)


def test_the_report_lists_unrendered_templates(tmp_path):
    (tmp_path / "a.xml").write_bytes(dump(page("A", "Mill ({{unknown|x}}) is old."), page("Help:B", "Text.", ns=12)))
    counts = read_source(tmp_path / "out", tmp_path / "a.xml", "wikipedia").report["counts"]
    assert counts == {"unrendered_templates": {"Unknown": 1}, "other_namespaces": {"Help": 1}}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("aawiki-20260101-pages-meta-current.xml.bz2", {"other_namespace", "empty"}),
        ("enwiki-2025-no-siteinfo.xml.bz2", {"", "redirect"}),
        ("trwiki-2021-english-siteinfo.xml.bz2", {""}),
        ("zhwiki-2018.xml", {"", "other_namespace"}),
    ],
)
def test_real_dumps_have_a_record_for_every_page(name, expected):
    data = shared_data(f"wiki/dumps/{name}").read_bytes()
    data = bz2.decompress(data) if name.endswith(".bz2") else data
    reasons = Counter(record.dropped for record in read(data)[0])
    assert reasons.total() == data.count(b"<page>")
    assert expected <= set(reasons)
