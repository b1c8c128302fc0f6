"""The readers, by the value of `format`."""

from importlib import import_module

from corpusmill.reading.formats.base import Reader

#: Module and class. A job imports only the one that it needs.
_READERS = {
    "wikipedia": ("wiki", "WikipediaReader"),
    "wikiextractor": ("wiki", "WikiExtractorReader"),
    "gutenberg": ("plain", "GutenbergReader"),
    "text": ("plain", "TextReader"),
    "lines": ("plain", "LinesReader"),
    "documents": ("documents", "DocumentsReader"),
    "jsonl": ("jsonl", "JsonlReader"),
    "parquet": ("parquet", "ParquetReader"),
    "arrow": ("arrow", "ArrowReader"),
    "csv": ("delimited", "CsvReader"),
    "wet": ("wet", "WetReader"),
    "warc": ("warc", "WarcReader"),
    "html": ("html", "HtmlReader"),
}


def reader_class(format: str) -> type[Reader]:
    module, name = _READERS[format]
    found: type[Reader] = getattr(import_module(f"{__name__}.{module}"), name)
    return found
