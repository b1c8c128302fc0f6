"""The pieces of a rule, each worked out from the declaration of its stage."""

import gc
import math
import os
import re
import shlex
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from corpusmill.base.errors import UserError
from corpusmill.base.paths import JobId
from corpusmill.base.settings import as_list
from corpusmill.config.files import check_file, read_file
from corpusmill.config.layers import with_last_choice
from corpusmill.config.loading import check_config
from corpusmill.config.public import named_settings, public_settings
from corpusmill.download.progress import CONSOLE_VARIABLE
from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import NOT_KNOWN_YET, Stage
from corpusmill.reading.finding import root_of
from corpusmill.stages import all_stages
from corpusmill.stages.extract import FindTemplatesStage, shares_templates
from corpusmill.stages.outputs.base import SpeltOutput
from corpusmill.stages.outputs.flat import FlatOutput
from corpusmill.stages.scores import score_of, scores_of
from corpusmill.stages.tokenizer import certain_files
from corpusmill.workflow import internals, requests
from corpusmill.workflow.internals import Mode
from corpusmill.workflow.origin import DEFAULT_FILE, Origin
from corpusmill.workflow.session import Session, plain_errors

#: Names the checked config of the run. Cluster jobs inherit it, so a config edited while they wait never reaches them.
FROZEN_CONFIG = "CORPUSMILL_CONFIG"
#: Each cluster job also holds two Snakemake processes.
CLUSTER_OVERHEAD_MB = 400
_LEAST_MINUTES = 10
#: Up to this many sources go on as soon as their own plan is made. The cost of that grows with their square.
_MOST_PLANS = 32

Function = Callable[..., Any]
#: By workflow, for each time that it read the Snakefile. A module is read once for every `use rule`.
_MILLS: defaultdict[int, list["Mill"]] = defaultdict(list)


def default_config(home: Path) -> str:
    """The working directory's config, or else the one beside the Snakefile."""
    own = Path(DEFAULT_FILE)
    return str(own.absolute() if own.exists() else home / own)


def require_default_config(home: Path) -> Path:
    """The one beside the Snakefile serves only a folder that has its inputs."""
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
    """Snakemake would answer a broken file with a traceback."""
    with plain_errors():
        return str(require_default_config(home))


def open_mill(
    config: Mapping[Any, Any], workflow: Any, rules: Any, checkpoints: Any, home: Path, is_default: bool
) -> "Mill":
    """`home` is the folder of the Snakefile, and `is_default` says that the user named no config."""
    gc.freeze()  # Collections need not visit Snakemake's modules, which are most of a small run's objects.
    opened = _MILLS[id(workflow)]
    variable = f"{FROZEN_CONFIG}_{len(opened)}"
    files = list(dict.fromkeys(map(os.path.relpath, internals.config_files(workflow))))
    origin = Origin([DEFAULT_FILE] if is_default else files, is_default)
    if not internals.is_head(workflow) and variable in os.environ:
        from corpusmill.workflow.cluster import node

        project = Project.thaw(Path(os.environ[variable]))
        node.take_over(project.paths)
    else:
        with plain_errors():
            layers = [check_file(Path(os.path.relpath(file))) for file in internals.by_precedence(workflow)]
            chosen = with_last_choice(config, layers, internals.config_overrides(workflow))
            project = Project(check_config(chosen, " and ".join(files) or "the config"))
    same = [mill for mill in opened if mill.config == project.config]
    opened.append(same[0] if same else Mill(project, origin, workflow, rules, checkpoints, home))
    opened[-1].config_variables.append(variable)
    return opened[-1]


class Mill:
    """Most methods take a stage's name, and return the function that Snakemake calls for each of its jobs."""

    #: `command` is not called again for a retry, so the requests are added here.
    shell = "{params.command} --mem-mb={resources.mem_mb} --minutes={resources.runtime} >{log:q} 2>&1"
    #: For a job that shows its progress.
    shell_with_console = f"exec 3>&2; {CONSOLE_VARIABLE}=3 {shell}"

    def __init__(
        self, project: Project, origin: Origin, workflow: Any, rules: Any, checkpoints: Any, home: Path
    ) -> None:
        self.config, paths = project.config, project.paths
        self.results, self.corpus, self.work, self.logs = paths.root, paths.corpus_dir, paths.work_dir, paths.logs
        self.options = project.config.outputs.options
        self.environment = str(home / "envs" / "corpusmill.yaml")
        self.config_variables: list[str] = []
        self._workflow, self._rules, self._checkpoints, self._home = workflow, rules, checkpoints, home
        self._origin = origin
        self._is_head = internals.is_head(workflow)
        #: Reads whatever ledgers there are.
        self._project = project
        #: Tells Snakemake when it needs a checkpoint first. On a node, all checkpoints are past.
        self._waiting = project.with_checkpoints(self._wait_for) if self._is_head else project
        self._passed: set[JobId] = set()
        #: Whether the checkpoint `plans` stands for those of `plan`.
        self._joins_plans = False

    @cached_property
    def _session(self) -> Session:
        session = Session(self._project, self._origin, self._workflow, self.config_variables)
        plans = (JobId("plan", (source,)) for source in self.config.sources)
        if session.mode is Mode.RUN and sum(not session.freshness.is_current(job) for job in plans) > _MOST_PLANS:
            internals.make_plain(self._rules.plan)
            self._joins_plans = True
        return session

    def _wait_for(self, checkpoint: JobId) -> None:
        session = self._session
        if checkpoint.stage == "remove" and checkpoint not in self._passed:
            # Snakemake takes a checkpoint for finished while the function for one of its inputs waits for another.
            self._waiting.each_part("lookup")
            self._waiting.layout()
        session.freshness.notice(checkpoint)
        # `--until` works only on the jobs that Snakemake sees before it has looked at any checkpoint.
        is_past = session.has_until and session.freshness.is_current(checkpoint)
        if checkpoint.stage == "plan" and self._joins_plans:
            self._checkpoints.plans.get()
        elif checkpoint not in self._passed and not is_past:
            wildcards = all_stages()[checkpoint.stage].rule_wildcards(self._project, checkpoint)
            getattr(self._checkpoints, checkpoint.stage).get(**wildcards)
            self._passed.add(checkpoint)

    def _wait_for_templates(self, job: JobId) -> None:
        """A wiki's part may be asked for by name, and cannot be judged before its templates are known."""
        stage = all_stages()[job.stage]
        is_later = "part" in stage.wildcards and not isinstance(stage, FindTemplatesStage)
        if is_later and self.config.sources[job.names[0]].renders_wikitext:
            self._waiting.parts(job.names[0])

    def _job(self, stage: Stage, wildcards: Any) -> JobId:
        self._require_source(wildcards)
        return stage.job_of(self._project, wildcards)

    def _require_source(self, wildcards: Any) -> None:
        if (source := wildcards.get("source")) and source not in self.config.sources:
            self._session.refuse(f"There is no source {source!r}. The sources are: {', '.join(self.config.sources)}.")
        if (score := wildcards.get("score")) and score not in scores_of(self._project, source):
            self._session.refuse(f"The source {source!r} has no score {score!r}. Define it under `clean.scores`.")

    # Inputs

    def needs(self, name: str, **needed: Path) -> Function:
        """The files of the jobs that a job needs of one other stage, given as `stage=pattern`."""
        ((other, pattern),) = needed.items()
        stage = all_stages()[name]

        def jobs(wildcards: Any) -> Iterable[JobId]:
            needs = stage.needs(self._waiting, self._job(stage, wildcards))
            return (need for need in needs if need.stage == other)

        return self._files(jobs, pattern)

    def each_part(self, pattern: Path) -> Function:
        """A file for each part of the job's source, or of all sources if the rule has none."""

        def jobs(wildcards: Any) -> Iterable[JobId]:
            self._require_source(wildcards)
            if source := wildcards.get("source"):
                return [JobId("clean", (source, part)) for part in self._waiting.parts(source)]
            return self._waiting.each_part("clean")

        return self._files(jobs, pattern)

    def each_part_of(self, source: str, pattern: Path) -> Function:
        """A function stops at its first unfinished checkpoint, so sources that are to go side by side need one each."""
        files = self.each_part(pattern)
        return lambda wildcards: files({"source": source})

    def shared_templates(self, pattern: Path) -> Function:
        """A file for the job's part, if the source is a wiki in several parts."""

        def jobs(wildcards: Any) -> Iterable[JobId]:
            job = self._job(all_stages()["extract"], wildcards)
            self._wait_for_templates(job)
            return [job] if shares_templates(self._project, job.names[0]) else []

        return self._files(jobs, pattern)

    def outputs_of(self, name: str) -> Function:
        """The outputs of all jobs of a stage that the config asks for."""
        return self.outputs_of_jobs(all_stages()[name].targets)

    def outputs_of_jobs(self, jobs: Callable[[Project], Iterable[JobId]]) -> Function:
        return self._files(lambda wildcards: jobs(self._waiting))

    def helpers(self, name: str) -> Function:
        """The outputs of a job's helpers, if it is out of date."""
        stage = all_stages()[name]

        def jobs(wildcards: Any) -> Iterable[JobId]:
            job = self._job(stage, wildcards)
            is_current = self._is_head and self._session.is_current(job)
            return () if is_current else stage.helpers(self._waiting, job)

        return self._files(jobs)

    def all_needs(self, name: str) -> Function:
        """The outputs of all jobs that a job needs, whatever their stages."""
        stage = all_stages()[name]
        return self._files(lambda wildcards: stage.needs(self._waiting, self._job(stage, wildcards)))

    def donor(self, name: str) -> Function:
        """The files of the output whose tokens a job takes over, if there is one."""
        stage = all_stages()[name]
        assert isinstance(stage, FlatOutput)
        return self._files(lambda wildcards: filter(None, [stage.donor(self._project, self._job(stage, wildcards))]))

    def _files(self, jobs: Callable[[Any], Iterable[JobId]], pattern: Path | None = None) -> Function:
        """Without a `pattern`, the outputs of each job's rule."""

        @cache
        def patterns(stage: str) -> list[str]:
            return list(map(str, [pattern] if pattern else getattr(self._rules, stage).output))

        def files(wildcards: Any) -> list[str]:
            is_touching = self._is_head and self._session.mode is Mode.TOUCH
            try:
                wanted = (job for job in jobs(wildcards) if not (self._is_head and self._session.leaves_out(job)))
                found = [(job.stage, all_stages()[job.stage].rule_wildcards(self._waiting, job)) for job in wanted]
            except FileNotFoundError:
                if is_touching:  # It counts a checkpoint as run that has written nothing.
                    return []
                raise
            names = [text.format_map(values) for stage, values in found for text in patterns(stage)]
            # A node has to order the jobs of its group, but not to build the whole graph.
            return names if self._is_head else [name for name in names if name in self._assigned_outputs]

        return files

    @cached_property
    def _assigned_outputs(self) -> set[str]:
        return internals.assigned_outputs(self._workflow)

    def shard_of(self, name: str, pattern: Path) -> Function:
        """For a rule that spells its shard as a trainer does."""
        stage = all_stages()[name]
        return lambda wildcards: str(pattern).format(shard=self._job(stage, wildcards).names[0])

    def user_files(self, name: str) -> Function:
        stage = all_stages()[name]

        def files(wildcards: Any) -> list[Path]:
            if not self._is_head:
                return []
            found = stage.user_files(self._session.project, self._job(stage, wildcards))
            return [path for path in found if self._can_declare(path)]

        return files

    def _can_declare(self, path: Path) -> bool:
        """Snakemake reads braces and angle brackets, and fails a job whose input is newer than its output."""
        real, results = path.resolve(), self.results.resolve()
        if re.search("[{}<>]", str(path)) or real.is_relative_to(results) or results.is_relative_to(real):
            return False
        return path.exists() and path.stat().st_mtime <= time.time()

    def rerun_if_stale(self, name: str) -> Function:
        """The input through which the ledgers decide: a file that is newer than any output, or one that vouches."""
        stage = all_stages()[name]

        def marker(wildcards: Any) -> Any:
            if not self._is_head:  # Its own jobs are forced, and no others are to run.
                return internals.vouching(self._project.paths.marker)
            session, job = self._session, self._job(stage, wildcards)
            if session.mode is Mode.TOUCH:
                return internals.vouching(session.last_marker)
            if stage.follows_removals:
                self._waiting.removals()
            self._wait_for_templates(job)
            if refusal := requests.refusal_of(self._waiting, job, dict(wildcards.items())):
                session.refuse(refusal)
            return internals.vouching(session.last_marker) if session.is_current(job) else str(session.marker)

        return marker

    def always_rerun(self, wildcards: Any) -> list[str]:
        return [str(self._session.marker)] if self._is_head else []

    # Outputs

    @property
    def tokenizer_files(self) -> list[str]:
        return certain_files(self._project)

    def written_by(self, name: str) -> Function:
        """For a rule that stands for a file of this stage: refuses the file once it is known that there is none."""
        stage = all_stages()[name]

        def check(wildcards: Any, output: Any) -> None:
            if self._is_head:
                self._session.require_file(self._job(stage, wildcards), Path(output[0]))

        return check

    def name_pattern(self, name: str) -> str:
        """Matches the wildcard of a rule that spells its shard as a trainer does."""
        stage = all_stages()[name]
        assert isinstance(stage, SpeltOutput)
        return stage.spelling(self._project).pattern

    # Resources

    def _estimate(self, measure: Function, job: JobId, fallback: float) -> float:
        try:
            return float(measure(self._project, job))
        except NOT_KNOWN_YET:  # Snakemake asks again when the job is ready.
            return fallback

    def memory(self, name: str) -> Function:
        stage, allowed = all_stages()[name], self.config.memory_mb

        def memory(wildcards: Any, attempt: int) -> int:
            peak = self._estimate(stage.memory_mb, self._job(stage, wildcards), allowed)
            request = stage.request_mb(peak, allowed) << (attempt - 1)
            return request + CLUSTER_OVERHEAD_MB * self._is_on_cluster

        return memory

    @property
    def _is_on_cluster(self) -> bool:
        return not self._is_head or internals.cluster(self._workflow) is not None

    def local_threads(self, count: int) -> Function:
        """On a cluster the job takes one, since no more can be counted on in a node."""
        return lambda wildcards: 1 if self._is_on_cluster else count

    def minutes(self, name: str) -> Function:
        stage = all_stages()[name]

        def minutes(wildcards: Any, attempt: int) -> int:
            expected = self._estimate(stage.minutes, self._job(stage, wildcards), 0)
            return (_LEAST_MINUTES + math.ceil(2 * expected)) << (attempt - 1)

        return minutes

    def of_score(self, setting: str, else_default: str = "") -> Function:
        """A setting of the job's score. Where that is unset, the profile's default for the resource `else_default`."""
        stage = all_stages()["score"]

        def value(wildcards: Any) -> Any:
            own = getattr(score_of(self._project, self._job(stage, wildcards)), setting)
            return own or internals.default_resource(self._workflow, else_default)

        return value

    # Params

    def settings(self, *names: str) -> dict[str, Any]:
        """What the user set of these settings, for Snakemake's own records. Jobs read the checked config."""
        return named_settings(self._public_settings, names)

    def source_settings(self, *names: str) -> Function:
        """The same for those of the job's source, or of every source if the rule has none."""
        by_source = {source: named_settings(them, names) for source, them in self._public_settings["sources"].items()}
        return lambda wildcards: by_source.get(wildcards.get("source"), by_source)

    @cached_property
    def _public_settings(self) -> dict[str, Any]:
        return public_settings(self.config)

    def command(self, name: str) -> Function:
        """Runs `scripts/<name>.py`."""
        stage = all_stages()[name]
        script = shlex.join(map(str, [self._home / "scripts" / stage.script_name, self._project.frozen_path]))

        def command(wildcards: Any, threads: int) -> str:
            names = shlex.join(self._job(stage, wildcards).names)
            variables = " ".join(f"{name}={value}" for name, value in stage.variables(threads).items())
            return f"env {variables} {self._python} {script} {names} --threads={threads}"

        return command

    @cached_property
    def _python(self) -> str:
        python = "python" if internals.uses_conda(self._workflow) else sys.executable
        return shlex.join([python, "-P", str(Path(__file__).with_name("launch.py"))])
