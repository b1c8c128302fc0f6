"""Raw corpora to tokenized pretraining shards.

`corpusmill.api` reads a finished output folder. Every job imports this file, so it imports next to nothing.
"""

from pathlib import Path

__all__ = ["snakefile"]


def snakefile() -> str:
    """The installed workflow, for Snakemake's `include`, `module` and `--snakefile`."""
    package = Path(__file__).resolve().parent
    bundled = package / "bundled"
    # A wheel holds the workflow inside the package; a checkout has it beside `src/`.
    return str((bundled if bundled.is_dir() else package.parents[1]) / "Snakefile")
