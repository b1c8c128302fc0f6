"""A data set's own validation and test splits stay out, unless `paths` names them."""

import json

import pyarrow as pa
import pytest

from corpusmill.engine.keys import has_run_as_set
from corpusmill.errors import UserError
from corpusmill.reading.inputs import local_files_of
from corpusmill.report.summary import summary
from support.cli import Workspace
from support.project import write_jsonl
from support.reading import plan, project_for, read_source

CARD = """---
pretty_name: Mills
configs:
- config_name: default
  data_files:
  - {split: train, path: [data/*, test-drives.jsonl]}
  - {split: validation_matched, path: "kept_apart/**/*.jsonl"}
- config_name: short
  data_dir: short
  data_files: {train: a.jsonl, test: b.jsonl}
---
# Mills
"""
BLOG = "---\ntitle: Notes\n---\n"
SHARD = "00000-of-00001"


def read_names(folder, entries, format):
    project = project_for(folder.parent / "out", [folder / entry for entry in entries], format)
    return {file.path.relative_to(folder).as_posix() for file in local_files_of(project, "s").files}


@pytest.mark.parametrize(
    ("format", "beside", "read", "left_out"),
    [
        ("parquet", {}, [f"data/train-{SHARD}-9f.parquet"], [f"data/test_sft-{SHARD}.parquet"]),
        ("jsonl", {}, ["en/c4-train.00000-of-01024.json.gz"], ["en/c4-validation.00000-of-00008.json.gz"]),
        ("jsonl", {}, ["train/00.jsonl", "latest.jsonl", "dev-blog.jsonl"], ["val.jsonl", "test/00.jsonl"]),
        ("lines", {}, ["pre-training/wiki.train.raw"], ["pre-training/wiki.valid.raw"]),
        ("csv", {"ds/.cache/huggingface/download/x": ""}, ["ds/all.csv", "test.csv"], ["ds/all_test.csv"]),
        ("csv", {}, ["datasets--a--b/snapshots/1f/all.csv"], ["datasets--a--b/snapshots/1f/dev.csv"]),
        ("jsonl", {"README.md": CARD}, ["data/test.jsonl", "test-drives.jsonl"], ["kept_apart/a.jsonl"]),
        ("jsonl", {"README.md": CARD}, ["short/a.jsonl"], ["short/b.jsonl"]),
        ("jsonl", {"README.md": "---\nconfigs: [: \n---"}, ["all.jsonl"], ["test.jsonl"]),
        ("text", {".cache/huggingface/download/x": ""}, ["train.txt", "The Test.txt", "a/dev/b.txt"], ["test.txt"]),
        ("text", {}, ["train.py", "test.py", "test/a.py", "train/a.py", "The Test.txt", "The Train.txt"], []),
        ("gutenberg", {}, ["train.txt", "test.txt"], []),
        ("lines", {}, ["train-robbery.txt", "test-pilot.txt"], []),
        ("jsonl", {"README.md": BLOG}, ["test.jsonl", "dev/a.jsonl", "driving_test.jsonl", "contest.jsonl"], []),
    ],
)
def test_splits_are_told_from_files_that_only_have_the_word(data, format, beside, read, left_out):
    assert read_names(data(dict.fromkeys(read + left_out, "x") | beside), [""], format) == set(read)


@pytest.mark.parametrize(
    ("entries", "read"),
    [
        (["**/*.jsonl"], {"data/a.jsonl"}),
        (["kept_apart/"], {"kept_apart/b.jsonl"}),
        (["kept_apart/b.jsonl"], {"kept_apart/b.jsonl"}),
        (["", "test*"], {"data/a.jsonl", "test.jsonl"}),
        (["test*", ""], {"data/a.jsonl", "test.jsonl"}),
    ],
)
def test_paths_that_name_a_split_read_it(data, entries, read):
    folder = data({"README.md": CARD} | dict.fromkeys(["data/a.jsonl", "kept_apart/b.jsonl", "test.jsonl"], "x"))
    assert read_names(folder, entries, "jsonl") == read


@pytest.fixture
def saved(data):
    """A `DatasetDict`, in which each split's one text is its name."""
    splits = ["train", "validation", "test"]
    folder = data({"dataset_dict.json": json.dumps({"splits": splits})} | {f"{it}/state.json": "{}" for it in splits})
    for split in splits:
        table = pa.table({"text": [split]})
        with pa.ipc.new_stream(folder / split / f"data-{SHARD}.arrow", table.schema) as writer:
            writer.write_table(table)
    return folder


def test_a_saved_dataset_gives_its_training_split_and_counts_the_others(tmp_path, saved):
    result = read_source(tmp_path / "all", saved, "arrow")
    assert result.texts == ["train"] and result.report["held_out_files"] == {"test": 1, "validation": 1}
    assert result.report["counts"]["skipped_files"]["held_out"] == 2
    assert read_source(tmp_path / "named", [saved / "test", saved / "train"], "arrow").texts == ["test", "train"]


def test_a_source_with_only_held_out_files_stops(tmp_path, data):
    with pytest.raises(UserError, match=r"nothing to read but test-00000.*name its files.*`paths`"):
        read_source(tmp_path / "out", data({f"test-{SHARD}.jsonl": '{"text": "a"}'}), "jsonl")


def test_naming_a_split_and_taking_that_back_are_changes(tmp_path, saved):
    plain, named = (project_for(tmp_path / "out", paths, "arrow") for paths in ([saved], [saved, saved / "test"]))
    for before, after in (plain, named), (named, plain):
        plan(before)
        assert not has_run_as_set(after.job("plan", source="s"))


def test_a_run_says_what_it_left_out(tmp_path):
    folder = Workspace.tiny(tmp_path, sources={"s": {"format": "jsonl", "paths": ["set"]}})
    for split in ("train", "test"):
        write_jsonl(tmp_path / "set" / f"{split}.jsonl", [f"The {split} text."])
    notice = "sources.s: left out test.jsonl, the data set's own test split."
    assert notice in summary(folder.build().report(), folder.results)
    assert [document["text"] for document in folder.documents()] == ["The train text."]
