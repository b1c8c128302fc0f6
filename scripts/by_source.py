"""Deal the tokens of one split out to a dataset for each source that it has."""

from functools import cache
from pathlib import Path

from corpusmill.corpus.units import shard_jobs
from corpusmill.engine.running import RunningJob
from corpusmill.outputs.common.declaring import tokens_by_source
from corpusmill.outputs.common.facts import TokenFileFacts
from corpusmill.outputs.common.megatron_index import Index
from corpusmill.outputs.megatron.dealer import Dealer
from corpusmill.outputs.megatron.source_stages import BySourceFacts, SourceDataset


def main(job: RunningJob) -> None:
    sources, account = list(job.config.sources), job.account(job.split)
    tokenized = shard_jobs(job, "tokenize")
    like, mixed_tokens = tokenized[0].facts(TokenFileFacts), tokens_by_source(tokenized)

    @cache
    def output(label: int, name: str = "ids") -> Path:
        return job.output(name, source=sources[label])

    dealer = Dealer(like.dtype, output, job.scratch)
    for shard in tokenized:
        labelled = shard.of("label_sources")
        dealer.deal(shard.file("tokens"), Index(shard.file("index")), labelled.file())
        account.add(labelled.ledger.account(shard.shard))
    datasets = {}
    for label, dealt in sorted(dealer.indexes.items()):
        dealt.finish(output(label, "index"))
        datasets[sources[label]] = SourceDataset(
            like.dtype,
            like.eod_id,
            dealt.documents,
            mixed_tokens[sources[label]],
            tokens=dealt.tokens,
            vocab_size=like.vocab_size,
        )
    job.record(BySourceFacts(datasets))
    print(f"{account.kept.documents:,} documents of {len(datasets):,} sources")
