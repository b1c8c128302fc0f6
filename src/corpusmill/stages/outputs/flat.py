"""Token files for nanoGPT, llm.c and Nanotron."""

import json
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from corpusmill.base.errors import UserError
from corpusmill.config.outputs import UINT16_IDS, Llmc, Nanogpt, Nanotron
from corpusmill.corpus.shards import number_of, split_of
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.stages.outputs.base import OutputStage, SplitOutput, TokenOutput, documents_in, written


def short_name(split: str) -> str:
    """What nanoGPT and llm.c call a split."""
    return "val" if split == "valid" else split


class NanogptStage(TokenOutput[Nanogpt]):
    name = output = "nanogpt"
    read_until = "join_nanogpt"

    def check_width(self, project: Project, vocab_size: int) -> None:
        if vocab_size > UINT16_IDS:
            raise UserError(
                f"nanoGPT reads 16-bit tokens, and the tokenizer has {vocab_size:,} ids. "
                "Use one with at most 65,536, or `outputs.llmc`, which has a 32-bit form."
            )

    def figures(self, project: Project, ledgers: Sequence[Ledger]) -> dict[str, Any]:
        link = shlex.join(["ln", "-s", str(self.folder(project)), "data/corpus"])
        return super().figures(project, ledgers) | {"usage": [link, "python train.py --dataset=corpus"]}


class JoinNanogptStage(SplitOutput[Nanogpt]):
    name = "join_nanogpt"
    output = joins = "nanogpt"

    def verify(self, project: Project, ledger: Ledger) -> None:
        import numpy as np

        from corpusmill.outputs.tokens import check_tokens

        check_tokens(written(project, ledger), ledger.notes, [np.array([ledger.notes["tokens"] - 1])])


class LlmcStage(TokenOutput[Llmc]):
    name = output = "llmc"

    def file(self, project: Project, shard: str) -> Path:
        name = f"{self.options(project).dataset}_{short_name(split_of(shard))}_{number_of(shard):06}.bin"
        return project.paths.deliverable("llmc", name)

    def verify(self, project: Project, ledger: Ledger) -> None:
        from corpusmill.outputs.flat import check_llmc

        check_llmc(written(project, ledger), ledger.notes)

    def figures(self, project: Project, ledgers: Sequence[Ledger]) -> dict[str, Any]:
        stem = self.folder(project) / self.options(project).dataset
        usage = shlex.join(["-i", f"{stem}_train_*.bin", "-j", f"{stem}_val_*.bin"])
        return super().figures(project, ledgers) | {"dtype": ledgers[0].notes["dtype"], "usage": [usage]}


class NanotronStage(TokenOutput[Nanotron]):
    name = output = "nanotron"

    def file(self, project: Project, shard: str, extension: str) -> Path:
        """Nanotron reads every `.ds` in a folder, so each split has its own."""
        return project.paths.deliverable("nanotron", split_of(shard), shard + extension)

    def verify(self, project: Project, ledger: Ledger) -> None:
        from corpusmill.outputs.flat import check_nanotron

        tokens, index = written(project, ledger, ".ds"), written(project, ledger, ".index")
        check_nanotron(tokens, index, ledger.notes, documents_in(ledger))

    def figures(self, project: Project, ledgers: Sequence[Ledger]) -> dict[str, Any]:
        usage = [
            shlex.join(["ln", "-s", str(project.paths.tokenizer.resolve()), "tokenizer"]),
            "tokenizer_name_or_path: tokenizer",
            f"dataset_folder: {json.dumps(str(self.folder(project) / 'train'))}",
        ]
        return super().figures(project, ledgers) | {"dtype": ledgers[0].notes["dtype"], "usage": usage}


STAGES: list[OutputStage[Any]] = [NanogptStage(), JoinNanogptStage(), LlmcStage(), NanotronStage()]
