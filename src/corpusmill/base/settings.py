"""The base of every config section.

Sections are plain objects, since importing pydantic takes longer than a small job. They are declared in its words, and
`validation.py` builds the models that check what a user wrote.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self, get_args, get_origin, get_type_hints

#: The default of a setting that has none.
REQUIRED: Any = object()


@dataclass(eq=False)
class Declared:
    default: Any
    #: Its description and its limits, for pydantic's `Field`.
    options: dict[str, Any]


def Field(default: Any = REQUIRED, **options: Any) -> Any:
    return Declared(default, options)


@dataclass(frozen=True)
class BeforeValidator:
    function: Callable[[Any], Any]


@dataclass(frozen=True)
class AfterValidator:
    function: Callable[[Any], Any]


class Validator(NamedTuple):
    """A method that raises `ValueError` with a sentence that gives the fix."""

    method: Any
    mode: Literal["before", "after"]
    #: Empty where it checks the whole section.
    fields: tuple[str, ...] = ()


def field_validator(*fields: str, mode: Literal["before", "after"] = "after") -> Callable[[Any], Any]:
    return lambda method: Validator(method, mode, fields)


def model_validator(*, mode: Literal["before", "after"]) -> Callable[[Any], Any]:
    return lambda method: Validator(method, mode)


def as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


def as_language_codes(value: object) -> object:
    """The value with `no` in place of false, since YAML reads Norwegian's bare code as that."""
    if isinstance(value, list):
        return list(map(as_language_codes, value))
    return "no" if value is False else value


#: A list of strings that may also be written as one bare string.
Strings = Annotated[list[str], BeforeValidator(as_list)]


class Section:
    """Settings that never change. An object holds those that were given, and its class the defaults."""

    model_fields: ClassVar[dict[str, Declared]] = {}
    #: The settings that a job's key holds even at their defaults. Any other joins only when it is not at its default,
    #: so that adding one leaves finished folders finished. Never add a name here.
    always_in_keys: ClassVar[str] = ""

    def __init_subclass__(cls) -> None:
        fields = {name: field for base in reversed(cls.__bases__) for name, field in base.model_fields.items()}  # type: ignore[attr-defined]
        for name in cls.__annotations__:
            written = vars(cls).get(name, REQUIRED)
            fields[name] = written if isinstance(written, Declared) else Field(written)
            setattr(cls, name, fields[name].default)
        cls.model_fields = fields

    def __init__(self, **given: Any) -> None:
        """Take these settings unchecked."""
        vars(self).update(given)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"Settings do not change. Use `model_copy` to set {name}.")

    def __iter__(self) -> Iterator[tuple[str, Any]]:
        return ((name, getattr(self, name)) for name in self.model_fields)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.given()})"

    @classmethod
    def model_validate(cls, written: object) -> Self:
        """The section of what a user wrote. Raises pydantic's `ValidationError`."""
        from corpusmill.base.validation import validated

        return validated(cls, written)

    @classmethod
    def restored(cls, given: dict[str, Any]) -> Self:
        """The inverse of `given`."""
        return cls(**{name: _restored(cls, name, value) for name, value in given.items()})

    @property
    def model_fields_set(self) -> set[str]:
        return set(vars(self))

    def model_copy(self, *, update: dict[str, Any]) -> Self:
        return type(self)(**vars(self) | update)

    def given(self) -> dict[str, Any]:
        """What the user set, as JSON values."""
        return {name: _plain(value, Section.given) for name, value in self if name in vars(self)}

    def values(self, *groups: "type[Section]", without: Collection[str] = ()) -> dict[str, Any]:
        """The settings for a job's key, as JSON values: all of them, or only those that `groups` define."""
        always = _always_in_keys(type(self))
        names = {name for group in groups or [type(self)] for name in group.model_fields}.difference(without)
        return {
            name: _plain(_as_declared(type(self), name, value), Section.values)
            for name, value in self
            if name in names and (name in always or value != self.model_fields[name].default)
        }


def _as_declared(owner: type[Section], name: str, value: Any) -> Any:
    """The value in its declared type, so that 200 and 200.0 give one key."""
    if type(value) is not int:
        return value
    annotation = annotations_of(owner)[name]
    return float(value) if float in (annotation, *get_args(annotation)) else value


def _plain(value: Any, of_section: Callable[[Section], dict[str, Any]]) -> Any:
    if isinstance(value, Section):
        return of_section(value)
    if isinstance(value, dict):
        return {name: _plain(item, of_section) for name, item in value.items()}
    return [_plain(item, of_section) for item in value] if isinstance(value, list) else value


def _restored(owner: type[Section], name: str, value: Any) -> Any:
    holds_mapping = isinstance(value, dict) or (isinstance(value, list) and value and isinstance(value[0], dict))
    if not holds_mapping or not (section := section_in(annotation := annotations_of(owner)[name])):
        return value
    if isinstance(value, list):
        return list(map(section.restored, value))
    if any(get_origin(choice) is dict for choice in (annotation, *get_args(annotation))):
        return {key: section.restored(item) for key, item in value.items()}
    return section.restored(value)


annotations_of: Callable[[type], dict[str, Any]] = cache(partial(get_type_hints, include_extras=True))


def section_in(annotation: Any) -> type[Section] | None:
    if isinstance(annotation, type) and issubclass(annotation, Section):
        return annotation
    return next(filter(None, map(section_in, get_args(annotation))), None)


def _always_in_keys(section: type) -> set[str]:
    return {name for base in section.__mro__ for name in vars(base).get("always_in_keys", "").split()}
