"""ftfy's repairs, at a small part of the cost of `ftfy.fix_text`.

ftfy works line by line, and leaves nearly all lines alone. One pattern, built from its own tables, finds every line
that it could change. Only those go through it.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

import ftfy
import numpy as np
import pyarrow as pa
from ftfy import badness, chardata

from corpusmill.base.text.arrays import (
    compute,
    count_between,
    flat,
    line_offsets,
    matches,
    replaced,
    rewrite_lines,
    strings,
    values,
)
from corpusmill.base.text.numbers import Bytes, Flags, Ints, offsets_of
from corpusmill.clean.steps.measures.safe_repair import fix_safely

CONFIGS = {
    "ftfy": ftfy.TextFixerConfig(),
    # These three would rewrite code, typographic quotes and Chinese punctuation.
    "safe": ftfy.TextFixerConfig(unescape_html=False, uncurl_quotes=False, fix_character_width=False),
}
LineFixer = Callable[[str, ftfy.TextFixerConfig], ftfy.ExplainedText]
FIXERS: dict[str, LineFixer] = {"ftfy": ftfy.fix_and_explain, "safe": fix_safely}
#: Common characters that NFC never changes or combines with the one before.
NFC_STABLE = "\x00-\u02ff\u0400-\u0482\u2002-\u20cf\u3000-\u3029\u3041-\u3096\u30a0-\u30ff\u4e00-\u9fff\uff00-\uffef"
_SPACES = "\t-\r\x1c- \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"
#: For a pattern written for Python, what RE2 needs to match at least as much. Its `\s` and `\w` know ASCII only.
_FOR_RE2 = {r"\s": f"[{_SPACES}]", r"\w": r"[\w[:^ascii:]]", "^": ""}
#: Entities aside, whatever ftfy repairs lies within this many bytes of one that is not printable ASCII.
_REACH = 3
#: Where fewer than one in so many bytes are of that kind, the pattern sees only what is within their reach.
_SPARSE = 20
_KINDS = {
    "unescape_html": "html_entities",
    "fix_c1_controls": "encoding",
    "fix_latin_ligatures": "ligatures",
    "fix_character_width": "character_width",
    "uncurl_quotes": "quotes",
    "fix_line_breaks": "line_breaks",
    "remove_terminal_escapes": "control_characters",
    "remove_control_chars": "control_characters",
    "NFC": "normalization",
}


def _one_of(points: Iterable[int]) -> str:
    return "[" + "".join(f"\\x{{{point:x}}}" for point in points) + "]"


def _gate(config: ftfy.TextFixerConfig) -> str:
    """A pattern for each line that any step but NFC would change, unless a final CRLF is its only fault."""
    # RE2 has no verbose mode, so spaces and comments outside brackets go.
    mojibake = re.sub(
        r"(\[[^]]*\])|\\[sw]|\^|\s|#.*",
        lambda found: found[1] or _FOR_RE2.get(found[0], ""),
        badness.BADNESS_RE.pattern,
    )
    patterns = [mojibake, r"\r[^\n]|\r$", _one_of([*chardata.CONTROL_CHARS, *chardata.LIGATURES, 0x2028, 0x2029])]
    if config.unescape_html:
        patterns.append(chardata.HTML_ENTITY_RE.pattern)
    if config.uncurl_quotes:
        patterns += [chardata.SINGLE_QUOTE_RE.pattern, chardata.DOUBLE_QUOTE_RE.pattern]
    if config.fix_character_width:
        patterns.append(_one_of(chardata.WIDTH_MAP))
    return "|".join(patterns)


def _around(data: Bytes, bounds: Ints, found: Ints) -> tuple[Ints, pa.Array]:
    """The numbers of the lines with a byte that was `found`, and what those lines have within reach of one."""
    starts, stops = np.maximum(found - _REACH, 0), np.minimum(found + _REACH + 1, len(data))
    starts[1:] = np.maximum(starts[1:], stops[:-1])
    offsets = offsets_of(stops - starts)
    kept = np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], stops - starts)
    places = np.flatnonzero(np.diff(found.searchsorted(bounds)))
    return places, compute("take", strings(data.take(kept), kept.searchsorted(bounds)), places)


def _are_composed(lines: pa.Array) -> Flags:
    """Which lines are in NFC. Every piece of a text in NFC is in NFC."""
    composed = ~matches(lines, f"[^{NFC_STABLE}]")
    doubtful = np.flatnonzero(~composed)
    composed[doubtful] = [unicodedata.is_normalized("NFC", it) for it in compute("take", lines, doubtful).to_pylist()]
    return composed


class Repairer:
    def __init__(self, config: ftfy.TextFixerConfig, fix_line: LineFixer) -> None:
        """Take a repair for one line, which may change only lines that ftfy would."""
        self._config, self._fix_line = config, fix_line
        self._gate = _gate(config)
        #: The documents changed, in all and by kind of repair.
        self.counts: Counter[str] = Counter()

    def repair(self, texts: pa.Array) -> pa.Array:
        data, offsets = flat(texts)
        bounds = self._segments(data, offsets)
        first_tags = np.full(len(texts), -1)
        if self._config.unescape_html:
            first_tags = values(compute("find_substring", texts, pattern="<"))
        changed: defaultdict[str, set[int]] = defaultdict(set)

        def change(lines: pa.Array, chunk: slice) -> pa.Array:
            suspects = self._suspects(lines)
            starts = bounds[chunk][suspects]
            documents = np.searchsorted(offsets, starts, "right") - 1
            # ftfy leaves entities alone from a document's first `<` on.
            in_html = (first_tags[documents] >= 0) & (offsets[documents] + first_tags[documents] < starts)
            lines, kinds = self._fix(lines, suspects, in_html)
            for document, found in zip(documents.tolist(), kinds, strict=True):
                for kind in found:
                    changed[kind].add(document)
            if (flat(lines)[0] == ord("\r")).any():
                import pyarrow.compute as pc

                starts = bounds[chunk][values(pc.ends_with(lines, "\r\n"))]
                changed["line_breaks"].update((np.searchsorted(offsets, starts, "right") - 1).tolist())
                lines = pc.replace_substring(lines, "\r\n", "\n")
            return lines

        repaired = rewrite_lines(texts, bounds, change)
        self.counts["documents"] += len(set().union(*changed.values()))
        self.counts.update({kind: len(documents) for kind, documents in changed.items()})
        return repaired

    def _segments(self, data: Bytes, offsets: Ints) -> Ints:
        """Where ftfy cuts: after each line, and within lines of over a million characters."""
        bounds, limit = line_offsets(data, offsets), self._config.max_decode_length
        cuts = []
        for line in np.flatnonzero(np.diff(bounds) > limit):
            start, end = bounds[line : line + 2].tolist()
            while len(text := str(data[start:end][: 4 * limit + 4].data, "utf-8", "ignore")) > limit:
                start += len(text[:limit].encode())
                cuts.append(start)
        return np.sort(np.append(bounds, cuts)) if cuts else bounds

    def _suspects(self, lines: pa.Array) -> Ints:
        """The lines that ftfy may change, by three tests that each cost more than the one before."""
        data, bounds = flat(lines)
        odd = data - np.uint8(ord(" ")) > ord("~") - ord(" ")
        if self._config.unescape_html:
            odd |= data == ord("&")
        if np.count_nonzero(odd) * _SPARSE < len(data) and not self._config.unescape_html:
            found = np.flatnonzero(odd)
            places, lines = _around(data, bounds, found.compress(data.take(found) != ord("\n")))
        else:
            places = np.flatnonzero(count_between(odd & (data != ord("\n")), bounds))
            places = places[matches(compute("take", lines, places), f"{self._gate}|[^{NFC_STABLE}]")]
            lines = compute("take", lines, places)
        return places.compress(matches(lines, self._gate) | ~_are_composed(lines)) if len(places) else places

    def _fix(self, lines: pa.Array, suspects: Ints, in_html: Flags) -> tuple[pa.Array, list[set[str]]]:
        """The lines after ftfy has seen the suspects, and the kinds of repair that it made in each of those."""
        if not len(suspects):
            return lines, []
        configs = self._config, self._config._replace(unescape_html=False)
        replacements, kinds = [], []
        for line, html in zip(compute("take", lines, suspects).to_pylist(), in_html.tolist(), strict=True):
            fixed, plan = self._fix_line(line, configs[html])
            replacements.append(fixed)
            kinds.append({_KINDS.get(name, "encoding") for _, name in plan or () if fixed != line})
        mask = np.zeros(len(lines), bool)
        mask[suspects] = True
        return replaced(lines, mask, pa.array(replacements, pa.string())), kinds
