import json

import pytest

from corpusmill.steps.measures.language import identify, identify_all
from corpusmill.text.encoding import decode
from corpusmill.text.languages import IN_LANGDETECT, LANGUAGES
from support.cleaning import PROSE, read_texts
from support.data import shared_data

GERMAN = "Die Mühle stand an der Biegung des Flusses, und die Bauern des Tales brachten ihr Korn dorthin. "


def identified(texts):
    return [LANGUAGES[number] for number in identify_all(texts)]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("這座圖書館每週三舉辦講座，內容涵蓋歷史、藝術與環境保護，歡迎讀者報名參加。", "zh"),
        ("我们用 Python 和 NumPy 处理这些数据，然后把结果保存下来。", "zh"),
        ("図書館では毎週水曜日に講座が開かれます。", "ja"),
        ("圖書館에서는 매주 수요일에 강좌가 열립니다.", "ko"),
        ("წისქვილი მდინარის პირას იდგა.", "ka"),
        (PROSE.upper(), "en"),
        ("12345 67890", "und"),
        ("… 🙂 —", "und"),
        ("", "und"),
    ],
)
def test_identifies(text, language):
    assert identify(text) == language


def test_a_long_document_is_judged_from_several_places():
    assert identify(PROSE * 40 + GERMAN * 1000 + PROSE * 40) == "de"
    assert identify("1234 " * 3000 + GERMAN * 20 + "5678 " * 2000) == "de"


def test_neighbours_do_not_change_a_result():
    texts = [text[start : start + 7] for text in (PROSE, GERMAN, "山水 çay жук") for start in range(0, 90, 2)]
    assert identified(texts) == [identify(text) for text in texts]


def test_at_least_as_accurate_as_langdetect():
    records = map(json.loads, shared_data("languages/paragraphs-udhr.jsonl").read_bytes().splitlines())
    known = [record for record in records if record["lang"] in IN_LANGDETECT]
    found = identified([record["text"] for record in known])
    assert len({record["lang"] for record in known}) == 50
    assert sum(code == record["lang"] for code, record in zip(found, known, strict=True)) / len(known) >= 0.995


@pytest.mark.parametrize("language", ["tr", "gu", "zh"])
def test_keeps_the_news(language):
    assert set(identified(read_texts([shared_data(f"languages/{language}/ntrex-news.jsonl")]))) == {language}


def test_keeps_every_chinese_book_even_with_its_english_licence():
    books = [decode(path.read_bytes(), None) for path in shared_data("books/zh").iterdir()]
    assert identified(books) == ["zh"] * 5
