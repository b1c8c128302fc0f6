"""Draw the text that the tokenizer is trained on from the kept training documents."""

from collections import Counter

import pyarrow as pa

from corpusmill.base import units
from corpusmill.base.text.texts import Texts
from corpusmill.base.units import MB
from corpusmill.corpus.draws import TRAIN
from corpusmill.corpus.tables import TableWriter
from corpusmill.dedup.indexes import index_of
from corpusmill.engine.running import RunningJob
from corpusmill.errors import UserError
from corpusmill.tokenizer.budget import SCRIPTS
from corpusmill.tokenizer.facts import SampleFacts
from corpusmill.tokenizer.sample import SCHEMA, Candidates, script_bytes, shares
from corpusmill.tokenizer.setup import Setup
from corpusmill.tokenizer.stages import left_out_of_sample


def main(job: RunningJob) -> None:
    settings, budget = job.config.tokenizer, Setup(job.config).budget
    pools = {source: Candidates(index_of(job.project, source), [TRAIN], job.config) for source in job.config.sources}
    left_out = left_out_of_sample(job.project)
    share = shares({name: pool.bytes for name, pool in pools.items() if name not in left_out}, settings.sample_shares)
    if not share:
        raise UserError(
            "No training document is left to train the tokenizer on. See why documents were dropped in "
            f"{job.paths.logs}, and check `clean`, `shards` and `tokenizer.sample_shares`."
        )

    # The shares hold even where a source runs out. One byte more keeps rounding from dropping a last passage.
    scarcest = min(share, key=lambda source: pools[source].bytes / share[source])
    available = (pools[scarcest].bytes + 1) / share[scarcest]
    size = min(available, (settings.sample_mb or budget.largest_default_mb) * MB)
    drawn = {source: pools[source].draw(size * share[source], job.scratch / f"{source}.txt") for source in share}

    # The default depends on the scripts, which only the text can tell.
    mixture = {
        script: sum(share[source] * text.scripts[script] / text.scripts.total() for source, text in drawn.items())
        for script in SCRIPTS
    }
    limit_mb = settings.sample_mb or budget.default_mb(mixture)
    size = min(size, limit_mb * MB)
    if size == available and size < 0.9 * min(limit_mb * MB, sum(pools[source].bytes for source in share)):
        job.warn(
            f"The tokenizer's sample is only {units.size(size)}, since all of {scarcest} is needed for its share of "
            f"{share[scarcest]:.0%}. Lower that in `tokenizer.sample_shares` to train on more."
        )

    scripts: Counter[str] = Counter()
    sizes = dict.fromkeys(pools, 0)
    with TableWriter(job.output(), SCHEMA) as writer:
        for source, text in drawn.items():
            for passages in text.passages(size * share[source]):
                writer.write_batch(pa.record_batch([passages], SCHEMA))
                data = Texts.of(passages).data
                scripts.update(script_bytes(data))
                sizes[source] += len(data)
    job.record(SampleFacts(limit_mb, scripts.total(), sizes, dict(scripts)))
    print(f"sampled {scripts.total() / MB:.1f} MB of at most {limit_mb:g}; bytes by source: {sizes}")
