"""The pieces of a rule, each worked out from the declaration of its stage."""

import gc
import math
import os
import re
import shlex
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from corpusmill.base.settings import as_list
from corpusmill.config.files import check_file, read_file
from corpusmill.config.layers import with_last_choice
from corpusmill.config.loading import check_config
from corpusmill.corpus.units import no_such_file
from corpusmill.download.progress import CONSOLE_VARIABLE
from corpusmill.engine.job import NOT_KNOWN_YET, Job
from corpusmill.engine.paths import JobId
from corpusmill.engine.project import Project
from corpusmill.engine.stage import ONCE, Lifetime, Role
from corpusmill.errors import UserError
from corpusmill.pipeline import open_project, project_of_job
from corpusmill.reading.finding import root_of
from corpusmill.reading.planned import is_chunk
from corpusmill.workflow import internals, requests
from corpusmill.workflow.gpus import ON_NODE
from corpusmill.workflow.internals import Mode
from corpusmill.workflow.origin import DEFAULT_FILE, ConfigOrigin
from corpusmill.workflow.script import REUSED_MB, job_variables, launch_command
from corpusmill.workflow.session import Session, plain_errors

#: Names the checked config of the run. Cluster jobs inherit it, so a config edited while they wait never reaches them.
FROZEN_CONFIG = "CORPUSMILL_CONFIG"
#: Each cluster job also holds two Snakemake processes.
CLUSTER_OVERHEAD_MB = 400
_LEAST_MINUTES = 10
#: Up to this many sources go on as soon as their own checkpoint has run. The cost of that grows with their square.
_MOST_CHECKPOINTS = 32

Function = Callable[..., Any]
#: By workflow, for each time that it read the Snakefile. A module is read once for every `use rule`.
_MILLS: defaultdict[int, list["Mill"]] = defaultdict(list)


def default_config(home: Path) -> str:
    """The working directory's config, or else the one beside the Snakefile."""
    own = Path(DEFAULT_FILE)
    return str(own.absolute() if own.exists() else home / own)


def require_default_config(home: Path) -> Path:
    """The default config. The one beside the Snakefile serves only a folder that has its inputs."""
    file = Path(default_config(home))
    sources = read_file(file).get("sources")
    if Path(DEFAULT_FILE).exists() or not isinstance(sources, dict):
        return file
    paths = [as_list(source.get("paths")) if isinstance(source, dict) else None for source in sources.values()]
    if all(isinstance(some, list) and not any(root_of(str(path))[0].exists() for path in some) for some in paths):
        raise UserError(
            f"There is no config here: {Path.cwd()} has no {DEFAULT_FILE}. Go to your project's folder, name a config "
            "with --configfile, or start a project here with `corpusmill init`."
        )
    return file


def checked_default_config(home: Path) -> str:
    """The default config, once it is known to be sound. Snakemake would answer a broken file with a traceback."""
    with plain_errors():
        return str(require_default_config(home))


def open_mill(
    config: Mapping[Any, Any], workflow: Any, rules: Any, checkpoints: Any, home: Path, is_default: bool
) -> "Mill":
    """The mill of a Snakefile. `home` is its folder, and `is_default` says that the user named no config."""
    gc.freeze()  # Collections need not visit Snakemake's modules, which are most of a small run's objects.
    opened = _MILLS[id(workflow)]
    variable = f"{FROZEN_CONFIG}_{len(opened)}"
    files = list(dict.fromkeys(map(os.path.relpath, internals.config_files(workflow))))
    origin = ConfigOrigin([DEFAULT_FILE] if is_default else files, is_default)
    if not internals.is_head(workflow):
        os.environ[ON_NODE] = "1"
    if not internals.is_head(workflow) and variable in os.environ:
        from corpusmill.workflow.cluster import node

        project = project_of_job(Path(os.environ[variable]))
        node.take_over(project.paths)
    else:
        with plain_errors():
            layers = [check_file(Path(os.path.relpath(file))) for file in internals.by_precedence(workflow)]
            chosen = with_last_choice(config, layers, internals.config_overrides(workflow))
            project = open_project(check_config(chosen, " and ".join(files) or "the config"))
    same = [mill for mill in opened if mill.config == project.config]
    opened.append(same[0] if same else Mill(project, origin, workflow, rules, checkpoints, home))
    opened[-1].config_variables.append(variable)
    return opened[-1]


class Mill:
    """What rules are made of. Most methods take a stage's name, and return a function for Snakemake to call."""

    def __init__(
        self, project: Project, origin: ConfigOrigin, workflow: Any, rules: Any, checkpoints: Any, home: Path
    ) -> None:
        self.config, paths = project.config, project.paths
        self.results, self.work, self.logs = paths.root, paths.work, paths.logs
        self.options = project.config.outputs.named
        self.environment = str(home / "envs" / "corpusmill.yaml")
        self.config_variables: list[str] = []
        self._workflow, self._rules, self._checkpoints = workflow, rules, checkpoints
        self._origin = origin
        self._is_head = internals.is_head(workflow)
        #: Reads whatever ledgers there are.
        self._project = project
        #: Tells Snakemake when it needs a checkpoint first. On a node, all checkpoints are past.
        self._waiting = project.with_checkpoints(self._wait_for) if self._is_head else project
        self._passed: set[JobId] = set()
        self._vetted: set[JobId] = set()
        #: By stage, the one checkpoint that stands for all of its own where they are very many.
        self._stand_ins: dict[str, str] = {}

    @cached_property
    def _session(self) -> Session:
        session = Session(self._project, self._origin, self._workflow, self.config_variables)
        for stage in list(self._stand_ins):
            stale = (job for job in self._project.jobs(stage) if not session.freshness.is_current(job.id))
            if session.mode is Mode.RUN and len(list(stale)) > _MOST_CHECKPOINTS:
                internals.make_plain(getattr(self._rules, stage))
            else:
                del self._stand_ins[stage]
        return session

    def _wait_for(self, checkpoint: JobId) -> None:
        session, job = self._session, self._waiting.job_named(checkpoint)
        if Role.REVISES_KEYS in job.stage.role and checkpoint not in self._passed:
            # Snakemake takes a checkpoint for finished while the function for one of its inputs waits for another.
            for need in job.needs():
                if Role.CHECKPOINT in need.stage.role:
                    need.awaited()
        session.freshness.notice(checkpoint)
        # `--until` works only on the jobs that Snakemake sees before it has looked at any checkpoint.
        is_past = session.has_until and session.freshness.is_current(checkpoint)
        if checkpoint.stage in self._stand_ins:
            getattr(self._checkpoints, self._stand_ins[checkpoint.stage]).get()
        elif checkpoint not in self._passed and not is_past:
            getattr(self._checkpoints, checkpoint.stage).get(**job.spelt)
            self._passed.add(checkpoint)

    def _job(self, name: str, wildcards: Any) -> Job:
        """The job of a rule, for its inputs. It waits for checkpoints, and one that cannot exist is refused."""
        job = self._waiting.job_in_rule(name, wildcards)
        if self._is_head and self._session.mode is not Mode.TOUCH and job.id not in self._vetted:
            if refusal := requests.refusal_of(job):
                self._session.refuse(refusal)
            self._vetted.add(job.id)
        return job

    def _stage_name(self, rule: Any) -> str:
        stage = requests.stage_of(self._project, str(rule.log[0]))
        assert stage
        return stage.name

    # Inputs. A job's first output stands for all its files.

    def needs(self, name: str, rule: Any) -> Function:
        """The outputs of those jobs of another rule that a job needs."""
        other = self._stage_name(rule)

        def is_spared(job: Job, need: Job) -> bool:
            """Whether the need is left out, since Snakemake would run a current job again after it."""
            return self._is_head and self._session.will_not_run(job) and not self._session.will_not_run(need)

        def jobs(wildcards: Any) -> list[Job]:
            job = self._job(name, wildcards)
            needs = [need for need in job.all_needs() if need.job.stage.name == other]
            return [need.job for need in needs if need.is_stamped or not is_spared(job, need.job)]

        return self._files(jobs)

    def kept_needs(self, name: str) -> Function:
        """The outputs of all jobs that a job needs, but for current ones that `corpusmill tidy` has freed."""

        def is_wanted(need: Job) -> bool:
            return not need.stage.work_files.read_until or (self._is_head and not self._session.is_freed(need))

        def jobs(wildcards: Any) -> list[Job]:
            return [it.job for it in self._job(name, wildcards).all_needs() if is_wanted(it.job)]

        return self._files(jobs)

    def chunks(self, name: str, rule: Any) -> Function:
        """`needs`, for the files that a source is split into. Once they are freed, only a chunk's job needs them."""
        other = self._stage_name(rule)

        def jobs(wildcards: Any) -> list[Job]:
            plan = self._job(name, wildcards)
            splits = [need for need in plan.needs() if need.stage.name == other]
            is_freed = self._is_head and any(map(self._session.is_freed, splits))
            return [] if is_freed and not is_chunk(plan, wildcards.get("part")) else splits

        return self._files(jobs)

    def donor(self, name: str) -> Function:
        """The output of the job whose tokens a job copies. A new donor is no reason to run a current job again."""

        def donors(wildcards: Any) -> list[Job]:
            job = self._job(name, wildcards)
            found = [need.job for need in job.all_needs() if need.job.stage.lifetime is Lifetime.OUTPUT]
            return [it for it in found if it.last_ledger or not (self._is_head and self._session.is_current(job))]

        return self._files(donors)

    def each(self, rule: Any, source: str = "") -> Function:
        """The outputs of all jobs of a rule: for this source, or else for the asking job's if it has one.

        A function stops at its first unfinished checkpoint, so sources that are to go side by side need one each.
        """
        other = self._stage_name(rule)
        return self._files(lambda wildcards: self._waiting.jobs(other, source or wildcards.get("source", "")))

    def lost(self, name: str, rule: Any, unless: Callable[[Job], bool]) -> Function:
        """For a job that is out of date: the outputs of a rule's jobs that lack a file, unless it can do without."""
        other = self._stage_name(rule)

        @cache
        def lacking() -> list[Job]:
            damaged = self._session.freshness.damaged
            return [job for job in self._waiting.jobs(other) if job.id in damaged and not unless(job)]

        def jobs(wildcards: Any) -> list[Job]:
            job = self._job(name, wildcards)
            return lacking() if self._is_head and not self._session.is_current(job) else []

        return self._files(jobs)

    def single_goals(self) -> Function:
        """The outputs of the goals that have one job. No checkpoint hides those, so `--until` can find them."""
        stages = (it for it in self._project.stages.values() if it.is_goal and it.lifetime is not Lifetime.CLOSING)
        # A checkpoint that enters the graph before those that it waits for would pass for finished.
        names = [stage.name for stage in stages if stage.each is ONCE and Role.CHECKPOINT not in stage.role]
        return self._files(lambda wildcards: [job for name in names for job in self._project.jobs(name)])

    def helpers(self, name: str) -> Function:
        """The outputs of a job's helpers, if it is out of date."""

        def jobs(wildcards: Any) -> Sequence[Job]:
            job = self._job(name, wildcards)
            return () if self._is_head and self._session.is_current(job) else job.stage.cost.helpers(job)

        return self._files(jobs)

    def _files(self, jobs: Callable[[Any], Iterable[Job]]) -> Function:
        @cache
        def pattern(stage: str) -> str:
            return str(getattr(self._rules, stage).output[0])

        def files(wildcards: Any) -> list[str]:
            is_touching = self._is_head and self._session.mode is Mode.TOUCH
            try:
                wanted = (job for job in jobs(wildcards) if not (self._is_head and self._session.leaves_out(job.id)))
                names = [pattern(job.stage.name).format_map(job.spelt) for job in wanted]
            except FileNotFoundError:
                if is_touching:  # It counts a checkpoint as run that has written nothing.
                    return []
                raise
            # A node has to order the jobs of its group, but not to build the whole graph.
            return names if self._is_head else [name for name in names if name in self._assigned_outputs]

        return files

    @cached_property
    def _assigned_outputs(self) -> set[str]:
        return internals.assigned_outputs(self._workflow)

    def user_files(self, name: str) -> Function:
        """The user's own files that a job reads."""

        def files(wildcards: Any) -> list[Path]:
            job = self._job(name, wildcards)
            return list(filter(self._can_declare, job.stage.user_files(job))) if self._is_head else []

        return files

    def _can_declare(self, path: Path) -> bool:
        """Whether it can be an input. Snakemake reads braces and angle brackets, and minds a time in the future."""
        real, results = path.resolve(), self.results.resolve()
        if re.search("[{}<>]", str(path)) or real.is_relative_to(results) or results.is_relative_to(real):
            return False
        return path.exists() and path.stat().st_mtime <= time.time()

    def rerun_if_stale(self, name: str) -> Function:
        """The input through which the ledgers decide: a file that is newer than any output, or one that is not."""

        def marker(wildcards: Any) -> Any:
            if not self._is_head:  # Its own jobs are forced, and no others are to run.
                return internals.never_newer(self._project.paths.marker)
            session, job = self._session, self._job(name, wildcards)
            if session.mode is Mode.TOUCH:
                return internals.never_newer(session.last_marker)
            if job.spelt != dict(wildcards.items()):
                session.refuse(no_such_file(job, wildcards))
            return internals.never_newer(session.last_marker) if session.is_current(job) else str(session.marker)

        return marker

    def stand_in(self, checkpoint: str, *, for_stage: str) -> Function:
        """The marker of a checkpoint that stands for all of a stage's, in a run that has very many of those."""
        self._stand_ins[for_stage] = checkpoint
        return lambda wildcards: [str(self._session.marker)] if self._is_head else []

    def written_by(self, name: str) -> Function:
        """A param for a rule that stands for a further file of a stage. It refuses a file that was not written."""

        def refuse_if_absent(wildcards: Any, output: Any) -> None:
            if self._is_head:
                self._session.require_file(self._project.job_in_rule(name, wildcards), Path(output[0]))

        return refuse_if_absent

    # Resources

    def memory(self, name: str) -> Function:
        def memory(wildcards: Any, attempt: int) -> int:
            job = self._project.job_in_rule(name, wildcards)
            request = job.request_mb(_estimate(job.stage.cost.memory_mb, job, self.config.memory_mb))
            return (request << (attempt - 1)) + CLUSTER_OVERHEAD_MB * self._is_on_cluster

        return memory

    def minutes(self, name: str) -> Function:
        def minutes(wildcards: Any, attempt: int) -> int:
            job = self._project.job_in_rule(name, wildcards)
            return (_LEAST_MINUTES + math.ceil(2 * _estimate(job.stage.cost.minutes, job, 0))) << (attempt - 1)

        return minutes

    @property
    def _is_on_cluster(self) -> bool:
        return not self._is_head or internals.cluster(self._workflow) is not None

    def resource(self, name: str, value: Callable[[Job], Any], default: str = "") -> Function:
        """A value for each job. Where that is unset, it is the profile's for the resource `default`."""

        def of_job(wildcards: Any) -> Any:
            own = value(self._project.job_in_rule(name, wildcards))
            return own or internals.default_resource(self._workflow, default)

        return of_job

    def shell(self, *, reused_mb: int = REUSED_MB, shows_progress: bool = False) -> str:
        """The command that runs a job's script. The name of the log tells it which job it is.

        `reused_mb` is the largest block of memory that the job keeps for its next batch.
        """
        python = "python" if internals.uses_conda(self._workflow) else sys.executable
        launch = shlex.join(launch_command(self._project.frozen_path, python)).replace("{", "{{").replace("}", "}}")
        variables = " ".join(map("=".join, job_variables("{threads}", reused_mb).items()))
        console = f"exec 3>&2; {CONSOLE_VARIABLE}=3 " if shows_progress else ""
        granted = "--threads={threads} --mem-mb={resources.mem_mb} --minutes={resources.runtime}"
        return f"{console}env {variables} {launch} --job={{log:q}} {granted} >{{log:q}} 2>&1"


def _estimate(measure: Callable[[Job], float], job: Job, fallback: float) -> float:
    try:
        return measure(job)
    except NOT_KNOWN_YET:  # Snakemake asks again when the job is ready.
        return fallback
