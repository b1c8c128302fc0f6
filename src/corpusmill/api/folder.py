"""An output folder, its shards and their documents."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from os import PathLike
from pathlib import Path
from types import MappingProxyType
from typing import Any, SupportsInt, cast

import orjson
from tokenizers import Tokenizer

from corpusmill.api.ids import holds_packed_rows
from corpusmill.api.token_paths import RUNNING_OUTPUTS, Naming, first_complete, namings_in
from corpusmill.api.tokens import ChunkedFile, PackedFile, TokenFile, require_documents
from corpusmill.api.windows import Windows
from corpusmill.corpus.conversations import without_outline
from corpusmill.corpus.mix import SPLITS, kind_of, phase_of, split_of
from corpusmill.errors import UserError
from corpusmill.outputs.common.chunks import holds_chunk
from corpusmill.outputs.parquet.documents import COLUMNS, parquet_rows
from corpusmill.pipeline import paths_in
from corpusmill.shuffle.shard_files import shard_is_there, shard_rows
from corpusmill.tokenizer.files import tokenizer_file


@dataclass(frozen=True)
class Document:
    #: 32 hexadecimal digits. Copies of a repeated document share it.
    id: str
    source: str
    text: str
    #: The input's other fields, and its `title` if it has one.
    meta: dict[str, Any]
    #: By name, with `None` for one that the document lacks. Like the `jsonl` output's, a field only if there are any.
    scores = cast(Mapping[str, float | None], MappingProxyType({}))


@dataclass(frozen=True)
class ScoredDocument(Document):
    scores: Mapping[str, float | None] = field(default_factory=dict)


def _document(scores: Mapping[str, float | None] | None = None, **fields: Any) -> Document:
    return ScoredDocument(**fields, scores=scores) if scores else Document(**fields)


class Results:
    """A finished output folder. It needs `report.json`, and whichever files are then asked for."""

    def __init__(self, folder: str | PathLike[str] = "results") -> None:
        self.folder = Path(folder).expanduser()
        self._paths = paths_in(self.folder)
        self._absolute = self.folder.absolute()
        if not self._paths.report.is_file():
            raise UserError(f"{self._paths.report} is missing. Name the `output_dir` of a run that has finished.")
        self.report: dict[str, Any] = orjson.loads(self._paths.report.read_bytes())

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle only the folder's name. Another process reads the report and the tokenizer anew."""
        return type(self), (self._absolute,)

    @property
    def phases(self) -> list[str]:
        """The names of the phases, in order. Empty for a plan without any."""
        return list(self.report.get("phases", ()))

    def shards(self, split: str | None = None, *, phase: str | None = None) -> list["Shard"]:
        """All shards in order, or those of `train`, `valid` or `test`, or those of one phase."""
        if split not in (None, *SPLITS):
            advice = f" For that phase, write `phase={split!r}`." if split in self.phases else ""
            raise UserError(f"There is no split {split!r}. Choose one of: {', '.join(SPLITS)}.{advice}")
        if phase not in (None, *self.phases):
            raise UserError(
                f"{self.folder} has no phase {phase!r}. Its phases are: {', '.join(self.phases) or 'none'}."
            )
        if phase and split not in (None, "train"):
            raise UserError(f"All phases share the {split} split. Ask for it without `phase`.")
        every = map(self.shard, self.report["shards"])
        return [shard for shard in every if split in (None, shard.split) and phase in (None, shard.phase)]

    def shard(self, name: str) -> "Shard":
        if name not in (sizes := self.report["shards"]):
            known = list(sizes) if len(sizes) < 8 else [*list(sizes)[:3], "...", *list(sizes)[-3:]]
            raise UserError(f"{self.folder} has no shard {name!r}. Its shards are: {', '.join(known)}.")
        return Shard(name, kind_of(name), sizes[name]["documents"], self)

    def token_file(self, path: str | PathLike[str]) -> TokenFile:
        """A `.bin`, `.ds` or packed file, by its path within the folder. A chunk of litdata stands for its shard."""
        file = self.folder / path
        if holds_packed_rows(file):
            return PackedFile(file, self.shard(file.stem).size)
        eod_id = self.report.get("tokenizer", {}).get("eod_id")
        return ChunkedFile(file, eod_id) if holds_chunk(file) and file.suffix == ".bin" else TokenFile(file, eod_id)

    def windows(
        self,
        length: int,
        split: str = "train",
        *,
        phase: str | None = None,
        stride: int | None = None,
        output: str | None = None,
    ) -> Windows:
        """A split's running tokens, `length` at a time, from this output or else the first whose files are there."""
        written = [name for name in RUNNING_OUTPUTS if name in self.report["outputs"]]
        if not written:
            raise UserError(
                f"{self.folder} has no running tokens to cut into windows, only {', '.join(self.report['outputs'])}. "
                f"Add one of these to `outputs`: {', '.join(RUNNING_OUTPUTS)}."
            )
        if output not in (None, *written):
            raise UserError(f"{self.folder} has no running tokens in {output!r}. Choose one of: {', '.join(written)}.")
        if not (shards := [shard.name for shard in self.shards(str(split), phase=phase)]):
            return Windows([], length, stride)
        outputs = [output] if output else written
        if paths := first_complete(self._namings(outputs), shards, list(dict.fromkeys(map(split_of, shards)))):
            return Windows(paths, length, stride)
        raise UserError(
            f"{self.folder} lacks files of the {split} split in {', '.join(outputs)}. `corpusmill verify` names them. "
            "Copy them too, or run again."
        )

    def _namings(self, outputs: Iterable[str]) -> Iterator[Naming]:
        return (naming for output in outputs for naming in self._namings_by_output[output])

    @cached_property
    def _namings_by_output(self) -> dict[str, list[Naming]]:
        return namings_in(self._absolute)

    @cached_property
    def tokenizer(self) -> Tokenizer:
        if not (path := tokenizer_file(self._paths)).is_file():
            raise UserError(f"{path} is missing. Copy `tokenizer/` along with the shards.")
        return Tokenizer.from_file(str(path))

    @cached_property
    def special_tokens(self) -> dict[int, str]:
        """The control tokens, by id."""
        added = self.tokenizer.get_added_tokens_decoder()
        return {index: token.content for index, token in added.items() if token.special}

    def decode(self, ids: Iterable[SupportsInt]) -> str:
        """The text of token ids, with special tokens spelled out."""
        return str(self.tokenizer.decode(list(map(int, ids)), skip_special_tokens=False))


@dataclass(frozen=True)
class Shard:
    """One shard, whose `documents()` and `tokens()` hold the same documents in the same order."""

    name: str
    split: str
    #: The number of documents.
    size: int
    results: Results = field(repr=False, compare=False)

    @property
    def phase(self) -> str | None:
        return phase_of(split_of(self.name)) or None

    def tokens(self) -> TokenFile:
        """The shard's token ids, from the `megatron`, `nanotron`, `llmc`, `packed` or `litdata` output."""
        chunk = paths_in(self.results._absolute).file(
            "litdata", "chunk", split=split_of(self.name), shard=self.name, number="00000"
        )
        if paths := first_complete([*self.results._namings(RUNNING_OUTPUTS), {self.name: chunk}], [self.name]):
            file = self.results.token_file(*paths)
            require_documents(file, self.size)
            return file
        raise UserError(f"{self.results.folder} has no token file of {self.name}. Add `megatron: {{}}` to `outputs`.")

    @property
    def has_documents(self) -> bool:
        return self._lines.is_file() or self._rows.is_file() or shard_is_there(self._table)

    def documents(self, start: int = 0) -> Iterator[Document]:
        """The documents from number `start` on, from the work files or else the `jsonl` or `parquet` output."""
        scored = {name: list(source.get("scores", ())) for name, source in self.results.report["sources"].items()}
        names = sorted(set().union(*scored.values()))
        if shard_is_there(self._table):
            columns = ["id", "source", "title", "meta", "text", *(["scores"] if names else [])]
            for row in shard_rows(self._table, start, columns):
                fields = orjson.loads(without_outline(row["meta"]) or "{}")
                meta = ({"title": row["title"]} if row["title"] else {}) | fields
                scores = orjson.loads(row.get("scores") or "{}")
                yield _document(scores, id=row["id"].hex(), source=row["source"], text=row["text"], meta=meta)
        elif self._lines.is_file():
            with self._lines.open("rb") as lines:
                yield from (_document(**orjson.loads(line)) for line in islice(lines, start, None))
        elif self._rows.is_file():
            for row in parquet_rows(self._rows, start, [*COLUMNS, *names]):
                scores, meta = {name: row[name] for name in scored[row["source"]]}, orjson.loads(row["meta"])
                yield _document(scores, id=row["id"], source=row["source"], text=row["text"], meta=meta)
        else:
            raise UserError(
                f"{self.results.folder} has neither work files nor a `jsonl` or `parquet` output for {self.name}. "
                "Decode its tokens instead, or add `jsonl: {}` to `outputs`."
            )

    @property
    def _table(self) -> Path:
        return self.results._paths.file("shard", shard=self.name)

    @property
    def _lines(self) -> Path:
        return self.results._paths.file("jsonl", shard=self.name)

    @property
    def _rows(self) -> Path:
        return self.results._paths.file("parquet", shard=self.name)
