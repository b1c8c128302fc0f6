"""Ids under `id_field`, which follow from the source's name and that field alone."""

import copy
import math
import re
from typing import Any

import orjson
from xxhash import xxh3_128_digest

from corpusmill.reading.formats.fields import MISSING, take

#: As pandas and spreadsheets write one. In `1.000` and `1,000`, the mark may part thousands.
_WHOLE_NUMBER = re.compile(r"\s*(?!-?[1-9][0-9]{0,2}[.,]000\s*$)(-?(?:0|[1-9][0-9]*))[.,]0+\s*")


def own_id(source: str, field: str, fields: dict[str, Any], *, untyped: bool = False) -> bytes | None:
    """The id that follows from a field, or `None`. 7, 7.0 and "7" are one, so that it survives a change of format.

    Where values are `untyped`, as in a CSV, "7.0" is that number too.
    """
    value = take(copy.deepcopy(fields) if "." in field else dict(fields), field)
    if value is MISSING or value in (None, "") or (isinstance(value, float) and math.isnan(value)):
        return None
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if untyped and isinstance(value, str) and (whole := _WHOLE_NUMBER.fullmatch(value)):
        value = whole[1]
    spelt = orjson.dumps(value, str, orjson.OPT_SORT_KEYS) if isinstance(value, dict | list) else str(value).encode()
    return xxh3_128_digest(b"%s\0%s" % (source.encode(), spelt))
