"""A project's indexes, with or without the verdicts of `dedup`."""

from corpusmill.clean.facts import ConcatenateFacts
from corpusmill.corpus.earlier import earlier_runs
from corpusmill.corpus.index import SourceIndex
from corpusmill.dedup.corpus import Corpus
from corpusmill.dedup.facts import DedupFacts
from corpusmill.dedup.minhash import SIGNATURE
from corpusmill.dedup.stages import removed_signatures
from corpusmill.engine.project import Project
from corpusmill.errors import UserError


def index_of(project: Project, source: str, *, final: bool = True) -> SourceIndex:
    """The source's index with the verdicts of `dedup`, or without `final` those of the readers and filters."""
    joining = project.job("concatenate", source=source)
    judged = joining.facts(ConcatenateFacts)
    row_bytes = joining.ledger.files[project.paths.name_of(joining.file())].size // max(1, sum(judged.rows.values()))
    reasons = project.job("dedup").facts(DedupFacts).reasons if final else judged.reasons
    return SourceIndex(project.paths, source, judged.rows, reasons, final=final, row_bytes=row_bytes)


def corpus_of(project: Project) -> Corpus:
    indexes = {source: index_of(project, source, final=False) for source in project.config.sources}
    signatures = [job.file() for job in project.jobs("minhash_earlier")]
    if project.config.signed_sources:
        signatures += [run.job("remove").file("signatures") for run in runs_with_signed_takedowns(project)]
    sizes = {file: file.stat().st_size // SIGNATURE.itemsize for file in signatures}
    return Corpus(project.paths, project.config, indexes, sizes)


def runs_with_signed_takedowns(project: Project) -> list[Project]:
    """The earlier folders with a takedown, whose removed documents have signatures that fit this folder's."""
    runs = [run for run in earlier_runs(project) if run.config.remove]
    for run in runs:
        place = f"To keep out near copies of the documents that {run.paths.root} has removed"
        if not removed_signatures(run):
            raise UserError(f"{place}, run its config once with `--forcerun lookup`.")
        if (ngram := run.config.dedup.ngram) != project.config.dedup.ngram:
            raise UserError(f"{place}, set `dedup.ngram` to {ngram}, as it is there.")
    return runs
