"""What differs between wikis, from the rule files in `data/` and the user's own."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from corpusmill.errors import UserError
from corpusmill.reading.wiki.calls import DATA, Conventions, Rule, read_data, read_yaml
from corpusmill.reading.wiki.definitions import normal_name
from corpusmill.reading.wiki.functions import FUNCTIONS
from corpusmill.reading.wiki.marks import CITATION
from corpusmill.reading.wiki.patterns import compile_patterns

_LISTS = ("silent", "citations", "link_sections", "hidden_namespaces")
_MAPPINGS = ("templates", "words", "language_names", "unit_names")
#: Wikis that share another's templates.
_RELATIVES = {"simple": "en", "": "en"}

#: A rule file's content. Every scalar is a string.
RuleFile = dict[str, Any]


class Choice(NamedTuple):
    """What the rule files say about a template."""

    #: As the wiki spells it.
    name: str
    #: A rule or a fixed text.
    rule: Rule | str | None = None
    #: What a wildcard matched.
    matched: str = ""
    #: Whether the rule was written for this wiki. Any other comes after the wiki's own page for the template.
    is_own: bool = False


class WikiDialect:
    """The rules of several files. Later files win, and within a file exact names win over wildcards."""

    def __init__(
        self, language: str, borrowed: Sequence[RuleFile], own: Sequence[RuleFile], *, knows_headings: bool
    ) -> None:
        files = [*borrowed, *own]

        def names(key: str) -> frozenset[str]:
            return frozenset(name.casefold() for file in files for name in _names(file.get(key, ())))

        def merged(key: str) -> dict[str, str]:
            return {name: value for file in files for name, value in file.get(key, {}).items()}

        self.link_sections, self.hidden_namespaces = names("link_sections"), names("hidden_namespaces")
        self.knows_headings = knows_headings
        self.conventions = Conventions(language, merged("words"), merged("language_names"), merged("unit_names"))
        self._layers = [(_Layer(file), place < len(own)) for place, file in enumerate(reversed(files))]
        self.find = lru_cache(1 << 14)(self._find)

    def _find(self, written: str) -> Choice:
        name = normal_name(written)
        name = name[:1].upper() + name[1:]
        for layer, is_own in self._layers:
            if found := layer.find(name):
                rule, matched = found
                # A function stands for a template that is much the same everywhere, and costly to expand.
                return Choice(name, _compile(rule), matched, is_own or isinstance(rule, dict))
        return Choice(name)


class _Layer:
    """One file's rules. They are compiled on first use, since a job meets few of them."""

    def __init__(self, file: RuleFile) -> None:
        rules = [(name, rule) for key, rule in file.get("templates", {}).items() for name in _names([key])]
        rules += [(name, "") for name in _names(file.get("silent", ()))]
        rules += [(name, CITATION) for name in _names(file.get("citations", ()))]
        self._exact = {_fold(name): rule for name, rule in rules if not _is_wildcard(name)}
        self._wildcards = [(_wildcard(name), rule) for name, rule in rules if _is_wildcard(name)]

    def find(self, name: str) -> tuple[Any, str] | None:
        if (folded := _fold(name)) in self._exact:
            return self._exact[folded], ""
        for wildcard, rule in self._wildcards:
            if match := wildcard.fullmatch(name):
                return rule, match[1] if match.lastindex else ""
        return None


def _fold(name: str) -> str:
    return name.replace("_", " ").casefold()


def _is_wildcard(name: str) -> bool:
    return len(name) > 1 and ("*" in name or name[0] == name[-1] == "/")


def _wildcard(name: str) -> re.Pattern[str]:
    if name[0] == name[-1] == "/":
        return re.compile(name[1:-1])
    return re.compile(re.escape(name.replace("_", " ")).replace(r"\*", "(.*)"), re.IGNORECASE)


def _names(entries: Sequence[str]) -> Iterator[str]:
    """The names in an entry, each of which may be followed by a comma and a space."""
    return (name.strip() for entry in entries for name in entry.split(", "))


def _compile(rule: Any) -> Rule | str:
    if isinstance(rule, dict):
        if list(rule) != ["function"] or str(rule["function"]) not in FUNCTIONS:
            raise ValueError(
                f"put a pattern in quotes, or write `{{function: NAME}}` with one of: {', '.join(FUNCTIONS)}"
            )
        return FUNCTIONS[rule["function"]]
    if isinstance(rule, str):
        return compile_patterns([rule]) if "{" in rule or "}" in rule else rule
    if not all(isinstance(pattern, str) for pattern in rule):
        raise ValueError("put each pattern in quotes")
    return compile_patterns(rule)


def check_rules(file: Any) -> None:
    """Raise `ValueError` with the fix for whatever is wrong in a rule file."""
    if not isinstance(file, dict):
        raise ValueError("it must be a mapping, such as `templates: {ship: '{1} {2}'}`")
    for key, value in file.items():
        if key not in _LISTS + _MAPPINGS:
            raise ValueError(f"`{key}` is not a known key. Choose from: {', '.join(_MAPPINGS + _LISTS)}")
        if not isinstance(value, list if key in _LISTS else dict):
            raise ValueError(f"`{key}` must be a {'list of names' if key in _LISTS else 'mapping'}")
        entries = value.values() if isinstance(value, dict) else value
        if key != "templates" and not all(isinstance(entry, str) for entry in entries):
            raise ValueError(f"`{key}` must hold plain text only. Put its entries in quotes")
    for name, rule in file.get("templates", {}).items():
        try:
            _compile(rule)
        except ValueError as error:
            raise ValueError(f"in the rule for `{name}`, {error}") from None
    try:
        _Layer(file)
    except re.error as error:
        raise ValueError(f"the name /{error.pattern!s}/ is not a regular expression: {error}") from None


def read_user_file(name: str) -> RuleFile:
    try:
        file = read_yaml(Path(name).expanduser()) or {}
        if isinstance(file, dict):
            file = {key: value for key, value in file.items() if value}
        check_rules(file)
    except OSError as error:
        raise UserError(f"`template_files`: cannot read {name} ({error.strerror}). Correct the path.") from None
    except yaml.YAMLError as error:
        raise UserError(f"{name} is not valid YAML: {' '.join(str(error).split())}. Put patterns in quotes.") from None
    except ValueError as error:
        raise UserError(f"{name}: {error}.") from None
    return dict(file)


def _built_in(name: str) -> RuleFile:
    return dict(read_data(name)) if name in {path.stem for path in DATA.iterdir()} - {"units", "guesses"} else {}


def load_dialect(language: str, user_files: Sequence[str] = ()) -> WikiDialect:
    """The rules that all wikis share, then the language's own if there are any, then the user's."""
    return _dialect(_RELATIVES.get(language, language).lower(), tuple(user_files))


@lru_cache(maxsize=8)
def _dialect(language: str, user_files: tuple[str, ...]) -> WikiDialect:
    """A wiki's dialect. It is cached, since a job asks again for each block of pages."""
    base = language.partition("-")[0]
    guesses, common, local = read_data("guesses"), read_data("common"), _built_in(base)
    borrowed, own = ([guesses], [common, local]) if base == "en" else ([guesses, common], [local])
    own.extend(map(read_user_file, user_files))
    return WikiDialect(language, borrowed, own, knows_headings="link_sections" in local)
