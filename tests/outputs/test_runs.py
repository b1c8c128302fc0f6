"""The output rules, under Snakemake."""

import json

import pytest

from support.outputs import Run, varied_documents

pytestmark = pytest.mark.slow

FINAL = {"verify", "report", "report_html"}
SHARDS = {"count": 2, "shuffle": True}


def test_every_output_is_the_same_whatever_the_cores_parts_and_memory(tmp_path):
    outputs = dict.fromkeys(["jsonl", "electra", "nanogpt", "llmc", "nanotron"]) | {
        "megatron": {"merge": True, "split_sentences": True},
        "text": {"joined": True},
        "bert": {"max_seq_length": [32, 128], "container": "hdf5", "equal_shards": True},
    }
    run = Run(tmp_path / "a folder", varied_documents(30), outputs, shards=SHARDS)
    run.run(cores=2)
    small = {"part_mb": 0.005, "memory_mb": 300, "buffer_bytes": 20_000}
    one_by_one = Run(tmp_path / "small", varied_documents(30), outputs, shards=SHARDS, **small).finish()
    assert run.deliverables() == one_by_one.deliverables()
    assert run.report()["outputs"].keys() == outputs.keys()


def test_only_what_changed_runs_again(tmp_path):
    run = Run(tmp_path / "before", varied_documents(10), {"megatron": {}}, shards=SHARDS)
    run.run()
    before = run.deliverables()

    (run.results / "megatron" / "train_00001_text_document.bin").unlink()
    run.run()
    assert run.ran - FINAL == {"tokenize/train_00001", "data_args"}
    assert run.deliverables() == before

    run.config["outputs"] = {"megatron": {"merge": True}}
    run.run()
    assert run.ran - FINAL == {"merge/train", "data_args"}

    run.results.rename(run.path / "moved")
    run.config["output_dir"] = "moved"
    run.run()
    assert run.ran - FINAL == {"data_args"}
    listed = json.loads((run.results / "megatron" / "data_args.json").read_text())
    assert listed["train"] == [str(run.path / "moved" / "megatron" / "train_text_document")]
