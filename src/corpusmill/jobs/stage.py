"""The declaration of a stage: what its jobs depend on, and what they cost."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from corpusmill.base.errors import UserError
from corpusmill.base.integrity import sums_bytes, sums_file
from corpusmill.base.paths import JobId
from corpusmill.base.units import BASE_MB, MB
from corpusmill.base.versions import version_of
from corpusmill.jobs.claims import Claim
from corpusmill.jobs.ledger import FileRecord, Ledger
from corpusmill.jobs.project import Project

T = TypeVar("T")
#: What asking for a job's memory or time raises before its inputs are made. Bad input is for the job to report.
NOT_KNOWN_YET = (FileNotFoundError, KeyError, UserError)


class Stage:
    """One rule, script, log and ledger.

    `job.names` holds the values of `wildcards`. Snakemake imports every declaration, so they import heavy libraries
    inside the methods that need them.
    """

    name: ClassVar[str]
    wildcards: ClassVar[tuple[str, ...]] = ()
    #: The script's name, where the stage's own would hide a module of the standard library.
    script: ClassVar[str] = ""
    #: Raise it with any change that alters the stage's output.
    revision: ClassVar[int] = 1
    #: Distributions whose version shapes the output.
    libraries: ClassVar[tuple[str, ...]] = ()
    #: Those that `libraries_of` chooses from.
    optional_libraries: ClassVar[tuple[str, ...]] = ()
    #: The last stage that reads this one's work files, which `corpusmill tidy` may free. `None` keeps them.
    read_until: ClassVar[str | None] = None
    #: True where its files or its ledger quote documents, so that a pool's entry goes once no folder links to it.
    quotes_documents: ClassVar[bool] = False
    #: False where a job reads only ledgers and deliverables, so that it can run again after `corpusmill tidy`.
    reads_work_files: ClassVar[bool] = True
    #: True where its files name the folder that they are in, so that a move alone changes its `folder` and `earlier`.
    names_its_folder: ClassVar[bool] = False
    #: True where it cannot be told whether a job is current before `remove` has run, though no job `needs` that.
    follows_removals: ClassVar[bool] = False
    #: True where its jobs are the `helpers` of another. They count only within their run.
    is_helper: ClassVar[bool] = False
    #: True where a job cannot spill, so that its request may exceed `memory_mb`.
    outgrows_memory: ClassVar[bool] = False
    #: How many times longer `minutes` is than a usual job. `benchmarks/cluster.py` sets the two side by side.
    caution: ClassVar[float] = 12
    #: The largest block of memory that a job keeps for its next batch. Fresh pages would cost a tenth of its time.
    reused_mb: ClassVar[int] = 9

    @property
    def switch(self) -> str:
        """The setting that turns the stage on."""
        return ""

    @property
    def script_name(self) -> str:
        return f"{self.script or self.name}.py"

    def revision_for(self, settings: Any) -> int:
        """Of a job with these settings. Raise this in place of `revision` where a change reaches only some jobs."""
        return self.revision

    def libraries_of(self, project: Project, job: JobId) -> Sequence[str]:
        """Those that shape the output of this job, beside `libraries`."""
        return ()

    def library_versions(self, *further: str) -> dict[str, str | None]:
        return {name: version_of(name) for name in (*self.libraries, *further)}

    def variables(self, threads: int) -> dict[str, str]:
        """For a job's environment. Snakemake sets those of OpenMP and BLAS, and Arrow follows OpenMP's."""
        return {
            "ARROW_DEFAULT_MEMORY_POOL": "system",
            "MALLOC_MMAP_THRESHOLD_": str(self.reused_mb * MB),
            "MALLOC_TRIM_THRESHOLD_": str(3 * self.reused_mb * MB),
            "RAYON_NUM_THREADS": str(threads),
        }

    def is_on(self, project: Project) -> bool:
        """Whether the config asks for the stage, or for one that needs it. Only stages with a `switch` can be off."""
        return True

    def check(self, project: Project) -> None:
        """Raise `UserError` for what can be known to fail before any job starts. Called on every run."""

    def prepare(self, project: Project) -> None:
        """Called once before the first job of a run that has any, whether the stage is on or not."""

    def conclude(self, project: Project) -> Iterable[str]:
        """Called when such a run ends, well or not, unless it is killed. Returns what to tell the user."""
        return ()

    def targets(self, project: Project) -> Sequence[JobId]:
        """The jobs that the config asks for directly. Jobs that others need follow from `needs`."""
        return ()

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        """The jobs that must finish first. When one of them changes, this one runs again."""
        return ()

    def helpers(self, project: Project, job: JobId) -> Sequence[JobId]:
        """Jobs that share out its work when it is out of date. It does itself whatever they have not done."""
        return ()

    def settings(self, project: Project, job: JobId) -> Any:
        """All else that shapes the output, as JSON values. No threads, memory, absolute paths or ledgers."""
        return {}

    def pool_key(self, project: Project, job: JobId) -> Any:
        """What tells two folders' jobs apart that have the same key and needs, and yet may differ."""
        return None

    def user_files(self, project: Project, job: JobId) -> Sequence[Path]:
        """The files and folders of the user's own that the job reads."""
        return ()

    def typical_jobs(self, project: Project) -> Sequence[JobId]:
        """Stand-ins that have all `user_files` between them, for a time when the parts are not known."""
        if "source" not in self.wildcards:
            return [JobId(self.name)]
        return [JobId(self.name, (source, "")[: len(self.wildcards)]) for source in project.config.sources]

    def runs_users_code(self, project: Project) -> bool:
        """Such code may have work to do when the process ends."""
        return False

    def claims(self, project: Project) -> Sequence[Claim]:
        """Every deliverable that its jobs may write when it is on. A run refuses another's file of such a name."""
        return ()

    def checked_first(self, project: Project, job: JobId) -> Sequence[JobId]:
        """The jobs whose files it reads other than through `CheckedFile`. Those are checked in full when it starts."""
        return ()

    def is_outdated(self, project: Project, ledger: Ledger) -> bool:
        """Whether this release, with these libraries, may write other bytes than the job did."""
        used = ledger.settings
        now = self.revision_for(used.values), self.library_versions(*used.libraries)
        return (used.revision, used.libraries) != now

    def is_whole(self, project: Project, ledger: Ledger) -> bool:
        """Whether a finished job's files are all there, at their recorded sizes."""
        root = project.paths.root
        try:
            return all(_has_its_size(root / name, file, ledger) for name, file in ledger.files.items())
        except OSError:
            return False

    def holders(self, ledger: Ledger) -> Sequence[JobId]:
        """The jobs whose files hold the text that a finished job's files point to. It is lost along with those."""
        return ()

    def listing(self, project: Project, job: JobId) -> Path | None:
        """The rule's output, where it writes no file or cannot name its files ahead. The ledger can restore it."""
        return None

    def listed(self, project: Project, ledger: Ledger) -> str:
        """What the listing holds."""
        return "".join(f"{name}\n" for name in ledger.files)

    def has_listed_files(self, project: Project, ledger: Ledger) -> bool:
        """A listing tells Snakemake that its files are there, so it must go when they do."""
        return self.is_whole(project, ledger)

    def rule_wildcards(self, project: Project, job: JobId) -> dict[str, str]:
        """They differ from the job's names where a trainer wants its own spelling in file names."""
        return dict(zip(self.wildcards, job.names, strict=True))

    def job_of(self, project: Project, wildcards: Mapping[str, str]) -> JobId:
        """The inverse of `rule_wildcards`."""
        return JobId(self.name, tuple(wildcards[name] for name in self.wildcards))

    def log(self, project: Project, job: JobId) -> Path:
        return project.paths.logs / ("/".join([self.name, *self.rule_wildcards(project, job).values()]) + ".log")

    def memory_mb(self, project: Project, job: JobId) -> float:
        """The job's peak. May read the ledgers of finished jobs."""
        return BASE_MB

    def request_mb(self, peak_mb: float, allowed_mb: int) -> int:
        """What a job with this estimated peak asks for on its first attempt."""
        return math.ceil(peak_mb if self.outgrows_memory else min(peak_mb, allowed_mb))

    def minutes(self, project: Project, job: JobId) -> float:
        """The job's time on a slow core. The workflow adds a margin."""
        return 1

    def usual_seconds(self, project: Project, job: JobId) -> float:
        """On an ordinary core. On SLURM, jobs share a submission until these add up to `job_minutes`."""
        return 60 * self.minutes(project, job) / self.caution

    def may_be_slow(self, project: Project) -> bool:
        """Whether even a small corpus may take long, so that no time is guessed before the job's inputs are there."""
        return self.runs_users_code(project)

    def verify(self, project: Project, ledger: Ledger) -> None:
        """Read a finished job's deliverables back; raise `UserError` unless they hold what its ledger says."""

    def report(self, project: Project, ledgers: Sequence[Ledger]) -> Mapping[str, Any]:
        """What the stage's finished jobs add to `report.json`. Mappings merge by key, and `warnings` add up."""
        return {}


def _has_its_size(path: Path, record: FileRecord, ledger: Ledger) -> bool:
    if record.xxh3 and ledger.has_sums and sums_file(path).stat().st_size != sums_bytes(record.size):
        return False
    return path.stat().st_size == record.size


def shares(stage: str, count: int, *names: str) -> list[JobId]:
    """Jobs that divide some work. Their last wildcard is `share`."""
    return [JobId(stage, (*names, f"{number}-of-{count}")) for number in range(count)]


def share_of(job: JobId, items: Sequence[T]) -> Sequence[T]:
    number, count = map(int, job.names[-1].split("-of-"))
    return items[number::count]


class MeasuringStage(Stage):
    """Its only result is its facts, which its listing shows."""

    def listing(self, project: Project, job: JobId) -> Path:
        return project.paths.figures(job)

    def listed(self, project: Project, ledger: Ledger) -> str:
        return json.dumps(ledger.stored_facts, indent=2) + "\n"
