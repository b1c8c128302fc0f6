"""llm.c's token files, and what its loaders cannot read."""

import glob
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from corpusmill.config.outputs import Llmc
from corpusmill.jobs.claims import Claim
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.outputs.facts import TokenFileFacts
from corpusmill.stages.outputs.base import (
    OutputStage,
    Spelling,
    SpeltOutput,
    linking,
    of_split,
    written,
)
from corpusmill.stages.outputs.flat import GPT2_IDS, SHORT, FlatOutput

#: Eight processes with 64 rows of 1,024 tokens, as in llm.c's scripts for GPT-2.
_LLMC_STEP_TOKENS = 8 * 64 * 1024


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
        dtype = ledgers[0].facts(TokenFileFacts).dtype
        return super().figures(project, ledgers) | {"dtype": dtype, "usage": self._usage(project, dtype)}

    def _usage(self, project: Project, dtype: str) -> list[str]:
        stem, links = glob.escape(str(self.folder(project) / self.options(project).dataset)), []
        if len(runs := self.runs(project)) > 1:
            stem, links = "extended/llmc/*", linking(list(map(self.folder, runs)), ".bin", "extended/llmc")
        training, validation = f"{stem}_train_*.bin", f"{stem}_val_*.bin"
        if dtype == "uint16":
            return [*links, shlex.join(["-i", training, "-j", validation])]
        # The loader in C reads no wider tokens. Left to itself, this script trains on its first batch alone.
        command = ["python", "train_llama3.py", "--overfit_single_batch", "0", "--input_bin", training]
        if self.has_validation(project):
            command += ["--input_val_bin", validation]
        return [*links, shlex.join(command)]

    def warnings(self, project: Project, ledgers: Sequence[Ledger]) -> Iterator[str]:
        read = [*of_split(ledgers, "train"), *of_split(ledgers, "valid")]
        smallest = min(read, key=lambda ledger: ledger.facts(TokenFileFacts).tokens)
        facts = smallest.facts(TokenFileFacts)
        if facts.tokens <= _LLMC_STEP_TOKENS:
            yield (
                f"llm.c needs processes × B × T + 1 tokens in every shard, and {written(project, smallest).name} has "
                f"{facts.tokens:,}. Train with smaller batches, or lower `shards.count` or raise `shards.valid`."
            )
        if facts.dtype == "uint16" and facts.vocab_size > GPT2_IDS:
            yield (
                f"llm.c's train_gpt2.cu is written for {GPT2_IDS:,} ids, and the tokenizer has {facts.vocab_size:,}. "
                "Raise `vocab_size` and `padded_vocab_size` there, or use a smaller tokenizer."
            )
        if facts.dtype == "uint16" and not self.has_validation(project):
            yield "llm.c does not start without a `val` shard, and no document is held out. Raise `shards.valid`."


STAGES: list[OutputStage[Any]] = [LlmcStage()]
