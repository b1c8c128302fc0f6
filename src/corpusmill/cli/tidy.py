"""`corpusmill tidy`: freeing the work files of a finished run."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from corpusmill.api.catalog import CATALOGUED, keep_catalog
from corpusmill.base.columns import table
from corpusmill.base.errors import UserError
from corpusmill.base.integrity import sums_file
from corpusmill.base.paths import CORPUS_STAGES, JobId
from corpusmill.base.units import duration, size
from corpusmill.jobs.history import (
    CLOSING,
    ancestry,
    by_stage,
    fits_its_ancestry,
    jobs_under,
    reported_damage,
    with_helpers,
)
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.jobs.saved_configs import strip_secrets
from corpusmill.pool.freeing import PoolShare
from corpusmill.pool.users import linked_pool
from corpusmill.report.leftovers import prune
from corpusmill.stages import all_stages
from corpusmill.workflow.freshness import stages_to_remake
from corpusmill.workflow.guard import sole_run
from corpusmill.workflow.ownership import Ownership
from corpusmill.workflow.work_files import free, update_listings

#: Later changes, each with the first stages that it runs again.
_CHANGES = {
    "another output, or a lost shard": ("tokenize",),
    "another tokenizer": ("train_tokenizer", "load_tokenizer"),
    "other shards, splits, mix or seed": ("layout",),
    "other thresholds or dedup, or a new source": ("concatenate",),
    "other repairs or rule sets": ("clean",),
}


@dataclass(frozen=True)
class Cost:
    change: str
    #: The stages that this change would not have run again, had their files been kept.
    stages: list[str]
    cpu_seconds: float


@dataclass(frozen=True)
class Tidying:
    dry_run: bool
    #: Bytes by stage.
    freed: dict[str, int]
    kept: dict[str, int]
    costs: list[Cost]
    #: What stays in `corpus_dir`, because that is read-only or for the sake of these other folders.
    shared: dict[str, int]
    shared_with: list[str]

    def lines(self) -> list[str]:
        verb = "Would free" if self.dry_run else "Freed"
        rows = [(stage, size(count), verb.lower()) for stage, count in self.freed.items()]
        rows += [(stage, size(count), "kept") for stage, count in self.kept.items()]
        rows += [(stage, size(count), "stays in the pool") for stage, count in self.shared.items()]
        lines = [*table(rows), ""] if rows else []
        lines.append(f"{verb} {size(sum(self.freed.values()))}. The results are untouched, and the run stays finished.")
        if self.shared:
            users = ", ".join(self.shared_with)
            lines.append(f"The pool is also used by {users}." if users else "The pool is read-only.")
        if self.costs:
            lines.append("A later change first has to rebuild what it reads:")
        return lines + [
            f"  {cost.change}: {duration(cost.cpu_seconds)} more CPU, for {', '.join(cost.stages)}"
            for cost in self.costs
        ]


def tidy_up(project: Project, keep: Collection[str], *, dry_run: bool) -> Tidying:
    freeable = [name for name, stage in all_stages().items() if stage.read_until]
    if unknown := set(keep) - set(freeable):
        raise UserError(f"--keep {min(unknown)} names no stage with work files. Choose from: {', '.join(freeable)}.")
    with sole_run(project.paths):
        by_job = _finished_jobs(project)
        if not dry_run:
            strip_secrets(project.paths)
            if JobId(CLOSING[-1]) not in by_job:  # No `verify` has removed what earlier inputs left.
                list(prune(project, by_job))
        ledgers = by_stage(by_job)
        keep = _with_holders(keep, ledgers)
        files = {name: _work_files(project, ledgers[name]) for name in freeable if name in ledgers}
        going = [name for name in files if name not in keep]
        quoting = [name for name, stage in all_stages().items() if stage.quotes_documents]
        share = PoolShare(linked_pool(project.paths), [name for name in freeable if name not in keep], quoting)
        shared = {name: _bytes(filter(share.stays, files[name])) for name in going}
        sizes = {name: _bytes(files[name]) - shared.get(name, 0) for name in files}
        freed = Counter({name: sizes[name] for name in going}) + share.unlinked_bytes()
        staying = [name for name in going if shared[name] and all(map(share.stays, files[name]))]
        kept = {name: sizes[name] for name in files if name in keep and sizes[name]}
        if not dry_run:
            # The others go first, to make room for the catalog on a full disk.
            catalogued = _with_holders(CATALOGUED, ledgers)
            free(project, (ledger for name in going if name not in catalogued for ledger in ledgers[name]))
            kept["catalog"] = keep_catalog(project, ledgers)
            free(project, (ledger for name in going for ledger in ledgers[name]))
            update_listings(project, by_job)
            share.release()
    gone = [name for name in files if name in going or not all(file.exists() for file in files[name])]
    gone = [name for name in gone if name not in staying]
    return Tidying(
        dry_run,
        freed={name: freed[name] for name in all_stages() if name in freed},
        kept=kept,
        costs=[cost for change in _CHANGES if (cost := _cost(change, gone, ledgers)).stages],
        shared={name: count for name, count in shared.items() if count},
        shared_with=list(map(str, share.others)),
    )


def _bytes(files: Iterable[Path]) -> int:
    return sum(file.stat().st_size for file in files if file.exists())


def _finished_jobs(project: Project) -> dict[JobId, Ledger]:
    """Those of the whole run, or of the corpus in a folder that was only ever asked for that."""
    has_mix = any(job.stage not in CORPUS_STAGES for job in jobs_under(project.paths.ledgers))
    goals = [JobId("concatenate", (source,)) for source in project.config.sources]
    if has_mix or Ownership(project).recorded:
        goals = [JobId(CLOSING[-1])]
    if not _has_finished(project, goals):
        raise UserError(
            f"The run in {project.paths.root} is not finished, and still needs its work files. "
            "`corpusmill status` shows what is left."
        )
    return with_helpers(project, ancestry(project, map(str, goals)))


def _has_finished(project: Project, goals: Sequence[JobId]) -> bool:
    """By the ledgers and the results. Inputs that have changed since do not undo a run."""
    if not all(fits_its_ancestry(project, goal) for goal in goals) or reported_damage(project.paths):
        return False
    stages = ((all_stages()[job.stage], ledger) for job, ledger in ancestry(project, map(str, goals)).items())
    return all(stage.read_until or stage.is_whole(project, ledger) for stage, ledger in stages)


def _with_holders(names: Collection[str], ledgers: dict[str, list[Ledger]]) -> set[str]:
    """With the stages whose files hold their text."""
    found = set(names)
    for name, stage in reversed(all_stages().items()):
        if name in found:
            found |= {job.stage for ledger in ledgers.get(name, ()) for job in stage.holders(ledger)}
    return found


def _work_files(project: Project, ledgers: Sequence[Ledger]) -> list[Path]:
    files = [project.paths.root / name for ledger in ledgers for name in ledger.files]
    return files + [sums for sums in map(sums_file, files) if sums.exists()]


def _cost(change: str, gone: list[str], ledgers: dict[str, list[Ledger]]) -> Cost:
    rebuilt = stages_to_remake(gone, _CHANGES[change][:1])
    anyway = _with_dependents({*_CHANGES[change], "verify"}, ledgers)
    again = [name for name in _with_dependents(rebuilt, ledgers) if name in ledgers and name not in anyway]
    return Cost(change, again, round(sum(ledger.usage.cpu_seconds for name in again for ledger in ledgers[name]), 1))


def _with_dependents(names: set[str], ledgers: dict[str, list[Ledger]]) -> list[str]:
    found: list[str] = []
    for name in all_stages():
        needed = {JobId.parse(need).stage for ledger in ledgers.get(name, ()) for need in ledger.needs}
        if name in names or needed.intersection(found):
            found.append(name)
    return found
