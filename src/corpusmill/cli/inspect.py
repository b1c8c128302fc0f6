"""`corpusmill inspect`: shards as text, a token's origin, and a document's fate."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from itertools import count, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from corpusmill.api import Results, Shard
from corpusmill.api.catalog import origin_in_shard
from corpusmill.api.examples import Example, holds_examples, read_examples
from corpusmill.api.ids import holds_packed_rows
from corpusmill.api.tokens import TokenFile, require_documents
from corpusmill.base.text.numbers import offsets_of
from corpusmill.cli.marks import as_tokens, shown
from corpusmill.corpus.mix import kind_of, phase_of, shard_name
from corpusmill.errors import UserError
from corpusmill.outputs.common.chunks import holds_chunk, read_chunk
from corpusmill.outputs.common.facts import TOKEN_SUFFIXES
from corpusmill.outputs.common.spelling import split_of_word
from corpusmill.outputs.megatron.dealer import read_labels
from corpusmill.outputs.parquet.documents import checked_parquet, parquet_rows
from corpusmill.pipeline import paths_in

Entry = dict[str, Any]
#: Tokens shown on each side of a traced one.
_CONTEXT = 20
_SHOWN_CHARS = 600


def _open(folder: Path, target: str) -> tuple[Results, Path | None]:
    """The results that `target` belongs to, and its file unless it is a shard's name.

    A path starts at the working directory or the output folder, and Megatron's bare prefix will do.
    """
    for path in (Path(target), folder / target):
        for candidate in (path.with_suffix(".bin") if path.suffix == ".idx" else path, Path(f"{path}.bin")):
            if candidate.is_file():
                # A file of another run must not be decoded with this one's tokenizer.
                homes = (above for above in candidate.absolute().parents if paths_in(above).report.exists())
                return Results(next(homes, folder)), candidate.absolute()
    if "/" in target or "." in target:
        raise UserError(f"{target} is not a file, here or in {folder}. Name one, or a shard: train_00000.")
    return Results(folder), None


def contents(folder: Path, target: str, start: int) -> Iterator[Entry]:
    """The documents of a shard or a token file, packed rows, or the examples of a BERT or ELECTRA file."""
    results, path = _open(folder, target)
    entries: Iterator[Entry]
    if path and holds_chunk(path):
        ids, lengths = read_chunk(path)
        entries = (as_tokens(results, ids[slice(*span)].tolist()) for span in pairwise(offsets_of(lengths)[start:]))
    elif path and holds_examples(path):
        entries = _examples(results, path, start)
    elif path and holds_packed_rows(path):
        entries = _packed_rows(results, path, start)
    elif path and path.suffix in TOKEN_SUFFIXES:
        entries = _decoded(results, path, start)
    elif (shard := results.shard(path.stem if path else target)).has_documents:
        entries = _documents(shard, start)
    else:
        entries = _decoded(results, shard.tokens().path, start)
    return ({"number": number} | entry for number, entry in zip(count(start), entries))


def _documents(shard: Shard, start: int) -> Iterator[Entry]:
    """The documents, each also as its tokens if its source has control tokens put into them."""
    results = shard.results
    marked = {name for name, source in results.report["sources"].items() if "encoded" in source}
    tokens = cache(shard.tokens)
    for number, document in enumerate(shard.documents(start), start):
        entry = asdict(document)
        with suppress(UserError):  # The folder may lack its token files.
            entry |= {"shown": shown(results, tokens()[number].tolist())} if document.source in marked else {}
        yield entry


def _decoded(results: Results, path: Path, start: int) -> Iterator[Entry]:
    file = results.token_file(path)
    return (as_tokens(results, file[at].tolist()) for at in range(start, len(file)))


def _packed_rows(results: Results, path: Path, start: int) -> Iterator[Entry]:
    with checked_parquet(path) as file:
        columns = file.schema_arrow.names
    for row in parquet_rows(path, start, columns):
        yield as_tokens(results, row["input_ids"], row.get("labels")) | {"document_starts": row["document_starts"]}


def _examples(results: Results, path: Path, start: int) -> Iterator[Entry]:
    try:
        for example in read_examples(path, start):
            yield _example(results, example)
    except (ValueError, KeyError, OSError) as error:
        raise UserError(
            f"{path} holds no BERT or ELECTRA examples that can be read ({type(error).__name__}: {error}). Name a "
            "file of those outputs, or a shard: train_00000."
        ) from None


def _example(results: Results, example: Example) -> Entry:
    mask = example.get("input_mask") or example["attention_mask"]
    entry: Entry = {"tokens": sum(mask), "text": results.decode(example["input_ids"][: sum(mask)])}
    if "masked_lm_ids" in example:
        pairs = zip(example["masked_lm_positions"], example["masked_lm_ids"], strict=True)
        entry["masked"] = [[place, results.tokenizer.id_to_token(token)] for place, token in pairs if place]
    if labels := example.get("next_sentence_labels") or example.get("next_sentence_label"):
        entry["pair"] = "random" if labels[0] else "next"
    return entry


def entry_lines(entry: Entry) -> list[str]:
    facts = [entry.get("source"), entry.get("id"), entry.get("meta", {}).get("title")]
    facts += [f"{entry['tokens']:,} tokens" if "tokens" in entry else None, "pair" in entry and f"{entry['pair']} pair"]
    facts += [f"{name} {score:.4g}" for name, score in entry.get("scores", {}).items() if score is not None]
    heading = "  ".join([f"--- {entry['number']}", *(str(fact) for fact in facts if fact)])
    lines = [heading, entry["shown" if "shown" in entry else "text"]]
    if "masked" in entry:
        lines.append("masked: " + "  ".join(f"{place}={token}" for place, token in entry["masked"]))
    if "document_starts" in entry:
        lines.append("documents start at: " + (", ".join(map(str, entry["document_starts"])) or "none"))
    return lines


def trace(folder: Path, target: str, position: int) -> Entry:
    results, path = _open(folder, target)
    file = results.token_file(path) if path else results.shard(target).tokens()
    number, place = file.locate(file.unpacked(position) if path else position)
    shard, row = _row_in_shard(results, file, number)
    ids = file[number]
    return {
        "token": int(ids[place]),
        "text": results.decode(ids[place : place + 1]),
        "before": results.decode(ids[max(0, place - _CONTEXT) : place]),
        "after": results.decode(ids[place + 1 : place + 1 + _CONTEXT]),
        "shard": shard.name,
        "number": row,
        "place": place,
        "tokens": len(ids),
        "document": asdict(origin_in_shard(paths_in(results.folder), shard.name, row)),
    }


def _row_in_shard(results: Results, file: TokenFile, number: int) -> tuple[Shard, int]:
    """A file without a shard's number in its name joins all shards of its split."""
    path = file.path
    words = "|".join([*(f"train_{phase}" for phase in results.phases), "train|valid|val|test"])
    if named := re.search(rf"(?:^|_)({words})(?:_(\d+))?(?=[_.]|$)", path.name):
        split = split_of_word(named[1])
        if path.match("megatron/sources/*/*"):
            return _row_of_source(results, path.parent.name, split, number)
        shards = results.shards(kind_of(split), phase=phase_of(split) or None)
        shards = [results.shard(shard_name(split, int(named[2])))] if named[2] else shards
        require_documents(file, sum(shard.size for shard in shards))
        for shard in shards:
            if number < shard.size:
                return shard, number
            number -= shard.size
    raise UserError(f"{path} is not a token file of {results.folder}. Name its folder with --output-dir.")


def _row_of_source(results: Results, source: str, split: str, number: int) -> tuple[Shard, int]:
    """The shard and row of a document in a dataset that `by_source` wrote."""
    sources = list(results.report["sources"])
    for shard in results.shards(split) if source in sources else ():
        if not (file := paths_in(results.folder).file("label_sources", shard=shard.name)).is_file():
            break
        rows = np.flatnonzero(np.concatenate(list(read_labels(file))) == sources.index(source))
        if number < len(rows):
            return shard, int(rows[number])
        number -= len(rows)
    raise UserError(
        f"{results.folder} lacks the work files that say where the documents of {source} came from. "
        "Use the run's own folder."
    )


def trace_lines(found: Entry) -> list[str]:
    return [
        f"Token {found['token']} {found['text']!r} is number {found['place']:,} of the {found['tokens']:,} in "
        f"document {found['number']:,} of {found['shard']}.",
        f"Around it: {found['before'] + '>>' + found['text'] + '<<' + found['after']!r}",
        f"It comes from {_named(found['document'])}.",
    ]


def fate_lines(fate: Entry) -> list[str]:
    """The lines for a `Fate`'s fields."""
    verdict = f"dropped: {fate['reason']}" if fate["reason"] else f"kept, in {', '.join(fate['shards'])}"
    copy = f" of {_named(fate['copy_of'])}" if fate["copy_of"] else ""
    lines = [_named(fate["document"]), f"  {verdict}{copy}{_measurement(fate)}"]
    for match in fate["matches"]:
        lines += [f"  it has {match.words!r}", f"  of {match.file}, {match.place}: {match.record!r}"]
    return lines


def _measurement(fate: Entry) -> str:
    if not fate["measure"]:
        return ""
    value, threshold = (_spelt(fate[name]) for name in ("value", "threshold"))
    if isinstance(fate["threshold"], list):
        return f", since its {fate['measure']} is {value} and not {threshold}"
    return f", since {fate['measure']} is {value} and {fate['setting']} sets the limit at {threshold}"


def _spelt(value: float | str | list[str] | None) -> str:
    if isinstance(value, float | int):
        return f"{value:,.6g}" if isinstance(value, float) else f"{value:,}"
    return " or ".join(value) if isinstance(value, list) else value or "missing"


def dropped_lines(document: Entry, *, in_full: bool) -> list[str]:
    heading, *verdict = fate_lines(document | {"document": document})
    text = "(`corpusmill tidy` has freed the text.)" if document["text"] is None else document["text"]
    if not in_full and len(text) > _SHOWN_CHARS:
        text = f"{text[:_SHOWN_CHARS]} [{len(text) - _SHOWN_CHARS:,} more characters]"
    url, cause = ([f"  {document[name]}"] if document[name] else [] for name in ("url", "cause"))
    return [f"--- {heading}", *url, *verdict, *cause, "", text, ""]


def _named(document: Entry) -> str:
    title = f"{document['title']!r}, " if document["title"] else ""
    place = f", position {document['position']}, id {document['id']}" if document["id"] else ""
    return f"{title}source {document['source']}, file {document['file']}{place}"
