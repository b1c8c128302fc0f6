"""What Project Gutenberg's volunteers added inside the markers: credits, notes and placeholders for pictures."""

import re

#: Splitting keeps the gaps, since a wide one ends a note.
_GAP = re.compile(r"(\n(?:[ \t]*+\n)++)")
_WHO = r"(?:transcriber|scanner|preparer|producer|redactor|proofreader|executive director|e-?text editor)"
_BRACKETED = re.compile(
    rf"\[[ _*]*+(?:(?:original )?{_WHO}|project gutenberg|picture:)(?:[^\[\]]|\[[^\[\]]{{0,80}}+\]){{0,3000}}+\]", re.I
)
_ILLUSTRATION = re.compile(r"\[Illustration[:.]?\s*+([^\[\]]{0,2000}+)\]")
_WORLD_LIBRARY = re.compile(r"<<THIS ELECTRONIC VERSION[^<>]{0,1000}+>>")
#: No book of the public domain says these.
_ABOUT_GUTENBERG = re.compile(
    r"Proje[ck]?t\s++Gutenberg|PROJECT\s++GUTENBERG|gutenberg\.(?:org|net)|PG EBOOK#|\[Etext #"
)
#: Nor these, but a recent one might, so they count at its very start only.
_ABOUT_THE_FILE = re.compile(
    r"\be-?(?:text|book)s?\b|proofread|pgdp|gutenberg[\s-]+proje[ck]t|https?://|\bwww\b|\w@[\w-]+\.\w|\bhtml\b"
    r"|\bascii\b|World Library|Internet Archive|anonymous volunteer|produced from (?:images|scans)",
    re.IGNORECASE,
)
_CREDIT = re.compile(
    r"\s*+(?:(?:produced|prepared|transcribed|scanned|typed|digiti[sz]ed|proofed|text scanned)(?: and \w+)?"
    r" (?:by|from)\b(?! (?-i:(?:the|a|his|her|their) [a-z]))"
    r"|(?:credits|title|author|release date|posting date|language|character set encoding):|[-=* ]+\Z)",
    re.IGNORECASE,
)
_NOTE_HEADING = re.compile(
    rf"[\s_*=+|-]*+(?:(?:original )?{_WHO}['’]?s?['’]? (?:notes?|comments?|amendments)|notes? on the e-?text"
    r"|[\w ]{0,50}by the (?:etext )?transcriber|anmerkungen zur transkription|notes? (?:de|sur la) transcription"
    r"|notes? du transcripteur|notas? del transcriptor)\b",
    re.IGNORECASE,
)
_NOTE_WORDS = re.compile(
    r"\b(?:e-?text|text|spelling|italic|punctuat|typo|error|edition|print|bracket|footnote|transcri|hyphen|ascii"
    r"|capitaliz|original|gutenberg|translation|margin)",
    re.IGNORECASE,
)
_TITLE = re.compile(
    r"[ \t]*+(?i:chapter|book|part|preface|introduction|contents)\b.*|[^a-z]*[A-Z]{3}[^a-z]*|\w.{0,60}\w"
)
_STORY = re.compile(r"(?:THE END|The End|FINIS|FIN|ENDE|CHAPTER [IVXLC0-9]+)\.?")
_BANNER = re.compile(r"\*+ ?The Project Gutenberg E-?text of .*\*")
#: The reach of a book's front and back matter.
_EDGE_CHARS = 20_000
_CREDIT_CHARS = 1500


def drop_bracketed(text: str) -> str:
    """Remove the notes, notices and places of pictures that stand in brackets anywhere in a book."""
    text = _BRACKETED.sub("", _WORLD_LIBRARY.sub("", text))
    return _ILLUSTRATION.sub(r"\1", text)


def drop_notes(text: str) -> str:
    """Remove whole paragraphs: credits and notes near the edges, and whatever is about Project Gutenberg."""
    pieces = _GAP.split(text)
    paragraphs, gaps = pieces[::2], [*pieces[1::2], ""]
    paragraphs[0], paragraphs[-1] = paragraphs[0].lstrip("\n"), paragraphs[-1].rstrip("\n")
    dropped = _front_notes(paragraphs, gaps) | _back_notes(paragraphs, gaps, len(text))
    if "utenberg" in text or "GUTENBERG" in text:
        dropped |= {index for index, paragraph in enumerate(paragraphs) if _is_about_gutenberg(paragraph)}
    kept = (index for index, paragraph in enumerate(paragraphs) if paragraph and index not in dropped)
    return "".join(piece for index in kept for piece in (paragraphs[index], gaps[index]))


def _is_about_gutenberg(paragraph: str) -> bool:
    # A long paragraph is a book without blank lines, of which one line has the name.
    return len(paragraph) < 2 * _CREDIT_CHARS and bool(_ABOUT_GUTENBERG.search(paragraph))


def _front_notes(paragraphs: list[str], gaps: list[str]) -> set[int]:
    dropped: set[int] = set()
    kept_chars = 0
    for index, paragraph in enumerate(paragraphs):
        if kept_chars > _EDGE_CHARS:
            break
        if index in dropped:
            continue
        if kept_chars < _CREDIT_CHARS and _BANNER.fullmatch(paragraph):  # The oldest files start the work with one.
            dropped.update(range(index + 1))
        elif len(paragraph) < _CREDIT_CHARS and _NOTE_HEADING.match(paragraph):
            dropped.update(range(index, _end_of_note(paragraphs, gaps, index)))
        elif len(paragraph) < _CREDIT_CHARS and (
            # Further in, "Produced by" may be a play's own words.
            (not kept_chars and _CREDIT.match(paragraph))
            or (kept_chars < _CREDIT_CHARS and (_ABOUT_THE_FILE.search(paragraph) or _is_about_gutenberg(paragraph)))
        ):
            dropped.add(index)
            if paragraph.rstrip().endswith(":") and gaps[index].count("\n") == 2:  # The name follows.
                dropped.add(index + 1)
        else:
            kept_chars += len(paragraph.strip())
    return dropped


def _end_of_note(paragraphs: list[str], gaps: list[str], start: int) -> int:
    """Where a note ends: with its last paragraph about the edition, before a wide gap or a title."""
    end = start + 1
    for index in range(start + 1, len(paragraphs)):
        after_bare_heading = index == start + 1 and len(paragraphs[start].strip()) < 40
        if not after_bare_heading and (
            gaps[index - 1].count("\n") > 2 or _TITLE.fullmatch(paragraphs[index]) or index > end + 3
        ):
            break
        if _NOTE_WORDS.search(paragraphs[index]) and len(paragraphs[index]) < _CREDIT_CHARS:
            end = index + 1
    return end


def _back_notes(paragraphs: list[str], gaps: list[str], total_chars: int) -> set[int]:
    """A section of notes runs to the end, with its list of corrections. A note within the story ends sooner."""
    dropped: set[int] = set()
    seen, story_goes_on = 0, False
    for index in reversed(range(len(paragraphs))):
        paragraph = paragraphs[index]
        if (seen := seen + len(paragraph)) > min(_EDGE_CHARS, total_chars / 2):
            break
        if len(paragraph) < _CREDIT_CHARS and _NOTE_HEADING.match(paragraph):
            is_section = not story_goes_on and (len(paragraph.strip()) < 60 or seen < _CREDIT_CHARS)
            dropped.update(range(index, len(paragraphs) if is_section else _end_of_note(paragraphs, gaps, index)))
        story_goes_on |= bool(_STORY.fullmatch(paragraph.strip()))
    return dropped
