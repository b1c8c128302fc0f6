"""The documented place of the language identifier."""

from corpusmill.steps.measures.language import identify

__all__ = ["identify"]
