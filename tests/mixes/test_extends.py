import json
import shutil
import subprocess
from contextlib import chdir

import pytest
import yaml

from corpusmill.config.loading import check_config
from corpusmill.errors import UserError
from corpusmill.pipeline import STAGES, open_project
from support.mixes import BPE, edited, extension, pages, texts, workspace
from support.project import EVERY_OUTPUT

OLD, NEW, NEWER = (pages("web", 60, (100, 120), start) for start in (0, 100, 200))
OUTPUTS = {"jsonl": {}, "megatron": {}}


def check(folder):
    with chdir(folder.path):
        project = open_project(check_config(folder.config))
        for stage in STAGES.values():
            stage.preflight(project)


@pytest.fixture
def base(tmp_path):
    return workspace(tmp_path / "project", {"web": OLD}, output_dir="v1", tokenizer=BPE, outputs=OUTPUTS).build(
        "report_html"
    )


def test_a_chain_holds_each_text_once_with_one_tokenizer_and_flags_for_all(base):
    untouched = base.snapshot()
    second = extension(base, OLD + NEW, dedup={"method": "none"}).build()
    third = extension(second, NEWER + NEW + OLD, "v3")
    check(third)
    third.build()

    assert base.snapshot() == untouched
    assert sorted(texts(second)) == sorted(record["text"] for record in NEW)
    assert sorted(texts(third)) == sorted(record["text"] for record in NEWER)
    assert third.report()["sources"]["web"]["dropped"] == {"already_used": 120}
    assert [fate["reason"] for fate in third.ask("inspect", "find", "web0")] == ["already_used", "already_used", None]
    tokenizers = [
        {name: it for name, it in run.deliverables().items() if "tokenizer/" in name} for run in (base, third)
    ]
    assert tokenizers[0] == tokenizers[1]

    listed = json.loads((third.results / "megatron/data_args.json").read_text())
    for split in ("train", "valid"):
        files = [file for run in (base, second, third) for file in sorted(run.results.glob(f"megatron/{split}_*.bin"))]
        assert [f"{prefix}.bin" for prefix in listed[split][1::2]] == list(map(str, files))


@pytest.mark.slow
def test_the_lines_for_every_trainer_cover_both_folders(tmp_path):
    outputs = EVERY_OUTPUT | {"bert": {"container": "hdf5"}}
    earlier = {name: options for name, options in outputs.items() if name != "text"} | {"megatron": {}}
    tokenizer = {"train": "wordpiece", "vocab_size": 200}
    base = workspace(
        tmp_path / "it's here", {"web": OLD}, output_dir="v1", tokenizer=tokenizer, outputs=earlier
    ).build()
    later = extension(base, NEW[:30], outputs=outputs).build()
    usage = {name: output.get("usage") for name, output in later.report()["outputs"].items()}
    assert [warning.split(",")[0] for warning in later.report()["warnings"] if "v1" in warning] == [
        "v1 has no `text` output"
    ]

    for name in ("jsonl", "parquet", "packed", "nanotron", "mds", "litdata", "nanochat"):
        assert f"v1/{name}" in "".join(usage[name]) and f"v2/{name}" in "".join(usage[name])
    tokens = [folder.report()["splits"]["train"]["tokens"] for folder in (base, later)]
    weights = yaml.safe_load(usage["nanotron"][-1])["dataset_weights"]
    assert weights == pytest.approx([count / sum(tokens) for count in tokens]) and weights[0] > 0.6
    for name in ("llmc", "nanogpt", "bert", "electra"):
        subprocess.run(["bash", "-ec", "\n".join(usage[name][:-1])], cwd=tmp_path, check=True)
    for gathered, own in {
        "extended/llmc/*_train_*.bin": "llmc/*_train_*",
        "data/extended/val.bin": "nanogpt/val.bin",
        "extended/bert/seq_len_128/*training*": "bert/*/*training*",
        "extended/electra/pretrain_tfrecords/pretrain_data.tfrecord*": "electra/pretrain_tfrecords/*",
    }.items():
        expected = sum(file.stat().st_size for run in (base, later) for file in run.results.glob(own))
        assert sum(file.stat().st_size for file in tmp_path.glob(gathered)) == expected > 0

    blend = json.loads((later.results / "megatron/sources/data_args.json").read_text())["train"]
    tokens = [run.report()["splits"]["train"]["tokens"] for run in (base, later)]
    assert blend[-1].endswith("v2/megatron/sources/web/train_text_document") and len(blend) == 6
    assert [blend[0] + blend[2], blend[4]] == pytest.approx([count / sum(tokens) for count in tokens])


def test_what_the_earlier_mix_did_not_draw_is_still_there_to_take(tmp_path):
    base = workspace(tmp_path, {"web": OLD}, {"web": {"epochs": 0.5}}, output_dir="v1").build()
    rest = extension(base, OLD)
    del rest.config["sources"]["web"]["epochs"]
    assert sorted(texts(base) + texts(rest.build())) == sorted(record["text"] for record in OLD)


def test_held_out_documents_stay_out_after_other_cleaning_an_edit_or_another_seed(tmp_path):
    records = [record | {"text": record["text"] + " miller@example.org"} for record in OLD]
    base = workspace(tmp_path, {"web": records}, {"web": {"id_field": "id"}}, output_dir="v1").build()
    masked = extension(base, records + NEW, clean={"preset": "none", "mask": ["email"]}, seed=1).build()
    assert len(texts(masked)) == len(NEW)

    rewritten = extension(base, list(map(edited, records)), "v3", seed=1).build()
    assert {it["id"] for it in rewritten.documents()} == {it["id"] for it in base.documents("train*")}


@pytest.mark.slow
@pytest.mark.parametrize("left", ["work files", "jsonl", "tokens"])
def test_near_copies_are_found_in_whatever_the_folder_has_left(base, left):
    if left != "work files":
        base.command_line("tidy")
    if left == "tokens":
        shutil.rmtree(base.results / "jsonl")
    later = extension(base, [*map(edited, OLD), *NEW, edited(NEW[0])], dedup={"method": "near"}).build()
    assert later.report()["sources"]["web"]["dropped"] == {"already_used": 60, "near_duplicate": 1}
    assert later.ask("inspect", "find", NEW[0]["id"])[1]["copy_of"]["position"] is not None


@pytest.mark.slow
def test_a_chain_is_found_after_its_folders_moved_together(base, tmp_path):
    extension(base, NEW).build()
    base.path.rename(tmp_path / "archive")
    corpus = {"web": OLD + NEW + NEWER}
    third = workspace(tmp_path / "elsewhere", corpus, extends="../archive/v2", outputs=OUTPUTS).build()
    assert len(texts(third)) == len(NEWER)

    shutil.rmtree(tmp_path / "archive/v1")
    with pytest.raises(UserError, match="extends v1, which has moved or has other documents"):
        check(third)


def test_mistakes_are_refused_before_any_job(base):
    for changes, message in [
        ({"extends": "v0"}, r"v0/report\.json is missing"),
        ({"output_dir": "./v1/"}, "own `output_dir`"),
        ({"tokenizer": BPE | {"vocab_size": 500}}, r"`tokenizer\.vocab_size` differs"),
        ({"outputs": {"electra": {}}}, "needs WordPiece"),
        ({"outputs": {"bert": {}}}, r"need \[PAD\], \[CLS\].*Remove that output"),
        ({"outputs": {"megatron": {"prepend_bos": True}}}, "differs in prepend bos from that of v1"),
    ]:
        later = extension(base, NEW)
        later.config |= changes
        with pytest.raises(UserError, match=message):
            check(later)
    check(extension(base, NEW, tokenizer={"load": "v1/tokenizer"}))
    with pytest.raises(UserError, match="v1 may have all the others already"):
        extension(base, OLD).build()


def test_a_takedown_says_when_the_document_is_in_an_earlier_folder(base):
    (base.path / "list.txt").write_text("web0\nweb100\n")
    later = extension(base, OLD + NEW, remove="list.txt").build()
    assert later.report()["remove"]["documents"] == 1
    assert any("1 document to remove is in v1" in warning for warning in later.report()["warnings"])
