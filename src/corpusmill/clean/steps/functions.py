"""What the steps share that call a list of users' own functions."""

from __future__ import annotations

from collections.abc import Hashable
from pathlib import Path
from typing import Annotated, Any, ClassVar

from corpusmill.base.settings import BeforeValidator, Field, Section, field_validator
from corpusmill.clean.steps.importing import check_import_path, load_function
from corpusmill.clean.steps.step import Checksum, Settings, Step


class Function(Section):
    function: str = Field(description="The function, as `module:function`.")
    memory_mb: int = Field(
        0, ge=0, description="What it needs, such as for a model. Each `clean` job requests that much more."
    )

    @field_validator("function")
    def _import_path(cls, path: str) -> str:
        return check_import_path(path)


def _as_function(entry: object) -> object:
    return {"function": entry} if isinstance(entry, str) else entry


def _as_entries(value: object) -> object:
    return [value] if isinstance(value, str | dict) else value


Entries = Annotated[list[Annotated[Function, BeforeValidator(_as_function)]], BeforeValidator(_as_entries)]


class FunctionStep(Step[Settings]):
    #: Its one setting, which holds `Entries`.
    setting: ClassVar[str]

    @property
    def _entries(self) -> list[Function]:
        return getattr(self.settings, self.setting) or []

    @property
    def paths(self) -> list[str]:
        return [entry.function for entry in self._entries]

    @property
    def files(self) -> list[Path]:
        return [load_function(path, f"clean.{self.setting}")[1] for path in self.paths]

    @property
    def seconds_per_mb(self) -> float:
        return len(self.paths)

    @property
    def memory_mb(self) -> float:
        return sum(entry.memory_mb for entry in self._entries)

    @classmethod
    def entries(cls, settings: Settings) -> dict[str, dict[Hashable, str]]:
        paths = (entry.function for entry in getattr(settings, cls.setting) or ())
        return {cls.setting: {path.replace(":", "."): path for path in paths}}

    def preflight(self) -> None:
        for path in self.paths:
            load_function(path, f"clean.{self.setting}")

    def applying_key(self, checksum: Checksum) -> dict[str, Any]:
        return {self.setting: [[path, checksum(file)] for path, file in zip(self.paths, self.files, strict=True)]}
