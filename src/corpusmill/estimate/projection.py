"""From the trial's ledgers to the whole run."""

import math
import shutil
from collections import Counter
from collections.abc import Iterator

import numpy as np

from corpusmill.base.units import BASE_MB, MB, size
from corpusmill.corpus.draws import TEST, VALID
from corpusmill.corpus.index import KEPT
from corpusmill.corpus.mix import SPLITS, shards_of
from corpusmill.dedup.indexes import index_of
from corpusmill.engine.accounts import Tally
from corpusmill.engine.job import Job
from corpusmill.engine.paths import JobId, is_work_file
from corpusmill.engine.project import Project
from corpusmill.engine.stage import Growth, Lifetime
from corpusmill.estimate.mix import Sampled, held_out_share, predict_draws
from corpusmill.estimate.prediction import Prediction, SourcePrediction, StagePrediction
from corpusmill.estimate.trial import SHARD, Trial
from corpusmill.outputs.common.declaring import token_stage
from corpusmill.outputs.common.facts import TokenCounts
from corpusmill.reading.files import part_count
from corpusmill.reading.inputs import files_to_split
from corpusmill.shuffle.settings import repetition_warnings
from corpusmill.subsets.selection import rate_table
from corpusmill.subsets.settings import MAX_EPOCHS
from corpusmill.tokenizer.facts import MeasureFacts, SampleFacts
from corpusmill.tokenizer.sample import Candidates
from corpusmill.tokenizer.setup import Setup

#: SHA-256, and the search for record ends.
_PLAN_BYTES_PER_SECOND = 700 * MB
#: `split` stores text with zstd at level 1.
_SPLIT_RATIO = 2.7
#: Large shards and sorted examples spill to disk while they are made.
_DISK_MARGIN = 1.1
_TOLERANCE = 1.01


def _copies_in(growth: Growth, drawn: float) -> float:
    """How often a stage handles the average kept document, which the mix draws so many times."""
    return {Growth.MIX: drawn, Growth.MIX_WITHOUT_REPEATS: min(1, drawn)}.get(growth, 1)


class Projection:
    def __init__(self, real: Project, trial: Trial) -> None:
        self._real, self._config, self._trial, self._tried = real, real.config, trial, trial.project
        #: By source: the real text over the sample's, the kept documents and bytes, and the reasons.
        self._growth: dict[str, float] = {}
        self._kept: dict[str, Tally] = {}
        self._dropped: dict[str, dict[str, int]] = {}
        for source in self._config.sources:
            self._weigh(source)
        self._held_out = {name: self._held_out_share(name) for name in self._kept}
        self._train_bytes = {name: kept.bytes * (1 - self._held_out[name]) for name, kept in self._kept.items()}
        self._rates = {name: self._tokens_per_byte(name) for name in self._kept}
        self._draws = predict_draws(self._config, {name: self._sampled(name) for name in self._kept})
        self._epochs = {name: self._epochs_of(name) for name in self._kept}
        #: How often the average kept document of each source is written.
        self._copies = {name: share + (1 - share) * self._epochs[name] for name, share in self._held_out.items()}
        self._tried_bytes = shards_of(self._tried)[SHARD].bytes
        self._parts = {
            name: part_count(it.unpacked_bytes, real.config.part_bytes) for name, it in trial.samples.items()
        }
        self._shards = sum(step.shards for step in self._config.plan) + sum(map(self._held_out_shards, SPLITS[1:]))

    def _weigh(self, source: str) -> None:
        index, weights = index_of(self._tried, source), self._trial.samples[source].row_weights
        rows = index.rows(0, index.count)
        kept, counts = rows["verdict"] == KEPT, np.bincount(rows["verdict"], weights)
        self._growth[source] = float(np.average(weights, weights=rows["bytes"] + 1))
        self._kept[source] = Tally(round(counts[KEPT]), round(rows["bytes"][kept] @ weights[kept]))
        dropped = Counter({index.reasons[code]: round(count) for code, count in enumerate(counts) if code != KEPT})
        self._dropped[source] = dict((+dropped).most_common())

    def _held_out_share(self, source: str) -> float:
        """The share of a source's bytes that is held out. Where the sample is all of it, its own documents tell."""
        kept = self._kept[source]
        if not self._trial.samples[source].is_whole or not kept.bytes:
            return held_out_share(self._config, source, kept)
        return Candidates(index_of(self._tried, source), [VALID, TEST], self._config).bytes / kept.bytes

    def _tokens_per_byte(self, source: str) -> float:
        """A source's tokens per byte, or 0 without a tokenizer."""
        kept = self._tried.job("dedup").ledger.accounts[source].kept
        if with_tokens := self._config.outputs.with_tokens:
            tokens = (
                self._tried.job(token_stage(self._tried, with_tokens[0]).name, shard=SHARD)
                .facts(TokenCounts)
                .tokens_by_source.get(source, 0)
            )
            return tokens / max(1, kept.bytes)
        if not self._config.counts_tokens or not kept.bytes:
            return 0
        fit = self._tried.job("measure_tokenizer").facts(MeasureFacts).sources[source]
        return fit.tokens / fit.bytes + kept.documents / kept.bytes

    def _sampled(self, source: str) -> Sampled:
        index = index_of(self._tried, source)
        rows, weights = index.rows(0, index.count), self._trial.samples[source].row_weights
        sizes = rows["bytes"] * (rows["verdict"] == KEPT) * weights * (1 - self._held_out[source])
        codes = self._trial.codes[source]
        return Sampled(sizes, {it: rate_table(self._config, it).take(codes[it]) for it in codes}, self._rates[source])

    def _epochs_of(self, source: str) -> float:
        own = [draw for draw in self._draws if draw.source == source]
        if [draw.entry for draw in own] == [source] and not self._config.sources[source].upsample:
            return own[0].epochs
        return sum(draw.bytes for draw in own) / max(1, self._train_bytes[source])

    def _held_out_shards(self, split: str) -> int:
        first = self._config.plan[0]
        held_out = sum(it.bytes * held_out_share(self._config, name, it, (split,)) for name, it in self._kept.items())
        trained = sum(draw.bytes for draw in self._draws if draw.phase == first.phase)
        shards = math.ceil(first.shards * held_out / max(1, trained))
        return min(shards, first.shards) if first.budget_tokens or first.phase else shards

    def predict(self) -> Prediction:
        sources = {name: self._source(name) for name in self._config.sources}
        scales = {job: self._scale(self._tried.job_named(job)) for job in self._trial.working}
        jobs = {job: self._jobs(job) for job in scales}
        cpu, disk, counts, deliverables = Counter[str](), Counter[str](), Counter[str](), 0
        for job, scale in scales.items():
            starting = self._trial.startup_seconds + self._trial.loading[job.stage]
            cpu[job.stage] += round(self._trial.working[job] * scale + starting * jobs[job])
            counts[job.stage] += jobs[job]
            for name, file in self._tried.job_named(job).ledger.files.items():
                written = round(file.disk_bytes * (1 if name.startswith(("tokenizer/", "work/tokenizer/")) else scale))
                disk[job.stage] += written
                deliverables += written * (not is_work_file(name))
        memory = self._requests({job: scales[job] / jobs[job] for job in scales})
        tried = {name: StagePrediction(counts[name], cpu[name], memory[name], disk[name]) for name in counts}
        found = self._before_extract() | tried
        stages = {name: found[name] for name in self._real.stages if name in found}

        disk_bytes, root = self._peak_disk(stages), self._real.paths.root.absolute()
        free = shutil.disk_usage(next(folder for folder in (root, *root.parents) if folder.exists())).free
        documents = round(sum(kept.documents * self._copies[name] for name, kept in self._kept.items()))
        tokens = [source.tokens for source in sources.values() if source.tokens is not None]
        stops = [*self._trial.stops, *self._mix_stops(), *self._disk_stops(disk_bytes, free)]
        return Prediction(
            sources=sources,
            plan=self._draws,
            stages=stages,
            documents=documents,
            tokens=sum(tokens) if tokens else None,
            disk_bytes=disk_bytes,
            deliverable_bytes=deliverables,
            free_bytes=free,
            memory_mb=max(memory.values()),
            core_hours=round(sum(stage.cpu_seconds for stage in stages.values()) / 3600, 4),
            warnings=[*self._warnings(), *stops],
            stops=stops,
        )

    def _peak_disk(self, stages: dict[str, StagePrediction]) -> int:
        """The most that the stages hold at once. Without a pool, some free the files of others."""
        held = peak = 0
        freed_by = {name: self._real.stages[name].work_files.freed_by for name in stages}
        for name, stage in stages.items():
            held += stage.disk_bytes
            peak = max(peak, held)
            if not self._config.corpus_dir:
                held -= sum(it.disk_bytes for other, it in stages.items() if freed_by[other] == name)
        return peak

    def _source(self, name: str) -> SourcePrediction:
        sample, kept, rate = self._trial.samples[name], self._kept[name], self._rates[name]
        has_tokens = self._config.outputs.need_tokenizer or self._config.counts_tokens
        tokens = round(rate * kept.bytes * self._copies[name]) if has_tokens else None
        train_tokens = round(rate * self._train_bytes[name] * self._epochs[name]) if has_tokens else None
        read = kept.documents + sum(self._dropped[name].values())
        sampled = 1 if sample.is_whole else min(1, sum(sample.counts) / read)
        epochs = round(self._epochs[name], 3)
        return SourcePrediction(
            sampled, read, kept.documents, self._dropped[name], kept.bytes, epochs, tokens, train_tokens
        )

    def _jobs(self, job: JobId) -> int:
        """The real jobs that one of the trial's stands for."""
        wildcards = self._tried.job_named(job).wildcards
        return self._parts[wildcards["source"]] if "part" in wildcards else self._shards if "shard" in wildcards else 1

    def _scale(self, job: Job) -> float:
        """How many times the work of one of the trial's jobs the real run has."""
        is_output = job.stage.lifetime in (Lifetime.OUTPUT, Lifetime.CLOSING)
        growth = job.stage.cost.grows_with or (Growth.MIX if is_output else Growth.CORPUS)
        if growth is Growth.NOTHING:
            return 1
        if growth is Growth.SAMPLE:
            tried = self._tried.job("sample").facts(SampleFacts)
            limit_mb = self._config.tokenizer.sample_mb or Setup(self._config).budget.default_mb(tried.scripts)
            return float(min(sum(kept.bytes for kept in self._kept.values()), limit_mb * MB) / tried.bytes)
        copies = {name: _copies_in(growth, drawn) for name, drawn in self._copies.items()}
        if "source" in job.wildcards:
            return self._growth[job.source] * copies[job.source]
        return sum(kept.bytes * copies[name] for name, kept in self._kept.items()) / self._tried_bytes

    def _requests(self, scales: dict[JobId, float]) -> Counter[str]:
        """Each stage's largest request for memory, by its own declaration, for ledgers with the sizes of real jobs."""
        part_bytes = {name: round(it.unpacked_bytes / self._parts[name]) for name, it in self._trial.samples.items()}
        enlarged, requests = self._trial.enlarged(scales, part_bytes), Counter[str]()
        for job in map(enlarged.job_named, scales):
            requests[job.stage.name] = max(requests[job.stage.name], job.request_mb(job.stage.cost.memory_mb(job)))
        return requests

    def _before_extract(self) -> dict[str, StagePrediction]:
        """The stages that the trial leaves out, since they read or fetch whole files."""
        picked = {name: sample.picked for name, sample in self._trial.samples.items()}
        remote = [each for each in picked.values() if each.remote_files]
        downloaded = [each for name, each in picked.items() if self._config.sources[name].is_remote]
        inputs = sum(pick.stands_for for each in picked.values() for pick in each.picks)
        seconds = round(inputs / _PLAN_BYTES_PER_SECOND + len(picked) * self._trial.startup_seconds)
        stages = {"plan": StagePrediction(len(picked), seconds, BASE_MB, 0)}
        if downloaded:
            files = (file for each in downloaded for file in each.files if file.origin is None)
            fetched = round(sum(each.remote_bytes for each in remote) + sum(file.size for file in files))
            stages["download"] = StagePrediction(len(downloaded), fetched // _PLAN_BYTES_PER_SECOND, BASE_MB, fetched)
        unpacked = [
            sum(shape.size for _, shape in files_to_split(self._real, name, each.files))
            for name, each in picked.items()
        ]
        if any(unpacked):
            # Their decompression is counted under `extract`.
            stages["split"] = StagePrediction(sum(map(bool, unpacked)), 0, BASE_MB, round(sum(unpacked) / _SPLIT_RATIO))
        return stages

    def _warnings(self) -> list[str]:
        is_measured = JobId("measure_tokenizer") in self._trial.working
        of_tokenizer = self._tried.job("measure_tokenizer").ledger.warnings if is_measured else []
        epochs = {self._config.place_of(draw.entry): draw.epochs for draw in self._draws}
        return [*self._trial.warnings, *repetition_warnings(epochs), *self._small_subsets(), *of_tokenizer]

    def _small_subsets(self) -> Iterator[str]:
        weighted = {entry for step in self._config.plan for entry in step.weights if entry in self._config.subsets}
        for draw in (draw for draw in self._draws if draw.entry in weighted):
            place = f"subsets.{draw.entry}" + (f" in phases.{draw.phase}" if draw.phase else "")
            if not draw.epochs:
                yield f"No document of the sample is in {place}. Check its conditions, or raise --sample-mb."
            elif draw.bytes > _TOLERANCE * draw.unseen_bytes:
                yield (
                    f"{place} is too small for its weight: it has {size(draw.unseen_bytes)} unseen, and "
                    f"{size(draw.bytes)} are drawn, so its documents are seen {draw.epochs:.3g} times."
                )

    def _mix_stops(self) -> Iterator[str]:
        """What `layout` would refuse. The trial has no mix and no splits, so it cannot tell."""
        for name, source in self._config.sources.items():
            held_out = (source.valid_documents or 0) + (source.test_documents or 0)
            if held_out > (kept := self._kept[name].documents):
                yield (
                    f"sources.{name} is to hold out {held_out:,} documents, and keeps about {kept:,}. Lower "
                    "`valid_documents` or `test_documents`."
                )
        for entry in dict.fromkeys(draw.entry for draw in self._draws if draw.epochs > MAX_EPOCHS):
            yield (
                f"The mix would repeat {self._config.place_of(entry)} more than {MAX_EPOCHS:,} times. Lower its "
                "`weight`, or the budget."
            )
        trained = (it.documents * (1 - self._held_out[name]) * self._epochs[name] for name, it in self._kept.items())
        if (training := round(sum(trained))) < sum(step.shards for step in self._config.plan):
            yield f"About {training:,} training documents cannot fill the shards. Lower `shards.count`."

    def _disk_stops(self, disk_bytes: int, free: int) -> Iterator[str]:
        root = self._real.paths.root
        written = sum(file.stat().st_size for file in root.rglob("*") if file.is_file())
        if (needed := _DISK_MARGIN * disk_bytes - written) > free:
            yield (
                f"The disk is too small: the run needs about {size(needed)} more under {root}, and {size(free)} are "
                "free. Set `output_dir` to a larger disk."
            )
