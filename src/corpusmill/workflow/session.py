"""What happens before Snakemake builds its graph, and after its last job.

`onstart` comes too late for the first, and a module has neither that nor `onsuccess` and `onerror`. So a session opens
when Snakemake first asks about a job of this workflow, and closes when the process ends.
"""

import atexit
import os
import secrets
import shlex
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

import orjson

from corpusmill.base.messages import printable
from corpusmill.base.units import number_of
from corpusmill.clean.scores.stages import most_gpus
from corpusmill.clean.surprises import surprises
from corpusmill.config.public import storable_settings
from corpusmill.engine import work_files
from corpusmill.engine.freshness import Freshness
from corpusmill.engine.job import Job
from corpusmill.engine.keys import RUN_VERSIONS, versions_of
from corpusmill.engine.ownership import Ownership
from corpusmill.engine.paths import JobId
from corpusmill.engine.pool import trading
from corpusmill.engine.pool.caches import forget_lost_caches
from corpusmill.engine.pool.entries import pool_of
from corpusmill.engine.project import Project
from corpusmill.engine.repairs import repair
from corpusmill.engine.saved_configs import secrets_variable
from corpusmill.engine.stage import ONCE, Lifetime, Role, Stage
from corpusmill.errors import UserError
from corpusmill.reading.endangered import refuse_endangered_inputs
from corpusmill.report.summary import summary
from corpusmill.workflow import failures, gpus, internals, requests
from corpusmill.workflow.cluster import submissions
from corpusmill.workflow.forks import forking_jobs
from corpusmill.workflow.guard import sole_run
from corpusmill.workflow.internals import Mode
from corpusmill.workflow.memory import available_mb
from corpusmill.workflow.origin import ConfigOrigin, record_origin, refuse_forgotten_config

_USABLE_MEMORY_SHARE = 0.9


@contextmanager
def plain_errors() -> Iterator[None]:
    """End the process with the message alone. Snakemake would wrap any exception in a traceback."""
    try:
        yield
    except UserError as error:
        raise SystemExit(f"Error: {error}") from None


def _tell(text: str) -> None:
    print(printable(text), file=sys.stderr)


class Session:
    freshness: Freshness
    #: A file that is newer than every output.
    marker: Path
    #: What current jobs name in its place: the last run's marker, so that `--summary` sees the inputs that they had.
    last_marker: Path

    def __init__(self, project: Project, origin: ConfigOrigin, workflow: Any, config_variables: list[str]) -> None:
        """Open it. `config_variables` are to name the checked config, for the Snakemakes that this one starts."""
        self.project, self._workflow, self._config_variables = project, workflow, config_variables
        self._origin = origin
        self.mode = internals.mode(workflow)
        self._rules = internals.rule_outlines(workflow)
        self.has_until = any(rule.is_until for rule in self._rules)
        #: The checkpoints without wildcards.
        self._barriers = [
            JobId(it.name) for it in project.stages.values() if Role.CHECKPOINT in it.role and it.each is ONCE
        ]
        self._held = ExitStack()
        self._refusal = ""
        self._dated_ahead: set[JobId] = set()
        #: The job that writes the report, once it is known that the run leads to it.
        self._reporting: JobId | None = None
        self._prepared: list[Stage] = []
        atexit.register(self._held.close)
        with plain_errors(), self._explaining_the_disk():
            self._open()
        atexit.register(self._close)

    def _open(self) -> None:
        project = self.project
        for stage in project.stages.values():
            stage.preflight(project)
        # In a folder that no run has used, not even the lock is made before the checks.
        was_used = project.paths.lock.exists()
        if self.mode is Mode.RUN and was_used:
            self._lock()
        if self.mode is not Mode.LOOK:
            refuse_forgotten_config(project, self._origin)
            ownership = Ownership(project)
            refuse_endangered_inputs(project, ownership.claimed.union(ownership.recorded))
            self._refuse_strangers(ownership)
            if project.open_question and Freshness(project).has_changes():
                raise UserError(project.open_question)
        if self.mode is Mode.RUN:
            if not was_used:
                self._lock()
            record_origin(project, self._origin)
            for stage in project.stages.values():
                stage.hooks.settle(project)
        self.freshness = self._judged()
        if self.mode is Mode.RUN:
            self._prepare_stages()
            forget_lost_caches(project.paths)
            self._draw_on_pool()
        requests.refuse_hidden_until(project, self.freshness, self._rules)
        if self.mode is Mode.RUN:
            self._prepare_folder(ownership)
            self._prepare_jobs()
        else:
            self._prepare_preview()
        self._touches_in_vain = self.mode is Mode.TOUCH and not all(self.freshness.wanted().values())
        self.last_marker = project.paths.marker if project.paths.marker.exists() else self.marker

    def _judged(self) -> Freshness:
        forced = (requests.stage_of(self.project, rule.log_pattern) for rule in self._rules if rule.is_forced)
        return Freshness(self.project, [stage.name for stage in forced if stage])

    def _refuse_strangers(self, ownership: Ownership) -> None:
        """Refuse to replace another's file. One that only a later release writes is safe in a folder that is kept."""
        try:
            ownership.refuse_strangers()
        except UserError:
            freshness = Freshness(self.project)
            is_left_as_it_is = freshness.lacks_later_jobs and all(freshness.wanted().values())
            if not (is_left_as_it_is and internals.asks_plainly(self._workflow)):
                raise

    def _lock(self) -> None:
        on_slurm = internals.cluster(self._workflow) == "slurm"
        is_sole = self._held.enter_context(sole_run(self.project.paths, on_slurm=on_slurm))
        locks = internals.locks_naming(self._workflow, self.project.paths.marker)
        if locks and not is_sole:
            raise UserError(
                f"Another run is writing to {self.project.paths.root}, or one was killed: this file system has no "
                "locks that would tell. If none is alive, run this command once with `--unlock`, and then again."
            )
        for lock in locks:
            lock.unlink(missing_ok=True)

    def _draw_on_pool(self) -> None:
        if not (pool := pool_of(self.project)):
            return
        try:
            for notice in trading.trade(pool, self.project, self.freshness):
                _tell(notice)
        except OSError as error:
            raise UserError(
                f"Cannot use {error.filename or pool.root}: {error.strerror}. Set `corpus_dir` to a folder that you "
                "can write all through, or make it read-only."
            ) from None
        self.freshness = self._judged()

    def _write_marker(self, path: Path) -> None:
        """Write a marker with a token of its own, since Snakemake overlooks a small file with its old checksum."""
        self.marker = path
        path.write_text(f"Makes Snakemake run the jobs that are out of date. {secrets.token_hex()}\n")

    def _prepare_stages(self) -> None:
        if all(self.freshness.wanted().values()) and internals.asks_plainly(self._workflow):
            return
        self._held.callback(self._conclude_stages)  # For a run that stops before its first job.
        for stage in self.project.stages.values():
            stage.hooks.prepare(self.project)
            self._prepared.append(stage)

    def _conclude_stages(self) -> list[str]:
        prepared, self._prepared = self._prepared, []
        return [notice for stage in prepared for notice in stage.hooks.conclude(self.project)]

    def _prepare_folder(self, ownership: Ownership) -> None:
        project, freshness = self.project, self.freshness
        for notice in repair(project, freshness, ownership):
            _tell(notice)
        for slurm_job in submissions.recorded(project.paths):
            submissions.forget(project.paths, slurm_job)
        work_files.clear_remains(project.paths)
        freeable = (job for job in freshness.damaged if project.stages[job.stage].work_files.read_until)
        work_files.free(project, (freshness.ledgers[job] for job in freeable))
        work_files.update_listings(project, freshness.ledgers)
        self._write_marker(project.paths.marker)
        self._dated_ahead = work_files.newer_than(self.marker, project, freshness.ledgers)

    def _prepare_jobs(self) -> None:
        from corpusmill.workflow.scheduler import take_over  # The commands do without Snakemake.

        self.project.freeze()
        self._hand_over_secrets()
        for variable in self._config_variables:
            os.environ[variable] = str(self.project.frozen_path.absolute())
        versions = versions_of({name for job in self.project.stand_ins() for name in job.libraries()})
        os.environ[RUN_VERSIONS] = orjson.dumps(versions).decode()
        internals.lift_default_rate_limit(self._workflow)
        if internals.cluster(self._workflow) is None:  # On a cluster, a limit would cap the requests.
            internals.limit_memory(self._workflow, max(1, int(_USABLE_MEMORY_SHARE * available_mb())))
            self._offer_gpus()
            internals.limit_choice(self._workflow)
            if not internals.uses_containers(self._workflow):
                self._held.enter_context(forking_jobs())
        take_over(self._workflow, self.project)

    def _offer_gpus(self) -> None:
        """Let as many jobs run as there are GPUs for. Where none is known, the hungriest job runs alone."""
        if wanted := most_gpus(self.project):
            found = gpus.visible_gpus()
            self._held.enter_context(gpus.offered(found, internals.limit_gpus(self._workflow, len(found) or wanted)))

    def _hand_over_secrets(self) -> None:
        """Give the secrets to this host's jobs in a temporary file, so that they never enter the output folder."""
        settings = self.project.config.given()
        if storable_settings(settings) != settings:
            file = self._held.enter_context(tempfile.NamedTemporaryFile(prefix="corpusmill-"))  # noqa: SIM115
            file.write(orjson.dumps(settings))
            file.flush()
            os.environ[secrets_variable(self.project.frozen_path)] = file.name

    def _prepare_preview(self) -> None:
        """Write a marker elsewhere, since a run may be under way. A folder without one may lack its listings too."""
        paths = self.project.paths
        if not paths.marker.exists():
            with suppress(OSError):
                work_files.update_listings(self.project, self.freshness.ledgers)
        folder = self._held.enter_context(tempfile.TemporaryDirectory(prefix="corpusmill-"))
        self._write_marker(Path(folder, paths.marker.name))

    @contextmanager
    def _explaining_the_disk(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if failures.disk_is_full(self.project):
                raise UserError(f"The run ran out of disk space. {failures.disk_advice(self.project)}") from None
            raise UserError(
                f"Cannot use {error.filename}: {error.strerror}. Set `output_dir` to a folder you can write."
            ) from None

    def is_current(self, job: Job) -> bool:
        if job.stage.lifetime is Lifetime.CLOSING and job.file() == self.project.paths.report:
            self._reporting = job.id
        for barrier in self._barriers:
            self.freshness.notice(barrier)
        is_current = self.freshness.is_current(job.id)
        if not is_current and job.id in self._dated_ahead:
            root, marker = (shlex.quote(str(path)) for path in (self.project.paths.root, self.marker))
            self.refuse(
                f"The files of {job} are out of date, but Snakemake cannot see that, since they are dated in the "
                f"future. Correct the clock, or their times with `find {root} -newer {marker} -exec touch {{}} +`."
            )
        return is_current

    def is_freed(self, job: Job) -> bool:
        """Whether it is current although its files are gone."""
        return self.is_current(job) and job.id in self.freshness.damaged

    def will_not_run(self, job: Job) -> bool:
        """Whether it is current, and neither the command line nor a freed file can make Snakemake run it after all."""
        return self.is_current(job) and job.id not in self.freshness.damaged and not self._may_remake_much

    @cached_property
    def _may_remake_much(self) -> bool:
        lifetimes = {self.project.stages[job.stage].lifetime for job in self.freshness.missed}
        return Lifetime.CORPUS in lifetimes or any(rule.is_forced for rule in self._rules)

    def leaves_out(self, job: JobId) -> bool:
        """Whether the job is of a later release, whose files a folder does not gain by being moved or mended."""
        return self.freshness.is_left_out(job) and internals.asks_plainly(self._workflow)

    def require_file(self, job: Job, file: Path) -> None:
        """Refuse a file that the job has not written. It says nothing while the job has yet to run."""
        if self.mode is Mode.TOUCH or not (self.freshness.has_run_since(job.id) or self.freshness.is_current(job.id)):
            return
        if refusal := requests.refusal_of_file(job, file):
            self.refuse(refusal)

    def refuse(self, message: str) -> NoReturn:
        """Stop the run. The message waits for the end, since Snakemake's scheduler would swallow it."""
        self._refusal = message
        raise SystemExit(1)

    def _close(self) -> None:
        errors = [self._refusal] if self._refusal else self._failures()
        notices = self._conclude_stages()
        if not errors and internals.has_started(self._workflow):
            notices = [self._summary(), *notices, self._upgrade_notice(), self._touch_notice(), self._pool_notice()]
        if not errors and self.mode is Mode.RUN and failures.any_interrupted(self.project):
            notices.append("Interrupted. Run again to go on; finished jobs are kept.")
        for text in filter(None, notices):
            _tell(f"\n{text}")
        for error in errors:
            _tell(f"Error: {error}")

    def _failures(self) -> list[str]:
        if self.mode is not Mode.RUN:
            return []
        project, groups = self.project, internals.failed_groups(self._workflow)
        jobs = sorted(job for group in groups for job in failures.culprits(project, group))
        messages = [failures.explain(project.job_named(job)) for job in failures.worth_telling(project, jobs)]
        if len(jobs) > len(messages):
            messages.append(
                f"{number_of(len(jobs) - len(messages), 'more job')} failed. `corpusmill status` lists all."
            )
        if not messages and not project.paths.page.exists() and failures.disk_is_full(project):
            messages.append(f"The run ran out of disk space. {failures.disk_advice(project)}")
        return messages

    def _summary(self) -> str:
        paths, report = self.project.paths, self._reporting
        if self.mode is not Mode.RUN or not report or not paths.report.exists():
            return ""
        if not (self.freshness.has_run_since(report) or self.freshness.is_current(report)):
            return ""
        return summary(orjson.loads(paths.report.read_bytes()), paths.root, surprises(self.project.config))

    def _upgrade_notice(self) -> str:
        if not self.freshness.kept_outdated or not (stages := Freshness(self.project).kept_outdated):
            return ""
        return (
            f"{self.project.paths.root} was built by another version of corpusmill or its libraries, and is left as "
            f"it is. These stages may now give other bytes: {', '.join(stages)}. To rebuild them and what follows, add "
            f"`--forcerun {' '.join(stages)}` to this command. Any change of config or inputs rebuilds them too."
        )

    def _pool_notice(self) -> str:
        if self.mode is not Mode.DRY_RUN or not (offered := list(trading.offers(self.project, self.freshness))):
            return ""
        return (
            f"A real run takes these jobs from {self.project.config.corpus_dir}, and does not run them: "
            f"{trading.counted_by_stage(self.project, offered)}."
        )

    def _touch_notice(self) -> str:
        if not self._touches_in_vain:
            return ""
        return "corpusmill goes by its ledgers, not by times. Its jobs that are out of date still run the next time."
