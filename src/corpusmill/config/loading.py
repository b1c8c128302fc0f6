"""From the mapping that a user wrote to a checked config, or to one plain message."""

import copy
import difflib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from corpusmill.base.errors import UserError
from corpusmill.config.model import Config

_TYPES = {
    "int_type": "a whole number",
    "float_type": "a number",
    "bool_type": "true or false",
    "string_type": "text (put it in quotes)",
    "list_type": "a list, such as [a, b]",
    "dict_type": "a mapping, such as {key: value}",
    "model_type": "a mapping, such as {key: value}",
}
_MAY_HOLD_TOKENS: set[int | str] = {"urls", "mirror", "storage_options"}
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}


def check_config(raw: Mapping[Any, Any], origin: str = "the config") -> Config:
    written = copy.deepcopy(dict(raw))
    if isinstance(written.get("sources"), Mapping):
        written["sources"] = {str(name): source for name, source in written["sources"].items()}
    while True:
        try:
            return Config.model_validate(written)
        except ValidationError as invalid:
            errors = invalid.errors()
        if not sum(_respell(written, error) for error in errors):
            # A misspelt key also shows up as a missing one; the spelling is the cause.
            first = min(errors, key=lambda error: error["type"] != "extra_forbidden")
            raise UserError(f"In {origin}: {_explain(written, first)}")


def refuse_repeated_keys(file: Path) -> None:
    """YAML's readers keep the last of two equal keys, which would drop a whole source without a word."""
    waiting = [yaml.compose(file.read_bytes())] if file.suffix != ".json" else []
    while waiting:
        if isinstance(node := waiting.pop(), yaml.MappingNode):
            lines: dict[str, int] = {}
            for key, value in node.value:
                if (name := str(key.value)) in lines:
                    raise UserError(
                        f"In {file}: `{name}` stands on line {lines[name]} and again on line "
                        f"{key.start_mark.line + 1}. Join the two, or rename one."
                    )
                lines[name] = key.start_mark.line + 1
                waiting.append(value)


def _respell(written: Any, error: ErrorDetails) -> bool:
    """Accept a value that has only one reading: `1e-3` and `--config` values arrive as text, `JSONL` means `jsonl`."""
    text, path = error["input"], _path(written, error)
    if not isinstance(text, str) or not path:
        return False
    plain, meant = text.strip().lower(), None
    if error["type"] == "literal_error" and plain != text and repr(plain) in error["ctx"]["expected"]:
        meant = plain
    with suppress(ValueError, KeyError):
        readers: dict[str, Any] = {"int_type": int, "float_type": float, "bool_type": _TRUTHS.__getitem__}
        meant = readers[error["type"]](plain)
    for key in path[:-1]:
        written = written[key]
    if meant is None or not isinstance(written[path[-1]], str):
        return False
    written[path[-1]] = meant
    return True


def _path(written: Any, error: ErrorDetails) -> list[Any]:
    """The error's place in the user's own keys, without the names that pydantic gives to the branches of a union."""
    path: list[Any] = []
    keys: tuple[Any, ...] = error["loc"]
    for key in keys:
        if (isinstance(written, dict) and key in written) or (isinstance(written, list) and isinstance(key, int)):
            written = written[key]
            path.append(key)
    return path


def _explain(written: Any, error: ErrorDetails) -> str:
    path, kind = _path(written, error), error["type"]
    place = ".".join(map(str, path))
    if kind in ("extra_forbidden", "invalid_key"):
        known = sorted(_section_at(path[:-1]).model_fields)
        close = difflib.get_close_matches(str(path[-1]).lower(), known, 1)
        listing = f"The settings here are: {', '.join(known)}." if known else "This section has none; write `{}`."
        return f"`{place}` is not a setting. " + (f"Did you mean `{close[0]}`?" if close else listing)
    if kind == "missing":
        key = str(error["loc"][-1])
        field = _section_at(path).model_fields[key]
        choices = [choice for choice in get_args(field.annotation) if isinstance(choice, str)]
        hint = f"Set it to one of: {', '.join(choices)}." if choices else f"Add it. {field.description}"
        return f"`{'.'.join([*map(str, path), key])}` is missing. {hint}"
    if kind == "value_error":
        return (f"`{place}`: " if place else "") + str(error["ctx"]["error"])
    wanted = f"be {_TYPES[kind]}" if kind in _TYPES else error["msg"].partition(" should ")[2] or error["msg"]
    if _MAY_HOLD_TOKENS.intersection(path):
        return f"`{place}` must {wanted}."
    return f"`{place}` is {_as_written(error['input'])}, but it must {wanted}."


def _as_written(value: object) -> str:
    if value is None:
        return "empty"
    if isinstance(value, dict | list):
        return "a list" if isinstance(value, list) else "a mapping"
    return str(value).lower() if isinstance(value, bool) else repr(value)


def _section_at(path: list[int | str]) -> type[BaseModel]:
    section: type[BaseModel] = Config
    named_by_user = False
    for key in path:
        if not named_by_user and isinstance(key, str) and key in section.model_fields:
            section = _section_in(section.model_fields[key].annotation) or section
        named_by_user = not named_by_user and key == "sources"
    return section


def _section_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_section_in, get_args(annotation))), None)
