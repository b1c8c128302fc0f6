"""The few lines that end a run on the console."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from corpusmill.base.messages import printable, table
from corpusmill.base.units import number_of
from corpusmill.corpus.mix import NOT_SAMPLED


def summary(report: dict[str, Any], root: Path, more_warnings: Iterable[str] = ()) -> str:
    results = sorted(
        entry.name + "/" * entry.is_dir() for entry in root.iterdir() if entry.name not in ("work", "logs")
    )
    warnings = [f"Warning: {warning}" for warning in dict.fromkeys([*more_warnings, *report["warnings"]])]
    size = report.get("tokenizer", {}).get("size", {}).get("explanation")
    lines = [
        *table([*_source_rows(report), *_split_rows(report)]),
        "",
        *filter(None, [size]),
        *warnings,
        f"Results are in {root}: {', '.join(results)}",
    ]
    return printable("\n".join(lines))


def without_undrawn(source: Mapping[str, Any]) -> tuple[dict[str, int], int]:
    """A source's `dropped` without what the mix did not need, and the number of those."""
    dropped = dict(source["dropped"])
    undrawn = dropped.pop(NOT_SAMPLED, 0)
    return dropped, undrawn


def _source_rows(report: dict[str, Any]) -> list[tuple[str, ...]]:
    rows = [("source", "read", "dropped", "written", "")]
    for name, source in report["sources"].items():
        dropped, undrawn = without_undrawn(source)
        reasons = ", ".join(f"{reason} {count:,}" for reason, count in dropped.items())
        mixing = [f"{undrawn:,} more not drawn by the mix"] if undrawn else []
        mixing += [f"plus {number_of(source['repeated'], 'repeat')} written"] if source["repeated"] else []
        mixing += [f"{source['epochs']:.3g} epochs"] if source["epochs"] != 1 else []
        remarks = "; ".join(filter(None, [reasons, ", ".join(mixing)]))
        rows.append((name, f"{source['read']:,}", f"{sum(dropped.values()):,}", f"{source['kept']:,}", remarks))
    return [*rows, ("",) * 5]


def _split_rows(report: dict[str, Any]) -> list[tuple[str, ...]]:
    training, *held_out = report["splits"].items()
    phases = [(f"  {name}", phase) for name, phase in report.get("phases", {}).items()]
    rows: list[tuple[str, ...]] = [("split", "shards", "documents", "tokens", "")]
    for name, split in (training, *phases, *held_out):
        tokens = "-" if split["tokens"] is None else f"{split['tokens']:,}"
        rows.append((name, f"{split['shards']:,}", f"{split['documents']:,}", tokens, ""))
    return rows
