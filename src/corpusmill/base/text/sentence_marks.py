"""The marks that end a sentence, in any script."""

import regex

_CHARACTERS = "".join(map(chr, range(0x80, 0xD800))) + "".join(map(chr, range(0xE000, 0x1_E000)))
#: Unicode's `Sentence_Terminal` beyond ASCII, and what it lacks: Tibetan's shad and Greek's question mark.
OTHER_STOPS = "".join(regex.findall(r"\p{Sentence_Terminal}", _CHARACTERS)) + "།༎\u037e"
#: Marks that end a sentence only after a letter of this script. Most are typed for one that keyboards lack.
STAND_INS = {"Greek": (";",), "Armenian": (":",), "Ethiopic": ("፡፡", "::")}
#: Patterns for RE2 and `regex`: one of those with its letter; and what may follow a line's last mark unseen.
STAND_IN = "|".join(rf"\p{{{script}}}[»”]? ?(?:{'|'.join(marks)})" for script, marks in STAND_INS.items())
UNSEEN = r"(?: ?\p{Cf})*"
#: Tibetan writes no shad after these letters, and Thai and Lao end their sentences with a space alone.
UNMARKED_END = r"[ཀགཤ\p{Thai}\p{Lao}]"
