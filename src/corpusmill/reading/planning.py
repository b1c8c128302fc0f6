"""Cuts a source into parts, each named by its content, so that a change to one file leaves the other parts alone."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from corpusmill.base.hashes import fingerprint, sha256_of
from corpusmill.config import Source
from corpusmill.download.receipt import add_sums
from corpusmill.errors import UserError
from corpusmill.reading.facts import Chunk
from corpusmill.reading.files import Range, Shape, cut, part_count, shape_of
from corpusmill.reading.memo import Memo, cut_key
from corpusmill.reading.pieces import Piece
from corpusmill.reading.source_files import InputFile
from corpusmill.reading.splitting import reading_for

#: A bundle of an earlier plan may grow to this many parts before it is cut again.
_GROWTH = 1.5
#: However small they are, files take time to open.
_MOST_FILES = 100_000
#: Among more than this many files, those of which a part holds this many are not sampled: it would unpack them all.
_MANY, _SMALL = 50, 20


@dataclass
class Part:
    pieces: list[Piece]
    size: int
    window: int = 0
    #: No record is larger.
    largest: int = 0

    @property
    def name(self) -> str:
        return fingerprint([piece.identity() for piece in self.pieces])


class Planner:
    def __init__(self, source: Source, part_bytes: float, memo: Memo, file_count: int) -> None:
        self._source, self._part = source, part_bytes
        self._reading = reading_for(source, part_bytes)
        self._old = memo
        #: For the next plan.
        self.memo = Memo(memo.key)
        #: How many files had to be read for their checksum.
        self.hashed = 0
        self._many = file_count > _MANY

    def plan(self, files: list[InputFile], chunks: dict[str, list[Chunk]]) -> list[Part]:
        """The parts in reading order. `chunks` holds what `split` made of a file. Fills in each file's `sha256`."""
        parts: list[Part] = []
        singles = (part for file in files for part in self._parts_of(file, chunks.get(file.name)))
        for bundle, group in groupby(singles, self._bundle_of):
            members = list(group)
            parts += members if bundle is None else self._bundle(members, known=bundle % 2 == 1)
        return parts

    def scan(self, file: InputFile) -> tuple[Shape, list[Range]]:
        """Hash the file and find its ranges, as far as the memo does not know them."""
        try:
            self._hash(file)
            shape, ranges = self._cut(file)
            if ranges and not file.origin:
                add_sums(file.path, file.sha256)
        except OSError as error:
            raise UserError(f"{file.path} cannot be read ({error.strerror}). Repair it, or `exclude` it.") from None
        return shape, ranges

    def _parts_of(self, file: InputFile, chunks: list[Chunk] | None) -> Iterator[Part]:
        shape, ranges = self.scan(file)
        if chunks is not None:
            for chunk in chunks:
                pieces = [Piece(file.name, chunk.digest, file.meta, chunk=chunk.name)]
                yield Part(pieces, chunk.size, largest=chunk.largest or chunk.size)
            return
        whole = Piece(file.name, file.sha256, file.meta, origin=file.origin, status=(file.size, file.mtime_ns))
        if not ranges:
            yield Part([whole], shape.size, shape.window, shape.largest or shape.size)
        for piece in ranges:
            yield Part(
                [replace(whole, range=piece)], piece.size, shape.window, min(piece.size, shape.largest or piece.size)
            )

    def _hash(self, file: InputFile) -> None:
        if file.origin:
            known = self._old.hash_of(file, self._source)
            self.hashed += not known
            file.sha256 = known or sha256_of(file.path)
            self.memo.note_hash(file, self._source, file.sha256)

    def _cut(self, file: InputFile) -> tuple[Shape, list[Range]]:
        content = cut_key(file, file.sha256)
        if known := self._old.cuts.get(content):
            shape, ranges = Shape(*known[0], *known[2:]), [Range(*piece) for piece in known[1]]
        else:
            roughly = self._many and file.size * _SMALL < self._part
            shape = shape_of(file.name, file.path, self._reading, roughly=roughly)
            ranges = cut(file.name, file.path, shape, self._reading, self._part)
        outline = shape.access, shape.size, shape.window
        self.memo.cuts[content] = [outline, [tuple(piece) for piece in ranges], shape.largest]
        return shape, ranges

    def _bundle_of(self, part: Part) -> int | None:
        """A part's place: odd within a bundle of the last plan, even between two, and `None` if it stands alone."""
        piece = part.pieces[0]
        if piece.range or piece.chunk or part.size > self._part:
            return None
        before = bisect_right(self._old.bundles, piece.name, key=lambda bundle: bundle[0])
        return 2 * before - (before > 0 and piece.name <= self._old.bundles[before - 1][1])

    def _bundle(self, files: list[Part], known: bool) -> Iterator[Part]:
        """Even bundles: a file joins the one in which its middle lies."""
        weights = [max(file.size, self._part / _MOST_FILES) for file in files]
        total = sum(weights)
        step = total if known and total <= self._part * _GROWTH else total / part_count(total, self._part)
        bundles: dict[float, list[Part]] = {}
        done = 0.0
        for file, weight in zip(files, weights, strict=True):
            bundles.setdefault((done + weight / 2) // step, []).append(file)
            done += weight
        for bundle in bundles.values():
            pieces = [file.pieces[0] for file in bundle]
            self.memo.bundles.append([pieces[0].name, pieces[-1].name])
            window, largest = max(file.window for file in bundle), max(file.largest for file in bundle)
            yield Part(pieces, sum(file.size for file in bundle), window, largest)
