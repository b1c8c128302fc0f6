"""ELECTRA's pretraining examples and vocabulary."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from corpusmill.base.paths import JobId
from corpusmill.config.outputs import Electra
from corpusmill.corpus.shards import number_of, shard_name, split_of
from corpusmill.jobs.claims import Claim
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.outputs.facts import ExampleFacts
from corpusmill.stages import tokenizer
from corpusmill.stages.outputs.base import (
    OutputStage,
    Spelling,
    link_line,
    linking,
    possible_splits,
)
from corpusmill.stages.outputs.examples import ExampleOutput

_ELECTRA = Spelling("pretrain", "valid", "test")


class ElectraStage(ExampleOutput[Electra]):
    name = output = "electra"
    revision = 2
    must_match = ("max_seq_length",)

    def settings(self, project: Project, job: JobId) -> Any:
        return super().settings(project, job) | {"seed": project.config.seed, "shuffle": project.config.shards.shuffle}

    def rule_wildcards(self, project: Project, job: JobId) -> dict[str, str]:
        (shard,) = job.names
        split = split_of(shard)
        return {
            "folder": _ELECTRA.word(split),
            "name": f"{number_of(shard)}-of-{project.layout().splits[split].shards}",
        }

    def job_of(self, project: Project, wildcards: Mapping[str, str]) -> JobId:
        number, _, _ = wildcards["name"].partition("-of-")
        return JobId(self.name, (shard_name(_ELECTRA.split(wildcards["folder"]), int(number)),))

    def file(self, project: Project, job: JobId) -> Path:
        pattern = "{folder}_tfrecords/pretrain_data.tfrecord-{name}"
        return project.paths.deliverable("electra", pattern.format(**self.rule_wildcards(project, job)))

    def claims(self, project: Project) -> Sequence[Claim]:
        files = re.compile(r"pretrain_data\.tfrecord-\d+-of-\d+").fullmatch
        return [("electra", f"{_ELECTRA.word(split)}_tfrecords", files) for split in possible_splits(project)]

    def figures(self, project: Project, ledgers: Sequence[Ledger]) -> dict[str, Any]:
        vocab_size = ledgers[0].facts(ExampleFacts).vocab_size
        sizes = {"vocab_size": vocab_size, "max_seq_length": self.options(project).max_seq_length}
        folder, links = str(self.folder(project)), []
        if len(runs := self.runs(project)) > 1:
            vocabulary, folder = self.folder(project) / "vocab.txt", "extended/electra"
            links = linking(
                [self.folder(run) / "pretrain_tfrecords" for run in runs], "", f"{folder}/pretrain_tfrecords"
            )
            links.append(link_line(vocabulary, f"{folder}/vocab.txt"))
        usage = shlex.join(["--data-dir", folder, "--hparams", json.dumps(sizes)])
        return super().figures(project, ledgers) | {"usage": [*links, usage]}


class ElectraVocabStage(OutputStage[Electra]):
    name = "electra_vocab"
    output = "electra"
    indifferent_to = tuple(Electra.model_fields)
    reads_work_files = False

    def claims(self, project: Project) -> Sequence[Claim]:
        return [("electra", "vocab.txt")]

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [tokenizer.tokenizer_job(project)]

    def checked_first(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [tokenizer.builder(project)]


STAGES: list[OutputStage[Any]] = [ElectraVocabStage(), ElectraStage()]
