import random

import pytest

from corpusmill.errors import UserError
from support.cleaning import read_texts
from support.data import shared_data
from support.reading import read_source

TWO = "The wheel turned.\nIt creaked.\n\nThe river rose.\nIt fell.\n"
TEXTS = ["The wheel turned.\nIt creaked.", "The river rose.\nIt fell."]
END = "<|endoftext|>"


@pytest.mark.parametrize(
    "content",
    [
        TWO,
        TWO.replace("\n", "\r\n").encode("utf-8-sig"),
        TWO.replace("\n", "\r"),
        TWO.encode("utf-16"),
        "\n\n" + TWO.replace("\n\n", "\n \t\n\n\n") + "\n\n\x1a",
    ],
)
def test_blank_lines_part_documents(read, content):
    result = read(content, "documents")
    assert result.texts == TEXTS and not result.warnings


@pytest.mark.parametrize(
    ("content", "separator"),
    [
        (f"a\n\nb\n{END}\nc --- d\n", END),
        (f"{END}a\n\nb{END}{END}c --- d{END}", END),
        ("a\r\n\r\nb\r\n---\r\nc --- d\r\n", "\n---\n"),
        ("a\n\nb\n---\nc --- d\n", r"\n---\n"),
    ],
)
def test_a_separator_parts_documents_and_is_left_out(read, content, separator):
    assert read(content, "documents", separator=separator).texts == ["a\n\nb", "c --- d"]


@pytest.mark.parametrize(("separator", "joints"), [(None, ["\n\n", "\n\n\n", "\r\n \r\n"]), (END, [END, f"\n{END}\n"])])
def test_parts_change_no_document(read, separator, joints):
    rng = random.Random(0)
    texts = [f"text {number}" + "\nmore" * rng.randrange(3) for number in range(400)]
    content = "".join(text + rng.choice(joints) for text in texts)
    whole, cut = (read(content, "documents", separator=separator, part_mb=size) for size in (1, 0.001))
    assert len(cut.parts) > 3 and cut.rows == whole.rows and whole.texts == texts


def test_a_position_is_a_line(read):
    assert [row["position"] for row in read(TWO, "documents").rows] == [1, 4]


@pytest.mark.parametrize("format", ["text", "lines"])
def test_other_formats_warn_of_such_a_file(read, format):
    assert "format: documents" in read("\n".join([TWO] * 2), format).warnings[0]
    assert "separator" in read(f"One.\n{END}\nTwo.\n{END}\n", format).warnings[0]
    wrapped, paragraphs = "The wheel turned and\nit creaked all\nnight.\n\n" * 9, "The wheel turned.\n\n" * 9
    assert not read({"a": wrapped, "b": paragraphs}, format).warnings


def test_a_separator_that_is_missing_or_unnamed_is_reported(read):
    assert "Check `separator`" in read(TWO, "documents", separator=END).warnings[0]
    assert END in read(TWO + END, "documents").warnings[0]
    with pytest.raises(UserError, match="Only `format: documents`"):
        read(TWO, "lines", separator=END)


@pytest.mark.slow
def test_real_articles_draw_the_warning_and_real_books_do_not(read, tmp_path):
    for language in ("gu", "tr", "zh"):
        articles = read_texts([shared_data(f"languages/{language}/ntrex-news.jsonl")])
        assert len(read("\n\n".join(articles), "documents").texts) == 123
        assert read("\n\n".join(articles), "text").warnings
    books = read_source(tmp_path / "books", shared_data("books"), "text")
    assert not [warning for warning in books.warnings if "documents" in warning]
