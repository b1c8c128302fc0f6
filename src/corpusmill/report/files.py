"""The deliverables' checksums."""

from collections.abc import Mapping, Sequence

from corpusmill.base.integrity import DamagedFiles
from corpusmill.engine.job import Job
from corpusmill.engine.ownership import local_deliverables
from corpusmill.engine.paths import Paths, is_work_file
from corpusmill.engine.running import RunningJob


def manifest(sums: Mapping[str, str], paths: Paths) -> str:
    """The checksums in the format of `sha256sum`, without those of files in which a copy may differ."""
    local = local_deliverables(paths)
    return "".join(f"{digest}  {name}\n" for name, digest in sums.items() if name not in local)


def read_back(job: RunningJob, finished: Sequence[Job]) -> None:
    """Raise unless the finished jobs' deliverables have their checksums, and hold what the ledgers say."""
    root, faults = job.paths.root, {}
    for name, record in (entry for each in finished for entry in each.ledger.files.items()):
        if is_work_file(name) or record.is_link_at(path := root / name):
            continue
        if not path.is_file():
            faults[path] = "missing"
        elif not record.describes(path):
            faults[path] = "changed"
    if faults:
        raise DamagedFiles(dict(sorted(faults.items())))
    for each in finished:
        each.stage.verify(each)
