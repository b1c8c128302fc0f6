"""Settle how many BERT examples each shard of a split gets: as many as the fullest."""

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.outputs.facts import BalanceBertFacts, CountBertFacts
from corpusmill.stages.outputs.bert import BalanceBertStage

#: Beyond this share of repeated examples, the user should know.
NOTABLE_REPEATS = 0.1


def main(job: Job) -> None:
    (split,) = job.names
    shards, wanted = job.project.shards(split), {}
    counts = {shard: job.project.ledger("count_bert", shard).facts(CountBertFacts).examples for shard in shards}
    for length in BalanceBertStage().options(job.project).max_seq_length:
        made = [count[length] for count in counts.values()]
        wanted[length] = max(made)
        print(f"length {length}: {min(made):,} to {max(made):,} examples in a shard")
        if (repeats := 1 - sum(made) / (len(made) * max(made))) > NOTABLE_REPEATS:
            job.warn(
                f"To make the {split} shards equal, {repeats:.0%} of their BERT examples of length {length} are "
                "repeats. Fewer shards would be more even."
            )
    job.record(BalanceBertFacts(counts, wanted))


if __name__ == "__main__":
    run(BalanceBertStage(), main)
