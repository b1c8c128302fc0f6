"""Deal the tokens of one split out to a dataset for each source that it has."""

from functools import cache
from pathlib import Path

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.outputs.by_source import Dealer
from corpusmill.outputs.facts import BySourceFacts, SourceDataset, TokenFileFacts
from corpusmill.outputs.megatron_index import Index
from corpusmill.stages.outputs.base import tokens_by_source
from corpusmill.stages.outputs.by_source import BySourceStage, labels_file, source_file
from corpusmill.stages.outputs.megatron import dataset_file


def main(job: Job) -> None:
    (split,) = job.names
    project, sources = job.project, list(job.config.sources)
    tokenized = [project.ledger("tokenize", shard) for shard in project.shards(split)]
    like, mixed_tokens = tokenized[0].facts(TokenFileFacts), tokens_by_source(tokenized)

    @cache
    def output(label: int, extension: str = ".bin") -> Path:
        return job.output(source_file(project, sources[label], split, extension))

    dealer = Dealer(like.dtype, output, job.scratch)
    for shard in project.shards(split):
        tokens, index = (dataset_file(project, shard, extension) for extension in (".bin", ".idx"))
        dealer.deal(tokens, Index(index), labels_file(job.paths, shard))
        job.account(split).add(project.ledger("label_sources", shard).account(shard))

    datasets = {}
    for label, dealt in sorted(dealer.indexes.items()):
        dealt.finish(output(label, ".idx"))
        datasets[sources[label]] = SourceDataset(
            like.dtype,
            like.eod_id,
            dealt.documents,
            mixed_tokens[sources[label]],
            tokens=dealt.tokens,
            vocab_size=like.vocab_size,
        )
    job.record(BySourceFacts(datasets))
    print(f"{job.account(split).kept.documents:,} documents of {len(datasets):,} sources")


if __name__ == "__main__":
    run(BySourceStage(), main)
