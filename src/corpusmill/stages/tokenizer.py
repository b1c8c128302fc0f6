"""The tokenizer: a sample and training, or loading; then its figures on held-out text."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from corpusmill.base.errors import UserError
from corpusmill.base.facts import as_json
from corpusmill.base.paths import JobId
from corpusmill.base.units import BASE_MB, MB
from corpusmill.config.shards import HeldOutSettings
from corpusmill.config.tokenizer import LoadSettings, SampleSettings, TextSettings, TokenSettings, TrainSettings
from corpusmill.jobs.claims import Claim
from corpusmill.jobs.keys import has_same_settings
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import MeasuringStage, Stage
from corpusmill.stages.earlier import earlier_runs, tokenizer_ledger
from corpusmill.stages.extract import largest_text
from corpusmill.text.languages import DOTLESS_I
from corpusmill.tokenizer.budget import FREE_BYTES, script_of
from corpusmill.tokenizer.facts import MeasureFacts, SampleFacts, TokenizerFacts
from corpusmill.tokenizer.locate import is_hub_name
from corpusmill.tokenizer.setup import Setup

#: For reading row groups: the least, and the copies of the largest text in one that `clean` has changed.
_READING_MB, _READING_COPIES = 170, 7
#: The fast encoder's cache and the batch that it works on.
_CACHE_MB = 130
#: The files of `tokenizer/` that only some tokenizers have.
POSSIBLE_FILES = ("vocab.txt", "vocab.json", "merges.txt", "tokenizer.model")


def tokenizer_job(project: Project) -> JobId:
    """What token outputs wait for: the tokenizer, once it has proved to suit the text."""
    return JobId(MeasureTokenizerStage.name)


def encoder_mb(project: Project) -> float:
    """What an encoder at work adds to a job, without the ids that it returns."""
    return open_encoder_mb(project) + project.ledger(MeasureTokenizerStage.name).facts(MeasureFacts).uncut_mb


def open_encoder_mb(project: Project) -> float:
    facts = project.ledger(builder(project).stage).facts(TokenizerFacts)
    # Unigram keeps its pieces in a tree with a hash table at every node.
    return _CACHE_MB + facts.vocab_size * (1700 if facts.family == "unigram" else 1200) / MB


def _reading_mb(project: Project) -> float:
    size_mb, _ = largest_text(project)
    return max(_READING_MB, _READING_COPIES * size_mb)


def certain_files(project: Project) -> list[str]:
    """The files of `tokenizer/` that the config alone foretells. Others depend on the text, or on what is loaded."""
    setup = Setup(project.config)
    is_wordpiece = setup.to_wordpiece if project.config.loads_tokenizer else setup.trainer == "wordpiece"
    return ["tokenizer.json", "tokenizer_config.json", *(["vocab.txt"] if is_wordpiece else [])]


def builder(project: Project) -> JobId:
    return JobId(LoadTokenizerStage.name if project.config.loads_tokenizer else TrainTokenizerStage.name)


def means_to_strip(project: Project) -> bool:
    """Whether `strip_accents: true` stands in the config, or in that of a folder which it extends."""
    return any(run.config.tokenizer.strip_accents for run in (project, *earlier_runs(project)))


def _strips_marks(project: Project) -> bool:
    from corpusmill.tokenizer.marks import file_strips_marks

    file = project.paths.tokenizer / "tokenizer.json"
    return project.remember("strips marks", lambda: file_strips_marks(file))


def _has_run(stage: Stage, project: Project) -> bool:
    """Whether the stage's one job has finished with today's settings."""
    ledger = Ledger.read_intact(project.paths.ledger(JobId(stage.name)))
    return ledger is not None and has_same_settings(stage, project, ledger)


def _split_settings(project: Project) -> dict[str, Any]:
    config = project.config
    shared = {"seed": config.seed} | config.shards.key(without=["count", "shuffle"])
    own = {name: values for name, source in config.sources.items() if (values := source.values(HeldOutSettings))}
    return shared | ({"held_out": own} if own else {})


def left_out_of_sample(project: Project) -> list[str]:
    """The sources that are not trained on, unless `sample_shares` names them."""
    named = project.config.tokenizer.sample_shares
    return [name for name, source in project.config.sources.items() if not source.is_trained_on and name not in named]


class _TokenizerStage(Stage):
    @property
    def switch(self) -> str:
        return "tokenizer.train"

    def is_on(self, project: Project) -> bool:
        return Setup(project.config).wanted


class SampleStage(_TokenizerStage):
    name = "sample"
    read_until = "train_tokenizer"

    def check(self, project: Project) -> None:
        config, setup = project.config, Setup(project.config)
        if not setup.wanted or config.loads_tokenizer:
            return
        shares = config.tokenizer.sample_shares
        if unknown := sorted(shares.keys() - config.sources.keys()):
            raise UserError(
                f"`tokenizer.sample_shares` names {unknown[0]!r}, which is no source. "
                f"The sources are: {', '.join(config.sources)}."
            )
        if len(shares) < len(config.sources) and sum(shares.values()) > 1 + 1e-9:
            raise UserError(
                "`tokenizer.sample_shares` add up to more than 1, and leave less than nothing for the other sources. "
                "Write shares such as 0.3, or name every source."
            )
        if len(shares) == len(config.sources) and not any(shares.values()):
            raise UserError("`tokenizer.sample_shares` leaves every source out. Give one a share above 0.")
        self._check_size(project, setup)

    def _check_size(self, project: Project, setup: Setup) -> None:
        """Refuses what even the cheapest reading of the config cannot fit. Training judges the actual sample."""
        config, budget = project.config, setup.budget
        mixtures = [{script_of(language): 1} for language in setup.languages]
        cheapest, costliest = min(mixtures, key=budget.rate), max(mixtures, key=budget.rate)
        size = config.tokenizer.sample_mb
        if size is None:  # A small corpus fits where the default would not. Its files stand in for its text.
            from corpusmill.stages.reading import local_files_of

            files = [file for source in config.sources for file in local_files_of(project, source).files]
            size = min(budget.default_mb(cheapest), sum(file.size for file in files) / MB)
        # Lowering `memory_mb` must not make a finished run an error.
        if not (_has_run(self, project) and _has_run(TrainTokenizerStage(), project)):
            budget.require(size, cheapest, config.memory_mb, worst=costliest)

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [JobId("dedup")]

    def settings(self, project: Project, job: JobId) -> Any:
        settings, budget = project.config.tokenizer, Setup(project.config).budget
        defaults = {} if settings.sample_mb else {"defaults_of": [budget.trainer, budget.splits_han]}
        without = {"without": names} if (names := left_out_of_sample(project)) else {}
        return settings.values(SampleSettings) | _split_settings(project) | defaults | without

    def memory_mb(self, project: Project, job: JobId) -> float:
        return BASE_MB + _reading_mb(project)

    def minutes(self, project: Project, job: JobId) -> float:
        # At worst every row group holds a chosen document.
        return 1 + sum(account.read.bytes for account in project.ledger("dedup").accounts.values()) / (5000 * MB)

    def report(self, project: Project, ledgers: Sequence[Ledger]) -> Mapping[str, Any]:
        return {"tokenizer": {"sample": as_json(ledgers[0].facts(SampleFacts))}}


class _Builder(_TokenizerStage):
    def claims(self, project: Project) -> Sequence[Claim]:
        return [(project.paths.tokenizer.name, name) for name in (*certain_files(project), *POSSIBLE_FILES)]

    def report(self, project: Project, ledgers: Sequence[Ledger]) -> Mapping[str, Any]:
        return {"tokenizer": as_json(ledgers[0].facts(TokenizerFacts))}


class TrainTokenizerStage(_Builder):
    name = "train_tokenizer"
    libraries = ("tokenizers", "sentencepiece", "gigatoken")

    def check(self, project: Project) -> None:
        if self.is_on(project) and not project.config.loads_tokenizer and not _has_run(self, project):
            Setup(project.config).require_one_casing()

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [JobId(SampleStage.name)]

    def settings(self, project: Project, job: JobId) -> Any:
        setup = Setup(project.config)
        values = project.config.tokenizer.values(TrainSettings, TokenSettings)
        return values | {"train": setup.trainer, "rules": vars(setup.rules)}

    def revision_for(self, settings: Any) -> int:
        return self.revision + bool(settings and settings["train"] == "wordpiece")

    def is_outdated(self, project: Project, ledger: Ledger) -> bool:
        """Before format 3, training did not thin out long words. It leaves a small sample whole."""
        if ledger.version < 3:
            sample = Ledger.read_intact(project.paths.ledger(JobId(SampleStage.name)))
            if sample is None or sample.facts(SampleFacts).bytes > FREE_BYTES:
                return True
        return super().is_outdated(project, ledger) or Setup(project.config).has_two_casings

    def memory_mb(self, project: Project, job: JobId) -> float:
        sample = project.ledger(SampleStage.name).facts(SampleFacts)
        return Setup(project.config).budget.memory_mb(sample.bytes / MB, sample.scripts)

    def minutes(self, project: Project, job: JobId) -> float:
        # Time, like memory, goes to the distinct words.
        return self.memory_mb(project, job) / 40


class LoadTokenizerStage(_Builder):
    name = "load_tokenizer"
    revision = 2
    libraries = ("tokenizers", "gigatoken")
    reads_work_files = False

    def check(self, project: Project) -> None:
        # What was loaded before is not looked up again, so a finished run needs no network.
        if project.config.extends and self.is_on(project):
            self._check_inherited(project)
        elif project.config.tokenizer.load and not _has_run(self, project):
            Setup(project.config).load()

    def _check_inherited(self, project: Project) -> None:
        """A config may repeat the settings that made the tokenizer, or name its folder."""
        config, runs = project.config, earlier_runs(project)
        family = tokenizer_ledger(project).facts(TokenizerFacts).family
        if config.outputs.need_wordpiece and family != "wordpiece":
            raise UserError(
                f"A BERT or ELECTRA output needs WordPiece, and {config.extends}, which this config extends, has a "
                f"{family} tokenizer. Remove that output."
            )
        own_files = {path.resolve() for run in runs for path in (run.paths.tokenizer, *run.paths.tokenizer.glob("*"))}
        accepting = {"max_unknown_rate"}
        if config.tokenizer.strip_accents and _strips_marks(runs[-1]):
            accepting.add("strip_accents")
        for name in sorted(config.tokenizer.model_fields_set - accepting):
            value = getattr(config.tokenizer, name)
            is_theirs = name == "load" and value and Path(value).expanduser().resolve() in own_files
            if not is_theirs and all(value != getattr(run.config.tokenizer, name) for run in runs):
                raise UserError(
                    f"`tokenizer.{name}` differs from that of {config.extends}, whose tokenizer this folder has to "
                    "use, since it extends it. Remove the setting."
                )

    def settings(self, project: Project, job: JobId) -> Any:
        if project.config.extends:
            return {"files": {name: file.sha256 for name, file in tokenizer_ledger(project).files.items()}}
        settings, setup = project.config.tokenizer, Setup(project.config)
        values = settings.values(LoadSettings, TextSettings, TokenSettings)
        values |= {"convert": setup.to_wordpiece, "language": setup.language in DOTLESS_I}
        if not is_hub_name(str(settings.load)):  # Files count by their content, wherever they lie.
            values["load"] = list(map(project.checksum, self.user_files(project, job)))
        return values

    def user_files(self, project: Project, job: JobId) -> Sequence[Path]:
        if project.config.extends or is_hub_name(str(project.config.tokenizer.load)):
            return ()
        return project.remember(self.name, lambda: Setup(project.config).located.files)

    def memory_mb(self, project: Project, job: JobId) -> float:
        """Unknown until it is loaded; this is enough for a quarter of a million entries."""
        return 1000


class MeasureTokenizerStage(_TokenizerStage, MeasuringStage):
    name = "measure_tokenizer"

    def targets(self, project: Project) -> Sequence[JobId]:
        return [JobId(self.name)] if self.is_on(project) else []

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [JobId("dedup"), builder(project)]

    def checked_first(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [builder(project)]

    def settings(self, project: Project, job: JobId) -> Any:
        return _split_settings(project) | {"max_unknown_rate": project.config.tokenizer.max_unknown_rate}

    def is_outdated(self, project: Project, ledger: Ledger) -> bool:
        """Earlier releases did not stop over lost text, nor look for stripped marks."""
        facts, settings = ledger.facts(MeasureFacts), project.config.tokenizer
        if any((fit.text_lost or 0) > settings.max_unknown_rate for fit in facts.sources.values()):
            return True
        has_looked = facts.lossless or all(fit.stripped for fit in facts.sources.values())
        may_stop = not has_looked and not settings.strip_accents and _strips_marks(project)
        return may_stop or super().is_outdated(project, ledger)

    def memory_mb(self, project: Project, job: JobId) -> float:
        return BASE_MB + _reading_mb(project) + open_encoder_mb(project) - _CACHE_MB

    def minutes(self, project: Project, job: JobId) -> float:
        # At worst every document is large enough to be searched for places to cut.
        return 1 + sum(account.kept.bytes for account in project.ledger("dedup").accounts.values()) / (1000 * MB)

    def report(self, project: Project, ledgers: Sequence[Ledger]) -> Mapping[str, Any]:
        return {"tokenizer": as_json(ledgers[0].facts(MeasureFacts))}


class CountTokensStage(Stage):
    name = "count_tokens"
    wildcards = ("source",)

    @property
    def switch(self) -> str:
        return "mix.budget_tokens"

    def is_on(self, project: Project) -> bool:
        return bool(project.config.mix.budget_tokens)

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [JobId("dedup"), tokenizer_job(project)]

    def checked_first(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [builder(project)]

    def settings(self, project: Project, job: JobId) -> Any:
        return _split_settings(project)

    def _kept_mb(self, project: Project, job: JobId) -> float:
        return project.ledger("dedup").accounts[job.names[0]].kept.bytes / MB

    def memory_mb(self, project: Project, job: JobId) -> float:
        size_mb, _ = largest_text(project, *job.names)
        text_mb = max(size_mb, min(50, self._kept_mb(project, job)))
        return BASE_MB + encoder_mb(project) + _READING_COPIES * text_mb

    def minutes(self, project: Project, job: JobId) -> float:
        # At worst it reads every row group twice, and encodes 2 GB at the reference library's pace.
        return 1 + self._kept_mb(project, job) / 2500 + min(2000, self._kept_mb(project, job)) / 20


STAGES: list[Stage] = [
    SampleStage(),
    TrainTokenizerStage(),
    LoadTokenizerStage(),
    MeasureTokenizerStage(),
    CountTokensStage(),
]
