"""The config as a page may show it."""

import yaml

from corpusmill.base.addresses import shown
from corpusmill.config.model import Config

#: These leave the results as they are, and may hold logins, keys or an e-mail address.
_PRIVATE = ("mirror", "network", "storage_options")
_OF_THE_MACHINE = {"output_dir", "memory_mb", "part_mb"}


def public_settings(config: Config) -> str:
    """What the user set, as YAML. With the version of corpusmill, that decides the results."""
    settings = config.model_dump(mode="json", exclude_unset=True, exclude=_OF_THE_MACHINE)
    for source in settings["sources"].values():
        for name in _PRIVATE:
            source.pop(name, None)
        if "urls" in source:
            source["urls"] = [shown(url) for url in source["urls"]]
    return yaml.safe_dump(settings, sort_keys=False, allow_unicode=True, default_flow_style=None, width=110)
