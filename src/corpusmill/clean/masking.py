"""Replacing e-mail and IP addresses with ones that are reserved for examples."""

import ipaddress
import re
from collections import Counter
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.clean import arrays
from corpusmill.corpus.tables import BATCH_BYTES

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


#: For each kind: what RE2 must find in a line before Python looks at it, and the replacement.
_KINDS = {
    "email": (r"@[\w-]+\.", lambda line: _EMAIL.sub(EMAIL, line)),
    "ip": (r"\d\.\d+\.\d+\.\d|[23][[:xdigit:]]{3}:[[:xdigit:]]*:", lambda line: _IP.sub(_public_ip, line)),
}


def mask(texts: pa.Array, kinds: Collection[str], counts: Counter[str]) -> pa.Array:
    """Adds the documents that it changes to `counts`, as `masked_email` and `masked_ip`."""
    for kind in sorted(set(kinds)):
        hint, replace = _KINDS[kind]
        if not arrays.matches(texts, hint).any():
            continue
        data, offsets = arrays.flat(texts)
        bounds = arrays.line_offsets(data, offsets)
        steps = []
        for chunk in arrays.chunks(bounds, BATCH_BYTES):
            lines = arrays.strings(data, bounds[chunk.start : chunk.stop + 1])
            hinted = arrays.matches(lines, hint)
            replaced = pa.array(map(replace, lines.filter(hinted).to_pylist()), pa.string())
            steps.append(pc.replace_with_mask(lines, hinted, replaced))
        data, moved = arrays.flat(pa.concat_arrays(steps))
        masked = arrays.strings(data, moved[np.searchsorted(bounds, offsets)])
        counts[f"masked_{kind}"] += pc.not_equal(texts, masked).true_count
        texts = masked
    return texts
