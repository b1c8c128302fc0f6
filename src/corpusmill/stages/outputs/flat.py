"""Token files for nanoGPT, llm.c and Nanotron."""

import glob
import json
import shlex
from collections.abc import Iterator, Mapping, Sequence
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
from corpusmill.stages import all_stages, tokenizer
from corpusmill.stages.outputs.base import (
    PLAIN,
    Options,
    OutputStage,
    Spelling,
    SpeltOutput,
    SplitOutput,
    TokenOutput,
    documents_in,
    link_line,
    linking,
    of_split,
    one_or_all,
    possible_splits,
    written,
)
from corpusmill.tokenizer.facts import MeasureFacts

if TYPE_CHECKING:
    from corpusmill.jobs.job import Job
    from corpusmill.outputs.plain_tokens import PlainTokens

#: As nanoGPT and llm.c name their files.
SHORT = Spelling("train", "val", "test", digits=6)
_GPT2_IDS, _GPT2_PADDED_IDS = 50_257, 50_304
#: Eight processes with 64 rows of 1,024 tokens, as in llm.c's scripts for GPT-2.
_LLMC_STEP_TOKENS = 8 * 64 * 1024


class FlatOutput(TokenOutput[Options]):
    """Each document's ids and an end token. It copies them from another output that has the same, if one is on."""

    #: The stages that it can take them from, best first.
    donors: ClassVar[tuple[str, ...]]

    def donor(self, project: Project, job: JobId) -> JobId | None:
        outputs = project.config.outputs
        is_plain = outputs.megatron and outputs.megatron.has_plain_documents
        on = {"tokenize": is_plain, "nanotron": outputs.nanotron, "llmc": outputs.llmc}
        return next((JobId(stage, job.names) for stage in self.donors if on[stage]), None)

    def warnings(self, project: Project, ledgers: Sequence[Ledger]) -> Iterator[str]:
        """Of what the trainer would fail on."""
        yield from ()

    def report(self, project: Project, ledgers: Sequence[Ledger]) -> Mapping[str, Any]:
        return {**super().report(project, ledgers), "warnings": list(self.warnings(project, ledgers))}

    def has_validation(self, project: Project) -> bool:
        return any(run.shards("valid") for run in self.runs(project))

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
        return facts.eod_id != _GPT2_IDS - 1 or facts.vocab_size > _GPT2_PADDED_IDS

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [tokenizer.tokenizer_job(project)]

    def listing(self, project: Project, job: JobId) -> Path:
        return project.paths.work(self.name, "files", suffix=".txt")

    def claims(self, project: Project) -> Sequence[Claim]:
        return [("nanogpt", "meta.pkl")]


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
        if facts.dtype == "uint16" and facts.vocab_size > _GPT2_IDS:
            yield (
                f"llm.c's train_gpt2.cu is written for {_GPT2_IDS:,} ids, and the tokenizer has {facts.vocab_size:,}. "
                "Raise `vocab_size` and `padded_vocab_size` there, or use a smaller tokenizer."
            )
        if facts.dtype == "uint16" and not self.has_validation(project):
            yield "llm.c does not start without a `val` shard, and no document is held out. Raise `shards.valid`."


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
            link_line(project.paths.tokenizer.resolve(), "tokenizer"),
            "tokenizer_name_or_path: tokenizer",
            f"dataset_folder: {json.dumps(folders)}",
        ]
        return super().figures(project, ledgers) | {"dtype": ledgers[0].facts(TokenFileFacts).dtype, "usage": usage}


STAGES: list[OutputStage[Any]] = [NanogptStage(), JoinNanogptStage(), NanogptMetaStage(), LlmcStage(), NanotronStage()]
