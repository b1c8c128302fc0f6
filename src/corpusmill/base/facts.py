"""What a stage found out, as typed records that are stored as JSON."""

from typing import Any

import msgspec


class Facts(msgspec.Struct, omit_defaults=True):
    """A record that a job stores in its ledger. A new field needs a default, so that older ledgers still read."""


def as_json(value: object) -> Any:
    """Records, and containers of them, as JSON values."""
    return msgspec.to_builtins(value, str_keys=True, enc_hook=_from_numpy)


def _from_numpy(number: Any) -> Any:
    return number.item()
