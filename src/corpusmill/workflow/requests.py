"""The jobs that Snakemake's rules stand for, and refusing those that it would pass over in silence or crash on."""

from collections.abc import Sequence
from pathlib import Path

from corpusmill.engine.freshness import Freshness, revisers
from corpusmill.engine.job import Job
from corpusmill.engine.paths import JobId, is_work_file
from corpusmill.engine.project import Project
from corpusmill.engine.stage import Lifetime, Role, Stage
from corpusmill.errors import UserError
from corpusmill.workflow.internals import RuleJob, RuleOutline

_MOST_FILES_NAMED = 8


def stage_of(project: Project, log_pattern: str) -> Stage | None:
    """The stage of the rule with this log. `None` for a rule of the user's own."""
    log = Path(log_pattern)
    if not log.is_relative_to(project.paths.logs):
        return None
    return project.stages.get(log.relative_to(project.paths.logs).parts[0].removesuffix(".log"))


def own_job(project: Project, job: RuleJob) -> JobId | None:
    """Which of the project's jobs one of Snakemake's is, if any."""
    stage = stage_of(project, job.log_pattern)
    return project.job_in_rule(stage.name, job.wildcards).id if stage else None


def refusal_of(job: Job) -> str:
    """Why a job that was asked for by a file's name does not exist; empty if it does. It waits for checkpoints."""
    if not job.stage.is_on(job.project):
        return job.stage.off_message
    if job.stage.lifetime is Lifetime.OUTPUT:
        for checkpoint in revisers(job.project):
            checkpoint.awaited()
    return job.stage.each.refusal(job)


def refusal_of_file(job: Job, file: Path) -> str:
    """Why a finished job has no such file; empty if it has."""
    if (ledger := job.last_ledger) is None or job.paths.name_of(file) in ledger.files:
        return ""
    names = sorted(name for name in ledger.files if not is_work_file(name))
    written = ", ".join(names) if len(names) <= _MOST_FILES_NAMED else f"{names[0]} to {names[-1]}"
    others = f" Its files are {written}." if names else ""
    return f"With this config, `{job.stage.name}` writes no {file}.{others}"


def refuse_hidden_until(project: Project, freshness: Freshness, rules: Sequence[RuleOutline]) -> None:
    """Refuse an `--until` that would do nothing, and exit with 0, since the rule's jobs come from a checkpoint."""
    for place, rule in enumerate(rules):
        if not rule.is_until or (stage := stage_of(project, rule.log_pattern)) is None:
            continue
        if not stage.is_on(project):
            raise UserError(stage.off_message)
        pending = _pending_checkpoints(project, freshness, stage)
        # Snakemake makes the jobs that read a checkpoint's output anew even after a finished one, and `--until` then
        # overlooks their missing files.
        if rule.has_wildcards and (checkpoint := pending[-1].name if pending else rule.reads_checkpoint):
            advice = "Ask for the target `shards` first, and then repeat this command."
            if stage.lifetime is not Lifetime.OUTPUT or pending[-1].lifetime is Lifetime.CORPUS:
                target = next(later.name for later in rules[place:] if not later.has_wildcards)
                advice = f"In its place, ask for the target `{target}`."
            raise UserError(f"`--until {rule.name}` cannot see past the checkpoint `{checkpoint}`. {advice}")


def _pending_checkpoints(project: Project, freshness: Freshness, later: Stage) -> list[Stage]:
    """The checkpoints before a stage that have yet to run."""
    stale = {job.stage for job, is_current in freshness.wanted().items() if not is_current}
    earlier = list(project.stages.values())[: list(project.stages).index(later.name)]
    return [stage for stage in earlier if Role.CHECKPOINT in stage.role and stage.name in stale]
