"""What the report says of each source's control tokens: those that were put in, and those that stayed text."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from corpusmill.base.units import number_of
from corpusmill.engine.project import Project
from corpusmill.outputs.common.facts import TokenCounts
from corpusmill.tokenizer.controls import CALLS_LEFT_OUT
from corpusmill.tokenizer.settings import EncodingSettings

#: The share of a source's documents from which a special token in their text is worth a warning.
_OFTEN_QUOTED = 0.01
_MOST_KINDS, _MOST_NAMED = 25, 5
_AS_TEXT = "special_tokens_as_text"
_ENCODED = (*EncodingSettings.model_fields, CALLS_LEFT_OUT)

Figures = dict[str, dict[str, int]]


def control_figures(shards: Iterable[TokenCounts]) -> dict[str, Figures]:
    """By source: the documents under `encoded` by setting, and under `special_tokens_as_text` by token."""
    sums: dict[str, Counter[str]] = defaultdict(Counter)
    for shard in shards:
        for source, counts in shard.encoded.items():
            sums[source].update(counts)
    figures: dict[str, Figures] = {source: {} for source in sums}
    for source, counts in sums.items():
        for kind, count in counts.most_common(_MOST_KINDS):
            figures[source].setdefault("encoded" if kind in _ENCODED else _AS_TEXT, {})[kind] = count
    return figures


def control_warnings(project: Project, source: str, figures: Figures) -> Iterator[str]:
    if count := figures.get("encoded", {}).get(CALLS_LEFT_OUT):
        yield (
            f"sources.{source}: the chat template does not write tool calls, so they are missing from "
            f"{number_of(count, 'conversation')}, as in `transformers`. Use a template that writes `tool_calls`, or "
            "drop such conversations by `clean.filters`."
        )
    # Rendered chats spell out a special token in many documents.
    least = _OFTEN_QUOTED * project.job("dedup").ledger.accounts[source].kept.documents
    often = [f"{token} in {count:,}" for token, count in figures.get(_AS_TEXT, {}).items() if count >= least]
    if often and not project.config.sources[source].chat_template:
        yield (
            f"sources.{source}: documents have special tokens as text, which is encoded like any other: "
            f"{', '.join(often[:_MOST_NAMED])}. If they are meant as control tokens, list them in the source's "
            "`control_tokens`."
        )
