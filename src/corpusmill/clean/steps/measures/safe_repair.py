"""ftfy's repair of one line, held back where it would harm clean text."""

from collections import Counter

import ftfy
import regex

#: A word in ordinary letter case with a sign after it. `Å²` and `IRMÃ”` are also what the UTF-8 of `Ų` and `IRMÔ` looks
#: like in Windows-1252. Hardly a word ends in `Â`, or is `Ã` with one letter at most before it.
_READS_WELL = regex.compile(
    r"""(?<![\p{L}\p{M}])(?:\p{Lu}++|\p{Lu}?\p{Ll}++)(?<![Â\x00-\x7f]|(?<!\p{L})\p{L}?Ã)
    (?:[²³¹¼½¾°±µ®™†‡·…“”‘’»›]++(?!\p{L})|[–—\xa0\xad])
    |(?<!\p{L})[√≈][πµΩ∞](?!\p{L})""",
    regex.VERBOSE,
)
_NOT_ASCII = regex.compile(r"[^\x00-\x7f]")
#: ftfy deletes these, though they part words.
_SEPARATORS = str.maketrans("\x0b\x1c\x1d\x1e\x1f", "\n\n\n\n ")
_OBJECT_BETWEEN_WORDS = regex.compile(r"(?<=\w)\ufffc+(?=\w)")


def fix_safely(line: str, config: ftfy.TextFixerConfig) -> ftfy.ExplainedText:
    parted = _OBJECT_BETWEEN_WORDS.sub(" ", line.translate(_SEPARATORS))
    rest, found = _READS_WELL.subn("x", parted)
    # Real mojibake goes on beyond those words.
    if found and Counter(_NOT_ASCII.findall(rest)) <= Counter(ftfy.fix_encoding(parted, config)):
        config = config._replace(fix_encoding=False)
    fixed, plan = ftfy.fix_and_explain(parted, config)
    steps = [ftfy.ExplanationStep("apply", "remove_control_chars")] * (parted != line)
    return ftfy.ExplainedText(fixed, steps + (plan or []))
