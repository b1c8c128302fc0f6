"""Pretraining examples for BERT and ELECTRA."""

import json
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from corpusmill.base.paths import JobId
from corpusmill.base.units import MB
from corpusmill.config.outputs import Bert, Electra
from corpusmill.corpus.shards import SPLITS, number_of, split_of
from corpusmill.jobs.job import buffer_mb
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.stages import tokenizer
from corpusmill.stages.outputs.base import Options, OutputStage, SplitOutput, TokenOutput, noted, nvidia_name, of_split

#: Copies of one repeated document, or documents without tokens, can leave a shard this small with a single one.
_FEW_DOCUMENTS = 4


class _ExampleOutput(TokenOutput[Options]):
    """Its ledgers note under `lengths`, for each sequence length, the `file` and the figures of its `Layout`."""

    def passes(self, project: Project) -> int:
        return 1

    def container(self, project: Project) -> str:
        return "tfrecord"

    def memory_mb(self, project: Project, job: JobId) -> float:
        # Before masking, the examples of one pass take about as many bytes as the text.
        sorting = min(buffer_mb(project), self.passes(project) * project.shards()[job.names[0]]["bytes"] / MB)
        return super().memory_mb(project, job) + 3 * sorting

    def verify(self, project: Project, ledger: Ledger) -> None:
        from corpusmill.outputs.containers import CONTAINERS

        for notes in ledger.notes["lengths"].values():
            CONTAINERS[self.container(project)].check(project.paths.root / notes["file"], notes["examples"])

    def figures(self, project: Project, ledgers: Sequence[Ledger]) -> dict[str, Any]:
        """The shares are over all sequence lengths, and under `lengths` for each."""
        lengths = list(ledgers[0].notes["lengths"])
        by_length = {length: _example_figures(ledgers, [length]) for length in lengths}
        return super().figures(project, ledgers) | _example_figures(ledgers, lengths) | {"lengths": by_length}


def _example_figures(ledgers: Sequence[Ledger], lengths: Sequence[str]) -> dict[str, Any]:
    def total(name: str, among: Sequence[Ledger] = ledgers) -> int:
        return sum(ledger.notes["lengths"][length][name] for ledger in among for length in lengths)

    return {
        "examples": total("examples"),
        "examples_by_split": {split: total("examples", of_split(ledgers, split)) for split in SPLITS},
        "padding_share": round(total("padding") / total("positions"), 4),
        "tokens_reached_share": round(total("tokens_reached") / (len(lengths) * noted(ledgers, "tokens")), 4),
        "random_pair_share": round(total("random_pairs") / total("examples"), 4),
    }


class _BertJob(TokenOutput[Bert]):
    output = "bert"

    def lenders(self, project: Project, shard: str) -> list[str]:
        """Where to look for a second document, in this order. Training never borrows held-out text."""
        if self.options(project).examples == "packed":
            return []
        if project.shards()[shard]["documents"] >= _FEW_DOCUMENTS:
            return [shard]
        siblings = list(project.shards(split_of(shard)))
        following = siblings[(siblings.index(shard) + 1) % len(siblings)]
        return list(dict.fromkeys([shard, following, next(iter(project.shards("train")))]))

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        others = self.lenders(project, job.names[0])[1:]
        return [*super().needs(project, job), *(JobId("shard", (shard,)) for shard in others)]

    def settings(self, project: Project, job: JobId) -> Any:
        return super().settings(project, job) | {"seed": project.config.seed}

    def minutes(self, project: Project, job: JobId) -> float:
        options = self.options(project)
        return super().minutes(project, job) * (1 + options.dupe_factor * len(options.max_seq_length) / 10)


class CountBertStage(_BertJob):
    name = "count_bert"
    indifferent_to = ("container", "dataset", "max_predictions_per_seq", "masked_lm_prob", "do_whole_word_mask")

    def is_on(self, project: Project) -> bool:
        return super().is_on(project) and self.options(project).equal_shards

    def report(self, project: Project, ledgers: Sequence[Ledger]) -> dict[str, Any]:
        return {}


class BalanceBertStage(SplitOutput[Bert]):
    name = "balance_bert"
    output = "bert"
    joins = "count_bert"
    indifferent_to = CountBertStage.indifferent_to
    is_trivial = True
    reads_work_files = False

    def is_on(self, project: Project) -> bool:
        return CountBertStage().is_on(project)


class BertStage(_BertJob, _ExampleOutput[Bert]):
    name = "bert"
    libraries = ("h5py", "pyarrow")

    def passes(self, project: Project) -> int:
        return 2 * self.options(project).dupe_factor

    def container(self, project: Project) -> str:
        return self.options(project).container

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        balanced = [JobId("balance_bert", (split_of(job.names[0]),))] if self.options(project).equal_shards else []
        return [*super().needs(project, job), *balanced]

    def file(self, project: Project, shard: str, length: int) -> Path:
        options = self.options(project)
        name = f"{nvidia_name(options.dataset, shard)}.{options.container}"
        return project.paths.deliverable("bert", f"seq_len_{length}", name)

    def figures(self, project: Project, ledgers: Sequence[Ledger]) -> dict[str, Any]:
        usage = [self._usage(project, length) for length in self.options(project).max_seq_length]
        return super().figures(project, ledgers) | {"usage": usage}

    def _usage(self, project: Project, length: int) -> str:
        options, folder = self.options(project), self.folder(project) / f"seq_len_{length}"
        files = str(folder / f"{options.dataset}_training_*.{options.container}")
        if options.container == "parquet":
            return f"datasets.load_dataset('parquet', data_files={files!r})"
        source = f"--input_dir={folder}" if options.container == "hdf5" else f"--input_file={files}"
        sizes = [f"--max_seq_length={length}", f"--max_predictions_per_seq={options.predictions[length]}"]
        return shlex.join([source, *sizes])


class ElectraStage(_ExampleOutput[Electra]):
    name = output = "electra"

    def settings(self, project: Project, job: JobId) -> Any:
        return super().settings(project, job) | {"seed": project.config.seed, "shuffle": project.config.shards.shuffle}

    def file(self, project: Project, shard: str) -> Path:
        split = split_of(shard)
        folder = "pretrain_tfrecords" if split == "train" else f"{split}_tfrecords"
        name = f"pretrain_data.tfrecord-{number_of(shard)}-of-{len(project.shards(split))}"
        return project.paths.deliverable("electra", folder, name)

    def figures(self, project: Project, ledgers: Sequence[Ledger]) -> dict[str, Any]:
        sizes = {"vocab_size": ledgers[0].notes["vocab_size"], "max_seq_length": self.options(project).max_seq_length}
        usage = shlex.join(["--data-dir", str(self.folder(project)), "--hparams", json.dumps(sizes)])
        return super().figures(project, ledgers) | {"usage": [usage]}


class ElectraVocabStage(OutputStage[Electra]):
    name = "electra_vocab"
    output = "electra"
    indifferent_to = tuple(Electra.model_fields)
    is_trivial = True
    reads_work_files = False

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [tokenizer.tokenizer_job(project)]


STAGES: list[OutputStage[Any]] = [
    CountBertStage(),
    BalanceBertStage(),
    BertStage(),
    ElectraVocabStage(),
    ElectraStage(),
]
