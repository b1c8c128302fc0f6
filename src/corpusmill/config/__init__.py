"""Every setting, with its default and its help."""

from corpusmill.config.model import Config, Source

__all__ = ["Config", "Source"]
