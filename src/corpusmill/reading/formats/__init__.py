"""The readers, by the value of `format`."""

from importlib import import_module

from corpusmill.reading.formats.base import Reader

#: Module and class. A job imports only the one that it needs.
_READERS = {
    "wikipedia": ("wiki", "Wikipedia"),
    "wikiextractor": ("wiki", "WikiExtractor"),
    "gutenberg": ("plain", "Gutenberg"),
    "text": ("plain", "Text"),
    "lines": ("plain", "Lines"),
    "jsonl": ("jsonl", "Jsonl"),
    "parquet": ("parquet", "Parquet"),
    "csv": ("delimited", "Csv"),
    "wet": ("wet", "Wet"),
}


def reader_class(format: str) -> type[Reader]:
    module, name = _READERS[format]
    found: type[Reader] = getattr(import_module(f"{__name__}.{module}"), name)
    return found
