"""Snakemake's group jobs, formed from the jobs that are ready."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence, Set
from functools import cache
from typing import Any

from snakemake.iocontainers import ResourceList
from snakemake.jobs import GroupJob

from corpusmill.workflow.cluster.packing import Pack, pack

#: A group asks for the most of these that any member does. In all other resources its members agree.
_SIZES = ("mem_mb", "disk_mb", "runtime")
_OF_NO_ACCOUNT = ("mem", "mem_mib", "disk", "disk_mib", "tmpdir")
#: For the start of the Snakemake on the node.
_START_SECONDS = 20
#: The variable that tells it a group's `starting_seconds`.
STARTING_SECONDS = "CORPUSMILL_STARTING_SECONDS"


class JobGroup(GroupJob):  # type: ignore[misc]
    """A group whose members run in turn, so that it asks for no more CPUs or memory than one of them."""

    def __init__(self, members: Pack[Any], wanted_seconds: float) -> None:
        self.members = list(members.members)
        first = self.members[0]
        super().__init__("group", frozenset(self.members), first.dag.workflow.global_resources)
        self.toposorted = [[job] for job in self.members]
        self._attempt = first.attempt
        #: After so long it starts no further member, and the others are divided anew.
        self.starting_seconds = _START_SECONDS + math.ceil(2 * max(wanted_seconds, members.seconds))
        requests = _shared_resources(first)
        for name in _SIZES:
            if sizes := [size for job in self.members if isinstance(size := job.resources.get(name), int)]:
                requests[name] = max(sizes)
        requests["runtime"] += math.ceil(self.starting_seconds / 60)
        self._requests = ResourceList(fromdict=requests)

    @property
    def resources(self) -> Any:
        return self._requests

    def log_info(self) -> None:
        for job in self.members:
            job.log_info()

    def reset_params_and_resources(self) -> None:
        """Do nothing, since most members' inputs are still not there."""


def grouped(
    ready: Sequence[Any], may_join: Callable[[Any], bool], seconds_of: Callable[[Any], float], wanted_seconds: float
) -> Iterator[Any]:
    """The ready jobs, alone or in groups. Jobs that wait for a group's members join them if they `may_join`."""
    seconds_of, kind_of = cache(seconds_of), cache(_kind_of)

    def freed_by(leader: Any, members: Set[Any]) -> Iterator[Any]:
        dag = leader.dag
        for job in sorted(dag.depending[leader], key=in_order):
            if may_join(job) and dag.needrun(job):
                awaited = (need for need in dag.dependencies[job] if dag.needrun(need) and not dag.finished(need))
                # What follows a checkpoint is known only afterwards.
                is_freed = all(need in members and not need.is_checkpoint for need in awaited)
                if is_freed and kind_of(job) == kind_of(leader):
                    yield job

    by_kind = defaultdict(list)
    for job in sorted(ready, key=in_order):
        by_kind[kind_of(job)].append(job)
    for jobs in by_kind.values():
        for found in pack(jobs, seconds_of, freed_by, wanted_seconds):
            yield JobGroup(found, wanted_seconds) if len(found.members) > 1 else next(iter(found.members))


def in_order(job: Any) -> tuple[str, list[str]]:
    return job.rule.name, list(job.wildcards)


def _kind_of(job: Any) -> Hashable:
    return job.attempt, frozenset(_shared_resources(job).items())


def _shared_resources(job: Any) -> dict[str, Any]:
    return {name: value for name, value in job.resources.items() if name not in (*_SIZES, *_OF_NO_ACCOUNT)}
