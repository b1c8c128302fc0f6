"""The pieces from which an output's stages are declared."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any, cast

from corpusmill.base.facts import as_json
from corpusmill.base.units import BASE_MB, MB
from corpusmill.clean.facts import doubling_bins
from corpusmill.clean.sources import cleaning_of
from corpusmill.clean.steps.language import Language
from corpusmill.corpus.mix import SPLITS, kind_of, layout_of, shards_of, split_of, splits_of
from corpusmill.corpus.units import size_of
from corpusmill.engine.job import Job, Need
from corpusmill.engine.project import Project
from corpusmill.engine.stage import Cost, Growth, Stage
from corpusmill.errors import UserError
from corpusmill.outputs.common.control_figures import control_figures, control_warnings
from corpusmill.outputs.common.facts import TokenCounts
from corpusmill.outputs.common.trainer_lines import runs_with
from corpusmill.outputs.settings import Output, TokenOutput
from corpusmill.shuffle.stages import reading, shard_reading_mb
from corpusmill.tokenizer.bos import inherited_bos_key, prepends_bos
from corpusmill.tokenizer.facts import TokenizerFacts
from corpusmill.tokenizer.files import builder
from corpusmill.tokenizer.stages import encoder_mb, tokenizer_needs

#: The copies of its largest document that a job holds while it encodes a shard.
ENCODING_COPIES = 4

Figures = Callable[[Project, Sequence[Job]], dict[str, Any]]
#: For a job that only lists or describes what others wrote.
TRIFLING = Cost(grows_with=Growth.NOTHING)


def options_of(job: Job) -> Output:
    return cast(Output, job.stage.section(job.config))


def has_bos(job: Job) -> bool:
    """Whether the job's output starts each document with the BOS token."""
    return prepends_bos(job.project, options_of(job))


def options_key(job: Job, without: Collection[str] = ()) -> dict[str, Any]:
    """The settings of the job's output, without those that leave its files as they are."""
    return options_of(job).values(without=without) | inherited_bos_key(job.project, options_of(job))


def its_shard(job: Job) -> list[Job | Need]:
    return reading([job.of("shard")])


def shard_and_tokenizer(job: Job) -> list[Job | Need]:
    return [*its_shard(job), *tokenizer_needs(job)]


def shard_cost(mb_per_minute: float = 500, copies: float = 3, more_mb: Callable[[Job], float] = lambda job: 0) -> Cost:
    """The cost of reading a shard at this pace on a slow core, with so many copies of its largest document."""
    return Cost(
        lambda job: BASE_MB + shard_reading_mb(job) + copies * size_of(job).largest / MB + more_mb(job),
        lambda job: 1 + size_of(job).bytes / MB / mb_per_minute,
    )


def document_cost(copies: float) -> Cost:
    """The same where the documents' other fields are written too."""
    return shard_cost(copies=copies, more_mb=lambda job: copies * layout_of(job.project).largest_fields / MB)


def encoding_cost(more_mb: Callable[[Job], float] = lambda job: 0) -> Cost:
    """The cost of encoding a shard. Some tokenizers are left with the reference library's pace."""

    def usual_speedup(job: Job) -> float:
        encoder = builder(job.project).facts(TokenizerFacts).encoder
        return 240 if encoder == "gigatoken" else 36 if encoder.endswith("word cache") else 12

    cost = shard_cost(20, ENCODING_COPIES, lambda job: encoder_mb(job.project) + more_mb(job))
    return replace(cost, usual_speedup=usual_speedup)


def split_mb(job: Job) -> float:
    """The text of the job's split."""
    return sum(shard.bytes for shard in shards_of(job.project, job.split).values()) / MB


JOINING_COST = Cost(minutes=lambda job: 1 + split_mb(job) / 3000)


def documents_in(jobs: Iterable[Job]) -> int:
    return sum(account.read.documents for job in jobs for account in job.ledger.accounts.values())


def tokens_in(jobs: Iterable[Job]) -> int:
    return sum(job.facts(TokenCounts).tokens for job in jobs)


def tokens_by_source(jobs: Iterable[Job]) -> Counter[str]:
    by_source: Counter[str] = Counter()
    for job in jobs:
        by_source.update(job.facts(TokenCounts).tokens_by_source)
    return by_source


def of_split(jobs: Iterable[Job], split: str) -> list[Job]:
    """The jobs for a split's shards. `train` has those of all phases."""
    return [job for job in jobs if split in (split_of(job.shard), kind_of(job.shard))]


def by_split(jobs: Sequence[Job], count: Callable[[list[Job]], int]) -> dict[str, int]:
    """A count for each of `SPLITS`, and for each phase."""
    return {split: count(of_split(jobs, split)) for split in (*SPLITS, *splits_of(jobs[0].config))}


def shard_report(figures: Figures) -> Figures:
    """The `report` of the stage that writes an output's shards. `figures` join its counts under `outputs.<name>`.

    Any `warnings` among them join the report's.
    """

    def report(project: Project, jobs: Sequence[Job]) -> dict[str, Any]:
        options = options_of(jobs[0])
        counts = {"shards": len(jobs), "documents": documents_in(jobs)}
        own = counts | ({"tokens": tokens_in(jobs)} if options.holds_tokens else {}) | figures(project, jobs)
        whole: dict[str, Any] = {"warnings": own.pop("warnings", []), "outputs": {options.folder(): own}}
        if isinstance(options, TokenOutput) and has_bos(jobs[0]):
            own["bos_id"] = builder(project).facts(TokenizerFacts).bos_id
        if [options.folder()] == project.config.outputs.with_tokens[:1]:
            counted = token_figures(project, jobs)
            whole |= counted | {"warnings": [*whole["warnings"], *counted["warnings"]]}
        return whole

    return report


def token_figures(project: Project, jobs: Sequence[Job]) -> dict[str, Any]:
    """What the shards of the first token output add to the report."""
    splits = {split: {"tokens": tokens_in(of_split(jobs, split))} for split in SPLITS}
    facts = {split: [job.facts(TokenCounts) for job in of_split(jobs, split)] for split in SPLITS}
    sources = {source: _source_tokens(project, source, facts) for source in project.config.sources}
    shards, warnings = {job.shard: {"tokens": tokens_in([job])} for job in jobs}, list[str]()
    for source, found in control_figures(job.facts(TokenCounts) for job in jobs).items():
        sources[source] |= found
        warnings += control_warnings(project, source, found)
    return {"splits": splits, "sources": sources, "shards": shards, "warnings": warnings} | _phase_tokens(project, jobs)


def _source_tokens(project: Project, source: str, facts: dict[str, list[TokenCounts]]) -> dict[str, Any]:
    by_split = {split: sum(it.tokens_by_source.get(source, 0) for it in facts[split]) for split in SPLITS}
    languages, lengths = Counter[str](), Counter[int]()
    for shard in facts["train"]:
        languages.update(shard.languages.get(source))
        lengths.update(shard.length_bits.get(source))
    return {
        "tokens": by_split["train"],
        "splits": {split: {"tokens": tokens} for split, tokens in by_split.items()},
        "tokens_by_language": cleaning_of(project, source).step(Language).as_stated(languages),
        "token_lengths": as_json(doubling_bins(lengths)),
    }


def _phase_tokens(project: Project, jobs: Sequence[Job]) -> dict[str, Any]:
    by_phase = {step.phase: tokens_by_source(of_split(jobs, step.split)) for step in project.config.plan if step.phase}
    phases = {name: {"tokens": tokens.total(), "tokens_by_source": dict(tokens)} for name, tokens in by_phase.items()}
    return {"phases": phases} if phases else {}


def token_stage(project: Project, output: str) -> Stage:
    """The stage that writes a token output's shards: the first that its section turns on."""
    return next(stage for stage in project.stages.values() if stage.when == f"outputs.{output}")


def _differences(earlier: Project, options: Output) -> list[str]:
    """The settings in which an output has to agree with that of an earlier folder, and does not."""
    theirs = earlier.config.outputs.named(options.folder())
    names = [name for name in options.must_match.split() if getattr(theirs, name) != getattr(options, name)]
    is_stated = isinstance(options, TokenOutput) and options.stated_bos is not None
    return names + ["prepend_bos"] * (is_stated and options.stated_bos != prepends_bos(earlier, theirs))


def require_usable_outputs(project: Project) -> None:
    """Refuse outputs that cannot hold the vocabulary, or that no trainer could read with those of earlier folders."""
    config = project.config
    for output, options in config.outputs.on.items():
        for run in runs_with(project, output)[:-1]:
            if differing := _differences(run, options):
                raise UserError(
                    f"`outputs.{output}` differs in {differing[0].replace('_', ' ')} from that of {run.paths.root}, "
                    "which this config extends, so no trainer could read both. Copy that section from its config."
                )
        # The size of a loaded vocabulary is known only to the jobs, which check it themselves.
        if not config.loads_tokenizer:
            options.require_room_for(config.tokenizer.vocab_size)
