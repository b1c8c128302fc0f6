"""check, verify, report and report_html."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from corpusmill.base.facts import Facts
from corpusmill.base.paths import JobId, Paths
from corpusmill.base.released import SETTLED_WARNING
from corpusmill.base.units import BASE_MB, MB
from corpusmill.clean.surprises import surprises
from corpusmill.jobs.claims import Claim
from corpusmill.jobs.history import retired_records
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import MeasuringStage, Stage, share_of, shares
from corpusmill.stages import all_stages
from corpusmill.stages.earlier import earlier_runs
from corpusmill.stages.previous_tokenizers import discard_if_in_use, keep_tokenizer, replacement_notice

#: `verify` itself reads the deliverables of less text than the first. Each job of `check` takes those of the second.
_SHARED_FROM_BYTES, _CHECK_BYTES, _MOST_CHECKS = 200 * MB, 500 * MB, 256


class _Closing(Stage):
    reads_work_files = False

    def memory_mb(self, project: Project, job: JobId) -> float:
        """They hold every ledger: a handful for each part and shard."""
        parts = len(project.ledger("gather").needs)
        # Those of `download` grow with the number of files, as did those of `plan` before format 3.
        listing = (JobId(stage, (source,)) for stage in ("download", "plan") for source in project.config.sources)
        listed = sum(path.stat().st_size for path in map(project.paths.ledger, listing) if path.exists())
        listed += project.paths.takedowns.stat().st_size if project.paths.takedowns.exists() else 0
        return BASE_MB + 50 + 0.05 * parts + 0.02 * len(project.shards()) + 6 * listed / MB


def _delivering(project: Project) -> list[JobId]:
    """The jobs that write the deliverables of a shard, a split or a source."""
    stages = (stage for stage in all_stages().values() if stage.wildcards and stage.is_on(project))
    return [job for stage in stages if stage.claims(project) for job in stage.targets(project)]


def _text_bytes(project: Project) -> int:
    return sum(split.bytes for split in project.layout().splits.values())


class CheckStage(MeasuringStage):
    name = "check"
    caution = 60
    wildcards = ("share",)
    is_helper = True
    reads_work_files = False

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return share_of(job, _delivering(project))

    def minutes(self, project: Project, job: JobId) -> float:
        """One share may hold a file that joins all shards."""
        ledgers = (project.ledger(need.stage, *need.names) for need in self.needs(project, job))
        return sum(file.disk_bytes for ledger in ledgers for file in ledger.files.values()) / (500 * MB)


class VerifyFacts(Facts):
    #: The deliverables of earlier configs that it removed: a single one by its name, and several by their folder.
    deleted: dict[str, int] = {}  # noqa: RUF012


class _Start(NamedTuple):
    """How a run found the folder."""

    last_verified: float = 0
    tokenizer_copy: Path | None = None


def _last_verified(paths: Paths) -> float:
    """The time at which a run last got through `verify`, also if the runs since have not."""
    records = [paths.ledger(JobId(VerifyStage.name)), *retired_records(paths)]
    ledgers = filter(None, map(Ledger.read_intact, records))
    return max((ledger.usage.finished for ledger in ledgers if ledger.job == VerifyStage.name), default=0)


class VerifyStage(_Closing):
    name = "verify"

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return list(dict.fromkeys(target for stage in all_stages().values() for target in stage.targets(project)))

    def helpers(self, project: Project, job: JobId) -> Sequence[JobId]:
        if (size := _text_bytes(project)) < _SHARED_FROM_BYTES:
            return []
        return shares(CheckStage.name, min(math.ceil(size / _CHECK_BYTES), len(_delivering(project)), _MOST_CHECKS))

    def claims(self, project: Project) -> Sequence[Claim]:
        return [(project.paths.manifest.name,)]

    def minutes(self, project: Project, job: JobId) -> float:
        return _text_bytes(project) / (1000 * MB)

    def prepare(self, project: Project) -> None:
        project.remember(self.name, lambda: _Start(_last_verified(project.paths), keep_tokenizer(project.paths)))

    def conclude(self, project: Project) -> Iterator[str]:
        paths, start = project.paths, project.remember(self.name, _Start)
        if start.tokenizer_copy:
            discard_if_in_use(paths, start.tokenizer_copy)
        yield from replacement_notice(paths, since=start.last_verified, base=project.config.extends)
        ledger = Ledger.read_intact(paths.ledger(JobId(self.name)))
        if ledger and ledger.usage.finished > start.last_verified and (deleted := ledger.facts(VerifyFacts).deleted):
            named = (f"{place} ({count:,} files)" if count > 1 else place for place, count in deleted.items())
            yield f"Deleted from {paths.root}, since this config no longer produces them: {', '.join(named)}."


class ReportStage(_Closing):
    name = "report"
    names_its_folder = True

    def claims(self, project: Project) -> Sequence[Claim]:
        return [(project.paths.report.name,)]

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [JobId("verify")]

    def settings(self, project: Project, job: JobId) -> Any:
        """The lines for the trainer name the files of earlier folders too."""
        earlier = [[str(run.paths.root.resolve()), run.ledger("verify").stamp] for run in earlier_runs(project)]
        return {"earlier": earlier} if earlier else {}

    def is_whole(self, project: Project, ledger: Ledger) -> bool:
        """An edit can change the config's warnings and no job's key. Earlier formats have none, and stay."""
        warnings = [warning for warning in ledger.warnings if not SETTLED_WARNING.search(warning)]
        has_todays_warnings = ledger.version < 3 or warnings == surprises(project.config)
        return has_todays_warnings and super().is_whole(project, ledger)


class ReportHtmlStage(_Closing):
    name = "report_html"

    def claims(self, project: Project) -> Sequence[Claim]:
        return [(project.paths.page.name,), (project.paths.card.name,)]

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [JobId("report")]

    def checked_first(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [JobId("verify"), JobId("report")]


STAGES: list[Stage] = [CheckStage(), VerifyStage(), ReportStage(), ReportHtmlStage()]
