"""The config as it may be shown."""

from collections.abc import Iterable, Mapping
from typing import Any

import yaml

from corpusmill.base.addresses import shown, without_secrets
from corpusmill.config.model import Config

#: These leave the results as they are, and may hold logins, keys or an e-mail address.
_PRIVATE = ("mirror", "network", "storage_options")
_OF_THE_MACHINE = {"output_dir", "corpus_dir", "memory_mb", "part_mb", "job_minutes"}


def public_settings(config: Config) -> dict[str, Any]:
    """What the user set, as JSON values."""
    settings = config.given()
    for source in settings["sources"].values():
        for name in _PRIVATE:
            source.pop(name, None)
        if "urls" in source:
            source["urls"] = [shown(url) for url in source["urls"]]
    return {name: _masked(value) for name, value in settings.items()}


def _masked(value: Any) -> Any:
    if isinstance(value, dict):
        return {_masked(key): _masked(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_masked, value))
    return without_secrets(value) if isinstance(value, str) else value


def named_settings(settings: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """Those of `names` that are set. Dots reach into sections."""
    found = {}
    for name in names:
        value: Any = settings
        for key in name.split("."):
            value = value.get(key) if isinstance(value, Mapping) else None
        if value is not None:
            found[name] = value
    return found


def settings_text(config: Config) -> str:
    """As YAML. With the version of corpusmill, that decides the results."""
    settings = {name: value for name, value in public_settings(config).items() if name not in _OF_THE_MACHINE}
    return yaml.safe_dump(settings, sort_keys=False, allow_unicode=True, default_flow_style=None, width=110)
