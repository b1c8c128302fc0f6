"""Ids under `id_field`, which follow from the source's name and that field alone."""

import copy
import math
from typing import Any

import orjson
from xxhash import xxh3_128_digest

from corpusmill.reading.formats.fields import MISSING, take


def own_id(source: str, field: str, fields: dict[str, Any]) -> bytes | None:
    """`None` without a value. 7, 7.0 and "7" are one id, so that it survives a change of format."""
    value = take(copy.deepcopy(fields) if "." in field else dict(fields), field)
    if value is MISSING or value in (None, "") or (isinstance(value, float) and math.isnan(value)):
        return None
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    spelt = orjson.dumps(value, str, orjson.OPT_SORT_KEYS) if isinstance(value, dict | list) else str(value).encode()
    return xxh3_128_digest(b"%s\0%s" % (source.encode(), spelt))
