"""nanoGPT's token files, and the size of its vocabulary."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from corpusmill.base.errors import UserError
from corpusmill.base.paths import JobId
from corpusmill.config.outputs import UINT16_IDS, Nanogpt
from corpusmill.jobs.claims import Claim
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.outputs.facts import TokenFileFacts
from corpusmill.stages import tokenizer
from corpusmill.stages.outputs.base import (
    OutputStage,
    SplitOutput,
    link_line,
    possible_splits,
    written,
)
from corpusmill.stages.outputs.flat import GPT2_IDS, SHORT, FlatOutput
from corpusmill.tokenizer.facts import MeasureFacts

_GPT2_PADDED_IDS = 50_304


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

    def warnings(self, project: Project, ledgers: Sequence[Ledger]) -> Iterator[str]:
        if not self.has_validation(project):
            yield "nanoGPT does not start without `val.bin`, and no document is held out for it. Raise `shards.valid`."

    def _usage(self, project: Project) -> list[str]:
        has_meta = NanogptMetaStage().is_needed(project)
        remarks = ["# sample.py needs this corpus's tokenizer in place of `stoi` and `itos`."] if has_meta else []
        if len(runs := self.runs(project)) == 1:
            return [link_line(self.folder(project), "data/corpus"), *remarks, "python train.py --dataset=corpus"]
        lines = ["mkdir -p data/extended"]
        if has_meta:
            lines.append(link_line(self.folder(project) / "meta.pkl", "data/extended/meta.pkl"))
        for split in ("train", "valid"):
            name = f"{SHORT.word(split)}.bin"
            if files := [str(self.folder(run) / name) for run in runs if run.shards(split)]:
                lines.append(f"cat {shlex.join(files)} > data/extended/{name}")
        return [*lines, *remarks, "python train.py --dataset=extended"]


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


class NanogptMetaStage(OutputStage[Nanogpt]):
    name = "nanogpt_meta"
    output = "nanogpt"
    reads_work_files = False

    def is_needed(self, project: Project) -> bool:
        """Without the file, nanoGPT takes the vocabulary for GPT-2's. With it, `sample.py` takes it for characters."""
        facts = project.ledger("measure_tokenizer").facts(MeasureFacts)
        return facts.eod_id != GPT2_IDS - 1 or facts.vocab_size > _GPT2_PADDED_IDS

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [tokenizer.tokenizer_job(project)]

    def listing(self, project: Project, job: JobId) -> Path:
        return project.paths.work(self.name, "files", suffix=".txt")

    def claims(self, project: Project) -> Sequence[Claim]:
        return [("nanogpt", "meta.pkl")]


STAGES: list[OutputStage[Any]] = [NanogptStage(), JoinNanogptStage(), NanogptMetaStage()]
