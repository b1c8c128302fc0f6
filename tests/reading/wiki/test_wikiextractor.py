"""WikiExtractor's files as input and as output, and the program itself as the extractor."""

import json
import subprocess
import sys
from importlib.util import find_spec
from io import BytesIO

import pytest

from corpusmill.base import versions
from corpusmill.base.text import pieces
from corpusmill.config import Source
from corpusmill.errors import UserError
from corpusmill.outputs.wikiextractor.layout import file_name
from corpusmill.reading.wiki import settings_key
from corpusmill.reading.wiki.extractor_files import read_documents
from support.data import shared_data
from support.outputs import Run
from support.reading import read_source
from support.wiki import dump, page, read

NO_TOKENIZER = {"vocab_size": 1000}
needs_program = pytest.mark.skipif(not find_spec("wikiextractor"), reason="needs the `wikiextractor` extra")
DOCS = '<doc id="1" url="u" title="A "B"">\nA "B"\n\nR&amp;D.\nMore.\n\n</doc>\n'
DOCS += '<doc id="2" url="" title="C">\nC\n\n\n\n</doc>\n'


def documents(data):
    return list(read_documents(BytesIO(data), file="wiki_00"))


@pytest.mark.parametrize("data", [DOCS.encode(), ("\n" + DOCS).replace("\n", "\r\n").encode("utf-8-sig")])
def test_doc_records(data):
    first, second = documents(data)
    assert (first.text, first.meta) == ("R&D.\nMore.", {"id": "1", "url": "u", "title": 'A "B"'})
    assert (second.title, second.dropped) == ("C", "empty")


def test_json_records_with_and_without_the_title_in_their_text():
    lines = [json.dumps({"title": "A", "text": text}) for text in ("A\n\nText.", "Text.", "A\nis a letter.")]
    assert [record.text for record in documents("\n".join(lines).encode())] == ["Text.", "Text.", "A\nis a letter."]


@pytest.mark.parametrize(
    ("data", "message"),
    [(DOCS[:-8], "line 8: this <doc> has no"), ('{"text": "a', "line 1: not a whole"), ("\nHello", "line 2: expected")],
)
def test_damage_names_the_line(data, message):
    with pytest.raises(UserError, match=f"wiki_00, {message}"):
        documents(data.encode())


@pytest.mark.parametrize(("name", "start"), [("doc-en", b"<doc id"), ("doc-tr", b"<doc id"), ("json-en", b'{"id"')])
def test_real_files(name, start):
    data = shared_data(f"wiki/wikiextractor/{name}/AA/wiki_00").read_bytes()
    records = documents(data)
    assert len(records) == data.count(start)
    assert not any("&amp;" in record.text or record.text.startswith(f"{record.title}\n\n") for record in records)


def test_file_names():
    names = [file_name(number) for number in (0, 99, 100, 2600, 67_599, 67_600)]
    assert names == ["AA/wiki_00", "AA/wiki_99", "AB/wiki_00", "BA/wiki_00", "ZZ/wiki_99", "BAA/wiki_00"]


@pytest.mark.parametrize("records", ["doc", "json"])
def test_the_layout_reads_back(tmp_path, records, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 40)
    texts = [f'Mill {number}: R&D says "é".\n\n</doc>\n\n' + "Words. " * 20 + "End." for number in range(30)]
    outputs = {"wikiextractor": {"records": records, "file_mb": 0.001}}
    run = Run(tmp_path, texts, outputs, shards={"count": 3}, tokenizer=NO_TOKENIZER).finish()
    files = sorted((run.results / "wikiextractor" / "train").glob("*/*"))
    assert files[1] == run.results / "wikiextractor" / "train" / "AA" / "wiki_01"
    assert all(700 < path.stat().st_size <= 1000 for path in files[:-1])
    found = documents(b"".join(path.read_bytes() for path in files))
    assert [it.text for it in found] == [text if records == "json" else text.replace("\n\n", "\n") for text in texts]
    assert run.reported("wikiextractor") == {"outputs": {"wikiextractor": {"documents": 30, "files": len(files)}}}

    files[0].write_bytes(files[0].read_bytes()[:-3])
    with pytest.raises(UserError, match="wiki_00 ends inside a record"):
        run.verify("wikiextractor", "train")
    files[0].write_bytes(files[1].read_bytes() * 2)
    with pytest.raises(UserError, match="documents in place of 30"):
        run.verify("wikiextractor", "train")


@pytest.mark.slow
def test_a_run_writes_articles_with_their_ids(tmp_path):
    (tmp_path / "a.xml").write_bytes(dump(page("Mill", "R&D.\n\nMore.")))
    sources = {"wiki": {"format": "wikipedia", "paths": ["a.xml"]}}
    run = Run(tmp_path, [], {"wikiextractor": {}}, sources=sources, tokenizer=NO_TOKENIZER)
    run.run()
    opening = '<doc id="7" url="https://en.wikipedia.org/wiki?curid=7" title="Mill">'
    written = (run.results / "wikiextractor" / "train" / "AA" / "wiki_00").read_text()
    assert written == f"{opening}\nMill\n\nR&amp;D.\nMore.\n\n</doc>\n"


@pytest.mark.readers
@needs_program
def test_the_program_sees_all_templates_and_every_page_is_accounted_for(tmp_path):
    pages = [page("Mill", "A {{hue}} mill & more.", ns=None), page("B", "#REDIRECT [[Mill]]", ns=None)]
    pages += [page("C", ns=None), page("Template:Hue", "red", ns=None)]
    (tmp_path / "a.xml").write_bytes(dump(*pages))
    result = read_source(tmp_path / "out", tmp_path / "a.xml", "wikipedia", extractor="wikiextractor", part_mb=0.0002)
    assert [row["dropped"] or row["text"] for row in result.rows] == [
        "A red mill &amp; more.",
        "redirect",
        "empty",
        "other_namespace",
    ]


@pytest.mark.readers
@needs_program
def test_the_text_is_the_programs_own():
    path = shared_data("wiki/dumps/zhwiki-2018.xml")
    command = [sys.executable, "-m", "wikiextractor.WikiExtractor", "-q", "--json", "-o", "-", path]
    theirs = map(json.loads, subprocess.run(command, capture_output=True, check=True).stdout.splitlines())
    ours = {it.meta["id"]: it.text for it in read(path.read_bytes(), extractor="wikiextractor")[0] if it.text}
    assert ours
    assert ours == {article["id"]: article["text"].strip() for article in theirs if article["text"].strip()}


def test_a_missing_program_is_refused_up_front(monkeypatch):
    monkeypatch.setattr(versions, "version_of", lambda name: None)
    with pytest.raises(UserError, match="--extra wikiextractor"):
        settings_key(Source(format="wikipedia", paths=["x"], extractor="wikiextractor"))
