"""`report.json` for people: one offline page, and a dataset card."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from corpusmill.base import units


def templates(*, autoescape: bool) -> Environment:
    environment = Environment(
        loader=PackageLoader(__name__),
        autoescape=autoescape,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"size": units.size, "duration": units.duration, "count": "{:,}".format}
    return environment
