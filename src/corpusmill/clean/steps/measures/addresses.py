"""Replacing e-mail and IP addresses with ones that are reserved for examples."""

import ipaddress
from collections import Counter
from collections.abc import Callable, Collection
from functools import partial

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc
import regex

from corpusmill.base.text import arrays
from corpusmill.base.text.scripts import IDEOGRAPH, UNSPACED_LETTER

EMAIL, IPV4, IPV6 = "email@example.com", "192.0.2.1", "2001:db8::1"

#: Not of the scripts that touch an address without a space, as Chinese does on both sides.
_LETTER = rf"[[\p{{L}}\p{{M}}]--[\p{{Hangul}}ー{IDEOGRAPH}{UNSPACED_LETTER}]]"
_NAME, _LABEL = rf"[{_LETTER}0-9_.%+\-]", rf"[{_LETTER}0-9\-]{{1,63}}+"
_EMAIL = regex.compile(
    rf"""(?<!{_NAME}){_NAME}{{1,64}}+@
    (?![0-9]+(?:\.[0-9]+)?x\.|v?[0-9]+\.[0-9]+\.)  # A picture's scale, as in icon@2x.pdf, or a package's version.
    (?:{_LABEL}\.){{1,8}}
    (?!(?:png|jpe?g|gif|svg|webp|avif)\b)
    (?:xn--[a-z0-9\-]{{1,59}}|[a-z]{{2,24}}|[{_LETTER}--[a-z]]{{2,24}})(?![a-z0-9_])""",
    regex.VERBOSE | regex.IGNORECASE | regex.VERSION1,
)
#: After these, four numbers are a version or a place in a text.
_NUMBERED = (
    r"v|ver|versi\w{1,3}|versão|wersj\w|верси\w|release|build|rev|revision|firmware|kernel|update|patch|sec|sect"
    r"|sections?|chapter|clause|paragraph|article|annex|appendix|table|fig|figure|abschnitt|kapitel|пункт\w{0,2}"
)
_IP = regex.compile(
    rf"""(?<![a-z0-9_.])(?:[0-9]{{1,3}}\.){{3}}[0-9]{{1,3}}(?![a-z0-9_]|\.[0-9])
        (?<!(?:\b(?:{_NUMBERED})|§|版本|バージョン)[.:：=]?\s?["']?[0-9.]{{7,15}})
    |(?<![a-z0-9_])[23][0-9a-f]{{3}}(?<!(?:\b[0-9a-f]{{1,4}}|:):.{{4}})  # Not in the middle of a longer run of groups.
        (?::[0-9a-f]{{0,4}}){{1,6}}:[0-9a-f]{{1,4}}(?!:?[a-z0-9_])""",
    regex.VERBOSE | regex.IGNORECASE,
)
_JSON_STRING = regex.compile(r'"(?:[^"\\]++|\\.)*+"')


def _public_ip(found: regex.Match[str]) -> str:
    """What stands for an address. Private and loopback ones stay, since they name nobody and manuals need them."""
    try:
        address = ipaddress.ip_address(found[0])
    except ValueError:
        return found[0]
    return (IPV4 if address.version == 4 else IPV6) if address.is_global and not address.is_multicast else found[0]


#: For each kind: what RE2 must find in a line before Python looks at it, and how to mask that line.
_KINDS: dict[str, tuple[str, Callable[[str], str]]] = {
    "email": (r"@[^\s@.]+\.", partial(_EMAIL.sub, EMAIL)),
    "ip": (r"\d\.\d+\.\d+\.\d|[23][[:xdigit:]]{3}:[[:xdigit:]]*:", partial(_IP.sub, _public_ip)),
}


def mask_text(text: str, kinds: Collection[str]) -> str:
    for kind in sorted(kinds):
        _, replace = _KINDS[kind]
        text = replace(text)
    return text


def mask(texts: pa.Array, kinds: Collection[str], counts: Counter[str]) -> pa.Array:
    """The texts with their addresses masked. `counts` gets the changed ones, as `masked_email` and `masked_ip`."""
    data, offsets = arrays.flat(texts)
    bounds = arrays.line_offsets(data, offsets)
    changed = {kind: np.zeros(len(bounds) - 1, bool) for kind in sorted(kinds)}

    def change(lines: pa.Array, chunk: slice) -> pa.Array:
        for kind, flags in changed.items():
            hint, replace = _KINDS[kind]
            if (hinted := arrays.matches(lines, hint)).any():
                replaced = pa.array([replace(line) for line in lines.filter(hinted).to_pylist()], pa.string())
                flags[chunk][hinted] = arrays.values(pc.not_equal(lines.filter(hinted), replaced))
                lines = pc.replace_with_mask(lines, hinted, replaced)
        return lines

    masked = arrays.rewrite_lines(texts, bounds, change)
    for kind, flags in changed.items():
        counts[f"masked_{kind}"] += int(np.count_nonzero(arrays.count_between(flags, np.searchsorted(bounds, offsets))))
    return masked


def mask_fields(objects: pa.Array, kinds: Collection[str]) -> pa.Array:
    """JSON objects, with the addresses in all their strings masked."""

    def masked(string: regex.Match[str]) -> str:
        value = orjson.loads(string[0])
        return string[0] if (changed := mask_text(value, kinds)) == value else orjson.dumps(changed).decode()

    hinted = arrays.any_of(arrays.matches(objects, _KINDS[kind][0]) for kind in kinds)
    replaced = [_JSON_STRING.sub(masked, text) for text in objects.filter(hinted).to_pylist()]
    return pc.replace_with_mask(objects, hinted, pa.array(replaced, pa.string()))
