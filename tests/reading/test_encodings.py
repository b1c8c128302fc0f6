"""Every guess at an encoding is announced, and `encoding` overrides it."""

import io
import re
import zipfile

import pytest

from corpusmill.errors import UserError
from support.packing import epub, parquet, wet_record, wiki_dump, zipped
from support.reading import read_quickly

CZECH = "Děkuji, příteli."
RUSSIAN = "Добрый день, дорогие друзья"
PAST_THE_SAMPLE = (b"x" * 100_000 + b"\n") * 11


def _around(content):
    """A writer that puts raw bytes where `content` has its placeholder."""
    return lambda data: content.replace(b"@@", data)


#: Format: a file whose one text is the given bytes.
FILES = {
    "text": _around(b"@@"),
    "gutenberg": _around(b"@@"),
    "lines": _around(b"@@\n"),
    "csv": _around(b"id;text\n1;@@\n"),
    "jsonl": _around(b'{"text": "@@"}\n'),
    "wikiextractor": _around(b'<doc id="1" url="" title="A">\n@@\n</doc>\n'),
    "wikipedia": _around(wiki_dump(["@@"])),
    "wet": lambda data: wet_record("@" * len(data)).replace(b"@" * len(data), data),
    "parquet": lambda data: parquet({"text": [data]}),
}


@pytest.mark.parametrize("format", ["wet", "parquet"])
def test_nothing_is_guessed_for_a_single_record(read, format):
    files = {"a": FILES[format](CZECH.encode("cp1250"))}
    with pytest.raises(UserError, match=r"^a is UTF-8 only in part.*kuji.*Set `encoding`"):
        read(files, format)
    assert read(files, format, encoding="cp1250").texts == [CZECH]


@pytest.mark.parametrize("order", [1, -1])
def test_a_mixed_file_names_the_setting(read, order):
    lines = [f"{RUSSIAN}\n".encode() * 9, f"{RUSSIAN}\n".encode("cp1251")][::order]
    with pytest.raises(UserError, match="Set `encoding`"):
        read(b"".join(lines), "lines")


def test_a_mixed_file_among_many_documents_is_a_bad_record(read):
    files = {f"{n}.txt": f"{n} {RUSSIAN}".encode() for n in range(200)}
    result = read(files | {"mixed.txt": RUSSIAN.encode() + b" caf\xe9"}, "text")
    assert len(result.texts) == 200
    assert re.search(r"mixed\.txt.*Set `encoding`", str(result.report))


@pytest.mark.parametrize("format", sorted(FILES.keys() - {"wet", "parquet"}))
def test_a_guess_is_announced_and_the_setting_overrides_it(read, format):
    files = {"a": FILES[format](CZECH.encode("cp1250"))}
    guessed, stated = read(files, format), read(files, format, encoding="cp1250")
    (warning,) = guessed.warnings
    guess = re.search(r"read as (\S+), which is a guess \(in a\)\. Set `encoding`", warning)[1]
    assert guessed.texts[0].endswith(CZECH.encode("cp1250").decode(guess))
    assert (stated.texts[0].endswith(CZECH), stated.warnings) == (True, [])


def test_a_guess_in_an_epub_is_announced(read):
    with zipfile.ZipFile(io.BytesIO(epub([f"<p>{RUSSIAN}</p>"]))) as book:
        members = {name: book.read(name).decode().encode("cp1251") for name in book.namelist()}
    result = read({"a.epub": zipped(members)}, "text")
    assert result.texts == [RUSSIAN]
    assert "cp1251, which is a guess (in a.epub)" in result.warnings[0]


@pytest.mark.parametrize(
    ("content", "format"),
    [
        (RUSSIAN.encode("utf-16"), "lines"),
        (f"Character set encoding: cp1251\n\n{RUSSIAN}".encode("cp1251"), "gutenberg"),
        (b'<?xml version="1.0" encoding="cp1251"?>' + FILES["wikipedia"](RUSSIAN.encode("cp1251")), "wikipedia"),
    ],
    ids=["mark", "book", "xml"],
)
def test_what_a_file_declares_is_no_guess(read, content, format):
    result = read(content, format)
    assert (result.texts[0].endswith(RUSSIAN), result.warnings) == (True, [])


@pytest.mark.parametrize("part_mb", [256, 0.0001])
def test_many_files_and_parts_give_one_warning(read, part_mb):
    result = read({f"{n}.txt": f"{n} {RUSSIAN}".encode("cp1251") for n in range(9)}, "text", part_mb=part_mb)
    assert result.warnings == [
        "sources.s: text that is not UTF-8 was read as cp1251, which is a guess (in 0.txt and others). "
        "Set `encoding` on the source to confirm or correct it."
    ]


def test_a_source_in_two_encodings_is_not_told_to_state_one(read):
    files = {"a.txt": RUSSIAN.encode("cp1251"), "b.txt": "每天早上磨坊主人都会打开闸门，让河水流进来。".encode("gbk")}
    warnings = read(files, "text").warnings
    assert len(warnings) == 2 and all("give each encoding a source of its own" in warning for warning in warnings)


def test_a_guess_by_split_is_announced(read):
    result = read(f"{RUSSIAN}\n".encode("cp1251") * 40_000, "lines", part_mb=0.5)
    assert result.was_split
    assert ["cp1251, which is a guess" in warning for warning in result.warnings] == [True]


@pytest.mark.parametrize("format", ["lines", "text"])
@pytest.mark.parametrize("before", [b"", PAST_THE_SAMPLE], ids=["early", "late"])
@pytest.mark.parametrize(
    ("utf8", "other", "encoding"),
    [
        ("Привет, мир и всё", "Добрый день", "cp1251"),
        ("Привет, мир и всё", f"Её {RUSSIAN}", "cp1251"),
        ("那座古老的磨坊在河边", "每天早上磨坊主人都会打开闸门", "gbk"),
    ],
)
def test_the_setting_reads_the_other_lines_of_a_mixed_file(read, format, before, utf8, other, encoding):
    result = read(before + f"{utf8}\n".encode() + f"{other}\n".encode(encoding), format, encoding=encoding)
    assert ("\n".join(result.texts).splitlines()[-2:], result.warnings) == ([utf8, other], [])


def test_a_short_line_of_utf8_in_another_file_is_announced(read):
    result = read("café\n".encode() + f"{RUSSIAN}\n".encode("cp1251"), "lines")
    assert result.texts[1] == RUSSIAN
    assert "also valid UTF-8 were read as cp1251" in result.warnings[0]
    assert "cp1251, which is a guess" in result.warnings[1]


@pytest.mark.parametrize(("line", "encoding"), [("Ні.", "cp1251"), ("联通", "gbk")])
def test_a_line_that_is_utf8_by_chance_follows_its_file(read, line, encoding):
    assert read(f"{RUSSIAN}\n{line}\n".encode(encoding), "lines", encoding=encoding).texts == [RUSSIAN, line]


@pytest.mark.parametrize("encoding", ["cp1251", "utf-16"])
def test_the_setting_spares_utf8_that_starts_as_ascii(read, encoding):
    assert read(PAST_THE_SAMPLE + "café\n".encode(), "lines", encoding=encoding).texts[-1] == "café"


@pytest.mark.parametrize("content", [b"caf\xe9 \x81\n", b"\xc3\xa9\xc3\xa9 \x81\n"])
def test_bytes_that_the_encoding_lacks_are_announced(read, content):
    assert "nothing in cp1252 became U+FFFD" in read(content, "lines", encoding="cp1252").warnings[0]


@pytest.mark.parametrize("format", ["text", "lines"])
def test_iso_2022(read, format):
    content = b"\x1b$B$3$s$K$A$O\x1b(B"
    guessed = read(content, format)
    assert (guessed.texts, "iso2022_jp" in guessed.warnings[0]) == (["こんにちは"], True)
    assert read(PAST_THE_SAMPLE + content, format, encoding="iso2022_jp").texts[-1].endswith("こんにちは")


def test_terminal_colours_are_no_encoding(read):
    result = read(b"\x1b[31mred\x1b(B\x1b[m", "lines")
    assert (result.texts, result.warnings) == (["\x1b[31mred\x1b(B\x1b[m"], [])


SAVED = {
    "mark": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "notepad": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "blank lines": lambda text: f"{text}\r\n\r\n".encode(),
    "dos": lambda text: f"{text}\r\n\x1a".encode(),
}


@pytest.mark.parametrize("save", SAVED)
@pytest.mark.parametrize("format", sorted(FILES.keys() - {"wet", "parquet"}))
def test_files_as_windows_saves_them(tmp_path, format, save):
    (path := tmp_path / "A.TXT").write_bytes(SAVED[save](FILES[format](CZECH.encode()).decode()))
    (text,), _ = read_quickly(path, format)
    assert text.strip().endswith(CZECH)


@pytest.mark.parametrize("save", SAVED)
def test_wet_as_windows_saves_it_is_read_or_refused(tmp_path, save):
    (path := tmp_path / "a.wet").write_bytes(SAVED[save](wet_record("One\nTwo").decode().replace("\r", "")))
    if save in ("crlf", "notepad"):
        with pytest.raises(UserError, match=r"^a\.wet.*(Content-Length|UTF-8)"):
            read_quickly(path, "wet")
    else:
        assert read_quickly(path, "wet")[0] == ["One\nTwo"]
