"""Random tables as real programs write them: each is read exactly, or refused with the setting that reads it."""

import csv
import io
import os
import random
from functools import partial

import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pytest

from corpusmill.errors import UserError
from corpusmill.reading.formats.doubts import is_doubt
from support.reading import read_quickly

TABLES = 2000 if os.environ.get("THOROUGH") else 60
PIECES = ["mill", "çay", "山", "12", " ", " ", '"', '"', ",", ";", "|", "\t", "\n", "\\", "'", "#"]


def by_csv(rows, delimiter, **dialect):
    csv.writer(written := io.StringIO(), delimiter=delimiter, **dialect).writerows(rows)
    return written.getvalue()


def by_pandas(rows, delimiter):
    return pd.DataFrame(rows[1:], columns=rows[0]).to_csv(sep=delimiter)


def by_pyarrow(rows, delimiter):
    table = pa.Table.from_pylist([dict(zip(rows[0], row, strict=True)) for row in rows[1:]])
    pyarrow.csv.write_csv(table, written := io.BytesIO(), pyarrow.csv.WriteOptions(delimiter=delimiter))
    return written.getvalue().decode()


def as_spark(rows, delimiter):
    def cell(text):
        escaped = text.replace("\\", "\\\\").replace('"', '\\"')
        return f'"{escaped}"' if set(text) & {delimiter, '"', "\n"} else text

    return "".join(delimiter.join(cell(str(value)) for value in row) + "\n" for row in rows)


def by_joining(rows, delimiter):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


#: Name: the writer, and the settings that read it whatever it holds.
WRITERS = {
    "excel": (by_csv, {"quoted": True}),
    "unix": (partial(by_csv, quoting=csv.QUOTE_ALL, lineterminator="\n"), {}),
    "non-numeric": (partial(by_csv, quoting=csv.QUOTE_NONNUMERIC), {}),
    "pandas": (by_pandas, {"quoted": True}),
    "pyarrow": (by_pyarrow, {}),
    "spark": (as_spark, {"escape": "spark"}),
    "escapechar": (partial(by_csv, escapechar="\\", doublequote=False), {"escape": "backslash"}),
    "quote none": (partial(by_csv, escapechar="\\", quoting=csv.QUOTE_NONE), {"escape": "backslash"}),
    "joined": (by_joining, {"quoted": False}),
}


def random_table(draw, pieces, ending=""):
    """Its rows with the header, and its texts."""
    pieces = ["mill", *draw.sample(pieces, draw.randint(1, len(pieces)))]

    def text():
        chosen = [*draw.choices(pieces, k=draw.randint(0, 5)), "wheel"]
        return "".join(draw.sample(chosen, len(chosen))) + ending

    names = draw.choice([["text"], ["id", "text"], ["text", "id"], ["id", "text", "note"]])
    records = [{"id": number, "text": text(), "note": text()} for number in range(draw.randint(1, 6))]
    return [names, *([record[name] for name in names] for record in records)], [record["text"] for record in records]


def saved(folder, draw, write, rows, delimiter):
    path = folder / ("a.tsv" if delimiter == "\t" else "a.csv")
    path.write_bytes(write(rows, delimiter).encode(draw.choice(["utf-8", "utf-8", "utf-8-sig"])))
    return path


def pieces_for(writer):
    return [piece for piece in PIECES if writer != "joined" or piece not in "\t\n"]


@pytest.mark.parametrize("writer", WRITERS)
def test_the_settings_read_any_table_exactly(tmp_path, writer):
    (write, settings), draw = WRITERS[writer], random.Random(writer)
    for _ in range(TABLES):
        rows, texts = random_table(draw, pieces_for(writer))
        delimiter = "\t" if writer == "joined" else draw.choice(",;|\t")
        path = saved(tmp_path, draw, write, rows, delimiter)
        found, _ = read_quickly(path, "csv", draw.randint(1, 60), delimiter=delimiter, **settings)
        assert found == texts, path.read_bytes()


@pytest.mark.parametrize("writer", ["excel", "unix", "non-numeric", "pandas", "pyarrow", "spark", "joined"])
def test_without_settings_a_table_is_read_exactly_or_refused(tmp_path, writer):
    (write, settings), draw = WRITERS[writer], random.Random(writer)
    # Doubled backslashes from Spark, and doubled quotes in plain text, leave no trace of their writer.
    pieces = [piece for piece in pieces_for(writer) if (writer, piece) != ("spark", "\\")]
    for _ in range(TABLES):
        rows, texts = random_table(draw, pieces, ending="." if writer == "spark" else "")
        delimiter = "\t" if writer == "joined" else draw.choice(",;|\t")
        if writer == "joined" and '""' in str(rows):
            continue
        path = saved(tmp_path, draw, write, rows, delimiter)
        try:
            found, reading = read_quickly(path, "csv", draw.randint(1, 60))
        except UserError as error:
            assert any(f"`{name}: " in str(error) for name in settings), path.read_bytes()
            assert writer == "spark" or delimiter == "\t", path.read_bytes()
        else:
            is_announced = writer == "joined" and rows[0] == ["text"] and any(map(is_doubt, reading.counts))
            assert found == texts or is_announced, path.read_bytes()


def outcome(path, block_bytes, settings):
    try:
        return read_quickly(path, "csv", block_bytes, **settings)[0]
    except UserError as error:
        return str(error)


@pytest.mark.parametrize("settings", [{}, {"quoted": True}, {"escape": "spark"}, {"escape": "backslash"}], ids=str)
def test_a_garbled_table_gives_the_same_rows_or_refusal_at_any_block_size(tmp_path, settings):
    draw = random.Random(str(settings))
    for _ in range(TABLES):
        mark = draw.choice(",\t")
        pieces = ["a", "1", "text", '"', '"', '\\"', "\\", mark, f'{mark}"', '"\n', "\n", "\r\n", " "]
        heading = draw.choice(["text\n", f"id{mark}text\n"])
        path = tmp_path / ("a.tsv" if mark == "\t" else "a.csv")
        path.write_bytes((heading + "".join(draw.choices(pieces, k=draw.randint(1, 25)))).encode())
        assert outcome(path, draw.randint(1, 9), settings) == outcome(path, 1000, settings), path.read_bytes()
