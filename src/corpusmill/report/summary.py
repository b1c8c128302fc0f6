"""The few lines that end a run on the console."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from corpusmill.base.messages import printable, table


def summary(report: dict[str, Any], root: Path, more_warnings: Iterable[str] = ()) -> str:
    rows = [("source", "read", "dropped", "written", "")]
    for name, source in report["sources"].items():
        remarks = [f"{reason} {count:,}" for reason, count in source["dropped"].items()]
        if source["repeated"]:
            remarks.append(f"plus {source['repeated']:,} repeats written")
        if source["epochs"] != 1:
            remarks.append(f"{source['epochs']:.3g} epochs")
        counts = (source["read"], sum(source["dropped"].values()), source["kept"])
        rows.append((name, f"{counts[0]:,}", f"{counts[1]:,}", f"{counts[2]:,}", ", ".join(remarks)))
    rows.append(("", "", "", "", ""))
    rows.append(("split", "shards", "documents", "tokens", ""))
    for name, split in report["splits"].items():
        tokens = "-" if split["tokens"] is None else f"{split['tokens']:,}"
        rows.append((name, f"{split['shards']:,}", f"{split['documents']:,}", tokens, ""))

    results = sorted(
        entry.name + "/" * entry.is_dir() for entry in root.iterdir() if entry.name not in ("work", "logs")
    )
    warnings = [f"Warning: {warning}" for warning in dict.fromkeys([*more_warnings, *report["warnings"]])]
    size = report.get("tokenizer", {}).get("size", {}).get("explanation")
    lines = [*table(rows), "", *filter(None, [size]), *warnings, f"Results are in {root}: {', '.join(results)}"]
    return printable("\n".join(lines))
