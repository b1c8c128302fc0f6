"""The error for a deliverable that does not read back."""

from pathlib import Path

from corpusmill.errors import UserError


def damaged(path: Path, problem: object) -> UserError:
    return UserError(f"{path} is damaged: {problem}. Delete it and run again to rebuild it.")


def expect(holds: object, path: Path, problem: str) -> None:
    if not holds:
        raise damaged(path, problem)
