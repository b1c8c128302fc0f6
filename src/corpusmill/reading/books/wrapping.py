"""Hard-wrapped prose back into paragraphs. Verse, lists and tables keep their lines."""

import re
from collections.abc import Iterator
from itertools import pairwise
from statistics import mode
from textwrap import dedent

from corpusmill.base.text.scripts import CJK_LETTERS_AND_MARKS

_TRAILING_SPACE = re.compile(r"[ \t\u3000](?<![ \t\u3000]{2})[ \t\u3000]*+\n")
_BLANK_LINES = re.compile(r"\n\n+")
_UNSPACED = re.compile(f"[{CJK_LETTERS_AND_MARKS}]")
_LOWER_CASE_START = re.compile(r"\n[a-z]")
_FIRST_LETTER = re.compile(r"[^\W_]")
_STOPS = (*".,;:!?\"'”’»)。，；：！？」』．", "--", "—")
#: Of wrapped lines; half as many for Chinese. Lines of twice this length are paragraphs already.
_MAX_WIDTH = 80
#: A book of prose is wrapped at this width or more.
_PROSE_WIDTH = 64
#: Verse that starts its lines in lower case is narrower than this, and even an indented letter is wider.
_VERSE_WIDTH = 46


def unwrap(text: str) -> str:
    """Paragraphs on one line each, with a blank line between them."""
    sample = _trimmed("".join(text[start : start + 5000] for start in range(0, len(text), max(5000, len(text) // 20))))
    glimpse = sample[:: 1 + len(sample) // 5000]
    unspaced = len(_UNSPACED.findall(glimpse)) > len(glimpse) / 4
    lengths = sorted(map(len, filter(None, sample.split("\n")))) or [0]
    width = min(lengths[len(lengths) * 9 // 10], _MAX_WIDTH // 2 if unspaced else _MAX_WIDTH)
    double_spaced, join_lines = _is_double_spaced(sample, width), _unspaced_block if unspaced else _block
    joined = []
    for stretch in filter(None, map(_trimmed, _stretches(text, "\n" * (4 if double_spaced else 2)))):
        blocks = _BLANK_LINES.split(stretch.replace("\n\n", "\n") if double_spaced else stretch)
        joined.append("\n\n".join(join_lines(block, width) for block in blocks))
    return "\n\n".join(joined)


def _stretches(text: str, gap: str) -> Iterator[str]:
    """The text in stretches of about a megabyte, cut between paragraphs, so that no step copies all of a huge book."""
    start = 0
    while (end := text.find(gap, start + 1_000_000)) >= 0:
        yield text[start:end]
        start = end
    yield text[start:]


def _trimmed(text: str) -> str:
    if " \n" in text or "\u3000" in text or "\t" in text:
        text = _TRAILING_SPACE.sub("\n", text)
    return text.rstrip().lstrip("\n")


def _is_double_spaced(sample: str, width: int) -> bool:
    """Whether it has a blank line after every line, and more than one between paragraphs."""
    blocks = _BLANK_LINES.split(sample)
    cut_off = sum(len(block) > 0.8 * width and not block.endswith(_STOPS) for block in blocks if "\n" not in block)
    single = sum("\n" not in block for block in blocks)
    return cut_off > max(10, len(blocks) / 4) and single > 0.9 * len(blocks) and "\n\n\n" in sample


def _block(block: str, width: int) -> str:
    *lines, last = block.split("\n")
    if not lines:
        return last.strip()
    if max(map(len, lines)) > 2 * _MAX_WIDTH:
        return block
    if min(map(len, lines)) >= 0.7 * width and "\n " not in block and _LOWER_CASE_START.search(block):
        return _join(block)  # Nine paragraphs in ten.
    lines = dedent(block).split("\n")
    if not _is_prose(lines, width, indented=block[0] == " " and "\n " in block):
        return _join_runovers(lines, width)
    # Some books mark a new paragraph by a short line or an indent alone.
    paragraphs = [[lines[0]]]
    for before, line in pairwise(lines):
        ended = before.endswith(_STOPS) and not _starts_lower(line)
        if ended and (len(before) < 0.6 * width or (_indent(line) > _indent(before) and before is not lines[0])):
            paragraphs.append([])
        paragraphs[-1].append(line)
    return "\n".join(_join("\n".join(map(str.strip, paragraph))) for paragraph in paragraphs)


def _is_prose(lines: list[str], width: int, *, indented: bool) -> bool:
    wrapped, continued = lines[:-1], lines[1:]
    if 2 * sum("    " in line.lstrip() or "....." in line or "|" in line for line in lines) > len(lines):
        return False
    lower_case = sum(map(_starts_lower, continued))
    stopped = sum(line.endswith(_STOPS) for line in wrapped)
    cased = any(line.upper() != line.lower() for line in continued)
    if cased and not lower_case:
        # Every line has a capital: verse, unless names and sentences happen to start the lines of full ones.
        all_full = min(map(len, wrapped)) >= 0.8 * width and width >= _PROSE_WIDTH
        return all_full and not indented and (len(lines) < 4 or 2 * stopped < len(wrapped))
    if 3 * lower_case >= 2 * len(continued) and 5 * sum(len(line) >= 0.8 * width for line in wrapped) >= 4 * len(
        wrapped
    ):
        return True
    margin = mode(map(_indent, continued))
    if 3 * sum(abs(_indent(line) - margin) > 1 for line in continued) > len(continued):
        return False
    if len(lines) > 4 and cased and 4 * lower_case < len(continued):
        return False
    full = _VERSE_WIDTH if indented else min(0.65 * width, _VERSE_WIDTH)
    if 2 * sum(len(line) >= full for line in wrapped) >= len(wrapped):
        return True
    return not indented and lower_case == len(continued) and 4 * stopped < len(wrapped)


def _join_runovers(lines: list[str], width: int) -> str:
    """Keep the lines of verse, but mend one that was too long and ran over into an indented remainder."""
    kept, indent = [lines[0]], _indent(lines[0])
    for before, line in pairwise(lines):
        if len(before) >= max(0.7 * width, _VERSE_WIDTH) and _indent(line) > indent and _starts_lower(line):
            kept.append(f" {line.strip()}")
        else:
            kept.append(f"\n{line}")
            indent = _indent(line)
    return "".join(kept)


def _join(block: str) -> str:
    if "-\n" in block:
        block = re.sub(r"-(?<=\S-)\n", "-", block)  # A compound or a dash: Gutenberg does not hyphenate.
    if "—\n" in block:
        block = re.sub(r"—(?<=\S—)\n", "—", block)
    block = block.replace("\n", " ").strip()
    return " ".join(filter(None, block.split(" "))) if "  " in block else block


def _unspaced_block(block: str, width: int) -> str:
    """Chinese or Japanese lines, joined. A full line runs on unless an indent starts a paragraph."""
    lines = block.split("\n")
    # In a very short text, the longest line says nothing about the width.
    narrow = width < 20
    is_verse = narrow and len(lines) > 2 and all(line.endswith(_STOPS) for line in lines)
    pieces = [lines[0].strip()]
    for before, line in pairwise(lines):
        full = len(before) >= (0.85 if before.endswith(_STOPS) else 0.7) * width or narrow
        new_paragraph = _indent(line) > _indent(before) and (before.endswith(_STOPS) or line[0] == "\u3000")
        if is_verse or not full or len(before) > _MAX_WIDTH or new_paragraph:
            pieces.append("\n")
        elif before[-1].isascii() and before[-1].isalpha() and line[0].isascii():
            pieces.append(" ")
        pieces.append(line.strip())
    return "".join(pieces)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _starts_lower(line: str) -> bool:
    letter = _FIRST_LETTER.search(line)
    return bool(letter and letter[0].islower())
