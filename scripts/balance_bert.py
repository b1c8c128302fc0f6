"""Settle how many BERT examples each shard of a split gets: as many as the fullest."""

from corpusmill.engine.running import RunningJob
from corpusmill.outputs.bert.settings import Bert
from corpusmill.outputs.bert.stages import BalanceBertFacts, CountBertFacts

#: Beyond this share of repeated examples, the user should know.
NOTABLE_REPEATS = 0.1


def main(job: RunningJob) -> None:
    wanted = {}
    counts = {counting.shard: counting.facts(CountBertFacts).examples for counting in job.needs()}
    for length in job.config.outputs.of(Bert).max_seq_length:
        made = [count[length] for count in counts.values()]
        wanted[length] = max(made)
        print(f"length {length}: {min(made):,} to {max(made):,} examples in a shard")
        if (repeats := 1 - sum(made) / (len(made) * max(made))) > NOTABLE_REPEATS:
            job.warn(
                f"To make the {job.split} shards equal, {repeats:.0%} of their BERT examples of length {length} are "
                "repeats. Fewer shards would be more even."
            )
    job.record(BalanceBertFacts(counts, wanted))
