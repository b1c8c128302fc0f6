"""The documented place of `UserError`."""

from corpusmill.base.errors import UserError

__all__ = ["UserError"]
