"""One file from several, by streaming."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from corpusmill.jobs.job import Job
from corpusmill.jobs.ledger import Ledger


def join_files(job: Job, parts: Sequence[Path], whole: Path) -> None:
    with job.output(whole).open("wb") as target:
        for part in parts:
            with part.open("rb") as file:
                shutil.copyfileobj(file, target, 1 << 20)
        print(f"joined {len(parts):,} files, {target.tell():,} bytes")


def join_token_notes(ledgers: Sequence[Ledger]) -> dict[str, Any]:
    """What `check_tokens` needs to know of the joined token files of these jobs."""
    shared = {name: ledgers[0].notes[name] for name in ("dtype", "eod_id", "vocab_size")}
    return shared | {"tokens": sum(ledger.notes["tokens"] for ledger in ledgers)}
