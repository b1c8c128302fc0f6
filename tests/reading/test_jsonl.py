import codecs
import json

import pytest

from corpusmill.errors import UserError
from support.packing import COMPRESSORS, jsonl, records


def test_a_stray_byte_stops_the_run_until_its_encoding_is_stated(read):
    content = jsonl(["çay 山"] * 1000) + b'{"text": "caf\xe9"}\n' + jsonl(["çay 山"] * 2000)
    with pytest.raises(UserError, match=r"^input is UTF-8 only in part.*caf\\xe9.*Set `encoding`"):
        read(content)
    result = read(content, encoding="cp1252")
    assert result.texts == ["çay 山"] * 1000 + ["café"] + ["çay 山"] * 2000
    assert result.report["counts"] == {"repaired_records": {"not_utf8": 1}}


def test_an_early_stray_byte_does_not_spoil_utf8_far_below(read):
    content = b'{"text": "caf\xe9"}\n' + jsonl(["x" * 1_100_000, "那座古老的磨坊在河边"])
    with pytest.raises(UserError, match="UTF-8 only in part"):
        read(content)
    assert read(content, encoding="cp1252").texts[::2] == ["café", "那座古老的磨坊在河边"]


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ('{"text":"a\u2028b\x85c"}', ["a\u2028b\x85c"]),
        (r'{"text":"cut \ud83d here"}', ["cut \ufffd here"]),
        (r'{"text":"whole \ud83d\ude00", "x": NaN}', ["whole 😀"]),
        ('{"text":"raw\ttab"}', ["raw\ttab"]),
        ('\ufeff{"text":"a"}\r\n\r\n  \r\n\ufeff{"text":"b"}', ["a", "b"]),
        ('{"text":"a"}\r{"text":"b"}\r', ["a", "b"]),
        ('{"text":"a"}{"text":"b"}\n{"text":"c"},\n', ["a", "b", "c"]),
        ('{"Text":"a"}\n{"text":null}\n', ["a", ""]),
        ('[{"text":"a}\\"]"},{"text":"b","o":{"text":"no"}}]', ['a}"]', "b"]),
        (json.dumps(records("ab"), indent=2), ["a", "b"]),
        ("\n".join(json.dumps(record, indent=2) for record in records("ab")), ["a", "b"]),
        ("[]", []),
        ("", []),
        ('{"text":"山"}\n'.encode("utf-16"), ["山"]),
        (codecs.BOM_UTF16_BE + '{"text":"\u0a0a"}\n'.encode("utf-16-be"), ["\u0a0a"]),
    ],
)
def test_files_as_people_write_them(read, content, texts):
    result = read(content)
    assert (result.texts, len(result.rows)) == (texts, len(texts))


def test_nothing_is_lost_or_fused_between_files(read):
    result = read({"a.jsonl": '\ufeff{"text":"a","x":NaN}', "b.jsonl": '{"text":"b","title":"B","o":{"k":[1]}}'})
    assert result.texts == ["a", "b"]
    assert result.metas == [{"x": None}, {"title": "B", "o": {"k": [1]}}]
    assert [(row["file"], row["position"], row["title"]) for row in result.rows] == [
        ("a.jsonl", 1, ""),
        ("b.jsonl", 1, "B"),
    ]


@pytest.mark.parametrize(
    ("field", "record", "texts", "metas"),
    [
        ("a.b", {"a": {"b": "x", "c": 1}}, ["x"], [{"a": {"c": 1}}]),
        ("a.b", {"a.b": "x", "a": {"b": "y"}}, ["x"], [{"a": {"b": "y"}}]),
        ("a.1.b", {"a": [{"b": "x"}, {"b": "y"}]}, ["y"], [{"a": [{"b": "x"}, {}]}]),
        ("data.*.b", {"data": [{"b": "x", "c": 1}, {"b": "y"}]}, ["x", "y"], [{"c": 1}, {}]),
        ("text.*", {"text": {"0": "x", "1": "y"}}, ["x", "y"], [{}, {}]),
    ],
)
def test_nested_text(read, field, record, texts, metas):
    result = read(json.dumps(record), text_field=field)
    assert (result.texts, result.metas) == (texts, metas)


def test_keep_fields(read):
    assert read('{"text":"a","url":"u","html":"h"}', keep_fields=["url"]).metas == [{"url": "u"}]


def test_a_wrong_text_field_fails_before_anything_is_split(read, tmp_path):
    line = b'{"contents":"a","meta":{"url":"u"},"turns":[{"say":"x"}]}\n'
    with pytest.raises(UserError, match=r"field 'text'.*'contents', 'meta.url', 'turns.\*.say'"):
        # The damage at the end would be reported instead if the whole file were read.
        read(COMPRESSORS["gz"](line * 200_000)[:-9], part_mb=0.5)
    assert not list(tmp_path.rglob("*.zst"))


def test_a_wrong_format_shows_the_first_line(read):
    with pytest.raises(UserError, match=r"input, line 1: not valid JSON.*'id,text'.*`format`"):
        read("id,text\n1,a\n")


@pytest.mark.parametrize("part_mb", [256, 0.0003])
def test_bad_records_are_counted_placed_and_saved(read, part_mb):
    lines = jsonl(["good"] * 40).splitlines()
    deep = b'{"text":"a","x":' + b"[" * 100_000 + b"]" * 100_000 + b"}"
    lines[10:10] = [b'{"text": "cut', b"[1]", b'{"other": 1}', b'{"text": 5}', deep]
    result = read(b"\n".join(lines), part_mb=part_mb)

    assert result.texts == ["good"] * 40
    assert [(place["file"], place["line"]) for place in result.report["bad_records"]] == [
        ("input", n) for n in range(11, 16)
    ]
    saved = [result.project.paths.file("extract", "bad_records", source="s", part=part) for part in result.parts]
    excerpts = [json.loads(line)["record"] for path in saved if path.exists() for line in path.read_text().splitlines()]
    assert excerpts[:4] == ['{"text": "cut', "[1]", '{"other":1}', '{"text":5}']
    with pytest.raises(UserError, match=r"(?s)5 of 45 records.*input, line 11: not valid JSON.*max_bad_share: 0.12"):
        result.check()
    read(b"\n".join(lines), max_bad_share=0.12).check()


def test_the_allowed_share_itself_passes(read):
    read(jsonl(["a"] * 99) + b"{\n").check()


def test_bad_items_of_an_array_have_their_line(read):
    result = read('[\n{"text": "a"},\n{"text": oops},\n7,\n{"text": "b"}\n]')
    assert result.texts == ["a", "b"]
    assert [place["line"] for place in result.report["bad_records"]] == [3, 4]


@pytest.mark.parametrize(
    "content", ['[{"text":"a"},{"text":"b"}', '[{"text":"a"},{"text":"b]', '{\n"text":"a"}\n{\n"te']
)
def test_cut_off_json_is_damage(read, content):
    with pytest.raises(UserError, match="input is damaged"):
        read(content)


def test_the_limit_on_a_record(read):
    content = jsonl(["a", "b" * 2000])
    with pytest.raises(UserError, match=r"input, line 2: a record is larger than 0.001 MB.*max_record_mb"):
        read(content, max_record_mb=0.001)
    assert len(read(content, max_record_mb=0.003).kept) == 2
