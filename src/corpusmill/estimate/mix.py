"""What a mix draws of each source, by arithmetic on the sizes that the sample predicts."""

from collections.abc import Mapping

from corpusmill.base.units import MB
from corpusmill.config import Config
from corpusmill.corpus.mix import SPLITS
from corpusmill.engine.accounts import Tally


def held_out_share(config: Config, source: str, kept: Tally, splits: tuple[str, ...] = SPLITS[1:]) -> float:
    counts = sum(config.sources[source].held_out_count(split) or 0 for split in splits)
    return min(1, sum(config.held_out_share(source, split) for split in splits) + counts / max(1, kept.documents))


def epochs_of(
    config: Config, train_bytes: Mapping[str, float], tokens_per_byte: Mapping[str, float]
) -> dict[str, float]:
    plain = {name: source.plain_epochs for name, source in config.sources.items()}
    weights = {name: source.weight for name, source in config.sources.items() if source.weight}
    if budget := config.mix.budget_tokens or 0.0:
        held = {name: size * tokens_per_byte[name] for name, size in train_bytes.items()}
        weights = weights or {name: epochs * held[name] for name, epochs in plain.items()}
    else:
        held = dict(train_bytes)
        budget = (config.mix.budget_mb or 0) * MB or sum(held[name] for name in weights)
    whole = sum(weights.values()) or 1
    return plain | {name: budget * weight / whole / max(1, held[name]) for name, weight in weights.items()}
