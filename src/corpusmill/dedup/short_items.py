"""Which short texts of an evaluation item could tell it, when a document has one as a whole line.

Answers, names, headings and everyday phrases stand on a line of their own in pages that know nothing of the item.
"""

import regex

from corpusmill.dedup.evalfiles import Item

#: Any longer text has the words for a run.
_MOST_CHARS = 200
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_QUESTION = regex.compile(r"[?？؟\u037e]\W*$")
#: Headings and names leave only shorter words in lower case. A script without capitals does not show them.
_LOWER_CASE_WORD = regex.compile(r"\b\p{Ll}\p{L}{3}|\p{Lo}")
_SENTENCE_END = regex.compile(r"\p{Ll}\p{Sentence_Terminal}\s*$")
#: English words of small talk, of tests and of the furniture of web pages. A text that has no others is stock wording.
_EVERYDAY = """
    a about above all am an and any are as at be been below both but by can could d did didn do does doesn don for from
    had has have he her here him his how i if in is isn it its ll m me more most much my neither no none nor not now of
    on one or other our out re s she should so t than that the their them then there these they this those to too up us
    ve very was we were what when where which who why will with would yes you your
    again come find get go going good got happen happened happens help know let like look matter mean name need next
    please really right said say see sure take tell thank thanks think try want work works
    answer best choose correct enough false following given incorrect information question questions statement
    statements true
    account advertisement article asked author back click closed comment comments conditions contact content contents
    continue cookies email facebook follow forgot frequently helpful home learn leave link log main menu navigation
    newsletter page password policy post posts privacy read reading related reply reserved rights share sign site skip
    story subscribe table terms top twitter use
"""
_EVERYDAY_WORDS = frozenset(_EVERYDAY.split())


def asks(text: str) -> bool:
    """Whether it ends in a question mark."""
    return bool(_QUESTION.search(text))


def telling_texts(item: Item) -> list[str]:
    """The short ones among an item's questions, its longest field and its whole, without any stock wording."""
    if item.is_tail:
        return []
    fields = item.fields
    questions = (field for field in fields if len(field) <= _MOST_CHARS and asks(field))
    texts = dict.fromkeys([*questions, max(fields, key=len), "\n".join(fields)])
    return [text for text in texts if len(text) <= _MOST_CHARS and not _is_heading(text) and not _is_everyday(text)]


def _is_heading(text: str) -> bool:
    """Whether it is capitalised as a heading or a name is, and is neither a question nor a sentence."""
    has_capitals = text != text.lower()
    return has_capitals and not (asks(text) or _SENTENCE_END.search(text) or _LOWER_CASE_WORD.search(text))


def _is_everyday(text: str) -> bool:
    return _EVERYDAY_WORDS.issuperset(_WORD.findall(text.lower()))
