"""Expansion of one template call by the wiki's own template pages, within fixed limits."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import count

from corpusmill.reading.wiki.boxes import prose_of
from corpusmill.reading.wiki.calls import Call, PageFacts
from corpusmill.reading.wiki.definitions import Definitions
from corpusmill.reading.wiki.dialect import Choice, WikiDialect
from corpusmill.reading.wiki.marks import UNKNOWN
from corpusmill.reading.wiki.parser_functions import OF_THE_PAGE, PARSER_FUNCTIONS, VARIABLES, Use, variable
from corpusmill.reading.wiki.syntax import Argument, Braces, Nodes, parse

#: Levels of calls, functions and parameters within each other.
MAX_DEPTH = 60
#: Time is limited by counting steps, since a clock would make the text depend on the machine. A step is a piece of
#: wikitext visited, or this many characters read or written.
CALL_STEPS, PAGE_STEPS, _CHARS_PER_STEP = 50_000, 500_000, 20
_LONGEST_TITLE = 300
_SUBSTITUTION = re.compile(r"(?:safe)?subst:", re.IGNORECASE)
#: MediaWiki starts a line for a template that begins with one of these.
_BLOCK_STARTS = ("{|", "*", "#", ":", ";")


class _LimitError(Exception):
    pass


class _Frame:
    """The arguments of the call that is being expanded. Each is expanded once, when it is first used."""

    def __init__(self, arguments: dict[str, Argument], caller: "_Frame | None") -> None:
        self.arguments, self.caller = arguments, caller
        self.values: dict[str, str] = {}


class Transcluder:
    """Fills in the dump's own templates on one page."""

    def __init__(self, definitions: Definitions, dialect: WikiDialect, page: PageFacts) -> None:
        self._definitions, self._dialect, self._page = definitions, dialect, page
        self._page_steps = PAGE_STEPS
        self._steps = self._depth = 0
        #: Of the present call: the arguments that went into it, and whether the page's title or date may have.
        self._used: dict[str, str] = {}
        self._saw_page = False

    def may_know(self, name: str) -> bool:
        """A quick look at a name, which ends in a colon if the call has one before its first pipe."""
        return not name or name.endswith(":") or name in VARIABLES or self._definitions.find(name) is not None

    def prose(self, call: str, name: str, *, stands_alone: bool) -> str:
        """What a call adds to the text, as wikitext without templates. `name` is empty where that is computed.

        `UNKNOWN` stands for what needs Lua or other data, and for all of a call that passes a limit.
        """
        definition = self._definitions.find(name)
        if definition is None or (definition.has_parameters and "|" in call):
            return self._expand(call, stands_alone)[0]
        # Most navigation, notices and infoboxes are the same on every page, once their tables are gone.
        has_all_steps = self._page_steps >= CALL_STEPS
        if has_all_steps and (known := definition.results.get(stands_alone)):
            self._page_steps -= known[1]
            return known[0]
        text, steps = self._expand(f"{{{{{name}}}}}", stands_alone)
        if has_all_steps and not self._saw_page and len(text) <= definition.chars:
            definition.results[stands_alone] = text, steps
        return text

    def _expand(self, call: str, stands_alone: bool) -> tuple[str, int]:
        """The prose, and the steps that it took."""
        allowed = self._steps = min(CALL_STEPS, self._page_steps)
        self._depth, self._used, self._saw_page, expansion = 0, {}, False, UNKNOWN
        with suppress(_LimitError):
            self._spend(len(call) // _CHARS_PER_STEP)
            expansion = self._text(parse(call), None)
        self._page_steps -= (steps := allowed - self._steps)
        return prose_of(expansion, map(str.strip, self._used.values()), stands_alone=stands_alone), steps

    def _spend(self, steps: int) -> None:
        self._steps -= steps
        if self._steps < 0 or self._depth > MAX_DEPTH:
            raise _LimitError

    def _text(self, nodes: Nodes, frame: _Frame | None) -> str:
        self._spend(len(nodes) + 1)
        return "".join([node if isinstance(node, str) else self._braces(node, frame) for node in nodes])

    def _braces(self, braces: Braces, frame: _Frame | None) -> str:
        self._depth += 1
        name = self._text(braces.head, frame).strip()
        result = (self._parameter if braces.is_parameter else self._call)(name, braces.parts, frame)
        self._spend(len(result) // _CHARS_PER_STEP)
        self._depth -= 1
        return result

    def _parameter(self, name: str, parts: list[Argument], frame: _Frame | None) -> str:
        if frame and name in frame.arguments:
            return self._argument(name, frame)
        return self._text(parts[0].whole, frame) if parts else UNKNOWN

    def _argument(self, name: str, frame: _Frame) -> str:
        if name not in frame.values:
            part = frame.arguments[name]
            value = self._text(part.value, frame.caller)
            frame.values[name] = value if part.name is None else value.strip()
        return frame.values[name]

    def _call(self, name: str, parts: list[Argument], frame: _Frame | None) -> str:
        if substitution := _SUBSTITUTION.match(name):
            name = name[substitution.end() :].lstrip()
        self._saw_page |= name in OF_THE_PAGE or name.lower().startswith("#time")
        if name in VARIABLES:
            return variable(name, self._page, self._dialect.conventions)
        prefix, colon, first = name.partition(":")
        if colon and (function := PARSER_FUNCTIONS.get(prefix.lower())):
            expand = partial(self._text, frame=frame)
            return function(Use(first.strip(), parts, expand, self._page, self._dialect.conventions))
        if name.startswith("#") or len(name) > _LONGEST_TITLE:
            return UNKNOWN
        return self._template(self._definitions.without_namespace(name), parts, frame)

    def _template(self, name: str, parts: list[Argument], caller: _Frame | None) -> str:
        choice = self._dialect.find(name)
        if isinstance(choice.rule, str):
            return choice.rule
        frame = _Frame(dict(self._named(parts, caller)), caller)
        if self._depth == 1:
            self._used = frame.values
        if choice.is_own and (result := self._by_rule(choice, frame)) is not None:
            return result
        result = self._by_definition(name, frame)
        if UNKNOWN in result and not choice.is_own:
            return self._by_rule(choice, frame) or result
        return result

    def _named(self, parts: list[Argument], frame: _Frame | None) -> Iterator[tuple[str, Argument]]:
        self._spend(len(parts))
        positions = map(str, count(1))
        for part in parts:
            yield next(positions) if part.name is None else self._text(part.name, frame).strip(), part

    def _by_rule(self, choice: Choice, frame: _Frame) -> str | None:
        if not callable(choice.rule):
            return None
        self._saw_page = True
        arguments = {name.lower(): self._argument(name, frame).strip() for name in frame.arguments}
        return choice.rule(Call(arguments, choice.name, choice.matched, self._page, self._dialect.conventions))

    def _by_definition(self, name: str, frame: _Frame) -> str:
        if (definition := self._definitions.find(name)) is None:
            return UNKNOWN
        self._spend(definition.chars // _CHARS_PER_STEP)
        result = self._text(definition.nodes, frame)
        return f"\n{result}" if result.startswith(_BLOCK_STARTS) else result
