"""What the stages of all outputs share."""

import re
import shlex
from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar, cast

from corpusmill.base.errors import UserError
from corpusmill.base.paths import JobId
from corpusmill.base.settings import Section
from corpusmill.base.units import BASE_MB, MB
from corpusmill.corpus.shards import SPLITS, number_of, shard_name, split_of
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import Stage
from corpusmill.outputs.facts import TokenCounts
from corpusmill.shuffle.facts import LayoutFacts
from corpusmill.stages import tokenizer
from corpusmill.stages.earlier import earlier_runs
from corpusmill.stages.shuffle import reading_mb
from corpusmill.tokenizer.facts import TokenizerFacts

Options = TypeVar("Options", bound=Section)
_ENCODED_WHOLE_BYTES = 128_000
#: Against the reference library's.
_ENCODER_SPEEDS = {"gigatoken": 20, "word cache": 3, "BERT word cache": 3}


class OutputStage(Stage, Generic[Options]):
    """A stage that runs when the config has the section `outputs.<output>`."""

    output: ClassVar[str]
    #: The settings of that section that leave this stage's files as they are.
    indifferent_to: ClassVar[tuple[str, ...]] = ()
    #: What must be as in the folders that this one extends, for one trainer to read them all.
    must_match: ClassVar[tuple[str, ...]] = ()
    follows_removals = True

    @property
    def switch(self) -> str:
        return f"outputs.{self.output}"

    def options(self, project: Project) -> Options:
        return cast(Options, project.config.outputs.options(self.output))

    def is_on(self, project: Project) -> bool:
        return getattr(project.config.outputs, self.output) is not None

    def jobs(self, project: Project) -> Sequence[tuple[str, ...]]:
        """The wildcards of each job."""
        return [()]

    def targets(self, project: Project) -> Sequence[JobId]:
        return [JobId(self.name, names) for names in self.jobs(project)] if self.is_on(project) else []

    def settings(self, project: Project, job: JobId) -> Any:
        return self.options(project).values(without=self.indifferent_to)

    def folder(self, project: Project) -> Path:
        """Absolute, for the lines that users paste into a trainer."""
        return project.paths.deliverable(self.output).resolve()

    def runs(self, project: Project) -> list[Project]:
        """Those that the lines cover: the folders that this one extends and that have the output, and then itself."""
        return [run for run in (*earlier_runs(project), project) if getattr(run.config.outputs, self.output)]

    def check(self, project: Project) -> None:
        for run in self.runs(project) if self.is_on(project) else ():
            for name in self.must_match:
                if getattr(self.options(run), name) != getattr(self.options(project), name):
                    raise UserError(
                        f"`outputs.{self.output}` differs in {name.replace('_', ' ')} from that of {run.paths.root}, "
                        "which this config extends, so no trainer could read both. Copy that section from its config."
                    )


class ShardOutput(OutputStage[Options]):
    """One job per shard."""

    wildcards = ("shard",)
    #: Text that a slow core gets through in a minute.
    mb_per_minute: ClassVar[float] = 500
    #: Copies of the largest document, in one form or another, that a job holds at its peak.
    copies: ClassVar[float] = 3

    def jobs(self, project: Project) -> Sequence[tuple[str, ...]]:
        return [(shard,) for shard in project.shards()]

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [JobId("shard", job.names)]

    def memory_mb(self, project: Project, job: JobId) -> float:
        return BASE_MB + reading_mb(project, *job.names) + self.copies * project.shards()[job.names[0]].largest / MB

    def minutes(self, project: Project, job: JobId) -> float:
        return 1 + project.shards()[job.names[0]].bytes / MB / self.mb_per_minute

    def figures(self, project: Project, ledgers: Sequence[Ledger]) -> dict[str, Any]:
        """The report's `outputs.<output>`."""
        return {"documents": sum(documents_in(ledger) for ledger in ledgers)}

    def report(self, project: Project, ledgers: Sequence[Ledger]) -> Mapping[str, Any]:
        if not ledgers:
            return {}
        return {"outputs": {self.output: {"shards": len(ledgers)} | self.figures(project, ledgers)}}


class TokenOutput(ShardOutput[Options]):
    """One job per shard that reads it through `encode_shard`."""

    copies = 4
    mb_per_minute = 20  # The reference library's pace, which some tokenizers are left with.

    def check_width(self, project: Project, vocab_size: int) -> None:
        """Raise `UserError` if the format cannot hold so many ids."""

    def check(self, project: Project) -> None:
        super().check(project)
        # The size of a loaded vocabulary is known only to the jobs, which check it themselves.
        if self.is_on(project) and not project.config.loads_tokenizer:
            self.check_width(project, project.config.tokenizer.vocab_size)

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [*super().needs(project, job), tokenizer.tokenizer_job(project)]

    def is_outdated(self, project: Project, ledger: Ledger) -> bool:
        """Before format 3, a document that was encoded in pieces could be cut inside a long run of digits or dots."""
        if ledger.version < 3 and (layout := Ledger.read_intact(project.paths.ledger(JobId("layout")))):
            shard = layout.facts(LayoutFacts).shards.get(JobId.parse(ledger.job).names[0])
            if shard and shard.largest > _ENCODED_WHOLE_BYTES:
                return True
        return super().is_outdated(project, ledger)

    def checked_first(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [tokenizer.builder(project)]

    def memory_mb(self, project: Project, job: JobId) -> float:
        return super().memory_mb(project, job) + tokenizer.encoder_mb(project)

    def usual_seconds(self, project: Project, job: JobId) -> float:
        encoder = project.ledger(tokenizer.builder(project).stage).facts(TokenizerFacts).encoder
        return super().usual_seconds(project, job) / _ENCODER_SPEEDS.get(encoder, 1)

    def figures(self, project: Project, ledgers: Sequence[Ledger]) -> dict[str, Any]:
        return super().figures(project, ledgers) | {"tokens": tokens_in(ledgers)}

    def report(self, project: Project, ledgers: Sequence[Ledger]) -> Mapping[str, Any]:
        report = dict(super().report(project, ledgers))
        if ledgers and self.output == project.config.outputs.with_tokens[0]:
            by_source = tokens_by_source(of_split(ledgers, "train"))
            report["splits"] = {split: {"tokens": tokens_in(of_split(ledgers, split))} for split in SPLITS}
            report["sources"] = {source: {"tokens": by_source[source]} for source in project.config.sources}
        return report


class SplitOutput(OutputStage[Options]):
    """One job per split that has shards, joining what the stage `joins` wrote for them."""

    wildcards = ("split",)
    joins: ClassVar[str]

    def jobs(self, project: Project) -> Sequence[tuple[str, ...]]:
        return [(split,) for split in SPLITS if project.shards(split)]

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [JobId(self.joins, (shard,)) for shard in project.shards(job.names[0])]

    def minutes(self, project: Project, job: JobId) -> float:
        return 1 + sum(shard.bytes for shard in project.shards(job.names[0]).values()) / MB / 3000


def uncovered(project: Project) -> list[str]:
    """Warnings of the earlier folders that the trainer's lines leave out."""
    return [
        f"{run.paths.root} has no `{name}` output, so the lines for the trainer leave its documents out. Add the "
        "output to its config, run that again, and then this one."
        for run in earlier_runs(project)
        for name, options in project.config.outputs
        if options and not getattr(run.config.outputs, name)
    ]


def link_line(original: Path, link: str) -> str:
    """A shell line. It replaces an earlier link, which plain `ln -s` would leave pointing to the earlier data."""
    return shlex.join(["ln", "-sfn", str(original), link])


def linking(folders: Sequence[Path], extension: str, target: str) -> list[str]:
    """Shell lines that gather the files of several folders in one, for a trainer that reads only one."""
    return [
        f"mkdir -p {target}",
        f"find {target} -type l -delete",
        *(
            f'for file in {shlex.quote(str(folder))}/*{extension}; do ln -sf "$file" '
            f'"{target}/$(basename "$file" "{extension}")-{number}{extension}"; done'
            for number, folder in enumerate(folders)
        ),
    ]


def one_or_all(values: Sequence[str]) -> str | Sequence[str]:
    return values[0] if len(values) == 1 else values


def documents_in(ledger: Ledger) -> int:
    return sum(account.read.documents for account in ledger.accounts.values())


def tokens_in(ledgers: Sequence[Ledger]) -> int:
    return sum(ledger.facts(TokenCounts).tokens for ledger in ledgers)


def tokens_by_source(ledgers: Sequence[Ledger]) -> Counter[str]:
    by_source: Counter[str] = Counter()
    for ledger in ledgers:
        by_source.update(ledger.facts(TokenCounts).tokens_by_source)
    return by_source


def of_split(ledgers: Sequence[Ledger], split: str) -> list[Ledger]:
    return [ledger for ledger in ledgers if split_of(JobId.parse(ledger.job).names[0]) == split]


def written(project: Project, ledger: Ledger, suffix: str = "") -> Path:
    """The one file with this ending that a job wrote."""
    (name,) = (name for name in ledger.files if name.endswith(suffix))
    return project.paths.root / name


class Spelling:
    """A trainer's names for the splits and the shards."""

    def __init__(self, train: str, valid: str, test: str, digits: int = 1) -> None:
        self._words = dict(zip(SPLITS, (train, valid, test), strict=True))
        self._digits = digits

    @property
    def pattern(self) -> str:
        """Matches the shards' names."""
        return rf"(?:{'|'.join(self._words.values())})_\d+"

    def word(self, split: str) -> str:
        return self._words[split]

    def split(self, word: str) -> str:
        return next(split for split, known in self._words.items() if known == word)

    def name(self, shard: str) -> str:
        return f"{self.word(split_of(shard))}_{number_of(shard):0{self._digits}}"

    def shard(self, name: str) -> str:
        return shard_name(self.split(split_of(name)), number_of(name))

    def files(self, project: Project, prefix: str, *suffixes: str) -> Callable[[str], bool]:
        """Tests whether a file may be that of a shard, before the layout has said how many held-out ones there are."""
        pattern = re.compile(f"{re.escape(prefix)}({self.pattern})(?:{'|'.join(map(re.escape, suffixes))})")

        def may_be_written(file: str) -> bool:
            if not (match := pattern.fullmatch(file)):
                return False
            shard = self.shard(match[1])
            return self.name(shard) == match[1] and may_have_shard(project, shard)

        return may_be_written


def may_have_shard(project: Project, shard: str) -> bool:
    shards, split = project.config.shards, split_of(shard)
    return number_of(shard) < shards.count if split == "train" else split in possible_splits(project)


def possible_splits(project: Project) -> list[str]:
    config = project.config
    return [split for split in SPLITS if split == "train" or any(config.holds_out(it, split) for it in config.sources)]


PLAIN = Spelling("train", "valid", "test", digits=5)
#: NVIDIA's scripts know two splits, by `training` and `test` in the name, so both held-out splits have `test`.
NVIDIA = Spelling("training", "valid_test", "test")


class SpeltOutput(ShardOutput[Options]):
    """Its files, and so its rule's wildcard `name`, spell a shard as the trainer does."""

    @abstractmethod
    def spelling(self, project: Project) -> Spelling: ...

    def rule_wildcards(self, project: Project, job: JobId) -> dict[str, str]:
        return {"name": self.spelling(project).name(*job.names)}

    def job_of(self, project: Project, wildcards: Mapping[str, str]) -> JobId:
        return JobId(self.name, (self.spelling(project).shard(wildcards["name"]),))
