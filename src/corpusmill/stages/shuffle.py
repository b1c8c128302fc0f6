"""The shuffle stages."""

from corpusmill.jobs.stage import Stage

STAGES: list[Stage] = []
