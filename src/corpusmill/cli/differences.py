"""The settings in which configs differ, going by the values that are in force rather than by how they are written."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from corpusmill.base.settings import Section
from corpusmill.base.text.languages import base_code, scripts_in
from corpusmill.clean.cleaning import Cleaning
from corpusmill.clean.settings import SourceClean, SourceCleanSettings
from corpusmill.clean.steps.length import Length
from corpusmill.config import Config
from corpusmill.config.model import Source
from corpusmill.dedup.settings import SourceDedup
from corpusmill.tokenizer.settings import Tokenizer, TrainSettings
from corpusmill.tokenizer.setup import Setup

Keys = tuple[str, ...]

#: Each is one difference where its members differ. A member's settings count only among the configs that have it.
_COLLECTIONS = ("sources", "outputs")


def differences(configs: Sequence[Config]) -> dict[str, list[Any]]:
    """By dotted name, the value in each config. What merely follows from another difference is left out."""
    written = {keys for config in configs for keys, _ in _flat(config, only_given=True)}
    in_force = [dict(_flat(_in_force(config))) for config in configs]
    members = [_members(config) for config in configs]
    lists = {name: [each[name] for each in members] for name in _COLLECTIONS}
    found: dict[str, list[Any]] = {name: row for name, row in lists.items() if _differ(row)}
    for keys in dict.fromkeys(keys for settings in in_force for keys in settings):
        values = [settings.get(keys) for settings in in_force]
        comparable = [value for value, present in zip(values, members, strict=True) if _applies(keys, present)]
        if (keys in written or keys[:-1] in written) and _differ(comparable):
            found[".".join(keys)] = values
    return found


def _differ(values: Sequence[Any]) -> bool:
    return any(value != values[0] for value in values)


def _members(config: Config) -> dict[str, list[str]]:
    """The sources in their order, which decides dedup."""
    return {"sources": list(config.sources), "outputs": list(config.outputs.on)}


def _applies(keys: Keys, members: dict[str, list[str]]) -> bool:
    return keys[0] not in members or keys[1] in members[keys[0]]


def _flat(value: Any, keys: Keys = (), *, only_given: bool = False) -> Iterator[tuple[Keys, Any]]:
    inner = value if _is_named_sections(value) else {}
    if isinstance(value, Section):
        inner = vars(value) if only_given else dict(value) | vars(value)
    for name, item in inner.items():
        yield from _flat(item, (*keys, name), only_given=only_given)
    if not inner:
        yield keys, _plain(value)


def _is_named_sections(value: Any) -> bool:
    """Whether it is a mapping such as `sources` or `clean.scores`, whose members have settings of their own."""
    return isinstance(value, dict) and any(isinstance(item, Section) for item in value.values())


def _plain(value: Any) -> Any:
    if isinstance(value, Section):
        return value.values()
    return list(map(_plain, value)) if isinstance(value, list) else value


def _in_force(config: Config) -> Config:
    """The config with the unset settings filled in that take their value from a preset or from other settings."""
    sources = {name: _source(config, name) for name in config.sources}
    clean = _clean(config, SourceCleanSettings())
    outputs = config.outputs.settled(config.shards.count)
    filled = {"sources": sources, "clean": clean, "tokenizer": _tokenizer(config), "outputs": outputs}
    return config.model_copy(update=filled)


def _clean(config: Config, source: SourceCleanSettings) -> SourceClean:
    cleaning = Cleaning("", config.clean, source, Path())
    own = {"max_filtered": cleaning.max_filtered, "inherit": not source.clean or source.clean.inherit}
    return SourceClean(**dict(cleaning.step(Length).settings) | own)


def _source(config: Config, name: str) -> Source:
    source = config.sources[name]
    clean = _clean(config, source)
    filled: dict[str, Any] = {split: config.held_out_share(name, split) for split in ("valid", "test")}
    filled |= {"clean": clean, "language_filter": dict(clean)["language_filter"]}
    languages = ("_".join([base_code(code), *scripts_in(code)]) for code in source.written_languages)
    filled["language"] = list(dict.fromkeys(languages))
    filled["dedup"] = SourceDedup(method=config.dedup_method(name))
    if source.epochs is None and source.weight is None:
        filled["epochs"] = 1
    return source.model_copy(update=filled)


def _tokenizer(config: Config) -> Tokenizer:
    setup = Setup(config)
    if config.loads_tokenizer or not setup.wanted:
        return config.tokenizer.model_copy(update=dict.fromkeys(TrainSettings.model_fields))
    rules = {name: getattr(setup.rules, name) for name in ("lowercase", "strip_accents", "split_cjk")}
    return config.tokenizer.model_copy(update=rules | {"train": setup.trainer, "language": setup.language})
