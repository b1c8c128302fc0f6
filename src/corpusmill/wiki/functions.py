"""Templates that need more than a pattern."""

from corpusmill.wiki.calls import Rule

FUNCTIONS: dict[str, Rule] = {}
