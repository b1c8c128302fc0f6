"""`mds` and `litdata`, by their bytes and through their own libraries."""

import json
import shlex
from itertools import chain

import numpy as np
import pytest

from corpusmill.errors import UserError
from corpusmill.outputs.common import chunk_stages
from corpusmill.outputs.common.chunks import read_chunk
from corpusmill.outputs.mds import samples
from support.cli import built_afresh
from support.loaders import through_loader
from support.mixes import BPE, extension, pages, workspace
from support.outputs import BOS, CLS, EOS, SEP, Run, like_llama, numbered_documents, reported_for, varied_documents

SHARDS = {"count": 2, "valid": 0.2, "shuffle": True}
BOTH = {"mds": {"seq_length": 32}, "litdata": {}}


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(chunk_stages, "CHUNK_BYTES", 4096)
    monkeypatch.setattr(samples, "_WINDOW_TOKENS", 100)


def chunks_of(folder, output, split="train"):
    """Each file's samples."""
    chunks = map(read_chunk, sorted((folder.results / output / split).glob(f"{split}_*")))
    return [[it.tolist() for it in np.split(ids, np.cumsum(lengths)[:-1])] for ids, lengths in chunks]


def samples_of(folder, output, split="train"):
    return list(chain(*chunks_of(folder, output, split)))


def documents_of(run, pattern):
    return run.reference_ids(document["text"] for document in run.documents(pattern))


def running(run, shard):
    return [token for ids in documents_of(run, shard) for token in (BOS, *ids, EOS)]


def rows_of(ids, length):
    return [ids[start : start + length] for start in range(0, len(ids) - length + 1, length)]


def blocks_of(folder, split, length):
    """litdata reads each chunk on its own."""
    return [row for chunk in chunks_of(folder, "litdata", split) for row in rows_of(list(chain(*chunk)), length)]


def causal_run(path, outputs):
    texts = varied_documents(30)
    return Run(path, texts, outputs | {"jsonl": {}}, tokenizer=like_llama(path), shards=SHARDS).finish()


def test_llm_foundry_gets_the_running_tokens_in_full_rows(tmp_path, small_chunks):
    run = causal_run(tmp_path, {"mds": {"seq_length": 50}})
    shards = [running(run, f"train_0000{number}") for number in range(2)]
    assert samples_of(run, "mds") == [row for ids in shards for row in rows_of(ids, 50)]
    assert len(chunks_of(run, "mds")) > 4
    report = reported_for(run, "mds")
    assert report["dropped_tokens"] == sum(len(ids) % 50 for ids in [*shards, running(run, "valid_*")])
    assert report["trainer"] == "llm-foundry"


@pytest.mark.parametrize("prepend_bos", [None, True])
def test_modernbert_gets_every_token_once_between_cls_and_sep(tmp_path, small_chunks, prepend_bos):
    texts = [*varied_documents(10), *numbered_documents([[1], [29], [30], [31], [60], [61]])]
    run = Run(tmp_path, texts, {"mds": {"seq_length": 32, "prepend_bos": prepend_bos}}).finish()
    pieces = [ids[start : start + 30] for ids in run.reference_ids(texts) for start in range(0, len(ids), 30)]
    assert samples_of(run, "mds") == [[CLS, *piece, SEP] for piece in pieces]
    assert len(chunks_of(run, "mds")) > 4 and reported_for(run, "mds")["trainer"] == "modernbert"


def test_modernbert_is_refused_a_tokenizer_that_cannot_mask(tmp_path):
    with pytest.raises(UserError, match=r"need .*\[MASK\]"):
        causal_run(tmp_path, {"mds": {"trainer": "modernbert"}})


def test_litdata_has_every_token_and_is_told_which_split_validates(tmp_path, small_chunks):
    run = causal_run(tmp_path / "a run", {"litdata": {}})
    flags = shlex.split(" ".join(reported_for(run, "litdata")["usage"]))
    flags = dict(zip(flags[::2], flags[1::2], strict=True))
    assert flags["--data.data_path"] == str(run.results / "litdata")
    for split, name in zip(("train", "valid"), json.loads(flags["--data.split_names"]), strict=True):
        assert list(chain(*samples_of(run, "litdata", name))) == running(run, f"{split}_*")
    assert len(chunks_of(run, "litdata")) > 4


def test_litdatas_chunks_can_be_traced_and_searched(tmp_path, small_chunks):
    folder = workspace(tmp_path, {"web": pages("web", 60)}, outputs={"litdata": {}}, tokenizer=BPE).build("report_html")
    assert "litgpt stops unless" in " ".join(folder.report()["warnings"])
    first, second, *_ = sorted((folder.results / "litdata/train").glob("train_00001_*"))
    (in_chunk,) = folder.ask("inspect", "token", second, 5)
    assert in_chunk["token"] == read_chunk(second)[0][5]
    assert [in_chunk] == folder.ask("inspect", "token", "train_00001", len(read_chunk(first)[0]) + 5)
    before = folder.ask("inspect", "grep", "mark")
    folder.command_line("tidy")
    assert folder.ask("inspect", "grep", "mark") == before and len(before) == 60


def test_a_split_that_fills_no_sample_and_a_lack_of_validation_are_named(tmp_path):
    run = Run(tmp_path, ["w1 w2"], BOTH, tokenizer=like_llama(tmp_path, 9)).finish()
    assert "mds/train is empty" in run.live.ledger("index_chunks", "mds", "train").warnings[0]
    assert "eval_loader=null" in reported_for(run, "mds")["usage"]
    assert "without validation tokens" in run.reported("litdata")["warnings"][0]


@pytest.mark.parametrize("output", BOTH)
def test_verify_notices_a_chunk_that_was_cut_short(tmp_path, output):
    run = Run(tmp_path, varied_documents(3), {output: BOTH[output]}).finish()
    (path,) = run.results.glob(f"{output}/train/train_*")
    path.write_bytes(path.read_bytes()[:-8])
    with pytest.raises(UserError, match=path.name):
        run.verify(output, "train_00000")


@pytest.mark.slow
def test_a_smaller_corpus_leaves_no_chunk_of_the_larger_behind(tmp_path, small_chunks):
    folder = workspace(tmp_path / "a", {"web": pages("web", 60)}, tokenizer=BPE, outputs=BOTH).build()
    before = folder.deliverables().keys()
    folder.config["clean"]["max_chars"] = 300
    folder.update()
    assert folder.deliverables() == built_afresh(folder, tmp_path / "b", "in").deliverables()
    assert before - folder.deliverables().keys()


@pytest.mark.slow
def test_snakemake_starts_without_an_output_folder_and_builds_a_chunk_by_its_name(tmp_path):
    folder = workspace(tmp_path, {"web": pages("web", 40)}, tokenizer=BPE, outputs=BOTH)
    folder.run("results/mds/train/train_00001_00000.mds")
    assert {job for job in folder.ran if job.startswith(("mds", "litdata"))} == {"mds/train_00001"}
    assert "Its files are mds/train/" in folder.run("results/mds/train/train_00001_00007.mds", fails=True)


def extended(path, output):
    settings = {"output_dir": "v1", "tokenizer": BPE, "outputs": {output: BOTH[output]}}
    earlier = workspace(path, {"web": pages("web", 40)}, **settings).build()
    return earlier, extension(earlier, pages("web", 40, start=40)).build()


@pytest.mark.readers
def test_streaming_reads_each_sample_once_under_the_printed_settings(tmp_path, small_chunks):
    causal = causal_run(tmp_path / "it's a run, [1]: çay", {"mds": {"seq_length": 50}})
    encoder = Run(tmp_path / "encoder", varied_documents(30), {"mds": {"seq_length": 300}}).finish()
    earlier, later = extended(tmp_path / "extended", "mds")
    usages = [*(reported_for(run, "mds") for run in (causal, encoder)), later.report()["outputs"]["mds"]]
    answers = through_loader("mds", tmp_path, usages=[it["usage"] for it in usages])
    cases = [([causal], "tokens", "int32"), ([encoder], "input_ids", "int64"), ([earlier, later], "tokens", "int32")]
    for answer, (folders, column, dtype) in zip(answers, cases, strict=True):
        for loader, split in (("train_loader", "train"), ("eval_loader", "valid")):
            expected = [[f"torch.{dtype}", ids] for folder in folders for ids in samples_of(folder, "mds", split)]
            assert sorted(sample[column] for sample in answer[loader] or ()) == sorted(expected)
    assert answers[0]["tokenizer"]["name"] == str(causal.results / "tokenizer")
    assert (answers[0]["variables"]["max_seq_len"], answers[1]["max_seq_len"]) == (50, 300)


@pytest.mark.readers
def test_litdata_reads_each_block_once_also_of_extended_folders(tmp_path, small_chunks):
    run, (earlier, later) = causal_run(tmp_path / "a run", {"litdata": {}}), extended(tmp_path / "extended", "litdata")
    shortest = min(sum(map(len, chunk)) for chunk in chunks_of(run, "litdata"))
    folders, length = [run.results / "litdata" / split for split in ("train", "valid")], shortest + 1
    lines = later.report()["outputs"]["litdata"]["usage"]
    training, validation, both = through_loader("litdata", tmp_path, folders=folders, lines=lines, block_size=length)
    assert sorted(training) == sorted(blocks_of(run, "train", length)) != []
    assert sorted(validation) == sorted(blocks_of(run, "valid", length)) != []
    assert sorted(both) == sorted(blocks_of(earlier, "train", length) + blocks_of(later, "train", length))
