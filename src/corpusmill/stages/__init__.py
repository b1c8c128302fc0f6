"""The declarations of all stages. Each module lists its own in `STAGES`, in the order in which they run."""

from functools import cache
from importlib import import_module

from corpusmill.jobs.stage import Stage

# A stage that reads cleaned parts comes before `scatter`, after which they may be freed.
MODULES = (
    "download",
    "reading",
    "extract",
    "lines",
    "models",
    "clean",
    "scores",
    "concatenate",
    "dedup",
    "outputs.joined",
    "tokenizer",
    "shuffle",
    "outputs",
    "report",
)


@cache
def all_stages() -> dict[str, Stage]:
    """Every stage by name, each after the stages that it needs."""
    return {stage.name: stage for module in MODULES for stage in import_module(f"{__name__}.{module}").STAGES}
