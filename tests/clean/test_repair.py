import random
import re
import sys
import unicodedata

import ftfy
import pyarrow as pa
import pytest
from ftfy import badness, chardata
from hypothesis import given, settings
from hypothesis import strategies as st

from corpusmill.clean.steps.measures.repair import CONFIGS, FIXERS, NFC_STABLE, Repairer
from support.cleaning import read_texts
from support.data import shared_data


def repaired(texts, level="safe"):
    repairer = Repairer(CONFIGS[level], FIXERS[level])
    return repairer.repair(pa.array(["unrelated\r\n", *texts], pa.string())[1:]).to_pylist()


def assert_equals_ftfy(texts, config):
    """Alone, and as a small share of plain text, where the gate sees only their surroundings."""
    expected = [ftfy.fix_text(text, config._replace(explain=False)) for text in texts]
    for plain in ("", "plain words " * min(3 * len("".join(texts).encode()), 600_000)):
        for start in range(0, len(texts), 10_000):
            found = Repairer(config, ftfy.fix_and_explain).repair(
                pa.array([*texts[start : start + 10_000], plain], pa.string())
            )
            assert found.to_pylist() == [*expected[start : start + 10_000], plain]


@pytest.mark.parametrize(
    "text",
    [
        "他问：“下雨了吗？”我说，还没（大概）。",
        "　　第一回：ＡＢＣ１２３",
        "“It’s ‘late’,” she said — „ja“.",
        'page = page.replace("&amp;", "&")\n\tif x:  # &lt;b&gt;\n',
        "x² ½ ™ IRMÃ",
        "12 Å² and 3 Å³",
        "Ø½ pipe",
        "“IRMÃ”, disse ela.",
        "„SKELKAÐ“ — HEYIRÎ… «\xa0AMANHÃ\xa0» CAFÉ® već† GÜNÜ²",
        "It is √π.",
        "ગુજરાતી ભાષા, می‌خواهم, 👩‍🔬",
    ],
)
def test_safe_repair_leaves_good_text_alone(text):
    assert repaired([text]) == [text]


@pytest.mark.parametrize(
    ("text", "expected", "kind"),
    [
        ("Ã§ay ÅŸeker", "çay şeker", "encoding"),
        ("darbÅ³", "darbų", "encoding"),
        ("SÃ³ 20 Â°", "Só 20 °", "encoding"),
        ("3 Ã— 4", "3 × 4", "encoding"),
        ("ESTALLÃ“ la bomba, seÃ±or", "ESTALLÓ la bomba, señor", "encoding"),
        ("mill\x0bwheel\x1cand\x1fstone\ufffcdust", "mill\nwheel\nand stone dust", "control_characters"),
        ("one\r\ntwo\r\n", "one\ntwo\n", "line_breaks"),
        ("one\rtwo", "one\ntwo", "line_breaks"),
        ("\ufeffa\0b\x1b[31m", "ab", "control_characters"),
        ("ﬁne", "fine", "ligatures"),
        ("cafe\u0301", "café", "normalization"),
    ],
)
def test_damage_is_repaired_and_counted(text, expected, kind):
    repairer = Repairer(CONFIGS["safe"], FIXERS["safe"])
    assert repairer.repair(pa.array(["good", text, "", text])).to_pylist() == ["good", expected, "", expected]
    assert repairer.counts == {"documents": 2, kind: 2}


def test_entities_stay_from_the_first_tag_on():
    assert repaired(["&amp;\n<b>&amp;\n&amp;", "&amp;"], "ftfy") == ["&\n<b>&amp;\n&amp;", "&"]


SUSPICIOUS = sorted(set(badness.BADNESS_RE.pattern) | set(map(chr, [*chardata.LIGATURES, *chardata.CONTROL_CHARS])))
FRAGMENTS = st.one_of(
    st.sampled_from(SUSPICIOUS),
    st.sampled_from(
        ["\r\n", "\n", "\r", " ", "\xa0", "\u2003", "<", "&amp;", "&#13;", "&#x201c;", "Ã ", "é", "ж", "’"]
    ),
    st.sampled_from(
        ["e\u0301", "\u0323", "\u1100", "\u1161", "，", "ｶﾞ", "\u3000", "\u2028", "\x1b[0m", "\u212b", "word"]
    ),
    st.builds(
        lambda text, encoding: text.encode().decode(encoding, "replace"),
        st.text(st.characters(codec="utf-8", max_codepoint=0x3000), max_size=4),
        st.sampled_from(chardata.CHARMAP_ENCODINGS),
    ),
    st.characters(codec="utf-8"),
)
BATCHES = st.lists(st.lists(FRAGMENTS, max_size=6).map("".join), min_size=10, max_size=30)


@pytest.mark.slow
@pytest.mark.parametrize("level", CONFIGS)
@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(texts=BATCHES, longest=st.sampled_from([3, 1_000_000]))
def test_gate_equals_ftfy(level, texts, longest):
    assert_equals_ftfy(texts, CONFIGS[level]._replace(max_decode_length=longest))


@pytest.mark.slow
@pytest.mark.parametrize("level", CONFIGS)
def test_gate_equals_ftfy_on_seeded_strings_of_its_own_alphabet(level):
    rng = random.Random(0)
    alphabet = SUSPICIOUS + [*" \xa0\u2003\n\raZé山", "a mill "] * 8
    assert_equals_ftfy(["".join(rng.choices(alphabet, k=rng.randint(1, 5))) for _ in range(60_000)], CONFIGS[level])


@pytest.mark.slow
def test_gate_equals_ftfy_on_real_text():
    paths = [shared_data("web/jsonl/c4-train-head.jsonl"), shared_data("languages/paragraphs-udhr.jsonl")]
    assert_equals_ftfy(read_texts(paths), CONFIGS["safe"])


def test_a_document_larger_than_one_step_is_repaired_throughout():
    text = ("plain line\r\n" * 200_000 + "Ã§ay\n") * 4
    assert repaired(["a", text, "Ã§"]) == ["a", ("plain line\n" * 200_000 + "çay\n") * 4, "ç"]


def test_nfc_cannot_change_the_characters_that_skip_it():
    everything = "".join(map(chr, range(sys.maxunicode + 1)))
    stable = set(re.findall(f"[{NFC_STABLE}]", everything))
    decomposed = (unicodedata.normalize("NFD", character) for character in everything[:0x20000])
    assert not stable & {character for parts in decomposed for character in parts[1:]}
    assert all(unicodedata.is_normalized("NFC", it) and not unicodedata.combining(it) for it in stable)
