"""Token files for nanoGPT, llm.c and Nanotron."""

import json
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from corpusmill.base.errors import UserError
from corpusmill.base.paths import JobId
from corpusmill.config.outputs import UINT16_IDS, Llmc, Nanogpt, Nanotron
from corpusmill.corpus.shards import split_of
from corpusmill.jobs.claims import Claim
from corpusmill.jobs.keys import has_same_settings
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.outputs.facts import TokenFileFacts
from corpusmill.stages import all_stages
from corpusmill.stages.outputs.base import (
    PLAIN,
    Options,
    OutputStage,
    Spelling,
    SpeltOutput,
    SplitOutput,
    TokenOutput,
    documents_in,
    linking,
    one_or_all,
    possible_splits,
    written,
)

if TYPE_CHECKING:
    from corpusmill.jobs.job import Job
    from corpusmill.outputs.plain_tokens import PlainTokens

#: As nanoGPT and llm.c name their files.
SHORT = Spelling("train", "val", "test", digits=6)


class FlatOutput(TokenOutput[Options]):
    """Each document's ids and an end token. It copies them from another output that has the same, if one is on."""

    #: The stages that it can take them from, best first.
    donors: ClassVar[tuple[str, ...]]

    def donor(self, project: Project, job: JobId) -> JobId | None:
        outputs = project.config.outputs
        is_plain = outputs.megatron and outputs.megatron.has_plain_documents
        on = {"tokenize": is_plain, "nanotron": outputs.nanotron, "llmc": outputs.llmc}
        return next((JobId(stage, job.names) for stage in self.donors if on[stage]), None)

    def tokens(self, job: "Job") -> "PlainTokens":
        """The job's shard as tokens. Its account is complete once they have been read."""
        if not (ledger := self.donation(job)):
            return _encoded(job)
        job.require_intact(ledger)
        job.account(*job.names).add(ledger.account(*job.names))
        return donated_tokens(job.project, ledger)

    def donation(self, job: "Job") -> Ledger | None:
        """The donor's ledger, if it read the same shard with the same tokenizer."""
        if (donor := self.donor(job.project, job.id)) and (ledger := Ledger.read_intact(job.paths.ledger(donor))):
            stage = all_stages()[donor.stage]
            is_current = has_same_settings(stage, job.project, ledger) and not stage.is_outdated(job.project, ledger)
            if is_current and ledger.needs == job.ledger.needs and stage.is_whole(job.project, ledger):
                return ledger
        return None


def donated_tokens(project: Project, donor: Ledger) -> "PlainTokens":
    from corpusmill.outputs.plain_tokens import stored_tokens

    files = [project.paths.root / name for name in donor.files]
    return stored_tokens(files, donor.facts(TokenFileFacts), has_header=donor.job.startswith("llmc/"))


def _encoded(job: "Job") -> "PlainTokens":
    from corpusmill.outputs.shard import InputShard
    from corpusmill.outputs.tokens import encoded_tokens
    from corpusmill.tokenizer.encoder import open_encoder

    shard = InputShard(job.paths.shard(*job.names), job.account(*job.names), job.scratch)
    return encoded_tokens(shard, open_encoder(job.paths))


class NanogptStage(FlatOutput[Nanogpt]):
    name = output = "nanogpt"
    read_until = "join_nanogpt"
    donors = ("tokenize", "nanotron", "llmc")

    def check_width(self, project: Project, vocab_size: int) -> None:
        if vocab_size > UINT16_IDS:
            raise UserError(
                f"nanoGPT reads 16-bit tokens, and the tokenizer has {vocab_size:,} ids. "
                "Use one with at most 65,536, or `outputs.llmc`, which has a 32-bit form."
            )

    def figures(self, project: Project, ledgers: Sequence[Ledger]) -> dict[str, Any]:
        return super().figures(project, ledgers) | {"usage": self._usage(project)}

    def _usage(self, project: Project) -> list[str]:
        if len(runs := self.runs(project)) == 1:
            return [
                shlex.join(["ln", "-s", str(self.folder(project)), "data/corpus"]),
                "python train.py --dataset=corpus",
            ]
        lines = ["mkdir -p data/extended"]
        for split in ("train", "valid"):
            name = f"{SHORT.word(split)}.bin"
            if files := [str(self.folder(run) / name) for run in runs if run.shards(split)]:
                lines.append(f"cat {shlex.join(files)} > data/extended/{name}")
        return [*lines, "python train.py --dataset=extended"]


class JoinNanogptStage(SplitOutput[Nanogpt]):
    name = "join_nanogpt"
    output = joins = "nanogpt"

    def rule_wildcards(self, project: Project, job: JobId) -> dict[str, str]:
        return {"name": SHORT.word(*job.names)}

    def job_of(self, project: Project, wildcards: Mapping[str, str]) -> JobId:
        return JobId(self.name, (SHORT.split(wildcards["name"]),))

    def claims(self, project: Project) -> Sequence[Claim]:
        return [("nanogpt", f"{SHORT.word(split)}.bin") for split in possible_splits(project)]

    def verify(self, project: Project, ledger: Ledger) -> None:
        import numpy as np

        from corpusmill.outputs.token_files import check_tokens

        facts = ledger.facts(TokenFileFacts)
        check_tokens(written(project, ledger), facts, [np.array([facts.tokens - 1])])


class LlmcStage(FlatOutput[Llmc], SpeltOutput[Llmc]):
    name = output = "llmc"
    donors = ("tokenize", "nanotron")

    def spelling(self, project: Project) -> Spelling:
        return SHORT

    def file(self, project: Project, shard: str) -> Path:
        return project.paths.deliverable("llmc", f"{self.options(project).dataset}_{SHORT.name(shard)}.bin")

    def claims(self, project: Project) -> Sequence[Claim]:
        return [("llmc", SHORT.files(project, f"{self.options(project).dataset}_", ".bin"))]

    def verify(self, project: Project, ledger: Ledger) -> None:
        from corpusmill.outputs.flat import check_llmc

        check_llmc(written(project, ledger), ledger.facts(TokenFileFacts))

    def figures(self, project: Project, ledgers: Sequence[Ledger]) -> dict[str, Any]:
        stem, links = self.folder(project) / self.options(project).dataset, []
        if len(runs := self.runs(project)) > 1:
            stem, links = Path("extended/llmc/*"), linking(list(map(self.folder, runs)), ".bin", "extended/llmc")
        usage = [*links, shlex.join(["-i", f"{stem}_train_*.bin", "-j", f"{stem}_val_*.bin"])]
        return super().figures(project, ledgers) | {"dtype": ledgers[0].facts(TokenFileFacts).dtype, "usage": usage}


class NanotronStage(FlatOutput[Nanotron]):
    name = output = "nanotron"
    donors = ("tokenize",)

    def rule_wildcards(self, project: Project, job: JobId) -> dict[str, str]:
        return {"split": split_of(*job.names), "shard": job.names[0]}

    def file(self, project: Project, shard: str, extension: str) -> Path:
        """Nanotron reads every `.ds` in a folder, so each split has its own."""
        return project.paths.deliverable("nanotron", split_of(shard), shard + extension)

    def claims(self, project: Project) -> Sequence[Claim]:
        files = PLAIN.files(project, "", ".ds", ".ds.index", ".ds.metadata")
        return [("nanotron", split, files) for split in possible_splits(project)]

    def verify(self, project: Project, ledger: Ledger) -> None:
        from corpusmill.outputs.flat import check_nanotron

        tokens, index = written(project, ledger, ".ds"), written(project, ledger, ".index")
        check_nanotron(tokens, index, ledger.facts(TokenFileFacts), documents_in(ledger))

    def figures(self, project: Project, ledgers: Sequence[Ledger]) -> dict[str, Any]:
        folders = one_or_all([str(self.folder(run) / "train") for run in self.runs(project)])
        usage = [
            shlex.join(["ln", "-s", str(project.paths.tokenizer.resolve()), "tokenizer"]),
            "tokenizer_name_or_path: tokenizer",
            f"dataset_folder: {json.dumps(folders)}",
        ]
        return super().figures(project, ledgers) | {"dtype": ledgers[0].facts(TokenFileFacts).dtype, "usage": usage}


STAGES: list[OutputStage[Any]] = [NanogptStage(), JoinNanogptStage(), LlmcStage(), NanotronStage()]
