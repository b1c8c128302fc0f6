"""The declarations of all stages. Each module lists its own in `STAGES`, in the order in which they run."""

from functools import cache
from importlib import import_module

from corpusmill.jobs.stage import Stage

MODULES = (
    "download",
    "extract",
    "clean",
    "dedup",
    "outputs.joined",
    "shuffle",
    "tokenizer",
    "outputs",
    "final",
    "pages",
)


@cache
def all_stages() -> dict[str, Stage]:
    """Every stage by name, each after the stages that it needs."""
    return {stage.name: stage for module in MODULES for stage in import_module(f"{__name__}.{module}").STAGES}
