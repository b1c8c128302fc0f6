"""A strict pydantic model for each section. Only what reads a user's config imports this."""

import operator
from functools import reduce
from types import UnionType
from typing import Annotated, Any, TypeVar, Union, cast, get_args, get_origin

import pydantic

from corpusmill.base import settings
from corpusmill.base.settings import REQUIRED, Declared, Section, Validator, annotations_of

S = TypeVar("S", bound=Section)
_STRICT = pydantic.ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, defer_build=True)
_MODELS: dict[type, type[pydantic.BaseModel]] = {}
_SECTIONS: dict[type, type[Section]] = {}


def validated(section: type[S], written: object) -> S:
    return cast(S, _as_sections(model_of(section).model_validate(written)))


def _as_sections(value: Any) -> Any:
    if isinstance(value, pydantic.BaseModel):
        return _SECTIONS[type(value)](**{name: _as_sections(getattr(value, name)) for name in value.model_fields_set})
    if isinstance(value, dict):
        return {name: _as_sections(item) for name, item in value.items()}
    return list(map(_as_sections, value)) if isinstance(value, list) else value


def model_of(section: type[Section]) -> type[pydantic.BaseModel]:
    if section not in _MODELS:
        _MODELS[section] = _new_model(section)
        _SECTIONS[_MODELS[section]] = section
    return _MODELS[section]


def _new_model(section: type[Section]) -> type[pydantic.BaseModel]:
    annotations = annotations_of(section)
    fields: dict[str, Any] = {name: (_type(annotations[name]), _field(it)) for name, it in section.model_fields.items()}
    checks = (
        item for base in reversed(section.__mro__) for item in vars(base).items() if isinstance(item[1], Validator)
    )
    validators: dict[str, Any] = {"empty": pydantic.model_validator(mode="before")(_empty_means_defaults)}
    validators |= {name: _validator(section, check) for name, check in checks}
    return pydantic.create_model(
        section.__name__, __config__=_STRICT, __doc__=section.__doc__, __validators__=validators, **fields
    )


def _empty_means_defaults(value: object) -> object:
    """An empty section for null, which is how YAML reads a key with nothing after it."""
    return {} if value is None else value


def _validator(section: type[Section], check: Validator) -> Any:
    def on_value(value: Any) -> Any:
        return check.method(section, value)

    def on_section(model: Any) -> Any:
        check.method(_as_sections(model))
        return model

    if check.fields:
        return pydantic.field_validator(*check.fields, mode=check.mode)(on_value)
    if check.mode == "before":
        return pydantic.model_validator(mode="before")(on_value)
    return pydantic.model_validator(mode="after")(on_section)


def _field(field: Declared) -> Any:
    if isinstance(field.default, Section):  # The schema then shows no default.
        return pydantic.Field(default_factory=lambda: field.default, **field.options)
    return pydantic.Field(... if field.default is REQUIRED else field.default, **field.options)


def _type(part: Any) -> Any:
    """An annotation, or a part of one, with models in place of sections."""
    if isinstance(part, Declared):
        return _field(part)
    if isinstance(part, settings.BeforeValidator):
        return pydantic.BeforeValidator(part.function)
    if isinstance(part, settings.AfterValidator):
        return pydantic.AfterValidator(part.function)
    if isinstance(part, type) and issubclass(part, Section):
        return model_of(part)
    origin, parts = get_origin(part), tuple(map(_type, get_args(part)))
    if origin in (Union, UnionType):
        return reduce(operator.or_, parts)
    return origin[parts] if origin in (Annotated, list, dict) else part
