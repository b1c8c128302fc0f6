"""How Wikipedia pages become text."""

from corpusmill.config.base import Section


class WikiSettings(Section):
    """The keys of a source that only `format: wikipedia` reads."""
