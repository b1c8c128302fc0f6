"""`nanochat`, read by the rules of its loader: all files but the last for training, and row groups dealt to ranks."""

import pyarrow.parquet as pq
import pytest

from corpusmill.errors import UserError
from support.mixes import BPE, extension, pages, texts, workspace
from support.outputs import in_shell
from support.project import EVERY_OUTPUT

OUTPUTS = {"nanochat": {}, "jsonl": {}}


def milled(path, count=1000, shards=None, **settings):
    shards = {"count": 2, "valid": 0.1, "test": 0.1} | (shards or {})
    return workspace(path / "it's here", {"web": pages("web", count)}, outputs=OUTPUTS, shards=shards, **settings)


def linked(folder, path):
    """The files that nanochat finds after the report's lines, in its order."""
    in_shell([*folder.report()["outputs"]["nanochat"]["usage"], 'ln -sfn "$NANOCHAT_BASE_DIR" base'], path)
    return sorted(path.glob("base/base_data_climbmix/*.parquet"))


def texts_in(files):
    return [text for file in files for text in pq.read_table(file)["text"].to_pylist()]


def test_it_trains_on_the_training_split_and_validates_on_all_of_validation(tmp_path):
    folder = milled(tmp_path).build()
    for *training, last in (linked(folder, tmp_path), sorted((folder.results / "nanochat").iterdir())):
        assert texts_in(training) == texts(folder, "train_*")
        assert texts_in([last]) == texts(folder, "valid_*")
    assert texts(folder, "test_*")


@pytest.mark.parametrize("ranks", [2, 8, 32])
def test_each_rank_gets_its_share_of_every_training_file_and_some_validation(tmp_path, ranks):
    *training, last = map(pq.read_metadata, linked(milled(tmp_path).build(), tmp_path))
    for file in training:
        rows = [file.row_group(number).num_rows for number in range(file.num_row_groups)]
        shares = [sum(rows[rank::ranks]) for rank in range(ranks)]
        assert shares == pytest.approx([file.num_rows / ranks] * ranks, rel=0.3)
    assert last.num_row_groups >= ranks


def test_too_few_documents_for_eight_ranks_are_named(tmp_path):
    folder = milled(tmp_path, 40).build()
    most = pq.read_metadata(linked(folder, tmp_path)[-1]).num_row_groups
    assert folder.report()["outputs"]["nanochat"]["most_processes"] == most < 8
    assert f"only {most} of nanochat's processes" in " ".join(folder.report()["warnings"])


@pytest.mark.parametrize("valid", [0, 1e-9])
def test_a_corpus_without_validation_is_refused(tmp_path, valid):
    with pytest.raises(UserError, match=r"not train on it. Raise `shards.valid`"):
        milled(tmp_path, 20, {"valid": valid}).update()


def test_its_files_can_be_searched_after_tidy(tmp_path):
    folder = milled(tmp_path, 40, {"valid": 0.4, "test": 0}).build("report_html")
    before = {hit["id"] for hit in folder.ask("inspect", "grep", "mark")}
    folder.command_line("tidy")
    assert sorted(hit["id"] for hit in folder.ask("inspect", "grep", "mark")) == sorted(before) != []


def test_a_takedown_that_empties_validation_is_refused_too(tmp_path):
    folder = milled(tmp_path, 40, {"valid": 0.2, "test": 0}).build()
    held_out = pq.read_table(folder.results / "nanochat/valid_00000.parquet")["id"].to_pylist()
    (tmp_path / "list.txt").write_text("\n".join(held_out))
    folder.config["remove"] = str(tmp_path / "list.txt")
    with pytest.raises(UserError, match="not train on it"):
        folder.update()


def test_phases_are_read_in_their_order(tmp_path):
    phases = {name: {"budget_tokens": "20k", "weights": {"web": 1}} for name in ("warm", "anneal")}
    folder = milled(tmp_path, 300, phases=phases, tokenizer=BPE).build()
    *training, last = linked(folder, tmp_path)
    assert texts_in(training) == texts(folder, "train_warm_*") + texts(folder, "train_anneal_*")
    assert texts_in([last]) == texts(folder, "valid_*")


def test_an_extension_trains_on_both_folders_and_on_no_held_out_document(tmp_path):
    earlier = milled(tmp_path, 100, output_dir="v1").build()
    linked(earlier, tmp_path)
    later = extension(earlier, pages("web", 100, start=100)).build()
    *training, last = linked(later, tmp_path)
    assert sorted(texts_in(training)) == sorted(texts(earlier, "train_*") + texts(later, "train_*"))
    assert texts_in([last]) == texts(later, "valid_*")


@pytest.mark.slow
def test_estimate_tries_every_output_on_a_sample_without_validation(tmp_path):
    tokenizer = {"train": "wordpiece", "vocab_size": 200}
    folder = workspace(tmp_path, {"web": pages("web", 60)}, tokenizer=tokenizer, outputs=EVERY_OUTPUT).save()
    assert not folder.ask("estimate")[0]["stops"]
