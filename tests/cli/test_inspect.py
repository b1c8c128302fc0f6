import json
import os
import pickle
import shutil
from collections import Counter
from itertools import chain

import numpy as np
import pyarrow.parquet as pq
import pytest

from corpusmill.api import Results
from corpusmill.errors import UserError
from corpusmill.reading.facts import IN_LEDGER
from support.cli import Workspace
from support.mixes import extension, pages, workspace
from support.outputs import read_megatron, read_tfrecords
from support.project import write_jsonl

TOKEN_FILES = [
    "megatron/train_00001_text_document.bin",
    "nanotron/train/train_00001.ds",
    "llmc/corpus_train_000001.bin",
]


def test_the_api_gives_each_shards_documents_and_their_reference_ids(built):
    results = Results(built.results)
    assert [shard.name for shard in results.shards("train")] == ["train_00000", "train_00001"]
    for shard in results.shards():
        documents, tokens = list(shard.documents()), shard.tokens()
        assert [vars(document) for document in documents] == built.documents(shard.name)
        assert len(tokens) == shard.size == len(documents)
        for document, ids in zip(documents, tokens, strict=True):
            assert ids[:-1].tolist() == results.tokenizer.encode(document.text, add_special_tokens=False).ids
    assert np.array_equal(tokens[-1], tokens[len(tokens) - 1 :][0])
    with pytest.raises(IndexError):
        tokens[len(tokens)]


def test_a_folder_whose_largest_work_files_were_deleted_is_read_and_tidied(workspace):
    for stage in ("extract", "scatter"):
        shutil.rmtree(workspace.results / "work" / stage)
    shard = Results(workspace.results).shard("train_00001")
    assert [vars(document) for document in shard.documents()] == workspace.documents("train_00001")
    assert "`--forcerun shard`" in workspace.command_line("inspect", "token", "train_00001", "0", exits=1)
    assert "`--forcerun clean`" in workspace.command_line("inspect", "find", "any", exits=1)
    assert "the run stays finished" in workspace.command_line("tidy")


def test_the_api_reads_a_copy_without_work_files_and_says_what_it_lacks(workspace):
    shutil.rmtree(workspace.results / "work")
    shard = Results(workspace.results).shard("train_00001")
    assert [vars(document) for document in shard.documents(2)] == workspace.documents("train_00001")[2:]
    megatron = [ids.tolist() for ids in shard.tokens()]

    shutil.rmtree(workspace.results / "megatron")
    assert [ids.tolist() for ids in shard.tokens()] == megatron
    shutil.rmtree(workspace.results / "nanotron")
    assert [ids[1:].tolist() for ids in shard.tokens()] == [ids[:-1] for ids in megatron]

    shutil.rmtree(workspace.results / "jsonl")
    with pytest.raises(UserError, match="add `jsonl"):
        next(shard.documents())
    assert len(workspace.ask("inspect", "shard", "train_00001", "-n", 0)) == shard.size


def test_a_sentence_level_dataset_still_has_one_item_for_each_document(tmp_path):
    workspace = Workspace.example(tmp_path, outputs={"megatron": {"split_sentences": True}}).build()
    results = Results(workspace.results)
    shard = results.shard("train_00000")
    _, sentences = read_megatron(workspace.results / "megatron/train_00000_text_sentence")
    assert sum(map(len, sentences)) > shard.size
    for document, ids in zip(shard.documents(), shard.tokens(), strict=True):
        assert "".join(results.decode(ids).split()) == "".join(document.text.split())


def test_a_shard_prints_from_the_asked_document_on(built):
    shown = built.ask("inspect", "shard", "train_00000", "--start", 1, "-n", 2)
    assert shown == [{"number": number} | built.documents("train_00000")[number] for number in (1, 2)]
    assert "Give a lower --start" in built.command_line("inspect", "shard", "train_00000", "--start", 999, exits=1)
    assert "train_00001, valid_00000" in built.command_line("inspect", "shard", "train_7", exits=1)


def test_a_file_of_another_run_is_read_with_that_runs_tokenizer(built, small):
    path = built.results / TOKEN_FILES[0]
    assert small.save().ask("inspect", "shard", path) == built.ask("inspect", "shard", path)


def test_examples_print_with_their_masks(built):
    results, (path,) = Results(built.results), built.results.glob("bert/*/*training_0*")
    stored = read_tfrecords(path)
    shown = built.ask("inspect", "shard", path, "-n", 0)
    for example, record in zip(shown, stored, strict=True):
        assert example["text"] == results.decode(record["input_ids"][: example["tokens"]])
        assert example["pair"] == ("random" if record["next_sentence_labels"][0] else "next")
        place, token = example["masked"][0]
        assert place == record["masked_lm_positions"][0]
        assert results.tokenizer.token_to_id(token) == record["masked_lm_ids"][0]
    electra = built.command_line("inspect", "shard", "electra/pretrain_tfrecords/pretrain_data.tfrecord-0-of-2")
    assert electra.count("[CLS]") == 3


@pytest.mark.parametrize("container", ["hdf5", "parquet"])
def test_every_container_shows_the_same_examples(built, workspace, container):
    workspace.config["outputs"]["bert"]["container"] = container
    shutil.rmtree(workspace.results / "work/ledgers/bert")
    workspace.build("bert/train_00000").build("report")
    name = "bert/seq_len_32/corpus_training_0."
    expected = built.ask("inspect", "shard", name + "tfrecord", "--start", 5)
    assert workspace.ask("inspect", "shard", name + container, "--start", 5) == expected


@pytest.mark.parametrize("target", ["train_00001", *TOKEN_FILES, "megatron/train_text_document", "nanogpt/train.bin"])
def test_the_first_and_last_token_of_a_document_lead_back_to_it(built, target):
    first, second = (shard.tokens() for shard in Results(built.results).shards("train"))
    start = (0 if "00001" in target else len(first.ids)) + len(second[0]) + len(second[1])
    for position, number in ((start - 1, 1), (start, 2)):
        (found,) = built.ask("inspect", "token", target, position)
        assert (found["shard"], found["number"]) == ("train_00001", number)
        assert found["document"]["id"] == built.documents("train_00001")[number]["id"]
    assert "Give a position from 0" in built.command_line("inspect", "token", target, 10**9, exits=1)


def test_a_traced_token_names_the_line_that_it_was_read_from(built):
    documents, tokens = built.documents("train_00000"), Results(built.results).shard("train_00000").tokens()
    number = next(number for number, document in enumerate(documents) if document["source"] == "web")
    (found,) = built.ask("inspect", "token", "train_00000", sum(map(len, tokens[:number])) + 3)
    lines = (built.path / "example/web" / found["document"]["file"]).read_text().splitlines()
    assert json.loads(lines[found["document"]["position"] - 1])["text"][:15] == documents[number]["text"][:15]
    assert found["token"] == tokens[number][3]


def test_find_names_every_shard_that_holds_a_copy(built):
    placed = [(it["id"], shard.name) for shard in Results(built.results).shards() for it in built.documents(shard.name)]
    copies = Counter(identity for identity, _ in placed)
    assert set(copies.values()) == {1, 2}
    for identity in copies:
        (fate,) = built.ask("inspect", "find", identity.upper())
        assert fate["kept"]
        assert sorted(fate["shards"]) == sorted(shard for found, shard in placed if found == identity)


def test_find_gives_the_reasons_that_the_report_counts(built):
    lines = (built.path / "example/web/pages.jsonl").read_text().splitlines()
    urls = {json.loads(line)["url"] for line in lines}
    fates = [fate for url in urls for fate in built.ask("inspect", "find", url)]
    assert Counter(fate["reason"] for fate in fates if not fate["kept"]) == built.report()["sources"]["web"]["dropped"]
    (copy,) = (fate for fate in fates if fate["reason"] == "duplicate")
    texts = {json.loads(lines[it["position"] - 1])["text"] for it in (copy["document"], copy["copy_of"])}
    assert len(texts) == 1 and copy["copy_of"]["position"] < copy["document"]["position"]


def test_find_takes_any_spelling_of_an_address_and_looks_in_extended_folders(tmp_path):
    base = workspace(tmp_path, {"web": pages("web", 12)}, output_dir="v1").build("report_html")
    later = extension(base, pages("web", 12, start=12)).build()
    for number, folder in ((3, "v1"), (15, "v2")):
        (fate,) = later.ask("inspect", "find", f"WWW.Web.example/page/{number}/#top")
        assert (fate["folder"], fate["kept"]) == (folder, True)


def test_find_knows_more_skipped_files_than_the_plan_lists(tmp_path):
    folder = workspace(tmp_path, {"web": pages("web", 12)}, {"web": {"paths": "in", "exclude": "*.log"}})
    for number in range(IN_LEDGER + 1):
        (tmp_path / "in" / f"{number:03}.log").touch()
    assert not folder.build().ask("inspect", "find", f"{IN_LEDGER}.log")[0]["kept"]


def test_find_takes_a_title_as_people_type_it(built):
    assert "dropped: redirect" in built.command_line("inspect", "find", " water_MILL ")
    assert "has the id, title, URL or file name" in built.command_line("inspect", "find", "Wate", exits=1)
    assert "has the id, title, URL or file name" in built.command_line("inspect", "find", "", exits=1)


@pytest.mark.slow
def test_corpus_text_cannot_drive_the_terminal(tmp_path):
    write_jsonl(tmp_path / "in.jsonl", ["before \x1b]0;title\x07 \x9b2J after\nnext line"])
    config = {"sources": {"web": {"format": "jsonl", "paths": "in.jsonl"}}, "clean": {"preset": "none"}}
    workspace = Workspace(tmp_path, config | {"shards": {"count": 1}, "outputs": {"jsonl": {}}}).build()
    assert "before \\x1b]0;title\\x07 \\x9b2J after\nnext line" in workspace.command_line(
        "inspect", "shard", "train_00000"
    )


@pytest.fixture(scope="module")
def for_datasets(tmp_path_factory):
    outputs = {"megatron": {"by_source": True}, "parquet": {}, "packed": {"seq_length": 400}}
    workspace = Workspace.example(tmp_path_factory.mktemp("datasets"), outputs=outputs)
    workspace.config["sources"]["web"]["epochs"] = 2
    return workspace.build("report_html")


def test_a_copy_with_only_parquet_and_packed_gives_documents_and_tokens(for_datasets, tmp_path):
    copy = for_datasets.copy_to(tmp_path / "copy")
    for folder in ("work", "megatron"):
        shutil.rmtree(copy.results / folder)
    for shard, whole in zip(Results(copy.results).shards(), Results(for_datasets.results).shards(), strict=True):
        assert list(shard.documents(1)) == list(whole.documents(1))
        tokens, kept = pickle.loads(pickle.dumps(shard.tokens())), len(whole.tokens().ids) // 400 * 400
        assert tokens.ids.tolist() == whole.tokens().ids[:kept].tolist() == list(chain(*tokens))
        ends = np.cumsum(list(map(len, whole.tokens())))
        assert np.cumsum(list(map(len, tokens))).tolist() == np.minimum(ends, kept).tolist()
    shown = for_datasets.ask("inspect", "shard", "train_00001")
    assert shown == copy.ask("inspect", "shard", "train_00001")
    assert shown == copy.ask("inspect", "shard", "parquet/train_00001.parquet")


def test_packed_rows_print_with_their_document_starts(for_datasets, tmp_path):
    name, results = "packed/train_00000.parquet", Results(for_datasets.results)
    row = pq.read_table(for_datasets.results / name).drop_columns("seq_lengths").to_pylist()[1]
    expected = {"number": 1, "tokens": 400, "text": results.decode(row.pop("input_ids"))} | row
    expected["shown"] = expected["text"].replace("<|endoftext|>", "⟦<|endoftext|>⟧")
    assert for_datasets.ask("inspect", "shard", name, "--start", 1, "-n", 1) == [expected]
    assert "documents start at: 0" in for_datasets.command_line("inspect", "shard", name)
    assert for_datasets.ask("inspect", "token", name, 500) == for_datasets.ask("inspect", "token", "train_00000", 500)

    copy = for_datasets.copy_to(tmp_path / "copy")
    os.truncate(copy.results / name, 100)
    assert f"{name} is damaged" in copy.command_line("inspect", "shard", name, exits=1)


@pytest.mark.parametrize("source", ["wiki", "web"])
def test_a_token_of_a_sources_dataset_leads_back_to_its_document(for_datasets, source):
    name, results = f"megatron/sources/{source}/train_text_document.bin", Results(for_datasets.results)
    file = results.token_file(name)
    (found,) = for_datasets.ask("inspect", "token", name, len(file.ids) - 1)
    assert found["document"]["source"] == source
    assert results.shard(found["shard"]).tokens()[found["number"]].tolist() == file[-1].tolist()
