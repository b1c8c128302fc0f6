"""Dividing short jobs among submissions that are each worth a place in the queue."""

from collections.abc import Callable, Hashable, Iterable, Sequence, Set
from dataclasses import dataclass, field
from typing import Generic, TypeVar

T = TypeVar("T", bound=Hashable)

#: The Snakemake on the node gets each member's name as an argument, and builds a graph of them all.
MOST_MEMBERS = 500


@dataclass
class Pack(Generic[T]):
    #: Each with its expected seconds, in an order in which they can run.
    members: dict[T, float] = field(default_factory=dict)
    seconds: float = 0

    def add(self, job: T, seconds: float) -> None:
        self.members[job] = seconds
        self.seconds += seconds


def pack(
    ready: Sequence[T],
    seconds_of: Callable[[T], float],
    freed_by: Callable[[T, Set[T]], Iterable[T]],
    wanted_seconds: float,
) -> list[Pack[T]]:
    """Packs of `wanted_seconds` or a little more. A job that takes so long by itself stays alone.

    `freed_by(job, members)` gives the jobs that wait for `job`, and for nothing but `members`. They join their pack,
    which spares them a wait in the queue.
    """
    alone: list[Pack[T]] = []
    packs: list[Pack[T]] = []
    for job in ready:
        if (seconds := seconds_of(job)) >= wanted_seconds:
            alone.append(Pack({job: seconds}, seconds))
            continue
        if not packs or packs[-1].seconds >= wanted_seconds or len(packs[-1].members) >= MOST_MEMBERS:
            packs.append(Pack())
        packs[-1].add(job, seconds)
        _add_followers(packs[-1], job, seconds_of, freed_by, wanted_seconds)
    return [*alone, *_without_short_last(packs, wanted_seconds)]


def _add_followers(
    pack: Pack[T],
    first: T,
    seconds_of: Callable[[T], float],
    freed_by: Callable[[T, Set[T]], Iterable[T]],
    wanted_seconds: float,
) -> None:
    leaders = [first]
    while leaders:
        for job in freed_by(leaders.pop(), pack.members.keys()):
            seconds = seconds_of(job)
            fits = seconds < wanted_seconds and pack.seconds + seconds <= 2 * wanted_seconds
            if fits and job not in pack.members and len(pack.members) < MOST_MEMBERS:
                pack.add(job, seconds)
                leaders.append(job)


def _without_short_last(packs: list[Pack[T]], wanted_seconds: float) -> list[Pack[T]]:
    if len(packs) > 1:
        *_, previous, last = packs
        if last.seconds < wanted_seconds / 2 and len(previous.members) + len(last.members) <= MOST_MEMBERS:
            for job, seconds in packs.pop().members.items():
                previous.add(job, seconds)
    return packs
