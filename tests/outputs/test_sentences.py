import io
from itertools import accumulate

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpusmill.base.text import pieces
from corpusmill.base.text.arrays import text_sizes
from corpusmill.outputs.common.sentences import split_column, split_sentences
from corpusmill.outputs.text.lines import write_sentences
from support.outputs import real_texts

#: Each `|` is a boundary.
CASES = [
    "天亮了。|船开了！|你来吗？",
    "他问：“下雨了吗？”|我说，还没（大概）。|走吧!|好的",
    "圆周率约为3.14。|版本２．５发布了．|真的？！|是的……",
    '他说完了。|"走吧。|天黑了。"|我们走了.|好',
    "「もう行くよ。」と彼は言った。|雨が降っている。|「本当？」|「うん。」",
    "Dr. Smith met Mr. and Mrs. J. R. Jones at St. Paul's.| They left.",
    "He joined the U.S. Navy at 9 a.m. on Jan. 5.| He lives in the U.S.| The rest is known.",
    "See Fig. 3 and No. 7, e.g. Table 2.| I said no.| Nobody came.",
    "Acme Inc. Chairman Lee sells nuts, bolts, etc.| It pays $3.50 at example.com.| So did I.| Then we left.",
    '"Why?" she asked.| "Go!"| He went...| Then he waited... and waited.',
    "It was built in 1850.[3]| He was 25.| John was older.",
    "Wait . . . what is that?| (Nobody knew.)| It was late.",
    "1. Boil the water.|\n2. Add tea.|\r\n\r\nA heading|\u2028Text",
    "Prof. Dr. Ayşe Yılmaz 2. Dünya Savaşı'nı anlattı.| İnsanlar dinledi.| Çay, şeker vb. şeyler getirdi.",
    "Şehri II. Mehmet aldı.| 19. yüzyılda büyüdü.| Bkz. Tarih bölümü.| Gelen sen.| Öyle mi?",
    "Er kam am 3. Oktober, z.B. mit dem Zug.| Sie blieb.",
    "« Il pleut. »| Elle sortit.",
    "राम घर गया।| डॉ. ए. पी. जे. कलाम आए।|क्या तुम आओगे?| धर्मक्षेत्रे ॥ १ ॥| आगे",
    "ડૉ. એમ. કે. પટેલ આવ્યા છે.| તે ઘરે ગયા.| શું તમે આવશો?",
    "আমি ভাত খাই।| সে স্কুলে যায়।",
    "அவர் வந்தார்.| திரு. குமார் சென்றார்.",
    "یہ کتاب ہے۔| هل أنت هنا؟| نعم.",
    "ის მოვიდა.| მე წავედი.",
    "Obst, z. B. Äpfel, ist da.| Es gibt u. a. Brot.| Sie gewann beim 4. Anlauf.| Er wurde 60.| Dann ging er.",
    "Das Haus wurde von dem sog. Müller erbaut, der im Dorf wohnte.| Niemand kennt seinen Namen.",
    "La casa está en la Avda. Mayor, muy cerca del mar.| Nadie vive en ella desde hace años.",
    "I am 25.| John is older.| He turned it on.| Nobody came to see the end.| Mary did.",
    "Πού είναι ο μύλος;| Είναι δίπλα στο ποτάμι.| Ήρθε ο κ. Νίκος\u037e| Ναι.",
    "The mill (Greek: Μύλος; Latin: Mola) is old; Paul said so: It is.",
    "Ջրաղացը հին է:| Գետը մոտ է:| Ժամը 12:30 է:",
    'ወፍጮው አሮጌ ነው፡፡| ወንዙ ቅርብ ነው::| እሱ "ወንዙ ቅርብ ነው።" አለ።| ወፍጮው፡አሮጌ፡ነው።',
    "ང་བོད་པ་ཡིན།| ཁོང་དགེ་རྒན་རེད། །|ང་འགྲོ།",
    "Он жил в г. Туле на ул. Лесной.| Это столица, т. е. Москва.| См. рис. 3 ниже.| Проф. Орлов ушёл.",
    "Это было в 1990 г.| Он ел рис.| Потом спал.",
    "قال د. أحمد إن الطاحونة قديمة.| نعم.",
    "Er rief: „Komm her!“| Sie kam.| »Gut.«| Er ging.",
    "1.) Grind the rye.| 2.) Sift it.",
    "a. Grind the rye.| b. Sift it.",
    "𑄌𑄋𑄴𑄟𑄳𑄦𑅁| 𑄞𑄌𑄴𑅁",
    "ᱟᱢ ᱪᱮᱫ᱾| ᱤᱧ ᱞᱟᱹᱭ᱾",
]


@pytest.mark.parametrize("case", CASES)
def test_boundaries(case):
    assert split_sentences(case.replace("|", "")) == case.split("|")


@pytest.mark.slow
@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.text(st.sampled_from('aA1I .!?…。．।"”)[]\n\r\x85\u3000字😀-'), max_size=30), max_size=4))
def test_no_character_is_lost(documents):
    sentences, counts = split_column(pa.array(["left out", *documents], pa.string()).slice(1))
    remaining = iter(sentences.to_pylist())
    for document, count in zip(documents, counts, strict=True):
        own = [next(remaining) for _ in range(count)]
        assert own == split_sentences(document)
        assert "".join(own) == document
        assert all(sentence.strip() for sentence in own) or not document.strip()


@pytest.mark.parametrize("unit", ["A line.\n", "some words ", "山水。", "😀é", " ", ". ", "?”"])
def test_a_large_document_is_split_piece_by_piece(unit, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 101)
    column, file = pa.array([unit * 200]), io.BytesIO()
    sentences, _ = split_column(column)
    assert "".join(sentences.to_pylist()) == unit * 200
    assert max(text_sizes(sentences)) <= 101
    write_sentences(column, file)
    assert "".join(file.getvalue().decode().split()) == "".join(unit.split()) * 200


@pytest.mark.parametrize(("language", "joint"), [("tr", " "), ("gu", " "), ("zh", "")])
def test_real_news_is_split_where_its_publishers_split_it(language, joint):
    """NTREX has a line for each English sentence, which translators sometimes made two. Headlines are left out."""
    expected = found = agreed = 0
    for text in real_texts(None, f"languages/{language}/ntrex-news.jsonl"):
        lines = [line.strip() for line in text.splitlines() if line.strip().rstrip("\"”’'")[-1:] in tuple(".!?。！？")]
        theirs = set(accumulate(len(joint + line) for line in lines))
        ours = set(accumulate(map(len, split_sentences(joint + joint.join(lines)))))
        expected, found, agreed = expected + len(theirs), found + len(ours), agreed + len(theirs & ours)
    assert agreed / expected > 0.98
    assert agreed / found > 0.9
