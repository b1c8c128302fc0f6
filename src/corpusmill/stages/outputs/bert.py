"""BERT's pretraining examples."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from corpusmill.base.paths import JobId
from corpusmill.config.outputs import Bert
from corpusmill.corpus.shards import split_of
from corpusmill.jobs.claims import Claim
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import MeasuringStage
from corpusmill.stages.outputs.base import (
    NVIDIA,
    OutputStage,
    Spelling,
    SpeltOutput,
    SplitOutput,
    TokenOutput,
    linking,
    one_or_all,
    possible_splits,
)
from corpusmill.stages.outputs.cards import CardStage
from corpusmill.stages.outputs.examples import ExampleOutput

#: Copies of one repeated document, or documents without tokens, can leave a shard this small with a single one.
_FEW_DOCUMENTS = 4
_LINKS, _FOLDERS = "bert_splits", Spelling("training", "valid", "test")
_ONE_FILE = (
    "NVIDIA's PyTorch BERT trains on an HDF5 file only while it loads the next, so with one it takes no step. Set "
    "`shards.count` to 2 or more."
)


class _BertJob(TokenOutput[Bert]):
    output = "bert"
    revision = 2

    def lenders(self, project: Project, shard: str) -> list[str]:
        """The shards in which to look for a second document, in this order. All are of the shard's own split."""
        if self.options(project).examples == "packed":
            return []
        if project.shards()[shard].documents >= _FEW_DOCUMENTS:
            return [shard]
        siblings = list(project.shards(split_of(shard)))
        following = siblings[(siblings.index(shard) + 1) % len(siblings)]
        return list(dict.fromkeys([shard, following, siblings[0]]))

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        others = self.lenders(project, job.names[0])[1:]
        return [*super().needs(project, job), *(JobId("shard", (shard,)) for shard in others)]

    def is_outdated(self, project: Project, ledger: Ledger) -> bool:
        """Earlier releases let a small held-out shard borrow from training."""
        needs = map(JobId.parse, ledger.needs)
        splits = {split_of(*need.names) for need in needs if need.stage == "shard"}
        return len(splits) > 1 or super().is_outdated(project, ledger)

    def settings(self, project: Project, job: JobId) -> Any:
        return super().settings(project, job) | {"seed": project.config.seed}

    def minutes(self, project: Project, job: JobId) -> float:
        options = self.options(project)
        return super().minutes(project, job) * (1 + options.dupe_factor * len(options.max_seq_length) / 10)


class CountBertStage(_BertJob, MeasuringStage):
    name = "count_bert"
    indifferent_to = ("container", "dataset", "max_predictions_per_seq", "masked_lm_prob", "do_whole_word_mask")

    @property
    def switch(self) -> str:
        return "outputs.bert.equal_shards"

    def is_on(self, project: Project) -> bool:
        return super().is_on(project) and self.options(project).equal_shards

    def report(self, project: Project, ledgers: Sequence[Ledger]) -> dict[str, Any]:
        return {}


class BalanceBertStage(SplitOutput[Bert], MeasuringStage):
    name = "balance_bert"
    output = "bert"
    joins = "count_bert"
    indifferent_to = CountBertStage.indifferent_to
    reads_work_files = False

    @property
    def switch(self) -> str:
        return "outputs.bert.equal_shards"

    def is_on(self, project: Project) -> bool:
        return CountBertStage().is_on(project)


class BertStage(_BertJob, ExampleOutput[Bert], SpeltOutput[Bert]):
    name = "bert"
    libraries = ("h5py", "pyarrow")
    must_match = ("max_seq_length", "predictions", "container", "examples")

    def spelling(self, project: Project) -> Spelling:
        return NVIDIA

    def passes(self, project: Project) -> int:
        return 2 * self.options(project).dupe_factor

    def container(self, project: Project) -> str:
        return self.options(project).container

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        balanced = [JobId("balance_bert", (split_of(job.names[0]),))] if self.options(project).equal_shards else []
        return [*super().needs(project, job), *balanced]

    def file(self, project: Project, shard: str, length: int) -> Path:
        options = self.options(project)
        name = f"{options.dataset}_{NVIDIA.name(shard)}.{options.container}"
        return project.paths.deliverable("bert", f"seq_len_{length}", name)

    def claims(self, project: Project) -> Sequence[Claim]:
        options = self.options(project)
        files = NVIDIA.files(project, f"{options.dataset}_", f".{options.container}")
        return [("bert", f"seq_len_{length}", files) for length in options.max_seq_length]

    def figures(self, project: Project, ledgers: Sequence[Ledger]) -> dict[str, Any]:
        usage = [line for length in self.options(project).max_seq_length for line in self._usage(project, length)]
        return super().figures(project, ledgers) | {"usage": [*usage, *LinkBertStage().usage(project)]}

    def report(self, project: Project, ledgers: Sequence[Ledger]) -> Mapping[str, Any]:
        files = sum(len(run.shards("train")) for run in self.runs(project))
        warnings = [_ONE_FILE] if self.container(project) == "hdf5" and files == 1 else []
        return {**super().report(project, ledgers), "warnings": warnings}

    def _usage(self, project: Project, length: int) -> list[str]:
        options = self.options(project)
        folders = {self.folder(run) / f"seq_len_{length}": self.options(run).dataset for run in self.runs(project)}
        files = [str(folder / f"{dataset}_training_*.{options.container}") for folder, dataset in folders.items()]
        if options.container == "parquet":
            return [f"datasets.load_dataset('parquet', data_files={one_or_all(files)!r})"]
        source, links = f"--input_file={','.join(files)}", []
        if options.container == "hdf5" and len(folders) == 1:
            source = f"--input_dir={next(iter(folders))}"
        elif options.container == "hdf5":
            target = f"extended/bert/seq_len_{length}"
            source, links = f"--input_dir={target}", linking(list(folders), ".hdf5", target)
        return [*links, shlex.join([source, *_size_flags(options, length)])]


def _size_flags(options: Bert, length: int) -> list[str]:
    return [f"--max_seq_length={length}", f"--max_predictions_per_seq={options.predictions[length]}"]


class BertCardStage(CardStage[Bert]):
    """A card for each length. By their names alone, `datasets` would take the validation files for test files too."""

    name = "bert_card"
    output = "bert"
    shards = BertStage()

    @property
    def switch(self) -> str:
        return "outputs.bert.container: parquet"

    def is_on(self, project: Project) -> bool:
        """`datasets` reads no TFRecords."""
        return super().is_on(project) and self.options(project).container != "tfrecord"

    def folders(self, project: Project) -> list[tuple[str, ...]]:
        return [("bert", f"seq_len_{length}") for length in self.options(project).max_seq_length]

    def pattern(self, project: Project, split: str) -> str:
        options = self.options(project)
        return f"{options.dataset}_{NVIDIA.word(split)}_*.{options.container}"


class LinkBertStage(OutputStage[Bert]):
    """NVIDIA's TensorFlow BERT trains on every file of a folder, so each split gets one, of links."""

    name = "link_bert"
    output = "bert"
    indifferent_to = tuple(Bert.model_fields)
    reads_work_files = False

    @property
    def switch(self) -> str:
        return "outputs.bert.container: tfrecord"

    def is_on(self, project: Project) -> bool:
        return super().is_on(project) and self.options(project).container == "tfrecord"

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return BertStage().targets(project)

    def listing(self, project: Project, job: JobId) -> Path:
        return project.paths.work(self.name, "links", suffix=".txt")

    def split_folder(self, project: Project, length: int, split: str) -> Path:
        return project.paths.deliverable(_LINKS, f"seq_len_{length}", _FOLDERS.word(split))

    def claims(self, project: Project) -> Sequence[Claim]:
        folders = [_FOLDERS.word(split) for split in possible_splits(project)]
        return [(_LINKS, length, name, files) for _, length, files in BertStage().claims(project) for name in folders]

    def usage(self, project: Project) -> list[str]:
        """No lines unless every folder has its links."""
        runs, options = self.runs(project), self.options(project)
        ledgers = (Ledger.read_intact(run.paths.ledger(JobId(self.name))) for run in runs)
        if not self.is_on(project) or not all(ledger and ledger.files for ledger in ledgers):
            return []

        def folders(length: int, split: str) -> str:
            return ",".join(str(self.split_folder(run, length, split).resolve()) for run in runs if run.shards(split))

        lines = []
        for length in options.max_seq_length:
            held_out = folders(length, "valid") or folders(length, "test")
            evaluation = [f"--eval_files_dir={held_out}"] if held_out else []
            training = f"--input_files_dir={folders(length, 'train')}"
            lines.append(shlex.join([training, *evaluation, *_size_flags(options, length)]))
        return lines


STAGES: list[OutputStage[Any]] = [CountBertStage(), BalanceBertStage(), BertStage(), BertCardStage(), LinkBertStage()]
