"""The checked configs under `work/configs/`, each named by its hash. None holds a secret."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson

from corpusmill.base.hashes import fingerprint
from corpusmill.base.integrity import DamagedFile
from corpusmill.config.public import storable_settings
from corpusmill.engine.paths import Paths


def is_frozen(config: Path) -> bool:
    """Whether the file is named as `save` names it."""
    return bool(re.fullmatch("[0-9a-f]{16}", config.stem))


def _stored(settings: dict[str, Any]) -> bytes:
    return orjson.dumps(storable_settings(settings))


def place_of(paths: Paths, settings: dict[str, Any]) -> Path:
    return paths.configs / f"{fingerprint(_stored(settings).decode())}.json"


def save(paths: Paths, settings: dict[str, Any]) -> Path:
    path = place_of(paths, settings)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(_stored(settings))
    return path


def read(path: Path) -> dict[str, Any]:
    data = path.read_bytes()
    if is_frozen(path) and fingerprint(data.decode(errors="replace")) != path.stem:
        raise DamagedFile(path)
    return dict(orjson.loads(data))


def strip_secrets(paths: Paths) -> None:
    """Take any secrets out of the saved configs. Their times stay, since those tell which is the latest."""
    for path in sorted(filter(is_frozen, paths.configs.glob("*.json")), key=os.path.getmtime):
        with suppress(DamagedFile):
            if storable_settings(settings := read(path)) != settings:
                status = path.stat()
                os.utime(save(paths, settings), ns=(status.st_atime_ns, status.st_mtime_ns))
                path.unlink()


def secrets_variable(frozen: Path) -> str:
    """The variable that names a temporary file with the whole config, for the jobs on the run's own host."""
    return f"CORPUSMILL_SECRETS_{frozen.stem}"


def with_secrets(frozen: Path) -> dict[str, Any]:
    """The saved settings, with their secrets where the run that is under way has them at hand."""
    settings = read(frozen)
    with suppress(KeyError, OSError):
        return dict(orjson.loads(Path(os.environ[secrets_variable(frozen)]).read_bytes()))
    return settings
