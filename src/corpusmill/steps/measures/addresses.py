"""Replacing e-mail and IP addresses with ones that are reserved for examples."""

import ipaddress
import re
from collections import Counter
from collections.abc import Callable, Collection
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.text import arrays

EMAIL, IPV4, IPV6 = "email@example.com", "192.0.2.1", "2001:db8::1"

# ASCII only, since Chinese text touches an address on both sides. `icon@2x.png` is no address.
_EMAIL = re.compile(
    r"(?<![\w.%+-])[\w.%+-]{1,64}@(?:[a-z0-9-]{1,63}\.){1,8}(?!(?:png|jpe?g|gif|svg|webp)\b)[a-z]{2,24}\b",
    re.ASCII | re.IGNORECASE,
)
_IP = re.compile(
    r"(?<![\w.])(?:\d{1,3}\.){3}\d{1,3}(?!\w|\.\d)|(?<![\w:])[23][0-9a-f]{3}(?::[0-9a-f]{0,4}){1,6}:[0-9a-f]{1,4}(?!\w|:\w)",
    re.ASCII | re.IGNORECASE,
)


def _public_ip(found: re.Match[str]) -> str:
    """Private and loopback addresses name nobody, and manuals need them."""
    try:
        address = ipaddress.ip_address(found[0])
    except ValueError:
        return found[0]
    return (IPV4 if address.version == 4 else IPV6) if address.is_global and not address.is_multicast else found[0]


#: For each kind: what RE2 must find in a line before Python looks at it, and how to mask that line.
_KINDS: dict[str, tuple[str, Callable[[str], str]]] = {
    "email": (r"@[\w-]+\.", partial(_EMAIL.sub, EMAIL)),
    "ip": (r"\d\.\d+\.\d+\.\d|[23][[:xdigit:]]{3}:[[:xdigit:]]*:", partial(_IP.sub, _public_ip)),
}


def mask_text(text: str, kinds: Collection[str]) -> str:
    for kind in sorted(kinds):
        _, replace = _KINDS[kind]
        text = replace(text)
    return text


def mask(texts: pa.Array, kinds: Collection[str], counts: Counter[str]) -> pa.Array:
    """Adds the documents that it changes to `counts`, as `masked_email` and `masked_ip`."""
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
