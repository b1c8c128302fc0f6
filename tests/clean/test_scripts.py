"""Rules that were made for English, on other languages."""

import pyarrow as pa
import pytest

from corpusmill.base.text import lengths
from support.cleaning import PROSE, Run
from support.languages import ntrex

AMHARIC = "ወፍጮው፡በወንዙ፡አጠገብ፡ይገኛል፡ገበሬዎች፡በየቀኑ፡እህል፡ያመጣሉ።"
BASQUE = "Errota zaharra ibaiaren ondoan dago eta herriko jendeak garia eramaten du hara. "
CHINESE = "磨坊在河边，农民每天早上把麦子运来，傍晚再把面粉带回村里。"


def run(folder, texts, clean, **source):
    return Run(folder, {"web": texts}, source=source, clean=clean, dedup={"method": "none"})


def test_the_presets_minimum_weighs_characters_and_the_users_own_counts_them(tmp_path):
    texts = [
        CHINESE * 4,
        CHINESE * 2,
        PROSE[:199],
        "é" * 199,
        "물레방아는 강가에 있고 농부들은 아침마다 밀을 가져온다. " * 4,
    ]
    weighed, counted = (run(tmp_path / str(len(it)), texts, it) for it in ({}, {"min_chars": 200}))
    assert weighed.verdicts() == ["kept", "too_short", "too_short", "too_short", "kept"]
    assert set(counted.verdicts()) == {"too_short"}
    assert len({it.project.ledger("concatenate", "web").key for it in (weighed, counted)}) == 2


@pytest.mark.parametrize("step", [1, 2, 3, 5, 1 << 18])
def test_the_ethiopic_space_parts_words(step, monkeypatch):
    monkeypatch.setattr(lengths, "_STEP_BYTES", step)
    texts = [AMHARIC, AMHARIC.replace("፡", "፡ "), "ነው፡፡", "፡", "a፡b"]
    assert lengths.count_words(pa.array(texts)).tolist() == [8, 8, 1, 0, 2]


@pytest.mark.parametrize("space", ["፡", "፡ ", " "])
def test_gopher_sees_the_same_amharic_words_whatever_parts_them(tmp_path, space):
    judged = run(tmp_path, [" ".join([AMHARIC.replace("፡", space)] * 8)], {"gopher_quality": True})
    assert (judged.verdicts(), judged.column("gopher_words")) == (["kept"], [64])


@pytest.mark.parametrize("rule_set", ["c4", "fineweb"])
@pytest.mark.parametrize(
    ("line", "end"),
    [
        ("ወፍጮው በወንዙ አጠገብ ይገኛል ገበሬዎች በየቀኑ እህል ያመጣሉ", "፡፡"),
        ("ወፍጮው በወንዙ አጠገብ ይገኛል ገበሬዎች በየቀኑ እህል ያመጣሉ", "::"),
        ("Ջրաղացը գետի մոտ է, և գյուղացիները ցորեն են բերում", ":"),
        ("Πού είναι ο παλιός μύλος του χωριού μας", ";"),
        ("ᱟᱢ ᱪᱮᱫ ᱮᱢ ᱞᱟᱹᱭ ᱮᱫᱟ ᱤᱧ ᱫᱚ ᱵᱟᱹᱧ ᱵᱟᱰᱟᱭᱟ ᱱᱚᱣᱟ ᱠᱟᱛᱷᱟ", "᱾"),
        ("ژرنده د سیند ترڅنګ ده او بزګران هره ورځ غنم راوړي", ". \u200e"),
    ],
)
def test_each_scripts_own_sentence_end_counts(tmp_path, rule_set, line, end):
    def page(words):
        return "\n".join(f"{number} {words}{end}" for number in range(6))

    verdicts = run(tmp_path, [page(line), page("The mill stands by the river")], {rule_set: True}).verdicts()
    assert verdicts[0] == "kept"
    assert end not in (":", ";", "::") or verdicts[1] != "kept"


@pytest.mark.parametrize("language", ["eu", "ee"])
def test_word_rules_stand_aside_for_a_language_without_a_list_and_say_so(tmp_path, language):
    texts = [BASQUE * 5, "Fresh bread, warm rolls baked every morning using stone ground flour only " * 6]
    judged = run(tmp_path, texts, {"gopher_quality": True}, language=language, language_filter=False)
    assert judged.verdicts() == ["kept", "kept"]
    (warning,) = judged.project.ledger("concatenate", "web").warnings
    assert f"no stop words and no word lengths for {language}, so those two rules passed 2 of 2" in warning


def test_word_rules_hold_for_the_listed_language_of_a_mixed_source(tmp_path):
    texts = [BASQUE * 5, "Fresh bread, warm rolls baked every morning using stone ground flour only " * 6]
    judged = run(tmp_path, texts, {"gopher_quality": True}, language=["en", "eu"])
    assert judged.verdicts() == ["kept", "gopher_stop_words"]


def test_the_same_news_passes_gopher_in_every_language(tmp_path):
    news = {variety: "\n".join(lines) for (_, variety), lines in ntrex().items()}
    verdicts = run(tmp_path, list(news.values()), {"gopher_quality": True}).verdicts()
    # Tachelhit is written in Arabic script here, and passes for Arabic unless the source names it.
    assert {variety for variety, verdict in zip(news, verdicts, strict=True) if verdict != "kept"} <= {"shi"}
