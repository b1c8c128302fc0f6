"""The readers, by the value of `format`."""

from importlib import import_module

from corpusmill.reading.formats.base import Reader
from corpusmill.reading.settings import FORMATS


def reader_class(format: str) -> type[Reader]:
    module, name = FORMATS[format].reader.split(".")
    found: type[Reader] = getattr(import_module(f"{__name__}.{module}"), name)
    return found
