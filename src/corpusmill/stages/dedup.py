"""The dedup stages."""

from corpusmill.jobs.stage import Stage

STAGES: list[Stage] = []
