import gzip
import json

import pyarrow as pa
import pytest

from corpusmill.errors import UserError
from support.reading import read_source

TEXTS = [f"row {number} é" for number in range(3000)]
TABLE = pa.table({"text": TEXTS, "stars": range(len(TEXTS))})


def saved(table=TABLE, new=pa.ipc.new_stream, rows=2000, **options):
    sink = pa.BufferOutputStream()
    with new(sink, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, rows)
    return sink.getvalue().to_pybytes()


@pytest.mark.parametrize(
    "content",
    [
        saved(),
        gzip.compress(saved(), mtime=0),
        saved(new=pa.ipc.new_file, compression="lz4"),
        saved(TABLE.set_column(0, "Text", pa.array(TEXTS, pa.string_view()))),
        saved(TABLE.set_column(0, "text", pa.array(TEXTS).dictionary_encode())),
    ],
    ids=["stream", "gzip", "file", "views", "dictionary"],
)
def test_streams_and_files_read_alike(read, content):
    result = read(content, "arrow")
    assert result.texts == TEXTS and result.metas[-1] == {"stars": 2999}
    assert [row["position"] for row in result.rows] == list(range(1, 3001))


def test_parts_change_no_document(read):
    cut = read(saved(), "arrow", part_mb=0.01, id_field="stars", keep_fields=[])
    assert len(cut.parts) > 2 and cut.rows == read(saved(), "arrow", id_field="stars", keep_fields=[]).rows


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        (saved()[:-8], {}, "input is damaged.*without the mark"),
        (saved()[:-100], {}, "input is damaged"),
        (saved() * 2, {}, "input is damaged.*more data follows"),
        (saved(new=pa.ipc.new_file)[:-5], {}, "input is damaged"),
        (b"", {}, "input is damaged"),
        (b'{"text": "a"}', {}, "not an Arrow file"),
        (saved(), {"text_field": "body"}, "fields present are: 'text', 'stars'"),
        (saved(), {"max_record_mb": 0.01}, "smaller batches"),
        (saved(), {"format": "jsonl"}, "Use `format: arrow`"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_named(read, content, settings, message):
    with pytest.raises(UserError, match=message):
        read(content, **{"format": "arrow"} | settings)


def test_the_other_files_of_a_saved_dataset_are_left_out(read):
    others = dict.fromkeys(["state.json", "dataset_info.json", "dataset_dict.json"], json.dumps({}))
    assert read({"data-00000-of-00001.arrow": saved(), "cache-1f.arrow": saved()} | others, "arrow").texts == TEXTS


@pytest.mark.readers
def test_what_datasets_saves(tmp_path):
    import datasets

    splits = datasets.DatasetDict(train=datasets.Dataset(TABLE), test=datasets.Dataset(TABLE.slice(0, 5)))
    splits.save_to_disk(tmp_path / "saved", num_shards={"train": 3, "test": 1})
    assert read_source(tmp_path / "out", tmp_path / "saved", "arrow").texts == TEXTS
