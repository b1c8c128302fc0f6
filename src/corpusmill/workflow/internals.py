"""All that the workflow uses of Snakemake beyond its manual. tests/workflow/test_internals.py tries each function."""

import os
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path
from typing import Any, NamedTuple

_DEFAULT_JOBS_AND_SECONDS = (100, 1)
_LEAST_CHOICE = 32


class Mode(Enum):
    #: Such as `--summary`, `--dag` and `--unlock`, which only build the graph.
    LOOK = auto()
    DRY_RUN = auto()
    TOUCH = auto()
    RUN = auto()


class RuleJob(NamedTuple):
    #: The rule's `log`, which tells its stage under whatever name a module has given it.
    log_pattern: str
    wildcards: dict[str, str]


def is_head(workflow: Any) -> bool:
    """Whether this is the run's own Snakemake, and not one that runs a job or group on a node."""
    return bool(workflow.is_main_process)


def config_files(workflow: Any) -> list[Path]:
    return list(map(Path, workflow.configfiles))


def by_precedence(workflow: Any) -> list[Path]:
    """The config files, each overriding those before it: the Snakefile's own, and then the command line's."""
    named = list(map(Path, workflow.config_settings.configfiles))
    return config_files(workflow)[len(named) :] + named


def config_overrides(workflow: Any) -> dict[str, Any]:
    """What `--config` sets."""
    return dict(workflow.config_settings.config or {})


def uses_conda(workflow: Any) -> bool:
    return any(method.name == "CONDA" for method in workflow.deployment_settings.deployment_method)


def uses_containers(workflow: Any) -> bool:
    return any(method.name == "APPTAINER" for method in workflow.deployment_settings.deployment_method)


# The rest is known only once the Snakefile has been read, as it is when input functions are called.


def mode(workflow: Any) -> Mode:
    if workflow.executor_plugin is None:
        return Mode.LOOK
    return Mode.DRY_RUN if workflow.dryrun else Mode.TOUCH if workflow.touch else Mode.RUN


def cluster(workflow: Any) -> str | None:
    """The executor's name, unless jobs run on this machine."""
    return None if workflow.local_exec else str(workflow.executor_plugin.name)


def assigned_outputs(workflow: Any) -> set[str]:
    """On a node, the outputs of the job or group that it is to run."""
    return {
        str(file.apply_wildcards(job.wildcards_dict))
        for job in workflow.dag_settings.target_jobs
        for file in workflow.get_rule(job.rulename).output
    }


def limit_memory(workflow: Any, megabytes: int) -> None:
    """Limit the memory of all local jobs, which would else start whatever they ask for. The user's limit stays."""
    if "mem_mb" not in workflow.resource_settings.resources:
        workflow.register_resource("mem_mb", megabytes)


def limit_gpus(workflow: Any, count: int) -> int:
    """Limit the GPUs of all local jobs, and return the limit. The user's own stays."""
    if "gpu" not in workflow.resource_settings.resources:
        workflow.register_resource("gpu", count)
    return int(workflow.global_resources["gpu"].value)


def default_resource(workflow: Any, name: str) -> Any:
    """Its value under `--default-resources`, which a rule that names the resource would lose. `None` without one."""
    default = dict(workflow.resource_settings._parsed_default_resources.items()).get(name)
    return (
        default and default.evaluate(wildcards=None, input=[], attempt=1, threads=1, rulename="", async_run=None).value
    )


def lift_default_rate_limit(workflow: Any) -> None:
    """Lift Snakemake's rate limit, under which each ended job wakes the scheduler once a second until the end.

    Every waking measures the inputs of all ready jobs, so a few hundred jobs keep a core busy. Another limit stays.
    """
    limit = workflow.scheduling_settings.max_jobs_per_timespan
    if limit and (limit.max_jobs, limit.timespan) == _DEFAULT_JOBS_AND_SECONDS:
        workflow.scheduling_settings.max_jobs_per_timespan = None


def limit_choice(workflow: Any) -> None:
    """Limit the ready jobs that the scheduler weighs for each that it starts. The user's own limit stays.

    Not for a cluster, where one turn has to fill all free slots.
    """
    settings = workflow.scheduling_settings
    settings.subsample = settings.subsample or max(_LEAST_CHOICE, 2 * (workflow.resource_settings.cores or 1))


def make_plain(checkpoint: Any) -> None:
    """Turn one of `rules` from a checkpoint into an ordinary rule."""
    checkpoint.rule.is_checkpoint = False


def asks_plainly(workflow: Any) -> bool:
    """Whether the command names no target and forces no job."""
    asked = workflow.dag_settings
    return not (asked.targets or asked.forcerun or asked.forceall or asked.forcetargets or asked.until)


class RuleOutline(NamedTuple):
    name: str
    log_pattern: str
    has_wildcards: bool
    #: A checkpoint whose output it names as an input, if any.
    reads_checkpoint: str
    #: Whether `--until` names it, and whether the command may force its jobs.
    is_until: bool
    is_forced: bool


def rule_outlines(workflow: Any) -> list[RuleOutline]:
    """All rules, in the order in which they are written."""
    asked, rules = workflow.dag_settings, list(workflow.rules)
    checkpoints = {_pattern_of(rule.output[0]): rule.name for rule in rules if rule.is_checkpoint}
    forces_any = asked.forceall or asked.forcetargets or not set(asked.forcerun) <= {rule.name for rule in rules}

    return [
        RuleOutline(
            rule.name,
            _log_pattern(rule),
            rule.has_wildcards(),
            next(filter(None, map(checkpoints.get, map(_pattern_of, rule.input))), ""),
            is_until=rule.name in asked.until,
            is_forced=forces_any or rule.name in asked.forcerun,
        )
        for rule in rules
    ]


def locks_naming(workflow: Any, file: Path) -> list[Path]:
    """Snakemake's lock files of the runs, alive or dead, that have this file among their inputs."""
    inputs = Path(workflow.persistence.path, "locks").glob("*.input.lock")
    naming = []
    for lock in inputs:
        with suppress(FileNotFoundError):  # Its run has just ended.
            if os.fsencode(file) in lock.read_bytes().splitlines():
                naming += [lock.with_name(lock.name.replace("input", "output")), lock]
    return naming


def has_started(workflow: Any) -> bool:
    """Whether the graph was built, and Snakemake went on to its jobs."""
    return workflow.scheduler is not None


def failed_groups(workflow: Any) -> Iterator[list[RuleJob]]:
    """Each failed job by itself, or with the members of its group, which all fail together."""
    for failed in workflow.scheduler.failed if has_started(workflow) else ():
        members = failed.jobs if failed.is_group() else [failed]
        yield list(map(rule_job, members))


def rule_job(job: Any) -> RuleJob:
    return RuleJob(_log_pattern(job.rule), dict(job.wildcards_dict or {}))


def never_newer(file: Path) -> Any:
    """An input that keeps Snakemake from comparing its job's times, inputs, params and code with the last run's.

    The job still runs when it is forced, when an output is missing, and when a job before it runs.
    """
    from snakemake.io import ancient, checkpoint_target

    return checkpoint_target(ancient(file))


def _log_pattern(rule: Any) -> str:
    return str(rule.log[0]) if rule.log else ""


def _pattern_of(file: Any) -> str:
    """A rule's input or output without the constraints of its wildcards. Empty for a function."""
    from snakemake.io import is_callable, strip_wildcard_constraints

    return "" if is_callable(file) else str(strip_wildcard_constraints(str(file)))
