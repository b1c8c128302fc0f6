import numpy as np
import pytest

from corpusmill.base.text.languages import LANGUAGES
from corpusmill.clean.language import identify_all
from support.cleaning import PROSE, RULE_SETS, Run, datatrove_keeps, read_texts
from support.data import shared_data

WORDS = PROSE.replace(".", "").replace(",", "").split()
SENTENCES = [sentence.rstrip(".") for sentence in PROSE.split(". ")]
CASES = {
    "gopher_quality": {
        "gopher_word_count": PROSE[:200],
        "gopher_word_length": PROSE + " a" * 100,
        "gopher_symbols": PROSE + " #mill" * 10,
        "gopher_bullet_lines": "\n".join(f" • {sentence}" for sentence in SENTENCES),
        "gopher_ellipsis_lines": "...\n".join(SENTENCES),
        "gopher_letter_words": PROSE + " 1250" * 12,
        "gopher_stop_words": "Fresh bread, warm rolls baked every morning using stone ground flour only " * 6,
    },
    "gopher_repetition": {
        "gopher_repeated_lines": f"{PROSE}\nShare\nShare\nShare",
        "gopher_top_ngram": PROSE + " cheap flour" * 8,
        "gopher_repeated_ngrams": f"{PROSE} {SENTENCES[0]}",
    },
    "c4": {
        "c4_lorem_ipsum": f"{PROSE}\nLorem Ipsum dolor sit amet.",
        "c4_curly_bracket": f"{PROSE}\nThe set {{1, 2}} is small.",
        "c4_few_sentences": "Mr. Miller met Dr. Gray. They spoke of J. R. Smith... and left.\nIt was late. It rained.",
    },
    "fineweb": {
        "fineweb_unpunctuated_lines": "\n".join(SENTENCES),
        "fineweb_short_lines": f"{PROSE}\nHome\nAbout\nShop",
        "fineweb_repeated_lines": f"{PROSE}\n{SENTENCES[0]}\n{SENTENCES[0]}",
        "fineweb_list_like": PROSE + "\n" * 30,
    },
}


def judged(folder, texts, rules, **options):
    return Run(folder, {"web": texts}, clean={"preset": "none"} | rules, dedup={"method": "none"}, **options)


@pytest.mark.parametrize("rule_set", RULE_SETS)
def test_each_rule_gives_its_reason(tmp_path, rule_set):
    cases = CASES[rule_set]
    assert judged(tmp_path, [PROSE, "", *cases.values()], {rule_set: True}).verdicts() == ["kept", "empty", *cases]


def test_thresholds_can_be_changed(tmp_path):
    assert judged(tmp_path, [PROSE[:200]], {"gopher_quality": {"min_words": 30}}).verdicts() == ["kept"]


def test_c4_removes_lines(tmp_path):
    noise = ["Home | Shop", "Too short.", "Please enable JavaScript now.", "Read our Privacy Policy.", "And so on..."]
    noise += ["a {b} c", f"It is {'x' * 1001} long."]
    page = "\n".join([*noise, f"  {PROSE}[12]", "", "She said, “It is late.”"])
    assert judged(tmp_path, [page], {"c4": True}).column("text") == [f"{PROSE}\nShe said, “It is late.”"]
    lenient = judged(tmp_path, [page.replace("a {b} c", "")], {"c4": {"end_punctuation": False}})
    assert lenient.column("text")[0].startswith("Home | Shop\nAnd so on...\nThe mill")


def test_a_huge_document_has_all_its_words_counted(tmp_path):
    run = judged(tmp_path, [f"{PROSE}\n" * 8000], {"gopher_quality": True})
    assert run.column("gopher_words")[0] == pytest.approx(len(WORDS) * 8000, rel=0.001)


@pytest.mark.slow
def test_measurements_do_not_depend_on_the_batch(tmp_path):
    texts = ["\n", "山水", *(text for cases in CASES.values() for text in cases.values()), "\n\nb.", "'s", "สวัสดี"]
    rules = dict.fromkeys(RULE_SETS, True)
    alone, together = (judged(tmp_path / str(rows), texts, rules, part_rows=rows) for rows in (1, 99))
    for name in ("text", "letter_words", "repeated_lines", "top_ngram_2", "repeated_ngrams_5", "lines_per_word"):
        np.testing.assert_array_equal(alone.column(name), together.column(name))


@pytest.mark.parametrize("language", ["tr", "gu", "zh"])
def test_news_in_other_languages_passes(tmp_path, language):
    news = read_texts([shared_data(f"languages/{language}/ntrex-news.jsonl")])
    verdicts = judged(tmp_path, news, dict.fromkeys(RULE_SETS, True)).verdicts()
    assert verdicts.count("kept") / len(news) > 0.8, sorted(verdicts)


@pytest.mark.readers
@pytest.mark.parametrize("rule_set", RULE_SETS)
def test_verdicts_agree_with_datatrove(tmp_path, rule_set):
    texts = read_texts(sorted(shared_data("web/jsonl").iterdir()))[::12]
    texts = [text for text, language in zip(texts, identify_all(texts), strict=True) if LANGUAGES[language] == "en"]
    expected = datatrove_keeps(rule_set, texts)
    kept = np.array(judged(tmp_path, texts, {rule_set: True}).verdicts()) == "kept"
    assert np.mean(kept == expected) >= 0.98
    assert 0.02 < np.mean(expected) < 0.98
