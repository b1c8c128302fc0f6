"""The error that users are meant to read."""


class UserError(Exception):
    """A problem that the user can fix. Its message names the file, the place and the fix, and needs no traceback."""
