"""The error that users are meant to read."""

from corpusmill.base.messages import printable


class UserError(Exception):
    """A problem that the user can fix. Its message names the file, the place and the fix, and needs no traceback."""

    def __init__(self, message: str) -> None:
        super().__init__(printable(message))
