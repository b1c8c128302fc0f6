"""The addresses and dates in the documents' `meta`, for many at once."""

import re
from collections import Counter
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.base.text.arrays import flat, matches, text_sizes
from corpusmill.clean.cleaning import Cleaning
from corpusmill.clean.steps.blocklist import Blocklist
from corpusmill.clean.steps.mask import Mask
from corpusmill.clean.steps.measures.blocklist import host_of
from corpusmill.reading.formats.fields import take
from corpusmill.reading.settings import format_by_suffix

#: Crawls and FineWeb have the first, and C4 the second.
_DATE_FIELDS = ("date", "timestamp")
_DAY = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}"
_HOST = r"^[a-z0-9_-]+(\.[a-z0-9_-]+)+$"
#: Not `pa.scalar`, which would import pandas.
_NO_TEXT = pa.nulls(1, pa.string())[0]


class Origins:
    """Reads a source's `meta`. It builds objects of only a few fields, which takes a fifth of the time."""

    def __init__(self, cleaning: Cleaning) -> None:
        self._url_field, self._masked = str(cleaning.step(Blocklist).settings.url_field), cleaning.step(Mask).kinds
        top = self._url_field.partition(".")[0]
        self._url_keys = list(dict.fromkeys([self._url_field, top, top.upper(), top.capitalize()]))
        keys = dict.fromkeys([*self._url_keys, *_DATE_FIELDS])
        self._attributes = {key: f"field_{number}" for number, key in enumerate(keys)}
        fields = [(name, Any, msgspec.field(name=key, default=None)) for key, name in self._attributes.items()]
        self._decoder: Any = msgspec.json.Decoder(msgspec.defstruct("Fields", fields, gc=False))

    def urls(self, metas: pa.Array) -> pa.Array:
        """Each document's URL as it was read, or null."""
        return self.urls_and_days(metas)[0]

    def urls_and_days(self, metas: pa.Array) -> tuple[pa.Array, list[str]]:
        """Those, and the first and the last day among their dates, such as 2026-11-01."""
        has_fields = text_sizes(metas) > 0
        records = self._decoder.decode_lines(flat(metas)[0].data)
        urls = self._texts(records, self._url_keys)
        if not has_fields.all():
            urls = urls.take(pa.array(np.cumsum(has_fields) - 1, mask=~has_fields))
        dates = self._texts(records, _DATE_FIELDS)
        ends = pc.min_max(dates).as_py().values()
        if not all(re.match(_DAY, date) for date in ends if date):
            ends = pc.min_max(dates.filter(pc.match_substring_regex(dates, _DAY))).as_py().values()
        return urls, [date[:10] for date in ends if date]

    def _texts(self, records: list[Any], keys: Sequence[str]) -> pa.Array:
        """The first of these fields that has a text."""
        found = pa.nulls(len(records), pa.string())
        for key in keys:
            if not found.null_count:
                break
            own = list(map(attrgetter(self._attributes[key]), records))
            if "." in self._url_field and key not in (self._url_field, *_DATE_FIELDS):
                own = [take({key: value}, self._url_field) for value in own]
            found = pc.coalesce(found, _as_texts(own))
        return found

    def masked(self, urls: pa.Array) -> pa.Array:
        """URLs or domains as they may be shown."""
        if not self._masked:
            return urls
        from corpusmill.clean.steps.measures.addresses import mask

        return pc.if_else(urls.is_valid(), mask(urls.fill_null(""), self._masked, Counter()), _NO_TEXT)


def _as_texts(found: list[Any]) -> pa.Array:
    """Null for all that is empty or no text."""
    try:
        texts = pa.array(found, pa.string())
    except pa.ArrowTypeError:
        texts = pa.array([it if isinstance(it, str) else None for it in found], pa.string())
    return pc.if_else(is_empty, _NO_TEXT, texts) if (is_empty := text_sizes(texts) == 0).any() else texts


def domains_of(urls: pa.Array) -> pa.Array:
    """`host_of` each URL, or null where that is no name of a site. Only unusual URLs go through Python."""
    is_usual = pc.or_(pc.starts_with(urls, "https://"), pc.starts_with(urls, "http://")).fill_null(False)
    hosts = pc.list_element(pc.split_pattern(pc.if_else(is_usual, urls, "//"), "/", max_splits=3), 2)
    hosts = pc.if_else(pc.starts_with(hosts, "www."), pc.utf8_slice_codeunits(hosts, 4), hosts)
    if not (others := ~matches(hosts, _HOST)).any():
        return hosts
    found = pa.array([_host(url or "") for url in urls.filter(others).to_pylist()], pa.string())
    return pc.replace_with_mask(hosts, others, pc.if_else(matches(found, _HOST), found, _NO_TEXT))


def _host(url: str) -> str:
    """Empty for the bare name of a file, such as `notes.txt`."""
    return "" if "/" not in url and format_by_suffix(url) else host_of(url)
