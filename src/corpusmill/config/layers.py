"""Config files and `--config` on top of each other. Merging alone would keep both `train` and `load`."""

from collections.abc import Mapping, Sequence
from typing import Any

from corpusmill.tokenizer.settings import LoadSettings, SampleSettings, TextSettings, TrainSettings

Settings = Mapping[Any, Any]

#: Snakemake leaves every value inside a `--config` mapping as text.
_NULLS = (None, "", "~", "null", "Null", "NULL", "None")
_ONLY_FOR_TRAINING = {*SampleSettings.model_fields, *TrainSettings.model_fields}
_OF_TRAINING = {"train", "split_pattern", "unused_tokens", *TextSettings.model_fields, *_ONLY_FOR_TRAINING}
_OF_LOADING = {*LoadSettings.model_fields}


def with_last_choice(merged: Settings, files: Sequence[object], command_line: Settings) -> Settings:
    """The merged config with the tokenizer that was chosen last, and without the settings of the one that gave way."""
    section, overrides = _tokenizer_of(merged), _tokenizer_of(command_line)
    if not section:
        return merged
    unset = {name for name, value in overrides.items() if value in _NULLS and section.get(name) == value}
    layers = [*map(_tokenizer_of, files), _without(overrides, unset)]
    return {**merged, "tokenizer": _without(section, unset | _displaced(section, layers))}


def _displaced(section: Settings, layers: Sequence[Settings]) -> set[str]:
    restated: set[str] = set()
    for layer in reversed(layers):
        restated.update(layer)
        # A Snakefile may have changed the config since, or handed a module another one.
        if layer.get("load") and layer["load"] == section.get("load"):
            return (_OF_TRAINING if section.get("train") else _ONLY_FOR_TRAINING) - restated
        if layer.get("train") and layer["train"] == section.get("train"):
            is_byte_level = str(layer["train"]).lower() == "bpe"
            return (_OF_LOADING if is_byte_level else _OF_LOADING | {"split_pattern"}) - restated
    return set()


def _tokenizer_of(config: object) -> Settings:
    section = config.get("tokenizer") if isinstance(config, Mapping) else None
    return section if isinstance(section, Mapping) else {}


def _without(settings: Settings, names: set[str]) -> Settings:
    return {name: value for name, value in settings.items() if name not in names}
