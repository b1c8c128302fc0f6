"""Books: boilerplate, producers' notes, encodings and line wrapping."""

import random
import textwrap
from collections import Counter, defaultdict

import pytest

from corpusmill.base.text.encoding import decode
from corpusmill.reading.books.gutenberg import read_book
from support.data import shared_data

START = "*** START OF THE PROJECT GUTENBERG EBOOK MILL ***\n"
END = "\n*** END OF THE PROJECT GUTENBERG EBOOK MILL ***\nTerms"
SMALL_PRINT = "***START**THE SMALL PRINT!**FOR PUBLIC DOMAIN ETEXTS**START***\nTerms\n"
SMALL_PRINT += "*END*THE SMALL PRINT! FOR PUBLIC DOMAIN ETEXTS*Ver.04.29.93*END*\n"
STORY = "The wheel turned all day."
PROSE = " ".join(["The miller watched the water run under the wheel, and thought of nothing in particular."] * 6)
WRAPPED = textwrap.fill(PROSE, 70)


def read(text, encoding=None):
    counts = defaultdict(Counter)
    data = text if isinstance(text, bytes) else text.encode()
    return read_book(data, file="mill.txt", encoding=encoding, counts=counts), counts["books"]


def body(text):
    return read(START + text + END)[0].text


def test_a_book_is_what_stands_between_its_markers():
    book, counts = read(
        "Notice\r\n*** START OF THIS PROJECT GUTENBERG EBOOK MILL ***\r\nThe wheel\r\nturned.\r\n"
        "*** END OF THE PROJECT GUTENBERG EBOOK MILL ***\r\nTerms"
    )
    assert (book.text, counts) == ("The wheel turned.", {"with_markers": 1})


def test_a_book_without_markers_is_kept_whole_and_counted():
    book, counts = read("Produced by the river.\n\nThe wheel\nturned.\n")
    assert (book.text, counts) == ("Produced by the river.\n\nThe wheel turned.", {"without_markers": 1})


def test_nothing_between_the_markers_is_an_empty_book():
    assert read(START + END)[0].dropped == "empty"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Notice\n***start of this copyrighted Project Gutenberg eBook Mill***\n", END.lower()),
        ("Notice\n *** START OF THE PROJECT GUTENBERG EBOOK THE MILL\nON THE RIVER ***\n", END),
        ("Notice\n" + SMALL_PRINT, ""),
        ("Notice\n" + SMALL_PRINT + "Title: Mill\n" + START, END),
        ("Notice\n" + START, END + "\n" + SMALL_PRINT),
        ("", "\n\nEnd of Project Gutenberg's Mill\n\n" + SMALL_PRINT),
        ("", "\n\nEnd of this Project Gutenberg Etext of Mill\n\nSee also our other files."),
        (START, '\n\nEnde dieses Projekt Gutenberg Etextes "Mühle"' + END),
        (START, "\n\nFin de Project Gutenberg, Moulin" + END),
        (START, "\n\n*** START: FULL LICENSE ***\nTerms"),
        ("The Project Gutenberg EBook of Mill\n\nThis eBook is for the use of anyone anywhere.\n\nTitle: Mill\n\n", ""),
        (START + "Produced by Ann Lee and the Online\nDistributed Proofreading Team\n\n", END),
        (START + "E-text prepared by Ann Lee\n\nNote: there is an HTML version.\n\n", END),
        (START + "Produced by:\n\nAnn Lee\n1 Mill Road\n\n\n", END),
        (START + "Transcriber's Note:\n\nItalics are marked.\n\nSpelling is as printed.\n\n", END),
        (START + "[Transcriber's note: one [sic] is added.]\n\n[Illustration]\n\n", END),
        (START, "\n\n<<THIS ELECTRONIC VERSION IS\nCOPYRIGHT BY WORLD LIBRARY>>" + END),
    ],
)
def test_every_generation_of_boilerplate_goes(before, after):
    assert read(before + STORY + after)[0].text == STORY


def test_closing_notes_go_but_a_note_in_the_story_takes_nothing_along():
    story, joined = f"{WRAPPED}\n\n" * 9, f"{PROSE}\n\n" * 9
    assert body(f"{story}Transcriber's Notes\n\nteh => the\n\npage 4: comma added") == joined.strip()
    assert body(f"{story}Transcriber's note: a page is lost.\n\n{STORY}\n\nTHE END") == f"{joined}{STORY}\n\nTHE END"


def test_a_collection_keeps_every_work():
    story = f"{WRAPPED}\n\n" * 5
    assert body(f"One.\n\nEnd of this Project Gutenberg Etext of One\n\n{story}").count(PROSE) == 5
    assert read(f"Notice\n{START}One.{END}\nNotice\n{START}Two.{END}")[0].text == "One.\n\nTwo."


def test_a_plays_own_credits_stay():
    assert body("THE MILL\n\nProduced by Ann Lee at the Empire Theatre").endswith("Empire Theatre")
    assert body("Produced by the mill, the flour was grey.")


@pytest.mark.parametrize(
    ("declared", "actual", "text"),
    [("ISO-8859-1", "utf-8", "山水 çay"), ("ISO-8859-1", "cp1252", "“Müller”"), ("ISO-8859-2", "iso8859-2", "łódź")],
)
def test_the_declared_encoding_counts_unless_the_body_is_utf8(declared, actual, text):
    assert read(f"Character set encoding: {declared}\n{START}{text}{END}".encode(actual))[0].text == text


def test_metadata():
    header = "Title: The Mill\n       A Story\n\nAuthor: Ann Lee\n\nRelease Date: 2001 [EBook #12]\nLanguage: English\n"
    book, _ = read(header + START + STORY + END)
    assert book.title == "The Mill A Story"
    assert book.meta == {"title": "The Mill A Story", "author": "Ann Lee", "language": "English", "id": "12"}
    old, _ = read("**The Project Gutenberg Etext of The Mill, by Ann Lee**\n" + SMALL_PRINT + STORY)
    assert old.meta == {"title": "The Mill", "author": "Ann Lee"}


VERSE = {
    "capitals": "The wheel goes round,\nThe stones grind slow\nAnd all the ground\nIs white as snow.",
    "couplet": "The wheel goes round\nWithout a sound.",
    "lower case": "la rueda gira,\nel agua pasa,\ny el molinero\nvuelve a su casa.",
    "indents": "The wheel goes round,\n  and round again;\nThe stones grind slow\n  the yellow grain.",
    "table": "barley        4 sacks\nflax          2 sacks",
}


@pytest.mark.parametrize("indent", ["", "    "])
@pytest.mark.parametrize("verse", VERSE.values(), ids=VERSE)
def test_prose_is_joined_and_verse_left_alone(verse, indent):
    assert body(f"{WRAPPED}\n\n{textwrap.indent(verse, indent)}\n\n{WRAPPED}") == f"{PROSE}\n\n{verse}\n\n{PROSE}"


def test_a_book_of_verse_alone_keeps_its_lines():
    assert body(VERSE["capitals"]) == VERSE["capitals"]


def test_other_shapes_of_prose():
    letter = textwrap.indent(textwrap.fill(PROSE, 58), "    ")
    assert body(f"{WRAPPED}\n\n{letter}\n\nNORA.\n{WRAPPED}") == f"{PROSE}\n\n{PROSE}\n\nNORA.\n{PROSE}"
    assert body(f"{PROSE}\n{PROSE}") == f"{PROSE}\n{PROSE}"
    assert body("a well-\nknown mill--\nand old") == "a well-known mill--and old"
    assert body("\n\n\n\n".join([WRAPPED.replace("\n", "\n\n")] * 5)) == "\n\n".join([PROSE] * 5)


def test_chinese_is_joined_without_spaces():
    assert body("山水之间有一座\n古老的磨坊。") == "山水之间有一座古老的磨坊。"
    paragraph = "山水之间有一座古老的磨坊，水车日夜不停地转动。" * 5
    wrapped = textwrap.fill("　　" + paragraph, 30)
    poem = "白日依山尽，\n黄河入海流。"
    assert body(f"{wrapped}\n{wrapped}\n\n{poem}") == f"{paragraph}\n{paragraph}\n\n{poem}"


def test_unwrapping_changes_nothing_but_white_space():
    rng = random.Random(0)
    pieces = [
        "mill ",
        "Wheel",
        "山水",
        "。",
        ".",
        "-",
        "\n",
        "\n\n",
        "  ",
        "\t",
        "　",
        "\r\n",
        "\x0c",
        "\xa0",
        "x" * 50,
    ]
    for _ in range(2000):
        text = "".join(rng.choices(pieces, k=rng.randrange(40)))
        assert "".join(read(text)[0].text.split()) == "".join(text.split())


LICENCE = (
    "gutenberg",
    "small print!",
    " etext",
    " ebook",
    "redistribute this",
    "pgdp",
    "proofreading",
    "world library",
)
#: The first and last words of books whose edges are hard to find.
EDGES = {
    "en/1-0.txt": ("THE DECLARATION OF INDEPENDENCE", "better angels of our nature."),
    "en/1112.txt": ("The Complete Works of William Shakespeare", "THE END"),
    "en/2264.txt": ("The Tragedie of Macbeth", "THE TRAGEDIE OF MACBETH."),
    "en/70000-0.txt": ("WAKEMAN’S", "THE END."),
    "en/lvthn10.txt": ("LEVIATHAN", "FINIS"),
    "en/repub11.txt": ("THE REPUBLIC", "which we have been describing."),
    "de/2229-8.txt": ("Faust: Der Tragödie", "Heinrich!"),
    "de/8effi10.txt": ("Effi Briest", "ein zu weites Feld.«"),
    "fr/4650-8.txt": ("OEUVRES", "FIN DE CANDIDE."),
    "zh/27166-0.txt": ("《魯迅︰吶喊》", "以免遺忘。"),
}


@pytest.mark.parametrize(("name", "edges"), EDGES.items())
def test_real_books_keep_their_opening_and_ending(name, edges):
    text = read(shared_data(f"books/{name}").read_bytes())[0].text
    assert edges[0] in text[:100]
    assert text.endswith(edges[1])


@pytest.mark.slow
def test_real_books_lose_their_licence_and_little_else():
    paths = sorted(shared_data("books").glob("*/*.txt"))
    assert paths
    for path in paths:
        data = path.read_bytes()
        text = read(data)[0].text
        assert not list(filter(text.lower().__contains__, LICENCE)), path
        # The longest licence, with the longest notes, has under 30,000 characters other than white space.
        assert len("".join(decode(data, None).split())) - len("".join(text.split())) < 30_000, path
