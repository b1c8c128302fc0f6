"""`clean` repairs and measures each part; `concatenate` judges the measurements and indexes a source."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from corpusmill.base.errors import UserError
from corpusmill.base.hashes import sha256_of
from corpusmill.base.paths import JobId, Paths
from corpusmill.base.settings import Section
from corpusmill.base.units import BASE_MB, MB
from corpusmill.base.versions import version_of
from corpusmill.config.clean import Cleaning, resolve
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import Stage
from corpusmill.text.languages import IN_LANGDETECT, LANGUAGES

GPT2 = "openai-community/gpt2"


def cleaning_of(project: Project, source: str) -> Cleaning:
    return project.remember(("cleaning", source), lambda: resolve(project.config.clean, project.config.sources[source]))


def gpt2_file(paths: Paths) -> Path:
    return paths.work("fetch_gpt2", "tokenizer.json")


def checksum(project: Project, path: Path) -> str:
    return project.remember(("sha256", path), lambda: sha256_of(path))


def part_mb(project: Project, source: str, part: str) -> float:
    return project.ledger("extract", source, part).account(source).kept.bytes / MB


def blocklists(cleaning: Cleaning) -> list[Path]:
    return [Path(name).expanduser() for name in cleaning.url_blocklist]


class FetchGpt2Stage(Stage):
    """GPT-2's tokenizer, for `min_tokens`. Workers need no network, so this runs on the submitting host."""

    name = "fetch_gpt2"

    def settings(self, project: Project, job: JobId) -> Any:
        return {"name": GPT2}


class CleanStage(Stage):
    name = "clean"
    wildcards = ("source", "part")
    libraries = ("ftfy", "langdetect", "regex")
    read_until = "scatter"

    def check(self, project: Project) -> None:
        for source in project.config.sources:
            cleaning = cleaning_of(project, source)
            known = IN_LANGDETECT if cleaning.identifier == "langdetect" else LANGUAGES
            if unknown := [code for code in cleaning.wanted_languages if code not in known]:
                raise UserError(
                    f"sources.{source}.language: the language identifier does not know {unknown[0]!r}, so its filter "
                    f"would drop every document. Add `language_filter: false` to the source, or use one of: "
                    f"{', '.join(sorted(known))}."
                )
            self._filter_code(project, cleaning)

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        tokenizer = [JobId("fetch_gpt2")] if cleaning_of(project, job.names[0]).min_tokens else []
        return [JobId("extract", job.names), *tokenizer]

    def settings(self, project: Project, job: JobId) -> Any:
        """What is rewritten and what is measured. Thresholds belong to `concatenate`."""
        cleaning = cleaning_of(project, job.names[0])
        return {
            "repair": cleaning.repair,
            "identifier": cleaning.identifier,
            "tokenizers": version_of("tokenizers") if cleaning.min_tokens else None,
            "gopher_quality": bool(cleaning.gopher_quality),
            "gopher_repetition": bool(cleaning.gopher_repetition),
            "c4": cleaning.c4 and cleaning.c4.model_dump(exclude={"min_sentences"}),
            "fineweb": bool(cleaning.fineweb),
            "mask": sorted(set(cleaning.mask)),
            "filters": self._filter_code(project, cleaning),
        }

    def _filter_code(self, project: Project, cleaning: Cleaning) -> list[list[str]]:
        if not cleaning.filters:
            return []
        from corpusmill.clean.importing import load_filter

        return [[path, checksum(project, load_filter(path)[1])] for path in cleaning.filters]

    def memory_mb(self, project: Project, job: JobId) -> float:
        # The peak follows the largest document, which the part's size bounds.
        return BASE_MB + 50 + 5 * min(part_mb(project, *job.names), 50)

    def minutes(self, project: Project, job: JobId) -> float:
        cleaning = cleaning_of(project, job.names[0])
        rule_sets = cleaning.gopher_quality, cleaning.gopher_repetition, cleaning.c4, cleaning.fineweb
        seconds_per_mb = 0.3 + 0.3 * sum(map(bool, rule_sets)) + len(cleaning.filters)
        if cleaning.preset == "megatron" or cleaning.repair == "ftfy":
            seconds_per_mb += 20
        return 1 + part_mb(project, *job.names) * seconds_per_mb / 60


class ConcatenateStage(Stage):
    name = "concatenate"
    outgrows_memory = True
    wildcards = ("source",)

    def check(self, project: Project) -> None:
        for source in project.config.sources:
            for path in blocklists(cleaning_of(project, source)):
                if not path.is_file():
                    raise UserError(
                        f"clean.url_blocklist: {path} is not a file. Name a text file with a domain or a URL on each "
                        "line, by its path from the working directory."
                    )

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        (source,) = job.names
        return [JobId("plan", (source,)), *(JobId("clean", (source, part)) for part in project.parts(source))]

    def settings(self, project: Project, job: JobId) -> Any:
        cleaning = cleaning_of(project, job.names[0])
        thresholds = {
            name: value.values() if isinstance(value, Section) else value for name, value in vars(cleaning).items()
        }
        return thresholds | {
            "url_blocklist": [checksum(project, path) for path in blocklists(cleaning)],
            "max_bad_share": project.config.sources[job.names[0]].max_bad_share,
        }

    def memory_mb(self, project: Project, job: JobId) -> float:
        lists = sum(path.stat().st_size for path in blocklists(cleaning_of(project, job.names[0]))) / MB
        # A sample may come from a huge document.
        return min(BASE_MB + 150, project.config.memory_mb) + lists / 2

    def minutes(self, project: Project, job: JobId) -> float:
        parts = project.ledger("plan", *job.names).notes["parts"]
        return 2 + sum(parts.values()) / MB / 2000

    def report(self, project: Project, ledgers: Sequence[Ledger]) -> Mapping[str, Any]:
        shown = ("samples", "lengths", "languages", "repairs", "megatron")
        return {
            "sources": {
                source: {name: ledger.notes[name] for name in shown if name in ledger.notes}
                for ledger in ledgers
                for source in ledger.accounts
            }
        }


STAGES: list[Stage] = [FetchGpt2Stage(), CleanStage(), ConcatenateStage()]
