"""`litdata` writes each shard's running tokens as chunks."""

import json
import shlex
from collections.abc import Sequence
from functools import partial
from typing import Any

from corpusmill.engine.job import Job
from corpusmill.engine.project import Project
from corpusmill.outputs.common.chunk_stages import chunk_stage, chunks_in
from corpusmill.outputs.common.declaring import of_split
from corpusmill.outputs.common.trainer_lines import by_phase, folder_of, folders_with, runs_with
from corpusmill.tokenizer.files import tokenizer_folder

_NO_VALIDATION = "litgpt does not start without validation tokens, and no document is held out. Raise `shards.valid`."
#: By default, each of litgpt's eight workers needs a batch of four rows of 2,049 tokens.
_LEAST_VALIDATION = 8 * 4 * 2049
_LITTLE_VALIDATION = (
    "litdata/valid has {:,} tokens, and litgpt stops unless they fill a batch for each of its workers. Raise "
    "`shards.valid`, or lower `--train.max_seq_length`, `--train.micro_batch_size` and `--data.num_workers`."
)


def _litgpt_flags(project: Project, split: str) -> list[str]:
    """Without `split_names`, litgpt would validate on its training data."""
    data = ["--data", "LitData", "--data.data_path", str(folder_of(project, "litdata"))]
    flags = [data, ["--data.split_names", json.dumps([split, "valid"])]]
    return [*map(shlex.join, flags), shlex.join(["--tokenizer_dir", str(tokenizer_folder(project.paths).resolve())])]


def _combining_lines(project: Project) -> list[str]:
    opening = "litdata.StreamingDataset(folder, item_loader=litdata.TokensLoader(block_size), shuffle=True)"
    return [
        "# litgpt's LitData reads one folder. Set `block_size`, and use this dataset in a data module of your own.",
        f"folders = {[str(folder / 'train') for folder in folders_with(project, 'litdata')]}",
        f"each = [{opening} for folder in folders]",
        "dataset = litdata.CombinedStreamingDataset(each)",
    ]


def _figures(project: Project, jobs: Sequence[Job]) -> dict[str, Any]:
    if len(runs_with(project, "litdata")) > 1:
        return {"usage": _combining_lines(project)}
    tokens = sum(chunk.tokens for chunk in chunks_in(of_split(jobs, "valid")))
    warnings = [_LITTLE_VALIDATION.format(tokens)] * (tokens < _LEAST_VALIDATION) if tokens else [_NO_VALIDATION]
    return {"usage": by_phase(project, partial(_litgpt_flags, project)), "warnings": warnings}


STAGES = [chunk_stage("litdata", ".bin", _figures)]
