"""Scanning the shards for a phrase, in whichever files still hold their text."""

import math
import os
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import islice, repeat
from pathlib import Path
from typing import Any, NamedTuple

import orjson
import pyarrow as pa

from corpusmill.api.folder import Results
from corpusmill.api.phrases import Phrase
from corpusmill.api.token_paths import first_complete, namings_in
from corpusmill.api.tokens import TokenFile, require_documents
from corpusmill.base.integrity import DamagedFile
from corpusmill.base.text.arrays import BATCH_BYTES
from corpusmill.base.units import MB
from corpusmill.corpus.mix import kind_of, split_of
from corpusmill.corpus.tables import row_groups
from corpusmill.errors import UserError
from corpusmill.fates.tables import named_shard
from corpusmill.outputs.common.damage import damaged
from corpusmill.outputs.parquet.documents import naming_damage
from corpusmill.pipeline import paths_in
from corpusmill.shuffle.shard_files import Share, holds_documents, search_shard, shard_is_there, shard_rows

#: The text that a process takes at a time. It bounds the hits that wait to be printed.
_SHARE_BYTES = 24 * MB
_DECODED_TOGETHER = 250_000
_results = cache(Results)


class Hit(NamedTuple):
    """A document that holds the phrase. Token files without `work/` do not tell its id and its source."""

    id: str | None
    source: str | None
    shard: str
    folder: str
    before: str = ""
    match: str = ""
    after: str = ""


class _Task(NamedTuple):
    folder: Path
    shard: str
    share: Share
    phrase: Phrase
    quotes: bool


def search(folders: Sequence[Path], phrase: Phrase, cores: int | None, *, quotes: bool) -> Iterator[Hit]:
    """The hits in the order of the shards, with each copy of a repeated document. Without `quotes` they lack words."""
    phrase.check()
    tasks = [
        _Task(folder, shard, Share(number, among), phrase, quotes)
        for folder in folders
        for shard, size in Results(folder).report["shards"].items()
        for among in [math.ceil((size["bytes"] + 200 * size["documents"]) / _SHARE_BYTES)]
        for number in range(among)
    ]
    cores = cores or (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    with ProcessPoolExecutor(min(cores, len(tasks))) as pool:
        waiting = iter(tasks)
        running: deque[Future[list[Hit]]] = deque(pool.submit(_hits, task) for task in islice(waiting, 2 * cores))
        while running:
            hits = running.popleft().result()
            running.extend(pool.submit(_hits, task) for task in islice(waiting, 1))
            yield from hits


def _hits(task: _Task) -> list[Hit]:
    try:
        return _found(task)
    except DamagedFile as error:  # It would be built anew from its message on the way to the other process.
        raise UserError(str(error)) from None


def _found(task: _Task) -> list[Hit]:
    paths = paths_in(task.folder)
    table, lines, rows = (paths.file(stage, shard=task.shard) for stage in ("shard", "jsonl", "parquet"))
    if shard_is_there(table) and not holds_documents(table):
        batches = search_shard(table, task.share, ["id", "source", *["text"] * task.quotes], task.phrase.are_in)
    elif shard_is_there(table) or rows.is_file():
        batches = _in_table(rows if rows.is_file() else table, task)
    elif lines.is_file():
        batches = _in_lines(lines, task)
    elif _results(task.folder).report["outputs"].keys() == {"nanochat"}:
        # Its one file for validation has the first shard's name, and the test split has none.
        texts = paths.file("nanochat", shard=task.shard)
        batches = _in_table(texts, task) if texts.is_file() or kind_of(task.shard) == "train" else iter(())
    else:
        file = _token_file(_results(task.folder), task.shard)
        task = task._replace(phrase=_as_decoded(task.phrase, _results(task.folder)))
        batches = _in_tokens(file, task)
    return [hit for batch in batches for hit in _hits_in(batch, task)]


def _hits_in(found: pa.RecordBatch, task: _Task) -> Iterator[Hit]:
    ids, folder = (it.hex() if isinstance(it, bytes) else it for it in found["id"].to_pylist()), str(task.folder)
    places = task.phrase.places_in(found["text"]) if task.quotes else repeat(("", "", ""))
    sources = found["source"].to_pylist() if "source" in found.schema.names else repeat(None)
    for identity, source, place in zip(ids, sources, places, strict=False):
        yield Hit(identity, source, task.shard, folder, *place)


def _in_table(path: Path, task: _Task) -> Iterator[pa.RecordBatch]:
    with naming_damage(path):
        for group in row_groups(path):
            if group.number in task.share.of(group.file.num_row_groups):
                batch = group.read(["id", "source", "text"])
                yield batch.filter(task.phrase.are_in(batch["text"]))


def _in_lines(path: Path, task: _Task) -> Iterator[pa.RecordBatch]:
    """A line belongs to the share in which it starts."""
    own = task.share.of(path.stat().st_size)
    with path.open("rb") as file:
        if own.start:
            file.seek(own.start - 1)
            file.readline()
        while (left := own.stop - file.tell()) > 0:
            block = file.read(min(left, BATCH_BYTES) - 1) + file.readline()
            try:
                records = list(map(orjson.loads, block.splitlines()))
            except orjson.JSONDecodeError:
                raise damaged(path, "a line is not JSON") from None
            batch = pa.record_batch({name: [it[name] for it in records] for name in ("id", "source", "text")})
            yield batch.filter(task.phrase.are_in(batch["text"]))


def _as_decoded(phrase: Phrase, results: Results) -> Phrase:
    """The phrase without what the tokenizer loses, such as its capitals."""
    if phrase.is_regex:
        return phrase
    tokenizer = results.tokenizer
    tokenizer.encode_special_tokens = True
    if not (text := tokenizer.decode(tokenizer.encode(phrase.text, add_special_tokens=False).ids)).strip():
        raise UserError(f"Only token files are left in {results.folder}, and their tokenizer knows none of the phrase.")
    return replace(phrase, text=text)


def _in_tokens(file: TokenFile, task: _Task) -> Iterator[pa.RecordBatch]:
    tokenizer = _results(task.folder).tokenizer
    own = task.share.of(len(file))
    names = _names(task, own.start)
    held, tokens = [], 0
    for number in own:
        held.append(file[number].tolist())
        if (tokens := tokens + len(held[-1])) >= _DECODED_TOGETHER or number == own[-1]:
            batch = pa.RecordBatch.from_pylist(list(islice(names, len(held))))
            batch = batch.append_column("text", pa.array(tokenizer.decode_batch(held), pa.string()))
            yield batch.filter(task.phrase.are_in(batch["text"]))
            held, tokens = [], 0


def _names(task: _Task, start: int) -> Iterator[dict[str, Any]]:
    try:
        return shard_rows(named_shard(paths_in(task.folder), task.shard), start, ["id", "source"])
    except UserError:
        return repeat({"id": None, "source": None})


def _token_file(results: Results, name: str) -> TokenFile:
    """The shard's own file, or else its stretch of nanoGPT's."""
    with suppress(UserError):
        return results.shard(name).tokens()
    split, sizes = split_of(name), results.report["shards"]
    paths = first_complete(namings_in(results.folder)["nanogpt"], [split])
    if not paths or "tokens" not in sizes[name]:
        raise UserError(
            f"No file in {results.folder} holds the documents of {name} in a form that can be searched. Add "
            "`jsonl: {}` or `parquet: {}` to `outputs`, and run again."
        )
    start = sum(size["tokens"] for other, size in sizes.items() if split_of(other) == split and other < name)
    file = TokenFile(paths[0], results.report["tokenizer"]["eod_id"], range(start, start + sizes[name]["tokens"]))
    require_documents(file, sizes[name]["documents"])
    return file
