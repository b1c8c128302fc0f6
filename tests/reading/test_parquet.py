"""Parquet: its types, its damage, and the size of its batches."""

import decimal
import os
import random

import pyarrow as pa
import pytest

from corpusmill.errors import UserError
from corpusmill.reading.context import Reading
from corpusmill.reading.files import read_blocks, shape_of
from corpusmill.reading.formats import reader_class
from support.packing import parquet
from support.reading import project_for, read_quickly

TEXTS = ["one", "two"]
GOOD = parquet({"text": TEXTS})


def test_parquet_types(read):
    table = {
        "text": pa.array([b"caf\xe9", None]),
        "when": pa.array([1, None], pa.timestamp("ns")),
        "price": [decimal.Decimal("1.50"), None],
        "kind": pa.array(["a", "a"]).dictionary_encode(),
        "more": [{"raw": b"\0", "scores": [float("nan"), 1.5]}, None],
    }
    result = read(parquet(table), "parquet", encoding="cp1252")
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


@pytest.mark.parametrize(
    ("old", "new", "problem", "saved"),
    [
        (b"\x16\x04\x19\x1c\x19\x1c", b"\x16\x02\x19\x1c\x19\x1c", "its row groups hold 2", TEXTS),
        (b"\x16\x04\x19\x1c\x19\x1c", b"\x16\x06\x19\x1c\x19\x1c", "its row groups hold 2", TEXTS),
        (b"text", b"\xf4ext", "corrupt", []),
    ],
    ids=["fewer rows", "more rows", "name"],
)
def test_a_wrong_footer_is_damage(read, old, new, problem, saved):
    files = {"a": GOOD.replace(old, new), "b": GOOD}
    with pytest.raises(UserError, match=f"^a is damaged: .*{problem}"):
        read(files, "parquet")
    result = read(files, "parquet", keep_damaged=True)
    assert (result.texts, list(result.report["damaged_files"])) == (saved + TEXTS, ["a"])


@pytest.mark.slow
def test_no_flipped_bit_loses_a_row_or_ends_in_a_traceback(tmp_path):
    content = parquet({"text": TEXTS, "n": [1, 2], "tags": [["a"], []]}, write_page_checksum=True)
    bits, path = range(8 * len(content)), tmp_path / "a.parquet"
    source = project_for(tmp_path, path, "parquet").config.sources["s"]
    for bit in bits if os.environ.get("THOROUGH") else random.Random(0).sample(bits, 800):
        flipped = bytearray(content)
        flipped[bit // 8] ^= 1 << bit % 8
        path.write_bytes(flipped)
        try:
            shape_of(path.name, path, Reading(source))
            texts, _ = read_quickly(path, "parquet")
        except UserError as error:
            assert str(error).startswith(path.name), bit
        else:
            assert texts in (TEXTS, [None, None]), bit


def test_a_time_zone_that_does_not_exist_is_given_as_utc(read):
    result = read(parquet({"text": TEXTS, "when": pa.array([1, 2], pa.timestamp("s", "YTC"))}), "parquet")
    assert (result.texts, result.metas[0]) == (TEXTS, {"when": "1970-01-01 00:00:01.000+0000"})


@pytest.mark.parametrize(
    ("column", "value"),
    [
        (pa.array(["abc", "d"]), "ébc"),
        (pa.array(["abc", "d"]).dictionary_encode(), "ébc"),
        (pa.array([{"to": ["abc"], "raw": b"\0"}, None]), {"to": ["ébc"], "raw": "AA=="}),
        (pa.array([[("to", "abc")], []], pa.map_(pa.string(), pa.string())), [["to", "ébc"]]),
    ],
    ids=["string", "categorical", "nested", "map"],
)
def test_stray_bytes_in_another_column_are_repaired(read, column, value):
    content = parquet({"text": TEXTS, "url": column}, compression="none").replace(b"abc", b"\xe9bc")
    result = read(content, "parquet", encoding="cp1252")
    assert (result.texts, result.metas[0]) == (TEXTS, {"url": value})
    assert result.report["counts"] == {"repaired_records": {"not_utf8": 1}}


@pytest.mark.parametrize("empty", [{}, {"n": pa.array([], pa.int8())}], ids=["no columns", "no rows"])
def test_a_file_without_rows_gives_no_documents(read, empty):
    assert read({"a": parquet(empty), "b": GOOD}, "parquet").texts == TEXTS


def test_two_columns_of_one_name_are_refused(read):
    with pytest.raises(UserError, match="two columns are called 'text'"):
        read(parquet(pa.table([TEXTS, TEXTS], names=["text", "text"])), "parquet")


LONG, ROWS = "word " * 20_000, 1024


def repeated(*values):
    """Short rows first, so that neither the mean nor the first batch gives the long ones away."""
    return pa.DictionaryArray.from_arrays([0] * 3 * ROWS + [1] * ROWS, values)


def decoded(*values):
    return repeated(*values).dictionary_decode()


SHORT = ["a"] * 4 * ROWS
#: Name: a file whose last rows decode to 100 MB.
SWELLING = {
    "categorical": lambda: parquet({"text": repeated("a", LONG)}),
    "dictionary": lambda: parquet({"text": decoded("a", LONG)}),
    "other column": lambda: parquet({"text": SHORT, "html": decoded("a", LONG)}),
    "nested": lambda: parquet({"text": SHORT, "page": pa.StructArray.from_arrays([decoded("a", LONG)], ["html"])}),
    "list": lambda: parquet({"text": SHORT, "n": pa.array([[], [0] * 12_500]).take(repeated(0, 1).indices)}),
    "delta": lambda: parquet({"text": decoded("a", LONG)}, use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY"),
    "plain": lambda: parquet({"text": decoded("a", LONG)}, use_dictionary=False, write_batch_size=8),
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", SWELLING)
def test_batches_are_cut_by_decoded_bytes(tmp_path, kind):
    (path := tmp_path / "a.parquet").write_bytes(SWELLING[kind]())
    reader = reader_class("parquet")(Reading(project_for(tmp_path, path, "parquet").config.sources["s"]))
    before, rows = pa.total_allocated_bytes(), 0
    for block in read_blocks(path.name, path, reader):
        assert len(block.data) < 3_000_000
        assert pa.total_allocated_bytes() - before < 70_000_000
        rows += pa.ipc.open_stream(block.data).read_all().num_rows
    assert rows == 4 * ROWS


def test_the_plan_counts_repeats_and_huge_pages(tmp_path):
    path = tmp_path / "a.parquet"
    reading = Reading(project_for(tmp_path, path, "parquet").config.sources["s"])
    path.write_bytes(parquet({"text": pa.DictionaryArray.from_arrays([0] * ROWS, [LONG])}))
    assert shape_of(path.name, path, reading, roughly=True).size >= ROWS * len(LONG)
    path.write_bytes(parquet({"text": [LONG] * ROWS}, use_dictionary=False, data_page_size=1 << 30))
    assert shape_of(path.name, path, reading, roughly=True).window > 80_000_000
