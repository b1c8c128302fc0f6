"""Where a source's `clean` and the top-level one combine in a way that a user would not expect."""

from collections.abc import Iterator

from corpusmill.base.messages import printable
from corpusmill.base.settings import Section
from corpusmill.clean.cleaning import preset_values
from corpusmill.clean.settings import Clean, SourceClean
from corpusmill.clean.steps import STEPS
from corpusmill.clean.steps.step import RuleSet
from corpusmill.config import Config

#: These neither change nor drop a document.
_HARMLESS = ("preset", "max_filtered", "url_field")


def surprises(config: Config) -> list[str]:
    """Warnings that follow from the config alone. No job's files depend on them, so no job's key does."""
    return [
        printable(warning)
        for name, source in config.sources.items()
        if source.clean and source.clean.inherit
        for find in (_hidden_entries, _hidden_thresholds, _inherited_by_none)
        for warning in find(f"sources.{name}.clean", source.clean, config.clean)
    ]


def _hidden_entries(place: str, own: SourceClean, shared: Clean) -> Iterator[str]:
    """Warnings of top-level entries that a source's own list hides. An empty list says that none is wanted."""
    for step in (step for step in STEPS if not step.adds_up):
        for setting, named in step.entries(own).items():
            hidden = [entry for key, entry in step.entries(shared)[setting].items() if key not in named]
            if named and hidden:
                yield (
                    f"`{place}.{setting}` replaces the top-level list, so this source goes without "
                    f"{', '.join(hidden)}. Name that in the source's list too, or set `{place}.inherit: false` to "
                    "take nothing from the top-level `clean`."
                )


def _hidden_thresholds(place: str, own: SourceClean, shared: Clean) -> Iterator[str]:
    for setting, rules in own:
        above = getattr(shared, setting, None)
        if _is_enabled(rules) and _is_enabled(above) and (hidden := _lost(above, rules)):
            yield (
                f"`{place}.{setting}` replaces the top-level rule set, so this source goes without its "
                f"{_listed(hidden)}. Give the source a value of its own for each."
            )


def _is_enabled(value: object) -> bool:
    return isinstance(value, RuleSet) and value.enabled


def _lost(above: Section | None, rules: Section) -> list[str]:
    return [name for name, value in above or () if name not in rules.model_fields_set and value != getattr(rules, name)]


def _inherited_by_none(place: str, own: SourceClean, shared: Clean) -> Iterator[str]:
    inherited = [name for name, value in shared if _has_effect(name, value) and getattr(own, name) is None]
    if own.preset == "none" and inherited:
        yield (
            f"`{place}.preset` is `none`, but the source still inherits {_listed(inherited)} from the top-level "
            f"`clean`. Set `{place}.inherit: false` to inherit nothing, or repeat on the source what it is to keep."
        )


def _has_effect(name: str, value: object) -> bool:
    if isinstance(value, RuleSet):
        return value.enabled
    return name not in _HARMLESS and value not in (None, preset_values("none").get(name))


def _listed(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)
