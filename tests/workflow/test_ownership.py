"""A run removes and replaces only what it wrote."""

import os
import shutil
import subprocess
import sys
from contextlib import chdir

import pytest
import yaml

from corpusmill.config.loading import check_config
from corpusmill.engine.ownership import Ownership
from corpusmill.errors import UserError
from corpusmill.pipeline import open_project
from corpusmill.reading.endangered import refuse_endangered_inputs
from support import warm
from support.cli import Workspace
from support.data import ROOT
from support.project import CLOSING, Folder, write_jsonl


def put(path, text="mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def refusal(folder):
    """What a run says before its first job; empty if it starts."""
    with chdir(folder.path):
        project = open_project(check_config(folder.config))
        try:
            ownership = Ownership(project)
            refuse_endangered_inputs(project, ownership.claimed.union(ownership.recorded))
            ownership.refuse_strangers()
        except UserError as error:
            return str(error)
    return ""


@pytest.mark.slow
def test_a_users_checksum_list_and_the_files_on_it_stay(tmp_path):
    folder = Folder.tiny(tmp_path, output_dir=".")
    put(tmp_path / "thesis.txt", "Years of work")
    subprocess.run("sha256sum in.jsonl thesis.txt > SHA256SUMS", shell=True, cwd=tmp_path, check=True)
    before = {name: (tmp_path / name).read_bytes() for name in ("in.jsonl", "thesis.txt", "SHA256SUMS")}
    assert "SHA256SUMS was not written by corpusmill" in folder.run(fails=True)
    assert {name: (tmp_path / name).read_bytes() for name in before} == before
    assert not (tmp_path / "work").exists()


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return Workspace.with_every_stage(tmp_path_factory.mktemp("built")).build("report_html")


def test_a_stranger_is_refused_at_the_name_of_every_deliverable(built, tmp_path):
    names = [*built.deliverables(), "report.json", "report.html", "report.md", "megatron/data_args.json"]
    assert len(names) > 50 and not refusal(built)
    folder = Folder.with_every_stage(tmp_path)
    for name in names:
        stranger = put(folder.results / name)
        assert refusal(folder).startswith(f"results/{name} was not written by corpusmill")
        stranger.unlink()


@pytest.mark.parametrize(
    "name",
    ["logs/verify.log", "logs/clean/s/old.log", "work/sample.parquet", "work/shard/train_00000.parquet", "jsonl"],
)
def test_so_is_one_among_the_logs_or_work_files_of_a_new_folder_or_in_a_folders_place(tmp_path, name):
    folder = Folder.tiny(tmp_path)
    put(folder.results / name)
    assert refusal(folder).startswith(f"results/{name} was not written")


def test_so_are_a_folder_and_a_link_of_a_deliverables_name(tmp_path):
    folder = Folder.tiny(tmp_path)
    put(folder.results / "report.html" / "index.html")
    (folder.results / "report.md").symlink_to("gone")
    assert "report.html was not" in refusal(folder) and "such as results/report.md" in refusal(folder)


@pytest.mark.parametrize("name", ["jsonl/train_00000.jsonl", "report.md", "SHA256SUMS"])
def test_so_is_one_that_replaced_a_deliverable(tmp_path, name):
    folder = Workspace.tiny(tmp_path).build("report_html")
    put(folder.results / name, "These are my own notes.")
    assert refusal(folder).startswith(f"results/{name} was not written")


@pytest.mark.slow
def test_other_files_stay_wherever_they_are(tmp_path):
    folder = Folder.tiny(tmp_path, output_dir=".")
    names = ["jsonl/train_00001.jsonl", "jsonl/notes.txt", "megatron/data_args.json", "logs/mine.log", "work/todo.md"]
    files = [put(tmp_path / name) for name in (*names, "work/scratch/notes.tmp/a.txt", "work/scratch/in.jsonl")]
    folder.run()
    folder.config["seed"] = 1
    folder.run()
    assert {file.read_text() for file in files} == {"mine"}


@pytest.mark.parametrize("name", ["jsonl/train_00000.jsonl", "work/scratch/in.jsonl", "work/extract/in.jsonl"])
@pytest.mark.parametrize("linked", [False, True], ids=["by its name", "through a link"])
def test_an_input_where_the_run_writes_is_refused(tmp_path, name, linked):
    folder = Folder.tiny(tmp_path)
    path = write_jsonl(folder.results / name, ["Mine."])
    (tmp_path / "link.jsonl").symlink_to(path)
    folder.config["sources"]["s"]["paths"] = [entry := "link.jsonl" if linked else f"results/{name}"]
    assert refusal(folder).startswith(f"The config reads {entry}, but")


def test_so_is_an_earlier_result_that_the_run_would_remove(tmp_path):
    folder = Workspace.tiny(tmp_path).build("report_html")
    folder.config["sources"]["s"]["paths"] = ["results/jsonl"]
    folder.config["outputs"] = {"text": {}}
    assert "reads results/jsonl/train_00000.jsonl" in folder.run(fails=True)
    assert len(folder.documents()) == 2 and (folder.results / "report.md").exists()


@pytest.mark.parametrize(
    "change",
    [
        {"tokenizer": {"load": "results/tokenizer"}},
        {"dedup": {"decontaminate": ["results/jsonl/train_00000.jsonl"]}},
        {"clean": {"url_blocklist": ["results/tokenizer/vocab.txt"]}},
        {"clean": {"filters": ["results.work.scratch.own:keep"]}},
    ],
    ids=["tokenizer", "evaluation file", "block list", "filter"],
)
def test_so_is_any_other_file_that_the_config_reads(built, tmp_path, change, monkeypatch):
    folder = built.copy_to(tmp_path / "copy")
    put(folder.results / "work/scratch/own.py", "def keep(document):\n    return True\n")
    monkeypatch.setattr(sys, "path", [str(folder.path), *sys.path])
    folder.config |= change
    assert "the run would replace or remove that file" in refusal(folder)


@pytest.mark.parametrize("entry", [".", "jsonl"])
def test_a_source_folder_that_the_run_would_write_into_is_refused(tmp_path, entry):
    folder = Folder.tiny(tmp_path, output_dir=".")
    write_jsonl(tmp_path / "jsonl/raw.jsonl", ["Mine."])
    folder.config["sources"]["s"]["paths"] = [entry]
    assert "would write into it" in refusal(folder)


def test_an_edited_deliverable_is_set_aside_before_it_is_made_anew(tmp_path):
    folder = Workspace.tiny(tmp_path).build("report_html")
    card, shard = folder.results / "report.md", folder.results / "jsonl/train_00000.jsonl"
    edited = {
        card: card.read_text().replace("Sources", "Origins"),
        shard: shard.read_text().replace("mill", "windmill"),
    }
    before = folder.deliverables()
    for path, text in edited.items():
        path.write_text(text)
    console = folder.run()
    (aside,) = folder.project.paths.set_aside.iterdir()
    assert f"moved to results/work/set_aside/{aside.name}: jsonl/train_00000.jsonl, report.md" in console
    assert {path: (aside / path.relative_to(folder.results)).read_text() for path in edited} == edited
    assert folder.deliverables() == before and folder.ran == {"jsonl/train_00000"} | CLOSING


@pytest.mark.slow
def test_a_deliverable_that_a_power_cut_left_as_zeros_is_made_anew(tmp_path):
    folder = Workspace.tiny(tmp_path).build("report_html")
    before, shard = folder.deliverables(), folder.results / "jsonl/train_00000.jsonl"
    shard.write_bytes(bytes(shard.stat().st_size))
    folder.run()
    assert folder.deliverables() == before


@pytest.mark.slow
@pytest.mark.parametrize("with_records", [True, False], ids=["with work files", "without"])
def test_a_stale_shard_goes_unless_the_user_replaced_it(rerun, with_records):
    if not with_records:
        shutil.rmtree(rerun.results / "work")
    replaced = put(rerun.results / "jsonl" / "train_00001.jsonl")
    rerun.config["shards"]["count"] = 1
    rerun.run()
    assert replaced.read_text() == "mine"
    assert not list((rerun.results / "megatron").glob("train_00001*"))


def test_touch_deletes_nothing(tmp_path):
    folder = Workspace.tiny(tmp_path).build("report_html")
    before = folder.snapshot().keys()
    os.utime(tmp_path / "in.jsonl")
    assert "Traceback" not in folder.run("--touch")
    assert before <= folder.snapshot().keys()


def run_without_configfile(folder, *arguments):
    command = [warm.python(), "-m", "snakemake", "--snakefile", ROOT / "Snakefile", "--cores", "2", *arguments]
    return subprocess.run(command, cwd=folder.path, capture_output=True, text=True)


@pytest.mark.slow
@pytest.mark.parametrize("lost", [[], ["work"], ["logs"], ["work", "logs"]], ids="+".join)
def test_a_forgotten_configfile_replaces_nothing(tmp_path, lost):
    folder = Folder.tiny(tmp_path)
    shutil.copytree(ROOT / "example", tmp_path / "example")
    folder.run()
    for name in lost:
        shutil.rmtree(folder.results / name)
    before, done = folder.snapshot(), run_without_configfile(folder)
    assert done.returncode and "was built from another config" in done.stderr
    assert ("add `--configfile config.yaml`" in done.stderr) == ("logs" not in lost)
    assert {**folder.snapshot(), folder.project.paths.lock: 0} == {**before, folder.project.paths.lock: 0}


@pytest.mark.slow
def test_the_default_config_may_be_edited_and_when_named_replaces_another(tmp_path):
    folder = Folder.tiny(tmp_path)
    folder.run()
    for name, arguments in (("first", ["--configfile", "config/config.yaml"]), ("second", [])):
        write_jsonl(tmp_path / f"{name}.jsonl", [name])
        sources = {name: {"format": "jsonl", "paths": [f"{name}.jsonl"]}}
        put(tmp_path / "config/config.yaml", yaml.safe_dump(folder.config | {"sources": sources}))
        assert run_without_configfile(folder, *arguments).returncode == 0
        assert [document["text"] for document in folder.documents()] == [name]
