"""Refusing what a command line asks for and the workflow cannot do, where Snakemake would do nothing or crash."""

from collections.abc import Mapping
from pathlib import Path

from corpusmill.base.errors import UserError
from corpusmill.base.paths import JobId, is_work_file
from corpusmill.corpus.shards import SPLITS
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import Stage
from corpusmill.stages import all_stages
from corpusmill.workflow.freshness import Freshness

#: The target that goes up to a stage which a checkpoint may hide.
_TARGETS = {
    "find_templates": "extracted",
    "templates": "extracted",
    "extract": "extracted",
    "hash_lines": "cleaned",
    "common_lines": "cleaned",
    "clean": "cleaned",
    "score": "cleaned",
    "concatenate": "cleaned",
    "overlap": "dedup",
    "minhash": "dedup",
    "bands": "dedup",
    "lookup": "remove",
    "join_source": "join_corpus",
    "scatter": "gather",
    "regroup": "shards",
    "shard": "shards",
}
#: They read a checkpoint's output. Snakemake makes their jobs anew even after a finished one, and `--until` then
#: overlooks their missing files.
_ALWAYS_HIDDEN = ("find_templates", "templates", "extract", "common_lines", "concatenate", "scatter")
_MOST_FILES_NAMED = 8


def stage_of(project: Project, log_pattern: str) -> Stage | None:
    """`None` for a rule of the user's own."""
    log = Path(log_pattern)
    if not log.is_relative_to(project.paths.logs):
        return None
    return all_stages().get(log.relative_to(project.paths.logs).parts[0].removesuffix(".log"))


def refuse_hidden_until(project: Project, freshness: Freshness, until: Mapping[str, str]) -> None:
    """`--until` would do nothing, and exit with 0, for a rule with wildcards whose jobs come from a checkpoint."""
    for rule, log_pattern in until.items():
        if (stage := stage_of(project, log_pattern)) is None:
            continue
        if not stage.is_on(project):
            raise UserError(off_message(stage))
        checkpoints = _checkpoints_before(project, stage)
        if stage.name in _ALWAYS_HIDDEN or not all(map(freshness.is_current, checkpoints)):
            advice = "Ask for the target `shards` first, and then repeat this command."
            if stage.name in _TARGETS:
                advice = f"In its place, ask for the target `{_TARGETS[stage.name]}`."
            raise UserError(f"`--until {rule}` cannot see past the checkpoint `{checkpoints[0].stage}`. {advice}")


def _checkpoints_before(project: Project, stage: Stage) -> list[JobId]:
    if stage.name == "scatter" or not {"shard", "split", "bucket"}.isdisjoint(stage.wildcards):
        return [JobId("layout"), JobId("remove")] if project.config.remove else [JobId("layout")]
    if stage.name in _TARGETS:
        return [JobId("plan", (source,)) for source in project.config.sources]
    return []


def off_message(stage: Stage) -> str:
    return f"This config has no job of `{stage.name}`. To get its files, set `{stage.switch}`."


def refusal_of(project: Project, job: JobId, wildcards: Mapping[str, str]) -> str:
    """Why a job that was asked for by a file's name does not exist; empty if it does."""
    stage = all_stages()[job.stage]
    if not stage.is_on(project):
        return off_message(stage)
    names = dict(zip(stage.wildcards, job.names, strict=True))
    if "shard" in names:
        exists = names["shard"] in project.shards()
    elif "split" in names:
        exists = bool(project.shards(names["split"]))
        if exists and job not in stage.targets(project):
            return off_message(stage)
    else:
        return ""
    if exists and stage.rule_wildcards(project, job) == wildcards:
        return ""
    counts = ", ".join(f"{len(project.shards(split)):,} {split}" for split in SPLITS)
    return (
        f"`{stage.name}` writes no file for {' '.join(wildcards.values())}. The shards, counted from 0, are: {counts}."
    )


def refusal_of_file(project: Project, ledger: Ledger, file: Path) -> str:
    """Why a finished job has no such file; empty if it has."""
    if project.paths.name_of(file) in ledger.files:
        return ""
    names = sorted(name for name in ledger.files if not is_work_file(name))
    written = ", ".join(names) if len(names) <= _MOST_FILES_NAMED else f"{names[0]} to {names[-1]}"
    others = f" Its files are {written}." if names else ""
    return f"With this config, `{JobId.parse(ledger.job).stage}` writes no {file}.{others}"
