"""CSV and Parquet."""

import decimal

import pyarrow as pa
import pytest

from corpusmill.base.errors import UserError
from support.packing import delimited, parquet, zipped

TEXTS = ['She said, "no".\nThen; she\tleft | early.', "Grüße aus München", " spaced "]


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize(
    "save",
    [
        lambda text, mark: text.encode(),
        lambda text, mark: text.encode("utf-8-sig"),
        lambda text, mark: text.encode("utf-16"),
        lambda text, mark: text.encode("cp1252"),
        lambda text, mark: text.replace("\r\n", "\r").encode(),
        lambda text, mark: text.replace(".\n", ".\r\n").encode(),
        lambda text, mark: f"sep={mark}\r\n{text}".encode(),
        lambda text, mark: f"Export of texts{mark}\r\n\r\n{text}{mark}\r\n\r\n".encode(),
        lambda text, mark: text.replace("\r\n", f"{mark}\r\n").encode(),
        lambda text, mark: text.replace("text", " Text ").rstrip("\r\n").encode(),
    ],
)
def test_csv_as_spreadsheets_save_it(read, delimiter, save):
    result = read(save(delimited(TEXTS, delimiter).decode(), delimiter), "csv")
    assert (result.texts, result.metas, len(result.rows)) == (TEXTS, [{"n": "0"}, {"n": "1"}, {"n": "2"}], 3)


@pytest.mark.parametrize(
    ("content", "settings", "texts"),
    [
        ('n\ttext\n1\t"Go," he said\n2\t"Why\n3\tbecause"\n', {}, ['"Go," he said', '"Why', 'because"']),
        ('n\ttext\n1\t"Go"\n', {"quoted": False}, ['"Go"']),
        ('text\na, text, b\n"c\nd"\n', {}, ["a, text, b", "c\nd"]),
        ("1;a, b\n2;c\n", {"columns": ["n", "text"]}, ["a, b", "c"]),
        ("n:text\n1:a,b\n", {"delimiter": ":"}, ["a,b"]),
        ("n,text\n1,a\n\ufeffn,text\n2,b\n", {}, ["a", "b"]),
        ('n, text\n1, "a, b"\n2, c\n', {}, ["a, b", "c"]),
        ("n,text\n1," + "x" * 200_000, {}, ["x" * 200_000]),
    ],
    ids=["bare quotes", "unquoted", "one column", "no header", "delimiter", "joined", "spaces", "long cell"],
)
def test_csv_dialects(read, content, settings, texts):
    assert read(content, "csv", **settings).texts == texts


@pytest.mark.parametrize("part_mb", [256, 0.00002])
def test_a_broken_row_takes_no_other_with_it(read, part_mb):
    result = read('n,text\n1,a\n2,"open\n3,"b"\n4,c,d\n5\n6,"e\ne"\n7,"cut\n8,f\n', "csv", part_mb=part_mb)
    assert result.texts == ["a", "b", "e\ne", "f"]
    assert [place["line"] for place in result.report["bad_records"]] == [3, 5, 6, 9]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id;kind;body\n1;text;a\n", "present are: 'id', 'kind', 'body'"),
        ("text,text\na,b\n", "two columns are called 'text'"),
        (zipped({"[Content_Types].xml": "", "xl/workbook.xml": ""}), "office document"),
        (parquet({"text": ["a"]}), "format: parquet"),
    ],
    ids=["no column", "two columns", "xlsx", "parquet"],
)
def test_csv_refusals(read, content, message):
    with pytest.raises(UserError, match=f"^input.*{message}"):
        read(content, "csv")


def test_parquet_types(read):
    table = {
        "text": pa.array([b"caf\xe9", None]),
        "when": pa.array([1, None], pa.timestamp("ns")),
        "price": [decimal.Decimal("1.50"), None],
        "kind": pa.array(["a", "a"]).dictionary_encode(),
        "more": [{"raw": b"\0", "scores": [float("nan"), 1.5]}, None],
    }
    result = read(parquet(table), "parquet")
    assert result.texts == ["café", ""]
    assert result.metas[0] == {
        "when": "1970-01-01 00:00:00.000000001",
        "price": "1.50",
        "kind": "a",
        "more": {"raw": "AA==", "scores": [None, 1.5]},
    }


def test_parquet_with_nested_text(read):
    content = parquet({"doc": [{"body": "a", "n": 1}], "html": ["x"]})
    result = read(content, "parquet", text_field="doc.body", keep_fields=["doc"])
    assert (result.texts, result.metas) == (["a"], [{"doc": {"n": 1}}])
    with pytest.raises(UserError, match=r"present are: 'doc\.body', 'doc\.n', 'html'"):
        read(content, "parquet")


def test_cut_off_parquet(read):
    with pytest.raises(UserError, match="input is damaged"):
        read(parquet({"text": ["a"]})[:-1], "parquet")
