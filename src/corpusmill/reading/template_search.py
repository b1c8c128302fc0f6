"""The pass over a part of a wiki's dump that finds its templates, before any article can be rendered."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from corpusmill.config import Source
from corpusmill.reading.archives import HEAD
from corpusmill.reading.context import Block, Reading
from corpusmill.reading.facts import SearchFacts
from corpusmill.reading.formats.wiki import WikipediaReader, site_of
from corpusmill.reading.pieces import Piece, blocks_of
from corpusmill.reading.splitting import saving_chunk
from corpusmill.reading.streams import BZIP2, codec_of, open_range
from corpusmill.reading.summary import findings_of
from corpusmill.reading.wiki.library import Template, templates_in


class TemplateSearch:
    """Finds a part's templates, and saves for `extract` what it unpacks, since bzip2 is 40% of extraction."""

    def __init__(self, source: Source, copy_of: Callable[[int], Path]) -> None:
        """Prepare it. `copy_of` gives the file to write for a piece's number."""
        self._source, self._copy_of = source, copy_of
        self._copying = Reading(source)
        self._copied: list[int] = []
        self._wikis: set[str] = set()

    def templates(self, pieces: Iterable[tuple[Piece, Path]]) -> Iterator[Template]:
        for number, (piece, path) in enumerate(pieces):
            for block in self._blocks(number, piece, path):
                self._wikis.add((site := site_of(block)).name)
                yield from templates_in(block.data, site)

    def facts(self) -> SearchFacts:
        found = findings_of(self._copying)
        return SearchFacts(found.counts, found.damaged, self._copied, sorted(self._wikis))

    def _blocks(self, number: int, piece: Piece, path: Path) -> Iterator[Block]:
        if piece.chunk or not _is_bzip2(path):
            return blocks_of(piece, path, WikipediaReader(Reading(self._source)))
        self._copied.append(number)
        return saving_chunk(blocks_of(piece, path, WikipediaReader(self._copying)), self._copy_of(number))


def _is_bzip2(path: Path) -> bool:
    """Whether the file is bzip2. A missing one is for its reader to report."""
    return path.exists() and codec_of(open_range(path).peek(HEAD), path.name) is BZIP2
