"""What the outputs share that hold each document's ids and an end token."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from corpusmill.base.paths import JobId
from corpusmill.jobs.keys import has_same_settings
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.outputs.facts import TokenFileFacts
from corpusmill.stages import all_stages
from corpusmill.stages.outputs.base import (
    Options,
    Spelling,
    TokenOutput,
)

if TYPE_CHECKING:
    from corpusmill.jobs.job import Job
    from corpusmill.outputs.plain_tokens import PlainTokens

#: As nanoGPT and llm.c name their files.
SHORT = Spelling("train", "val", "test", digits=6)
GPT2_IDS = 50_257


class FlatOutput(TokenOutput[Options]):
    """It copies the tokens from another output that has the same, if one is on."""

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
