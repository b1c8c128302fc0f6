"""Folders of Parquet that `datasets` opens through their cards: the documents, and packed rows of tokens."""

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from corpusmill.base.paths import JobId
from corpusmill.base.units import MB
from corpusmill.config.outputs import Packed, Parquet
from corpusmill.corpus.shards import SPLITS
from corpusmill.jobs.claims import Claim
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.outputs.facts import DocumentFacts, PackedFacts
from corpusmill.stages.outputs.base import (
    PLAIN,
    Options,
    OutputStage,
    ShardOutput,
    documents_in,
    of_split,
    written,
)
from corpusmill.stages.outputs.cards import CardStage
from corpusmill.stages.outputs.documents import meta_figures
from corpusmill.stages.outputs.flat import FlatOutput, donated_tokens

if TYPE_CHECKING:
    from corpusmill.jobs.job import Job

#: What a token takes while its row is written.
_ROW_BYTES_PER_TOKEN = 40


class _ParquetShards(ShardOutput[Options]):
    libraries = ("pyarrow",)

    def file(self, project: Project, shard: str) -> Path:
        return project.paths.deliverable(self.output, f"{shard}.parquet")

    def claims(self, project: Project) -> Sequence[Claim]:
        return [(self.output, PLAIN.files(project, "", ".parquet"))]

    @abstractmethod
    def rows_in(self, ledger: Ledger) -> int: ...

    def rows_by_split(self, ledgers: Sequence[Ledger]) -> dict[str, int]:
        return {split: sum(map(self.rows_in, of_split(ledgers, split))) for split in SPLITS}

    def figures(self, project: Project, ledgers: Sequence[Ledger]) -> dict[str, Any]:
        loads = [f"datasets.load_dataset({str(self.folder(run))!r})" for run in self.runs(project)]
        training = ", ".join(f"{load}['train']" for load in loads)
        usage = loads if len(loads) == 1 else [f"datasets.concatenate_datasets([{training}])"]
        return super().figures(project, ledgers) | {"usage": usage}


class ParquetStage(_ParquetShards[Parquet]):
    name = output = "parquet"
    copies = 4

    def memory_mb(self, project: Project, job: JobId) -> float:
        return super().memory_mb(project, job) + self.copies * project.layout().largest_fields / MB

    def is_outdated(self, project: Project, ledger: Ledger) -> bool:
        """Earlier releases did not record the fields that the card lists."""
        return ledger.facts(DocumentFacts).meta_fields is None or super().is_outdated(project, ledger)

    def rows_in(self, ledger: Ledger) -> int:
        return documents_in(ledger)

    def figures(self, project: Project, ledgers: Sequence[Ledger]) -> dict[str, Any]:
        return super().figures(project, ledgers) | meta_figures(ledgers)

    def verify(self, project: Project, ledger: Ledger) -> None:
        from corpusmill.outputs.parquet import check_documents

        (account,) = ledger.accounts.values()
        check_documents(written(project, ledger), account.read)


class PackedStage(_ParquetShards[Packed], FlatOutput[Packed]):
    name = output = "packed"
    donors = ("tokenize", "nanotron", "llmc")
    must_match = ("seq_length",)

    def donation(self, job: "Job") -> Ledger | None:
        """Without Megatron's index, end tokens show where documents start, unless a text has that id too."""
        ledger = super().donation(job)
        if not ledger or JobId.parse(ledger.job).stage == "tokenize":
            return ledger
        ends = sum(len(ends) for _, ends in donated_tokens(job.project, ledger).runs)
        return ledger if ends == documents_in(ledger) else None

    def memory_mb(self, project: Project, job: JobId) -> float:
        return super().memory_mb(project, job) + _ROW_BYTES_PER_TOKEN * self.options(project).seq_length / MB

    def rows_in(self, ledger: Ledger) -> int:
        return ledger.facts(PackedFacts).rows

    def verify(self, project: Project, ledger: Ledger) -> None:
        from corpusmill.outputs.packed import check_rows

        check_rows(written(project, ledger), ledger.facts(PackedFacts), documents_in(ledger))

    def figures(self, project: Project, ledgers: Sequence[Ledger]) -> dict[str, Any]:
        shards = [ledger.facts(PackedFacts) for ledger in ledgers]
        rows, seq_length = sum(shard.rows for shard in shards), self.options(project).seq_length
        return super().figures(project, ledgers) | {
            "tokens": rows * seq_length,
            "seq_length": seq_length,
            "rows": rows,
            "rows_by_split": self.rows_by_split(ledgers),
            "dropped_tokens": sum(shard.dropped_tokens for shard in shards),
            "dropped_documents": sum(shard.dropped_documents for shard in shards),
        }


class ParquetCardStage(CardStage[Parquet]):
    name = "parquet_card"
    output = "parquet"
    revision = 2
    shards: ParquetStage = ParquetStage()


class PackedCardStage(CardStage[Packed]):
    name = "packed_card"
    output = "packed"
    shards: PackedStage = PackedStage()


STAGES: list[OutputStage[Any]] = [ParquetStage(), ParquetCardStage(), PackedStage(), PackedCardStage()]
