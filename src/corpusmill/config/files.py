"""A config file as it is written. Snakemake's reader would take some of it for something else, without a word."""

import json
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import yaml
from yaml.constructor import SafeConstructor

from corpusmill.config.model import Config
from corpusmill.errors import UserError

Keys = tuple[str, ...]

#: The sections whose keys the user chooses.
_NAMED_BY_USER = ("sources", "sample_shares")
#: YAML reads `010` as 8, and `1:30` as 90.
_NOT_DECIMAL = re.compile(r"[-+]?(0+[1-7][0-7_]+|[\d_]+(:\d+)+(\.\d*)?)")
_TAG = "tag:yaml.org,2002:"


def read_file(file: Path) -> dict[Any, Any]:
    """A config file's settings, as Snakemake reads it: as JSON, and failing that as YAML."""
    settings = _parsed(file, _text_of(file))
    if not isinstance(settings, dict):
        raise UserError(
            f"{file} holds no settings, such as `sources:` at the start of a line. `corpusmill init` writes a config "
            "to start from."
        )
    return settings


def check_file(file: Path) -> object:
    """Refuse a file that is broken, or that does not mean what it seems to. Returns whatever it holds."""
    return _parsed(file, _text_of(file))


def _text_of(file: Path) -> str:
    try:
        text = file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UserError(f"Cannot read the config {file}: {error.strerror}. Name a YAML or JSON file.") from None
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text:
        raise UserError(f"The config {file} is not UTF-8 text. Save it as UTF-8.")
    return text


def _parsed(file: Path, text: str) -> object:
    try:
        return json.loads(text, object_pairs_hook=partial(_json_object, file))
    except json.JSONDecodeError:
        pass
    try:
        if root := yaml.compose(text, yaml.SafeLoader):
            for problem in _misreadings(root, ()):
                raise UserError(f"In {file}: {problem}")
        return yaml.load(text, yaml.FullLoader)
    except RecursionError:
        raise UserError(f"In {file}: an alias stands inside its own anchor. Write those settings out.") from None
    except (yaml.YAMLError, ValueError) as error:
        raise UserError(f"{file} is not valid YAML{_syntax_error(error, text)}") from None


def _json_object(file: Path, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in pairs:
        if name in found:
            raise UserError(f"In {file}: `{name}` stands twice in one object. Join the two, or rename one.")
        found[name] = value
    return found


def _syntax_error(error: Exception, text: str) -> str:
    """Where and why a file is not YAML. PyYAML's own message quotes the line, which may hold a password."""
    if isinstance(error, yaml.reader.ReaderError):
        line = text.count("\n", 0, error.position) + 1
        return f" at line {line}: it has a control character. Remove that."
    if not isinstance(error, yaml.MarkedYAMLError) or not (mark := error.problem_mark):
        return f": {error}. Correct that value, or put it in quotes."
    place = f"line {mark.line + 1}, column {mark.column + 1}"
    if text[mark.index : mark.index + 1] == "\t":
        return f" at {place}: there is a tab. Use spaces."
    begun = error.context_mark
    context = f", {error.context} from line {begun.line + 1}" if begun and begun.line != mark.line else ""
    return (
        f" at {place}: {error.problem}{context}. Check the indentation and the brackets, and put text with `: `, `*`, "
        "`?` or `#` in quotes."
    )


def _misreadings(node: yaml.Node, keys: Keys) -> Iterator[str]:
    """Messages on what YAML would misread under the node that `keys` lead to. Others' settings are passed over."""
    if isinstance(node, yaml.MappingNode):
        yield from _repeated_keys(node)
        for key, value in node.value:
            if keys and keys[-1] in _NAMED_BY_USER:
                yield from _misread_name(key)
            yield from _misreadings(value, (*keys, str(key.value)))
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _misreadings(item, keys)
    elif not Config.model_fields.keys().isdisjoint(keys):
        yield from _misread_value(node, keys)


def _repeated_keys(mapping: yaml.MappingNode) -> Iterator[str]:
    """Messages on keys that stand twice. YAML's readers keep the last, which would drop a whole source."""
    lines: dict[str, int] = {}
    for key, _ in mapping.value:
        if (name := str(key.value)) in lines:
            yield f"`{name}` stands on line {lines[name]} and again on line {_line(key)}. Join the two, or rename one."
        lines[name] = _line(key)


def _misread_name(key: yaml.Node) -> Iterator[str]:
    if isinstance(key, yaml.ScalarNode) and key.tag != f"{_TAG}merge":
        name = SafeConstructor().construct_object(key)
        if isinstance(name, bool) or str(name) != key.value:
            yield f'YAML reads the name `{key.value}` on line {_line(key)} as {name}. Put it in quotes: "{key.value}".'


def _misread_value(value: yaml.Node, keys: Keys) -> Iterator[str]:
    place, kind = f"`{'.'.join(keys)}` on line {_line(value)}", value.tag.removeprefix(_TAG)
    if kind in ("int", "float") and _NOT_DECIMAL.fullmatch(value.value):
        yield (
            f"YAML reads {place} as another number, because of its leading zero or its colon. Write a plain number, "
            "or put it in quotes."
        )
    if kind == "bool" and keys[-1] == "language" and value.value.lower() != "no":
        yield f"{place} is `{value.value}`, which is no language. Give a code such as `en`, or remove the setting."


def _line(node: yaml.Node) -> int:
    return node.start_mark.line + 1
