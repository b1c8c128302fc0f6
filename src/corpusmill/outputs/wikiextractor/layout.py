"""Documents in WikiExtractor's layout: `AA/wiki_00` to `AA/wiki_99`, then `AB/`, each file of about one size."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from html import escape
from pathlib import Path
from string import ascii_uppercase
from typing import BinaryIO

import orjson
import pyarrow as pa

from corpusmill.base.text.pieces import in_pieces
from corpusmill.errors import UserError

COLUMNS = ("id", "source", "title", "meta", "text")
_BLANK_LINES = re.compile(r"\n\s*\n")
_DOC_END = b"</doc>\n"


def file_name(number: int) -> str:
    """A file's name. Past `ZZ/wiki_99`, where WikiExtractor starts to overwrite, folders get a third letter."""
    folder, name = divmod(number, 100)
    letters = ""
    while folder or len(letters) < 2:
        folder, letter = divmod(folder, 26)
        letters = ascii_uppercase[letter] + letters
    return f"{letters}/wiki_{name:02}"


def records(batch: pa.RecordBatch, *, as_json: bool, escaped_sources: Iterable[str] = ()) -> Iterator[list[bytes]]:
    """Each document's record, in pieces. The text of `escaped_sources` came from WikiExtractor, escapes and all."""
    columns = (batch[name].to_pylist() for name in COLUMNS[:-1])
    for key, source, title, meta, pieces in zip(*columns, in_pieces(batch["text"]), strict=True):
        native = orjson.loads(meta) if meta else {}
        fields = {name: str(native.get(name) or "") for name in ("id", "revid", "url", "title")}
        fields |= {"id": fields["id"] or key.hex(), "title": title or fields["title"]}
        yield _json(fields, pieces) if as_json else _doc(fields, pieces, escaped=source in escaped_sources)


def _json(fields: Mapping[str, str], pieces: Iterable[str]) -> list[bytes]:
    return [orjson.dumps(fields)[:-1] + b',"text":"', *(orjson.dumps(piece)[1:-1] for piece in pieces), b'"}\n']


def _doc(fields: Mapping[str, str], pieces: Iterable[str], *, escaped: bool) -> list[bytes]:
    """A paragraph on each line, with `<`, `>` and `&` escaped, so that no text can pass for a tag."""
    key, url, title = (
        " ".join(fields[name].split()).replace("<", "&lt;").replace(">", "&gt;") for name in ("id", "url", "title")
    )
    key, url = key.replace('"', "&quot;"), url.replace('"', "&quot;")
    record = [f'<doc id="{key}" url="{url}" title="{title}">\n{title}\n\n'.encode()]
    for piece in pieces:
        text = _BLANK_LINES.sub("\n", piece.lstrip("\n") if record[-1].endswith(b"\n") else piece)
        record.append((text.replace("<", "&lt;") if escaped else escape(text, quote=False)).encode())
    return [*record, b"\n\n" + _DOC_END]


class LayoutWriter:
    """Writes records, and starts a new file when one would take the current file past `limit_bytes`."""

    def __init__(self, path_for: Callable[[str], Path], limit_bytes: float) -> None:
        self._path_for, self._limit_bytes = path_for, limit_bytes
        self._file: BinaryIO | None = None
        self.files = 0

    def write(self, record: list[bytes]) -> None:
        if self._file is None or self._file.tell() + sum(map(len, record)) > self._limit_bytes:
            self.close()
            self._file = self._path_for(file_name(self.files)).open("wb")
            self.files += 1
        self._file.writelines(record)

    def close(self) -> None:
        if self._file:
            self._file.close()


def check_records(paths: Iterable[Path], documents: int, *, as_json: bool) -> None:
    """Raise `UserError` unless the files hold that many records, all of them whole."""
    end, found, folder = b'"}\n' if as_json else _DOC_END, 0, Path()
    for path in paths:
        tail, folder = b"", path.parents[1]
        with path.open("rb") as file:
            while chunk := file.read(1 << 22):
                joined = tail[1:] + chunk if len(tail) == len(end) else tail + chunk
                found, tail = found + joined.count(end), joined[-len(end) :]
        if tail != end:
            raise UserError(f"{path} ends inside a record. Delete it and run again.")
    if found != documents:
        raise UserError(f"{folder} holds {found:,} documents in place of {documents:,}. Delete it and run again.")
