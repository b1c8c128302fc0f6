"""Counts of documents that show whether any was lost."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_DIGEST_MODULUS = 2**64


@dataclass(frozen=True)
class Tally:
    """A set of documents. The digest sums their ids, so it shows one lost document beside one doubled."""

    documents: int = 0
    bytes: int = 0
    digest: int = 0

    @classmethod
    def of(cls, ids: NDArray[np.uint64], sizes: NDArray[np.integer]) -> Tally:
        """The tally of ids of shape (n, 2), with the sizes of their texts in bytes."""
        return cls(len(ids), int(sizes.sum(dtype="u8")), int(ids.sum(dtype="u8")))

    def __add__(self, other: Tally) -> Tally:
        digest = (self.digest + other.digest) % _DIGEST_MODULUS
        return Tally(self.documents + other.documents, self.bytes + other.bytes, digest)

    def __sub__(self, other: Tally) -> Tally:
        return self + Tally(-other.documents, -other.bytes, -other.digest)

    def same_documents(self, other: Tally) -> bool:
        """Whether both have the same ids. Sizes are left out, since repairs change them."""
        return (self.documents, self.digest) == (other.documents, other.digest)


def total(tallies: Iterable[Tally]) -> Tally:
    return sum(tallies, Tally())


@dataclass
class Account:
    """What a job did with documents: read = kept + dropped. Further copies of kept ones count as `repeated`."""

    read: Tally = Tally()
    kept: Tally = Tally()
    dropped: dict[str, Tally] = field(default_factory=dict)
    repeated: Tally = Tally()

    def drop(self, reason: str, tally: Tally) -> None:
        if tally.documents:
            self.dropped[reason] = self.dropped.get(reason, Tally()) + tally

    def add(self, other: Account) -> None:
        self.read += other.read
        self.kept += other.kept
        self.repeated += other.repeated
        for reason, tally in other.dropped.items():
            self.drop(reason, tally)

    def keep(self, tally: Tally) -> None:
        """Enter documents as read and kept."""
        self.read += tally
        self.kept += tally

    def enter(self, ids: NDArray[np.uint64], sizes: NDArray[np.integer], dropped: Mapping[str, Any]) -> None:
        """Enter documents as read, and as kept but for the rows that `dropped` has for each reason."""
        import numpy as np

        kept = np.ones(len(ids), np.bool_)
        for reason, rows in dropped.items():
            self.drop(reason, Tally.of(ids[rows], sizes[rows]))
            kept[rows] = False
        self.read += Tally.of(ids, sizes)
        self.kept += Tally.of(ids[kept], sizes[kept])

    @property
    def balances(self) -> bool:
        return self.read.same_documents(self.kept + total(self.dropped.values()))
