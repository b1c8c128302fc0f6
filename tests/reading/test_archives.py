import random
import zipfile

import pytest
import zstandard

from corpusmill.errors import UserError
from corpusmill.reading import archives
from support.packing import COMPRESSORS, jsonl, tar, wiki_streams, zipped

GZ, XZ = COMPRESSORS["gz"], COMPRESSORS["xz"]
TEXTS = [random.Random(number).randbytes(200).hex() for number in range(1000)]


@pytest.mark.parametrize("compress", COMPRESSORS.values(), ids=COMPRESSORS)
def test_every_member_is_read_whatever_the_file_is_called(read, compress):
    content = compress(jsonl("ab")) + compress(b"") + compress(jsonl("c")) + bytes(8)
    assert read({"data.txt": content}).texts == ["a", "b", "c"]


def test_a_name_alone_does_not_make_a_file_compressed(read):
    assert read({"unpacked by the browser.jsonl.gz": jsonl("a")}).texts == ["a"]


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_a_compressed_file_may_hold_nothing(read, suffix):
    assert read({f"a.jsonl.{suffix}": COMPRESSORS[suffix](b""), "b.jsonl": jsonl("b")}).texts == ["b"]


@pytest.mark.parametrize("size", [0, 2, 12])
def test_a_compressed_file_that_ends_before_its_first_byte_of_text_is_damaged(read, size):
    with pytest.raises(UserError, match=r"a\.jsonl\.gz is damaged"):
        read({"a.jsonl.gz": GZ(jsonl(TEXTS))[:size], "b.jsonl": jsonl("b")})


def test_zstd_with_a_long_window_and_skippable_frames(read):
    options = zstandard.ZstdCompressionParameters(window_log=31)
    packer = zstandard.ZstdCompressor(compression_params=options).compressobj()
    frame = packer.compress(jsonl("ab")) + packer.flush()
    assert zstandard.get_frame_parameters(frame).window_size == 2**31
    assert read(b"\x50\x2a\x4d\x18\x04\0\0\0abcd" + frame).texts == ["a", "b"]


def test_two_tars_joined_with_one_name_twice(read):
    result = read(tar({"a.txt": b"old"}) + tar({"a.txt": b"new", "b.txt": b"b"}), "text")
    assert [(row["file"], row["text"]) for row in result.rows] == [
        ("input/a.txt", "old"),
        ("input/a.txt", "new"),
        ("input/b.txt", "b"),
    ]


def test_nesting_as_in_openwebtext_and_gutenbergs_bulk_file(read):
    subsets = {f"openwebtext/{name}_data.xz": XZ(tar({"1.txt": name.encode()})) for name in "ab"}
    bulk = zipped({"txt-files.tar": tar({"cache/epub/1/pg1.txt": b"c", "more.zip": zipped({"d.txt": "d"})})})
    result = read({"owt.tar.xz": XZ(tar(subsets)), "txt-files.tar.zip": bulk}, "text")
    assert result.texts == ["a", "b", "c", "d"]
    assert result.rows[0]["file"] == "owt.tar.xz/openwebtext/a_data.xz/1.txt"


def test_litter_is_left_out_and_counted(read):
    litter = dict.fromkeys(["__MACOSX/._a.jsonl", "x/.DS_Store", "Thumbs.db", "README.md", "x/old.bak"], "junk")
    result = read(zipped(litter | {"x/": "", "x\\a.jsonl": jsonl("a")}), exclude="*.bak")
    assert [(row["file"], row["text"]) for row in result.rows] == [("input/x/a.jsonl", "a")]
    assert result.report["counts"]["skipped_files"] == {"hidden": 3, "not_data": 1, "excluded": 1}


def test_nothing_is_written_under_a_members_name(read, tmp_path):
    members = {"../../escaped.txt": b"a" * 900, f"{tmp_path}/escaped.txt": b"b" * 900}
    assert len(read(tar(members), "text", part_mb=0.0005).kept) == 2
    assert not list(tmp_path.parent.rglob("escaped.txt"))


def _second_header_damaged():
    streams = wiki_streams(TEXTS[:8])
    return b"".join([*streams[:2], b"BZx" + streams[2][3:], *streams[3:]])


def _flipped(content):
    return content[:-30] + bytes([content[-30] ^ 1]) + content[-29:]


TWO_FILES = tar({"a": jsonl("a"), "b": jsonl("b")})
DAMAGED = {
    "half a zst": (zstandard.compress(jsonl(TEXTS))[:150_000], "jsonl"),
    "half a gz": (GZ(jsonl(TEXTS))[:150_000], "jsonl"),
    "garbage after a gz": (GZ(jsonl("a")) + b"<html>Not found</html>", "jsonl"),
    "a flipped bit": (GZ(jsonl("a")) + _flipped(GZ(jsonl(TEXTS[:1]))), "jsonl"),
    "a bzip2 stream header": (_second_header_damaged(), "wikipedia"),
    "a tar cut inside a header": (TWO_FILES[:1100], "jsonl"),
    "a tar cut between members": (TWO_FILES[:1024], "jsonl"),
    "a corrupt tar header": (TWO_FILES[:1024] + b"X" + TWO_FILES[1025:], "jsonl"),
    "an inner file": (tar({"a.gz": GZ(jsonl("a"))[:-12], "b": jsonl("b")}), "jsonl"),
}


@pytest.mark.parametrize(("content", "format"), DAMAGED.values(), ids=DAMAGED)
def test_damage_stops_the_run_unless_asked_to_keep(read, content, format):
    small = len(content) / 4e6
    for part_mb in (256, small):
        with pytest.raises(UserError, match=r"^input\S* is damaged: .*keep_damaged"):
            read(content, format, part_mb=part_mb)
    whole, cut = (read(content, format, keep_damaged=True, part_mb=part_mb) for part_mb in (256, small))
    assert whole.texts and whole.rows == cut.rows
    assert list(whole.report["damaged_files"]) == list(cut.report["damaged_files"]) != []
    assert any("is damaged" in warning for warning in whole.ledgers[0].warnings)


def test_a_cut_zip_does_not_pass_as_the_zip_inside_it(read):
    content = zipped({"a.zip": zipped({"a": jsonl("a")}), "b": jsonl(TEXTS[:5])}, zipfile.ZIP_STORED)
    with pytest.raises(UserError, match="input is damaged"):
        read(content[:1000])


def test_the_limit_on_nesting(read):
    content = GZ(GZ(GZ(jsonl("a"))))
    assert read(content, max_nesting=3).texts == ["a"]
    with pytest.raises(UserError, match="input lies under more than 2 layers"):
        read(content, max_nesting=2)


def test_the_limit_on_expansion(read, monkeypatch):
    monkeypatch.setattr(archives, "FREE_EXPANSION", 100_000)
    content = zstandard.compress(b"a" * 1_000_000)
    with pytest.raises(UserError, match="input unpacks to over 1000 times its size"):
        read(content, "text")
    assert len(read(content, "text", max_expansion=100_000).texts[0]) == 1_000_000
