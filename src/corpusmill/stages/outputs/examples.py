"""What BERT's and ELECTRA's pretraining examples share."""

from collections.abc import Sequence
from typing import Any

from corpusmill.base.paths import JobId
from corpusmill.base.units import MB
from corpusmill.corpus.shards import SPLITS
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.outputs.facts import ExampleFacts, ExampleFigures
from corpusmill.stages.outputs.base import (
    Options,
    TokenOutput,
    of_split,
    tokens_in,
)


class ExampleOutput(TokenOutput[Options]):
    def passes(self, project: Project) -> int:
        return 1

    def container(self, project: Project) -> str:
        return "tfrecord"

    def memory_mb(self, project: Project, job: JobId) -> float:
        # Before masking, the examples of one pass take about as many bytes as the text.
        sorting = min(project.buffer_mb, self.passes(project) * project.shards()[job.names[0]].bytes / MB)
        return super().memory_mb(project, job) + 3 * sorting

    def verify(self, project: Project, ledger: Ledger) -> None:
        from corpusmill.outputs.containers import CONTAINERS

        for written in ledger.facts(ExampleFacts).lengths.values():
            CONTAINERS[self.container(project)].check(project.paths.root / written.file, written.examples)

    def figures(self, project: Project, ledgers: Sequence[Ledger]) -> dict[str, Any]:
        """The shares are over all sequence lengths, and under `lengths` for each."""
        lengths = list(ledgers[0].facts(ExampleFacts).lengths)
        by_length = {str(length): example_figures(ledgers, [length]) for length in lengths}
        return super().figures(project, ledgers) | example_figures(ledgers, lengths) | {"lengths": by_length}


def example_figures(ledgers: Sequence[Ledger], lengths: Sequence[int]) -> dict[str, Any]:
    def files_of(some: Sequence[Ledger]) -> list[ExampleFigures]:
        return [ledger.facts(ExampleFacts).lengths[length] for ledger in some for length in lengths]

    files = files_of(ledgers)
    examples = sum(file.examples for file in files)
    by_split = {split: sum(file.examples for file in files_of(of_split(ledgers, split))) for split in SPLITS}
    reached = sum(file.tokens_reached for file in files)
    return {
        "examples": examples,
        "examples_by_split": by_split,
        "padding_share": round(sum(file.padding for file in files) / sum(file.positions for file in files), 4),
        "tokens_reached_share": round(reached / (len(lengths) * tokens_in(ledgers)), 4),
        "random_pair_share": round(sum(file.random_pairs for file in files) / examples, 4),
    }
