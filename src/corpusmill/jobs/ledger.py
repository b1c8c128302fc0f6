"""A job's record of what it read, kept, dropped and wrote."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import orjson

from corpusmill.corpus.accounts import Account, Tally

FORMAT_VERSION = 1


@dataclass
class Ledger:
    job: str
    #: Hash of the settings, the stage's revision and the library versions.
    key: str = ""
    #: Hash of the key and the stamps of `needs`: the job's whole ancestry.
    stamp: str = ""
    settings: Any = None
    needs: dict[str, str] = field(default_factory=dict)
    #: By path under `output_dir`: `size`, and for deliverables `sha256`.
    files: dict[str, dict[str, Any]] = field(default_factory=dict)
    #: By source name up to `layout`, by split or shard name after it.
    accounts: dict[str, Account] = field(default_factory=dict)
    notes: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    #: `seconds`, `cpu_seconds`, `peak_mb`, `requested_mb`, `requested_minutes`, `threads` and `finished`.
    usage: dict[str, float] = field(default_factory=dict)
    version: int = FORMAT_VERSION

    def account(self, name: str) -> Account:
        return self.accounts.setdefault(name, Account())

    def write(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(path.name + ".partial")
        partial.write_bytes(orjson.dumps(self, option=orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY))
        partial.replace(path)

    @classmethod
    def read(cls, path: Path) -> Ledger:
        stored = orjson.loads(path.read_bytes())
        stored["accounts"] = {name: _account(account) for name, account in stored["accounts"].items()}
        return cls(**stored)

    @classmethod
    def read_intact(cls, path: Path) -> Ledger | None:
        """`None` for a ledger that is missing or damaged."""
        try:
            return cls.read(path)
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None


def _account(stored: dict[str, Any]) -> Account:
    dropped = {reason: Tally(**tally) for reason, tally in stored["dropped"].items()}
    return Account(Tally(**stored["read"]), Tally(**stored["kept"]), dropped, Tally(**stored["repeated"]))


def combined(ledgers: Iterable[Ledger], name: str) -> Account:
    """The sum of the accounts called `name`."""
    result = Account()
    for ledger in ledgers:
        result.add(ledger.accounts.get(name, Account()))
    return result
