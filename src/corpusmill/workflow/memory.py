"""How much memory this process and its children can really have."""

from collections.abc import Iterator
from pathlib import Path

import psutil

from corpusmill.base.units import MB

#: For each cgroup version: its folder, the limit, the usage, and the part of the usage that is only cached files.
_CGROUPS = {
    "": ("", "memory.max", "memory.current", ("active_file", "inactive_file")),
    "memory": ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", ("total_cache",)),
}


def available_mb(root: Path = Path("/")) -> int:
    """The least of the machine's free memory and the room under every container limit."""
    return int(min([psutil.virtual_memory().available, *_cgroup_rooms(root)]) // MB)


def _cgroup_rooms(root: Path) -> Iterator[int]:
    membership = root / "proc/self/cgroup"
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controllers, group = line.split(":", 2)
        for controller in _CGROUPS.keys() & controllers.split(","):
            mount, limit, usage, cached = _CGROUPS[controller]
            own = Path(group.lstrip("/"))
            # A limit on any parent binds too, and inside a container only the top folder may exist.
            for folder in (root / "sys/fs/cgroup" / mount / name for name in (own, *own.parents)):
                try:
                    stat = dict(entry.split() for entry in (folder / "memory.stat").read_text().splitlines())
                    used = int((folder / usage).read_text()) - sum(int(stat.get(name, 0)) for name in cached)
                    yield int((folder / limit).read_text()) - used
                except (OSError, ValueError):  # No such group, or the limit is "max".
                    continue
