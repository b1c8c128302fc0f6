"""The flags under which Megatron trains on all of some datasets, and on nothing else."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from corpusmill.base.hashes import fingerprint
from corpusmill.corpus.mix import shards_of
from corpusmill.engine.job import Job
from corpusmill.engine.project import Project
from corpusmill.outputs.common.damage import expect
from corpusmill.outputs.common.declaring import tokens_in
from corpusmill.outputs.megatron.settings import Megatron
from corpusmill.tokenizer.facts import TokenizerFacts
from corpusmill.tokenizer.files import builder, tokenizer_file, tokenizer_folder

#: By split, as Megatron takes them: prefixes, each after its weight if they have weights.
Blends = Mapping[str, Sequence[str | float] | None]

_FILES_PER_DATASET = 6
#: With the trainer's other files, these fill the usual limit of 1,024.
_MANY_DATASETS = 150
_SENTINEL = re.compile(rb'"content": "<extra_id_(\d+)>"')


class Dataset(NamedTuple):
    name: str
    prefix: str
    #: With the repeats of the mix.
    tokens: int
    #: Changes whenever its files do.
    content: str


Datasets = Mapping[str, Sequence[Dataset]]


def content_of(job: Job) -> str:
    return fingerprint({name: file.sha256 for name, file in job.ledger.files.items()})


def prefix_of(tokens: Path) -> str:
    """The absolute path by which Megatron knows a dataset."""
    return str(tokens.parent.resolve() / tokens.stem)


def split_datasets(run: Project, split: str) -> list[Dataset]:
    """The fewest datasets that hold one folder's split."""
    merged = {job.split: job for job in run.jobs("merge") if job.split == split and job.last_ledger}
    jobs = merged or {shard: run.job("tokenize", shard=shard) for shard in shards_of(run, split)}
    return [Dataset(name, prefix_of(job.file()), tokens_in([job]), content_of(job)) for name, job in jobs.items()]


def weighted(datasets: Sequence[Dataset]) -> list[str | float]:
    """The datasets, each after its weight. Of several without weights, Megatron reads each once and then ends."""
    whole = sum(dataset.tokens for dataset in datasets)
    return [item for dataset in datasets for item in (dataset.tokens / whole, dataset.prefix)]


def write_blends(blends: Blends, path: Path) -> None:
    # Escaped to ASCII, since Megatron opens the file in the locale's encoding.
    path.write_text(json.dumps(blends, indent=2) + "\n")


def check_blends(path: Path) -> None:
    for blend in orjson.loads(path.read_bytes()).values():
        for prefix in (item for item in blend or () if isinstance(item, str)):
            expect(all(Path(prefix + end).is_file() for end in (".bin", ".idx")), path, f"{prefix} is missing")


def data_flags(project: Project, blends: Blends, file: Path | None) -> list[list[str]]:
    """The flags that name the data. `file` holds the same blends, but the scripts for BERT and T5 cannot read it."""
    if file and not project.config.outputs.of(Megatron).split_sentences:
        return [["--per-split-data-args-path", str(file)]]
    return [[f"--{split}-data-path", *map(str, blend)] for split, blend in blends.items() if blend]


def flags_report(project: Project, datasets: Datasets, flags: Sequence[list[str]]) -> dict[str, Any]:
    """The report's lines for the trainer, which begin with `flags`, and its warnings about them."""
    every = [dataset for split in datasets.values() for dataset in split]
    # Megatron knows its cached indices by the datasets' paths, and would take those of an earlier build.
    cache = (project.paths.work / "megatron_cache").resolve() / fingerprint([dataset.content for dataset in every])[:16]
    tokenizer, sentinels = tokenizer_folder(project.paths).resolve(), _sentinels(project)
    lines = [
        *flags,
        [] if datasets["valid"] else ["--eval-iters", "0"],
        ["--data-cache-path", str(cache)],
        ["--tokenizer-type", "HuggingFaceTokenizer", "--tokenizer-model", str(tokenizer)],
        ["--tokenizer-special-tokens", *sentinels] if sentinels else [],
    ]
    warnings = [_too_many(len(every)), _untested(datasets), _without_bos(project) if sentinels else ""]
    usage = [shlex.join(line) for line in lines if line]
    return {"outputs": {"megatron": {"usage": usage}}, "warnings": list(filter(None, warnings))}


def _sentinels(project: Project) -> list[str]:
    """The tokens that T5 puts in place of masked spans. The file is read by lines, since it may be large."""
    with tokenizer_file(project.paths).open("rb") as lines:
        numbers = {int(found[1]) for line in lines if (found := _SENTINEL.search(line))}
    return [f"<extra_id_{number}>" for number in sorted(numbers)]


def _too_many(datasets: int) -> str:
    if datasets < _MANY_DATASETS:
        return ""
    files = datasets * _FILES_PER_DATASET
    return (
        f"Megatron's flags name {datasets:,} datasets, for which it keeps {files:,} files open. Run `ulimit -n "
        f"{files + 1024}` before the trainer, or set `outputs.megatron.merge: true`, without `by_source`."
    )


def _untested(datasets: Datasets) -> str:
    if datasets["valid"] or not datasets["test"]:
        return ""
    return "Without validation documents Megatron needs `--eval-iters 0`, which skips the test too. Set `shards.valid`."


def _without_bos(project: Project) -> str:
    has_bos = builder(project).facts(TokenizerFacts).bos_id is not None
    if has_bos or not project.config.outputs.of(Megatron).split_sentences:
        return ""
    return "Megatron's T5 needs a BOS token, and the tokenizer has none. Add `<s>` to `tokenizer.special_tokens`."
