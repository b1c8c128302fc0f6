"""The paths under `output_dir`: those that the stages declare, and the records of runs."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from corpusmill.engine.files import File, Kind
from corpusmill.engine.stage import Lifetime, Stage


class JobId(NamedTuple):
    """A stage's name and the values of its wildcards, such as `JobId("clean", ("wiki", "3fa2"))`."""

    stage: str
    names: tuple[str, ...] = ()

    def __str__(self) -> str:
        return "/".join((self.stage, *self.names))

    @classmethod
    def parse(cls, text: str) -> "JobId":
        stage, *names = text.split("/")
        return cls(stage, tuple(names))


#: The files that mean a finished run.
MANIFEST, REPORT, PAGE, CARD = "SHA256SUMS", "report.json", "report.html", "report.md"


class Paths:
    def __init__(self, root: Path, stages: Mapping[str, Stage]) -> None:
        self.root, self.stages = root, stages
        self.manifest, self.report, self.page, self.card = (root / name for name in (MANIFEST, REPORT, PAGE, CARD))
        self.work = work = root / "work"
        self.logs = root / "logs"
        #: Names the config files of the latest run. It outlives `work/`, and shows that `logs/` is the run's.
        self.last_run = self.logs / "last_run.json"
        self.ledgers = work / "ledgers"
        #: Ledgers that no longer count. They name the files that a run may have to remove at its end.
        self.retired = work / "retired"
        self.states = work / "states"
        self.scratches = work / "scratch"
        #: Deliverables that were cut or edited, and then made anew.
        self.set_aside = work / "set_aside"
        #: The checked configs that runs started with.
        self.configs = work / "configs"
        self.lock = work / "lock"
        #: Written anew by each run, so that it is newer than every output.
        self.marker = work / "out_of_date"
        #: Exists if the latest run sent its jobs to SLURM.
        self.submitted = work / "submitted"
        #: Holds a list of jobs for each SLURM job that is under way.
        self.submissions = work / "submissions"
        #: What `tidy` keeps of the tables that it frees.
        self.catalog = work / "catalog"

    def at(self, root: Path) -> "Paths":
        """The paths of another output folder."""
        return Paths(root, self.stages)

    def declared(self, stage: str, name: str = "") -> File:
        """The entry of this name in a stage's `writes`, or else the first."""
        files = self.stages[stage].files
        return files[name or next(iter(files))]

    def file(self, stage: str, name: str = "", /, **fields: object) -> Path:
        """The path of that file, with these values in its pattern."""
        return self.root / self.declared(stage, name).pattern.format_map(fields)

    def home(self, file: File) -> Path:
        """The file or folder directly under `work/` in which all work files of this pattern lie."""
        return self.work / file.pattern.split("/")[1]

    def name_of(self, path: Path) -> str:
        """A path as ledgers and the manifest spell it."""
        return path.relative_to(self.root).as_posix()

    def ledger(self, job: JobId) -> Path:
        return self.ledgers / f"{job}.json"

    def state(self, job: JobId) -> Path:
        """The file that exists while a job runs, and after it failed."""
        return self.states / f"{job}.json"

    def scratch(self, job: JobId) -> Path:
        return self.scratches / f"{job}.tmp"

    def stages_of(self, lifetime: Lifetime) -> list[Stage]:
        return [stage for stage in self.stages.values() if stage.lifetime is lifetime]

    def caches(self) -> list[Path]:
        """The folders under `work/` that hold downloads."""
        files = (file for stage in self.stages.values() for file in stage.files.values())
        return [self.home(file) for file in files if file.kind is Kind.CACHE]


def is_work_file(name: str) -> bool:
    """Whether a name, as `Paths.name_of` spells it, is that of a work file. Any other is a deliverable's."""
    return name.startswith("work/")
