"""The pieces of a rule, each worked out from the declaration of its stage."""

import math
import os
import shlex
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import orjson

from corpusmill.base.hashes import fingerprint
from corpusmill.base.paths import JobId
from corpusmill.base.versions import version_of
from corpusmill.config import Config
from corpusmill.config.loading import check_config, refuse_repeated_keys
from corpusmill.jobs.keys import RUN_VERSIONS, recipe
from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import Stage
from corpusmill.stages import all_stages
from corpusmill.workflow import session

#: Names the checked config of the run. Cluster jobs inherit it, so a config edited while they wait never reaches them.
FROZEN_CONFIG = "CORPUSMILL_CONFIG"
#: Each cluster job also holds two Snakemake processes.
CLUSTER_OVERHEAD_MB = 400
_LEAST_MINUTES = 10

Function = Callable[..., Any]


def default_config(home: Path) -> str:
    """The working directory's config, or else the one beside the Snakefile."""
    own = Path("config", "config.yaml")
    return str(own.absolute() if own.exists() else home / own)


class Mill:
    def __init__(self, config: Mapping[Any, Any], workflow: Any, checkpoints: Any, home: str | Path) -> None:
        """`home` is the folder of the Snakefile."""
        self._workflow, self._checkpoints, self._home = workflow, checkpoints, Path(str(home))
        self._is_head = bool(workflow.is_main_process)
        self._on_cluster = not self._is_head
        # One workflow may use this one as a module several times.
        self._variable = f"{FROZEN_CONFIG}_{vars(workflow).setdefault('corpusmill_count', 0)}"
        workflow.corpusmill_count += 1
        self.environment = str(self._home / "envs" / "corpusmill.yaml")
        with session.plain_errors():
            self.project = self._open(config).with_checkpoints(self._wait_for)
        self._paths = self.project.paths
        self._frozen = orjson.dumps(self.project.config.model_dump(mode="json", exclude_unset=True))
        self._frozen_path = self._paths.configs / f"{fingerprint(self._frozen.decode())}.json"
        if self._is_head:
            self._execute, workflow.execute = workflow.execute, self._execute_checked

    def _open(self, config: Mapping[Any, Any]) -> Project:
        if not self._is_head and self._variable in os.environ:
            return Project(Config.model_validate(orjson.loads(Path(os.environ[self._variable]).read_bytes())))
        files = dict.fromkeys(os.path.relpath(file) for file in self._workflow.configfiles)
        for file in files:
            refuse_repeated_keys(Path(file))
        return Project(check_config(config, " and ".join(files) or "the config"))

    def _execute_checked(self, *, executor_plugin: Any, **settings: Any) -> Any:
        """Snakemake's hooks come after it has built the graph, and a module has none, so its `execute` is wrapped."""
        executor = executor_plugin.common_settings
        project = self.project.with_checkpoints(lambda job: None)
        self._on_cluster = not executor.local_exec
        with session.plain_errors():
            session.check(project)
            if executor.dryrun_exec:
                session.preview(project, self._workflow)
                return self._execute(executor_plugin=executor_plugin, **settings)
            on_slurm = executor_plugin.name == "slurm"
            with session.running(project, self._workflow, on_slurm=on_slurm, local=executor.local_exec):
                self._freeze()
                return self._execute(executor_plugin=executor_plugin, **settings)

    def _freeze(self) -> None:
        self._frozen_path.parent.mkdir(exist_ok=True)
        self._frozen_path.touch(mode=0o600)  # A URL may hold a token.
        self._frozen_path.write_bytes(self._frozen)
        os.environ[self._variable] = str(self._frozen_path.absolute())
        versions = {name: version_of(name) for stage in all_stages().values() for name in stage.libraries}
        os.environ[RUN_VERSIONS] = orjson.dumps(versions).decode()

    def _wait_for(self, job: JobId) -> None:
        wildcards = dict(zip(all_stages()[job.stage].wildcards, job.names, strict=True))
        getattr(self._checkpoints, job.stage).get(**wildcards)

    def _ledgers(self, jobs: Callable[[Any], Any]) -> Function:
        def ledgers(wildcards: Any) -> list[str]:
            # A cluster job runs one rule. Without inputs, its Snakemakes need not build the whole graph again.
            return [str(self._paths.ledger(job)) for job in jobs(wildcards)] if self._is_head else []

        return ledgers

    def needs(self, name: str) -> Function:
        stage = all_stages()[name]
        return self._ledgers(lambda wildcards: stage.needs(self.project, _job(stage, wildcards)))

    def targets(self) -> list[Function]:
        """One function for each stage, so that those which wait for a checkpoint do not hold the others back."""

        def of(stage: Stage) -> Function:
            return self._ledgers(lambda _: stage.targets(self.project))

        return [of(stage) for stage in all_stages().values()]

    def ledger(self, name: str) -> str:
        return str(self._paths.ledger(_pattern(name)))

    def log(self, name: str) -> str:
        return str(self._paths.log(_pattern(name)))

    def deliverable(self, pattern: str) -> str:
        return str(self._paths.deliverable(pattern))

    def key(self, name: str) -> Function:
        stage = all_stages()[name]

        def key(wildcards: Any) -> str:
            return fingerprint(recipe(stage, self.project, _job(stage, wildcards))) if self._is_head else ""

        return key

    def _estimate(self, measure: Function, job: JobId, fallback: float) -> float:
        try:
            return float(measure(self.project.with_checkpoints(lambda job: None), job))
        except (FileNotFoundError, KeyError):  # Its inputs are not made yet. Snakemake asks again when they are.
            return fallback

    def memory(self, name: str) -> Function:
        stage, allowed = all_stages()[name], self.project.config.memory_mb

        def memory(wildcards: Any, attempt: int) -> int:
            peak = self._estimate(stage.memory_mb, _job(stage, wildcards), allowed)
            request = stage.request_mb(peak, allowed) << (attempt - 1)
            return request + CLUSTER_OVERHEAD_MB * self._on_cluster

        return memory

    def runtime(self, name: str) -> Function:
        stage = all_stages()[name]

        def runtime(wildcards: Any, attempt: int) -> int:
            minutes = self._estimate(stage.minutes, _job(stage, wildcards), 0)
            return (_LEAST_MINUTES + math.ceil(2 * minutes)) << (attempt - 1)

        return runtime

    def command(self, name: str) -> Function:
        """Since the function takes `threads`, Snakemake reruns no job when the command changes.

        It is not called again for a retry, so the rule's shell line adds the requests.
        """
        stage = all_stages()[name]
        script = self._home / "scripts" / f"{stage.script or name}.py"

        def command(wildcards: Any, threads: int) -> str:
            names = _job(stage, wildcards).names
            words = [*self._python(threads), script, self._frozen_path, *names, f"--threads={threads}", "--in-run"]
            return shlex.join(map(str, words))

        return command

    def _python(self, threads: int) -> list[str]:
        # Snakemake sets the variables of OpenMP and BLAS, and Arrow follows OpenMP's.
        variables = ["env", f"RAYON_NUM_THREADS={threads}"]
        if any(method.name == "CONDA" for method in self._workflow.deployment_settings.deployment_method):
            return [*variables, "python", "-P", str(Path(__file__).with_name("launch.py"))]
        return [*variables, sys.executable]


def _pattern(name: str) -> JobId:
    return JobId(name, tuple(f"{{{wildcard}}}" for wildcard in all_stages()[name].wildcards))


def _job(stage: Stage, wildcards: Any) -> JobId:
    return JobId(stage.name, tuple(wildcards[name] for name in stage.wildcards))
