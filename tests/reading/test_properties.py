"""Seeded properties: the part size changes nothing, and no truncation passes."""

import json
import random
from itertools import accumulate

import pytest

from corpusmill.errors import UserError
from corpusmill.reading.context import Reading
from corpusmill.reading.files import read_blocks
from corpusmill.reading.formats import reader_class
from support import packing
from support.packing import COMPRESSORS, tar, zipped
from support.reading import project_for
from support.warc import response

WORDS = ["mill", "çay", "山水", "😀", "wheel"]
#: What could be mistaken for the end of a record.
TRAPS = ['"', '""', ",", "\n", "\t", "\\", "{", "}", "]", "\u2028", "</page>", "</doc>", "\nWARC/1.0\n", "BZh91AY&SY"]


def texts_of(seed, words):
    draw = random.Random(seed)
    return [" ".join([f"d{n}", *draw.choices(words, k=draw.choice([1, 3, 10, 60])), "end"]) for n in range(24)]


def _docs(texts):
    return "".join(f'<doc id="{n}" url="" title="T">\nT\n\n{text}\n</doc>\n' for n, text in enumerate(texts)).encode()


def _books(texts):
    return tar({f"{n}.txt": text.encode() for n, text in enumerate(texts)})


#: Name: format, writer, and whether a text may hold anything.
KINDS = {
    "jsonl": ("jsonl", packing.jsonl, True),
    "jsonl in utf-16": ("jsonl", lambda texts: packing.jsonl(texts).decode().encode("utf-16"), True),
    "array": ("jsonl", lambda texts: json.dumps(packing.records(texts)).encode(), True),
    "indented array": ("jsonl", lambda texts: json.dumps(packing.records(texts), indent=1).encode(), True),
    "csv": ("csv", packing.delimited, True),
    "tsv": ("csv", lambda texts: packing.delimited(texts, "\t"), True),
    "parquet": ("parquet", lambda texts: packing.parquet({"text": texts, "n": range(24)}, row_group_size=2), True),
    "one row group": ("parquet", lambda texts: packing.parquet({"text": texts}), True),
    "wet": ("wet", lambda texts: b"".join(map(packing.wet_record, texts)), True),
    "lines": ("lines", lambda texts: "\r\n\r\n".join(texts).encode("utf-8-sig"), False),
    "documents": ("documents", lambda texts: "\r\n\r\n".join(texts).encode("utf-8-sig"), False),
    "warc": ("warc", lambda texts: b"".join(response(f"<p>{text}") for text in texts), False),
    "text": ("text", _books, True),
    "gutenberg": ("gutenberg", _books, False),
    "wikipedia": ("wikipedia", packing.wiki_dump, False),
    "multistream": ("wikipedia", lambda texts: b"".join(packing.wiki_streams(texts)), False),
    "wikiextractor": ("wikiextractor", _docs, False),
    "wikiextractor json": ("wikiextractor", packing.jsonl, False),
}
PACKINGS = [*COMPRESSORS.values(), lambda data: zipped({"a": data}), lambda data: COMPRESSORS["gz"](tar({"a": data}))]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", KINDS)
def test_documents_are_the_same_at_any_part_size(read, kind, seed):
    format, write, anything = KINDS[kind]
    texts, draw = texts_of(f"{kind}{seed}", WORDS + TRAPS * anything), random.Random(f"{seed}{kind}")
    plain = write(texts)
    for content in (plain, PACKINGS[(seed + list(KINDS).index(kind)) % len(PACKINGS)](plain)):
        whole = read(content, format)
        assert len(whole.parts) == 1
        assert [text[text.index("d") :] for text in whole.texts] == texts
        for part_bytes in (draw.randint(20, 200), draw.randint(200, 700)):
            cut = read(content, format, part_mb=part_bytes / 1e6)
            assert len(cut.parts) > 1
            assert cut.rows == whole.rows


@pytest.mark.parametrize("seed", range(8))
def test_garbled_csv_gives_the_same_rows_at_any_part_size(read, seed):
    content = "n,text\n1,a\n" + "".join(random.Random(seed).choices(["a", "b,", '"', ',"', '"\n', "\n", " "], k=300))
    assert read(content, "csv").rows == read(content, "csv", part_mb=0.00005).rows


def _passes(path, reader):
    try:
        list(read_blocks(path.name, path, reader))
    except UserError as error:
        assert path.name in str(error)
        return False
    return True


def _complete_at(tmp_path, name, format, content):
    """The lengths at which a cut copy reads without an error."""
    path = tmp_path / name
    path.write_bytes(content)
    reader = reader_class(format)(Reading(project_for(tmp_path, path, format).config.sources["s"], tmp_path))
    complete = set()
    with path.open("r+b") as file:
        for length in range(len(content), -1, -1):
            file.truncate(length)
            if _passes(path, reader):
                complete.add(length)
    return complete


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_a_cut_passes_only_at_the_end_of_a_member(tmp_path, suffix, seed):
    texts = texts_of(seed, WORDS)
    members = [COMPRESSORS[suffix](packing.jsonl(texts[start : start + 3])) for start in (0, 3, 6)]
    ends = set(accumulate(map(len, members)))
    assert _complete_at(tmp_path, f"a.jsonl.{suffix}", "jsonl", b"".join(members)) == ends


FEW = texts_of(1, WORDS)[:4]
_IN_TWO = lambda data: COMPRESSORS["gz"](data[:1024]) + COMPRESSORS["gz"](data[1024:])  # noqa: E731
CLOSED = {
    "a.xml.bz2": ("wikipedia", b"".join(packing.wiki_streams(FEW))),
    "a.json.gz": ("jsonl", COMPRESSORS["gz"](b'[{"text": "a"}') + COMPRESSORS["gz"](b', {"text": "b"}]')),
    "a.tar.gz": ("text", _IN_TWO(_books(FEW))),
    "a.zip": ("text", zipped({"a.txt": FEW[0], "b.zip": zipped({"c.txt": FEW[1]})}, 0)),
    "a.parquet": ("parquet", packing.parquet({"text": FEW})),
}


@pytest.mark.parametrize("name", CLOSED)
def test_no_cut_passes_where_the_content_has_an_end_of_its_own(tmp_path, name):
    format, content = CLOSED[name]
    assert _complete_at(tmp_path, name, format, content) == {len(content)}


@pytest.mark.slow
def test_a_cut_tar_passes_only_after_its_end_marker(tmp_path):
    content = tar({"a.txt": b"a", "b.txt": b"b"})[:3072]
    assert _complete_at(tmp_path, "a.tar", "text", content) == {2560, 3072}
