"""Every shared corpus file, against counts taken without the readers."""

import bz2
import gzip

import pyarrow.parquet as pq
import pytest

from corpusmill.errors import UserError
from support.data import shared_data
from support.reading import read_source

pytestmark = pytest.mark.slow


def content(path):
    data = {".gz": gzip.decompress, ".bz2": bz2.decompress}.get(path.suffix, bytes)(path.read_bytes())
    return data.decode("utf-16").encode() if data[:2] in (b"\xff\xfe", b"\xfe\xff") else data


def lines(path):
    return sum(bool(line.strip()) for line in content(path).split(b"\n"))


def marks(mark):
    return lambda path: content(path).count(mark)


@pytest.mark.parametrize(
    ("folder", "pattern", "format", "count"),
    [
        ("wiki", "dumps/*", "wikipedia", marks(b"<page>")),
        ("wiki", "multistream/*.xml.bz2", "wikipedia", marks(b"<page>")),
        ("wiki", "rendered/*.xml", "wikipedia", marks(b"<page>")),
        ("wiki", "wikiextractor/doc-*/*/*", "wikiextractor", marks(b"<doc id=")),
        ("wiki", "wikiextractor/json-*/*/*", "wikiextractor", lines),
        ("web", "jsonl/*", "jsonl", lines),
        ("web", "parquet/*", "parquet", lambda path: pq.read_metadata(path).num_rows),
        ("web", "wet/*[!D].wet.gz", "wet", marks(b"WARC-Type: conversion")),
        ("books", "*/*.txt", "gutenberg", lambda path: 1),
        ("books", "*.csv", "csv", lambda path: 10),
        ("languages", "**/*.jsonl", "jsonl", lines),
    ],
)
def test_document_counts(tmp_path, folder, pattern, format, count):
    paths = sorted(shared_data(folder).glob(pattern))
    assert paths
    for number, path in enumerate(paths):
        fields = {"pile-sample.jsonl": "contents", "dpk-cc-test1.parquet": "contents", "pg_catalog-slice.csv": "Title"}
        result = read_source(tmp_path / str(number), path, format, part_mb=2, text_field=fields.get(path.name, "text"))
        assert len(result.rows) == count(path), path.name
        assert not result.report["bad_records"], path.name
        assert format.startswith("wiki") or len(result.kept) == len(result.rows), path.name


@pytest.mark.parametrize(
    ("name", "format"), [("wiki/truncated/jawiki-2006.xml.bz2", "wikipedia"), ("web/wet/cc-TRUNCATED.wet.gz", "wet")]
)
def test_truncated_files_are_refused_by_name(tmp_path, name, format):
    path = shared_data(name)
    with pytest.raises(UserError, match=f"^{path.name} is damaged"):
        read_source(tmp_path / "stop", path, format)
    assert read_source(tmp_path / "keep", path, format, keep_damaged=True).kept
