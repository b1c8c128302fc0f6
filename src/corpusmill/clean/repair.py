"""ftfy's repairs, with the same result as `ftfy.fix_text` at a small part of its cost.

ftfy works line by line, and leaves nearly all lines alone. One pattern, built from its own tables, finds every line
that it could change. Only those go through it.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable

import ftfy
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from ftfy import badness, chardata

from corpusmill.clean.arrays import Bytes, Ints, chunks, flat, line_offsets, matches, strings

CONFIGS = {
    "ftfy": ftfy.TextFixerConfig(),
    # These three would rewrite code, typographic quotes and Chinese punctuation.
    "safe": ftfy.TextFixerConfig(unescape_html=False, uncurl_quotes=False, fix_character_width=False),
}
#: Common characters that NFC never changes or combines with the one before.
NFC_STABLE = "\x00-\u02ff\u0400-\u0482\u2002-\u20cf\u3000-\u3029\u3041-\u3096\u30a0-\u30ff\u4e00-\u9fff\uff00-\uffef"
_SPACES = "\t-\r\x1c- \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"
#: For a pattern written for Python, what RE2 needs to match at least as much. Its `\s` and `\w` know ASCII only.
_FOR_RE2 = {r"\s": f"[{_SPACES}]", r"\w": r"[\w[:^ascii:]]", "^": ""}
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
_STEP_BYTES = 4_000_000


def _one_of(points: Iterable[int]) -> str:
    return "[" + "".join(f"\\x{{{point:x}}}" for point in points) + "]"


def _gate(config: ftfy.TextFixerConfig) -> str:
    """Matches each line that any step but NFC would change, unless a final CRLF is its only fault."""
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


class Repairer:
    def __init__(self, config: ftfy.TextFixerConfig) -> None:
        self._config = config
        self._gate = _gate(config)
        #: The documents changed, in all and by kind of repair.
        self.counts: Counter[str] = Counter()

    def repair(self, texts: pa.Array) -> pa.Array:
        data, offsets = flat(texts)
        bounds = self._segments(data, offsets)
        lines = strings(data, bounds)
        changed: defaultdict[str, set[int]] = defaultdict(set)
        # A few megabytes at a time, so that a huge document never exists as Python strings.
        steps = [self._fix(lines, step, bounds, offsets, texts, changed) for step in chunks(bounds, _STEP_BYTES)]
        if changed:
            data, moved = flat(pa.concat_arrays(steps))
            repaired = strings(data, moved[np.searchsorted(bounds, offsets)])
        else:
            repaired = texts
        del steps
        if (data == ord("\r")).any():
            changed["line_breaks"].update(np.flatnonzero(matches(repaired, "\r")).tolist())
            repaired = pc.replace_substring(repaired, "\r\n", "\n")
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
        unusual = np.flatnonzero(matches(lines, f"{self._gate}|[^{NFC_STABLE}]"))
        if not len(unusual):
            return unusual
        lines = lines.take(unusual)
        normal = np.array([unicodedata.is_normalized("NFC", line) for line in lines.to_pylist()])
        return unusual[matches(lines, self._gate) | ~normal]

    def _fix(
        self, lines: pa.Array, step: slice, bounds: Ints, offsets: Ints, texts: pa.Array, changed: dict[str, set[int]]
    ) -> pa.Array:
        """The lines of `step`, repaired. Adds the numbers of their documents to `changed`, by kind of repair."""
        lines, starts = lines[step], bounds[step]
        suspects = self._suspects(lines)
        documents = np.searchsorted(offsets, starts[suspects], "right") - 1
        in_html = np.zeros(len(suspects), bool)
        if self._config.unescape_html:
            # ftfy leaves entities alone from a document's first `<` on.
            first_tag = pc.find_substring(texts, "<").to_numpy()[documents]
            in_html = (first_tag >= 0) & (offsets[documents] + first_tag < starts[suspects])
        configs = self._config, self._config._replace(unescape_html=False)
        mask, replacements = np.zeros(len(lines), bool), []
        for number, line, document, html in zip(
            suspects.tolist(), lines.take(suspects).to_pylist(), documents.tolist(), in_html.tolist(), strict=True
        ):
            fixed, plan = ftfy.fix_and_explain(line, configs[html])
            if fixed != line:
                mask[number] = True
                replacements.append(fixed)
                for _, name in plan or ():
                    changed[_KINDS.get(name, "encoding")].add(document)
        return pc.replace_with_mask(lines, mask, pa.array(replacements, pa.string())) if replacements else lines
