"""Where each output keeps its running tokens. A copy of the results may hold only some of the files."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from corpusmill.api.ids import MEGATRON_SUFFIXES
from corpusmill.corpus.shards import split_of
from corpusmill.stages.outputs.flat import SHORT

#: The quickest to read come first.
RUNNING_OUTPUTS = ("megatron", "nanotron", "llmc", "nanogpt", "packed")


def shard_files(folder: Path, output: str, shards: Sequence[str]) -> Iterator[list[Path]]:
    """A file for each shard, under each naming that the output may have."""
    home = folder / output
    if output == "megatron":
        yield from ([home / f"{shard}{suffix}.bin" for shard in shards] for suffix in MEGATRON_SUFFIXES)
    elif output == "nanotron":
        yield [home / split_of(shard) / f"{shard}.ds" for shard in shards]
    elif output == "llmc":
        ending = f"_{SHORT.name(shards[0])}.bin"
        for dataset in sorted(path.name.removesuffix(ending) for path in home.glob(f"*{ending}")):
            yield [home / f"{dataset}_{SHORT.name(shard)}.bin" for shard in shards]
    elif output == "packed":
        yield [home / f"{shard}.parquet" for shard in shards]


def split_files(folder: Path, output: str, shards: Sequence[str]) -> Iterator[list[Path]]:
    """The same for all shards of a split, and then the files that join them."""
    split = split_of(shards[0])
    yield from shard_files(folder, output, shards)
    if output == "megatron":
        yield from shard_files(folder, output, [split])
    elif output == "nanogpt":
        yield [folder / output / f"{SHORT.word(split)}.bin"]


def first_complete(choices: Iterator[list[Path]]) -> list[Path] | None:
    return next((paths for paths in choices if all(path.is_file() for path in paths)), None)
