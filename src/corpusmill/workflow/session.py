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
from pathlib import Path
from typing import Any, NoReturn

import orjson

from corpusmill.base.errors import UserError
from corpusmill.base.messages import printable
from corpusmill.base.paths import JobId
from corpusmill.base.released import LATER_STAGES
from corpusmill.base.versions import version_of
from corpusmill.clean.surprises import surprises
from corpusmill.config.public import storable_settings
from corpusmill.jobs.keys import RUN_VERSIONS
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.pooling import pool_of
from corpusmill.jobs.project import Project
from corpusmill.jobs.saved_configs import secrets_variable
from corpusmill.jobs.stage import Stage
from corpusmill.pool.downloads import forget_lost_caches
from corpusmill.report.summary import summary
from corpusmill.stages import all_stages
from corpusmill.stages.scores import most_gpus
from corpusmill.workflow import failures, internals, requests, sharing, work_files
from corpusmill.workflow.freshness import Freshness
from corpusmill.workflow.guard import sole_run
from corpusmill.workflow.inputs import refuse_endangered_inputs
from corpusmill.workflow.internals import Mode
from corpusmill.workflow.memory import available_mb
from corpusmill.workflow.origin import Origin, record_origin, refuse_forgotten_config
from corpusmill.workflow.ownership import Ownership
from corpusmill.workflow.repairs import repair
from corpusmill.workflow.touched import settle_touched_inputs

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

    def __init__(self, project: Project, origin: Origin, workflow: Any, config_variables: list[str]) -> None:
        """`config_variables` are to name the checked config, for the Snakemakes that this one starts."""
        self.project, self._workflow, self._config_variables = project, workflow, config_variables
        self._origin = origin
        self.mode = internals.mode(workflow)
        self._until = internals.until_logs(workflow)
        self.has_until = bool(self._until)
        self._held = ExitStack()
        self._refusal = ""
        self._dated_ahead: set[JobId] = set()
        self._leads_to_report = False
        self._prepared: list[Stage] = []
        atexit.register(self._held.close)
        with plain_errors(), self._explaining_the_disk():
            self._open()
        atexit.register(self._close)

    def _open(self) -> None:
        project = self.project
        for stage in all_stages().values():
            stage.check(project)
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
            settle_touched_inputs(project)
        self.freshness = Freshness(project)
        if self.mode is Mode.RUN:
            self._prepare_stages()
            forget_lost_caches(project.paths)
            self._draw_on_pool()
        requests.refuse_hidden_until(project, self.freshness, self._until)
        if self.mode is Mode.RUN:
            self._prepare_folder(ownership)
            self._prepare_jobs()
        else:
            self._prepare_preview()
        self._touches_in_vain = self.mode is Mode.TOUCH and not all(self.freshness.wanted().values())
        self.last_marker = project.paths.marker if project.paths.marker.exists() else self.marker

    def _refuse_strangers(self, ownership: Ownership) -> None:
        """A user may have made a file that a later release writes. It is safe in a folder that is left as it is."""
        try:
            ownership.refuse_strangers()
        except UserError:
            freshness = Freshness(self.project)
            lacks_additions = any(name in LATER_STAGES for name in freshness.kept_outdated)
            if not (lacks_additions and all(freshness.wanted().values()) and internals.asks_plainly(self._workflow)):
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
            for notice in sharing.trade(pool, self.project, self.freshness):
                _tell(notice)
        except OSError as error:
            raise UserError(
                f"Cannot use {error.filename or pool.root}: {error.strerror}. Set `corpus_dir` to a folder that you "
                "can write all through, or make it read-only."
            ) from None
        self.freshness = Freshness(self.project)

    def _write_marker(self, path: Path) -> None:
        """Snakemake overlooks a newer small file that has its old checksum, so each has a token of its own."""
        self.marker = path
        path.write_text(f"Makes Snakemake run the jobs that are out of date. {secrets.token_hex()}\n")

    def _prepare_stages(self) -> None:
        if all(self.freshness.wanted().values()) and internals.asks_plainly(self._workflow):
            return
        self._held.callback(self._conclude_stages)  # For a run that stops before its first job.
        for stage in all_stages().values():
            stage.prepare(self.project)
            self._prepared.append(stage)

    def _conclude_stages(self) -> list[str]:
        prepared, self._prepared = self._prepared, []
        return [notice for stage in prepared for notice in stage.conclude(self.project)]

    def _prepare_folder(self, ownership: Ownership) -> None:
        project, freshness = self.project, self.freshness
        for notice in repair(project, freshness, ownership):
            _tell(notice)
        work_files.clear_remains(project.paths)
        freeable = (job for job in freshness.damaged if all_stages()[job.stage].read_until)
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
        libraries = (name for stage in all_stages().values() for name in (*stage.libraries, *stage.optional_libraries))
        versions = {name: version_of(name) for name in libraries}
        os.environ[RUN_VERSIONS] = orjson.dumps(versions).decode()
        internals.lift_default_rate_limit(self._workflow)
        if internals.cluster(self._workflow) is None:  # On a cluster, a limit would cap the requests.
            internals.limit_memory(self._workflow, max(1, int(_USABLE_MEMORY_SHARE * available_mb())))
            internals.limit_gpus(self._workflow, most_gpus(self.project))
            internals.limit_choice(self._workflow)
        take_over(self._workflow, self.project)

    def _hand_over_secrets(self) -> None:
        """Downloads run on this host, so the secrets need not enter the output folder."""
        settings = self.project.config.given()
        if storable_settings(settings) != settings:
            file = self._held.enter_context(tempfile.NamedTemporaryFile(prefix="corpusmill-"))  # noqa: SIM115
            file.write(orjson.dumps(settings))
            file.flush()
            os.environ[secrets_variable(self.project.frozen_path)] = file.name

    def _prepare_preview(self) -> None:
        """A run may be under way, so the folder is only read, unless no release with listings has run in it yet."""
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

    def is_current(self, job: JobId) -> bool:
        self._leads_to_report |= job.stage == "report"
        self.freshness.notice(JobId("layout"))
        is_current = self.freshness.is_current(job)
        if not is_current and job in self._dated_ahead:
            root, marker = (shlex.quote(str(path)) for path in (self.project.paths.root, self.marker))
            self.refuse(
                f"The files of {job} are out of date, but Snakemake cannot see that, since they are dated in the "
                f"future. Correct the clock, or their times with `find {root} -newer {marker} -exec touch {{}} +`."
            )
        return is_current

    def leaves_out(self, job: JobId) -> bool:
        """A finished folder that is only moved or mended does not gain a later release's files."""
        return self.freshness.is_excused(job) and internals.asks_plainly(self._workflow)

    def require_file(self, job: JobId, file: Path) -> None:
        """Says nothing while the job has yet to run."""
        if self.mode is Mode.TOUCH or not (self.freshness.has_run_since(job) or self.freshness.is_current(job)):
            return
        ledger = Ledger.read_intact(self.project.paths.ledger(job))
        if ledger and (refusal := requests.refusal_of_file(self.project, ledger, file)):
            self.refuse(refusal)

    def refuse(self, message: str) -> NoReturn:
        """Snakemake's scheduler would swallow the message of a `SystemExit`, so it waits for the end."""
        self._refusal = message
        raise SystemExit(1)

    def _close(self) -> None:
        errors = [self._refusal] if self._refusal else self._failures()
        notices = self._conclude_stages()
        if not errors and internals.has_started(self._workflow):
            notices = [self._summary(), *notices, self._upgrade_notice(), self._touch_notice(), self._pool_notice()]
        for text in filter(None, notices):
            _tell(f"\n{text}")
        for error in errors:
            _tell(f"Error: {error}")

    def _failures(self) -> list[str]:
        if self.mode is not Mode.RUN:
            return []
        project, groups = self.project, internals.failed_groups(self._workflow)
        jobs = sorted(job for group in groups for job in failures.culprits(project, group))
        messages = [failures.explain(project, job) for job in failures.worth_telling(project, jobs)]
        if len(jobs) > len(messages):
            messages.append(f"{len(jobs) - len(messages)} more jobs failed. `corpusmill status` lists them.")
        if not messages and not project.paths.page.exists() and failures.disk_is_full(project):
            messages.append(f"The run ran out of disk space. {failures.disk_advice(project)}")
        return messages

    def _summary(self) -> str:
        paths, report = self.project.paths, JobId("report")
        if self.mode is not Mode.RUN or not self._leads_to_report or not paths.report.exists():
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
        if self.mode is not Mode.DRY_RUN or not (offered := list(sharing.offers(self.project, self.freshness))):
            return ""
        return (
            f"A real run takes these jobs from {self.project.config.corpus_dir}, and does not run them: "
            f"{sharing.counted(offered)}."
        )

    def _touch_notice(self) -> str:
        if not self._touches_in_vain:
            return ""
        return "corpusmill goes by its ledgers, not by times. Its jobs that are out of date still run the next time."
