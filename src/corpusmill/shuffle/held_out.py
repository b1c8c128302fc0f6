"""Noticing documents that one layout held out and the next one trains on. They are known by their cleaned text."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from corpusmill.base.integrity import DamagedFile
from corpusmill.base.paths import Paths
from corpusmill.config.shards import HeldOutSettings
from corpusmill.corpus.arrays import record_chunks
from corpusmill.corpus.draws import TRAIN
from corpusmill.corpus.index import CHUNK_ROWS, SourceIndex
from corpusmill.corpus.shards import SPLITS
from corpusmill.shuffle.mixing import Mixture
from corpusmill.text.numbers import Flags, Hashes

_HASH = np.dtype("<u8")
#: Hashes in memory at a time. Each such batch costs one pass over the index.
_BATCH = 4_000_000


class MixedTexts:
    """The texts of a mix, by whether they are trained on."""

    def __init__(self, mixture: Mixture, indexes: dict[str, SourceIndex]) -> None:
        self._mixture, self._indexes = mixture, indexes

    def _hashes(self, *, trained: bool) -> Iterator[Hashes]:
        for source, index in self._indexes.items():
            for start, rows in index.chunks():
                picks = self._mixture.pick(source, 0, start, rows)
                yield rows["hash"][picks.places[(picks.splits == TRAIN) == trained], 0]

    def _are_trained(self, ascending: Hashes) -> Flags:
        found = np.zeros(len(ascending), np.bool_)
        for hashes in self._hashes(trained=True):
            hashes.sort()
            places = np.minimum(ascending.searchsorted(hashes), len(ascending) - 1)
            found[places[ascending[places] == hashes]] = True
        return found

    def count_trained(self, hashes: Iterable[Hashes]) -> int:
        return sum(int(self._are_trained(batch).sum()) for batch in _sorted_batches(hashes))

    def write_held_out(self, path: Path) -> None:
        """Without dedup a text may be in training too, and then cannot move there."""
        has_copies = "none" in map(self._mixture.config.dedup_method, self._indexes)
        with path.open("wb") as file:
            for batch in _sorted_batches(self._hashes(trained=False)):
                file.write((batch[~self._are_trained(batch)] if has_copies else batch).data)


def _sorted_batches(hashes: Iterable[Hashes]) -> Iterator[Hashes]:
    held: list[Hashes] = []
    count = 0
    for some in hashes:
        held.append(some)
        count += len(some)
        if count >= _BATCH:
            yield np.unique(np.concatenate(held))
            held, count = [], 0
    if count:
        yield np.unique(np.concatenate(held))


def held_out_before(paths: Paths) -> Iterator[Hashes]:
    if paths.held_out.exists():
        yield from record_chunks(paths.held_out, _HASH, CHUNK_ROWS)
        return
    # Format 1 and 2 have no such file. Their shards tell, unless `tidy` freed them.
    for split in SPLITS[1:]:
        for shard in paths.work("shard").glob(f"{split}_*.parquet"):
            yield from _hashes_in(shard)


def _hashes_in(shard: Path) -> Iterator[Hashes]:
    """Arrow would add a third to the memory of every other `layout`."""
    from pyarrow import ArrowException

    from corpusmill.corpus.tables import id_words
    from corpusmill.shuffle.shard_files import read_shard
    from corpusmill.text.hashing import text_hashes

    try:
        for batch in read_shard(shard, ["text"]):
            yield id_words(text_hashes(batch["text"]))[:, 0]
    except ArrowException:
        raise DamagedFile(shard) from None


def moved_warning(moved: int, before: dict[str, Any], now: dict[str, Any]) -> str:
    """From the settings of the last layout and of this one."""
    before, now = _split_settings(before), _split_settings(now)
    by_id = now["shards.split_by"] == "id"
    if changed := [f"`{name}`" for name in now | before if now.get(name) != before.get(name)]:
        cause = f"That follows from the change of {' and '.join(changed)}."
    elif by_id:
        cause = "Their ids have changed, as when files are edited or renamed."
    else:
        cause = "Dedup now keeps other copies of them, which differed before cleaning."
    advice = " `shards.split_by: text` keeps documents in their split when inputs change." if by_id else ""
    return f"{moved:,} documents that the last run held out in valid or test are now in train. {cause}{advice}"


def _split_settings(values: dict[str, Any]) -> dict[str, Any]:
    shards = {"split_by": "id"} | values["shards"]
    shared = {f"shards.{name}": shards[name] for name in ("valid", "test", "split_by")}
    own = {
        f"sources.{source}.{name}": value
        for source, settings in values["sources"]
        for name, value in settings.items()
        if name in HeldOutSettings.model_fields
    }
    return {"seed": values["seed"]} | shared | own
