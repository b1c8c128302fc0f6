"""The config as it may be shown."""

from collections.abc import Iterable, Mapping
from typing import Any

import yaml

from corpusmill.base.addresses import shown
from corpusmill.config.model import Config

#: These leave the results as they are, and may hold logins, keys or an e-mail address.
_PRIVATE = ("mirror", "network", "storage_options")
_OF_THE_MACHINE = {"output_dir", "memory_mb", "part_mb"}


def public_settings(config: Config) -> dict[str, Any]:
    """What the user set, as JSON values."""
    settings = config.model_dump(mode="json", exclude_unset=True)
    for source in settings["sources"].values():
        for name in _PRIVATE:
            source.pop(name, None)
        if "urls" in source:
            source["urls"] = [shown(url) for url in source["urls"]]
    return settings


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
