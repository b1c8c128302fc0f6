"""What a reader yields."""

from dataclasses import dataclass
from typing import Any


@dataclass(slots=True)
class Record:
    """One document as read, also when the reader drops it."""

    #: The file's name within its source, with archive members after a slash. Never an absolute path.
    file: str
    #: The record's place in that file, such as a byte offset or a row. It must not depend on the part size.
    position: int
    text: str
    title: str = ""
    #: The input's other fields, as JSON values.
    meta: dict[str, Any] | None = None
    #: Why the reader drops it, such as `redirect`; empty when kept.
    dropped: str = ""
