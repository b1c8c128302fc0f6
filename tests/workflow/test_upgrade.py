"""Folders that earlier releases built stay finished, open, and are rebuilt rightly. These tests stay for good."""

import json
import os
import shutil
import subprocess
from contextlib import chdir
from dataclasses import replace
from pkgutil import resolve_name

import pytest

from corpusmill.api import Results
from corpusmill.engine.freshness import Freshness
from corpusmill.engine.ledger import Ledger
from corpusmill.engine.paths import JobId
from corpusmill.errors import UserError
from corpusmill.pipeline import STAGES
from corpusmill.reading.planned import parts_of
from support import warm
from support.cli import Workspace, built_afresh, corpusmill
from support.data import ROOT
from support.http import FileServer
from support.mixes import BPE, beside, edited, pages, workspace, write_records
from support.project import CLOSING, RELEASED_OUTPUTS, Folder, write_jsonl
from support.releases import FIRST, LATEST, Release

QUESTIONS = [
    ("status",),
    ("verify",),
    ("inspect", "shard", "train_00000"),
    ("inspect", "shard", "bert/seq_len_32/corpus_training_0.tfrecord"),
    ("inspect", "token", "train_00001", "100"),
    ("inspect", "find", "book.txt"),
]
BOOK = (ROOT / "example/books/dry-summer.txt").read_bytes()
COUNTING = """
from pathlib import Path


def length(documents):
    Path("scored").touch()
    return [len(document.text) for document in documents]
"""


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return Release(FIRST, tmp_path_factory.mktemp("release"))


@pytest.fixture(scope="module")
def released_folder(release, tmp_path_factory):
    folder = Folder.with_every_stage(tmp_path_factory.mktemp("released") / "a project", RELEASED_OUTPUTS)
    folder.config["part_mb"] = 0.008
    folder.config["clean"] |= {"mask": "email", "gopher_repetition": True, "c4": True, "max_filtered": 1}
    with FileServer() as server:
        server.files["/book.txt"] = BOOK
        folder.config["sources"]["fetched"] = {"format": "text", "urls": [server.url("/book.txt")]}
        folder.config["sources"]["fetched"]["keep_fields"] = []  # tests/reading/test_paths.py has `meta.path`.
        folder.config["sources"]["wiki"] = {"format": "wikipedia", "paths": ["example/wiki"], "language": "en"}
        release.build(folder)
        yield folder


@pytest.fixture(params=["as it was built", "tidied"])
def old(request, release, released_folder, tmp_path):
    """At the path where it was built, with its `.snakemake/`, to change freely."""
    saved = released_folder.path.rename(tmp_path / "saved")
    folder = Folder(saved, released_folder.config).copy_to(released_folder.path)
    folder.is_tidied = request.param == "tidied"
    if folder.is_tidied:
        release.answer(folder, "tidy")
    yield folder
    shutil.rmtree(folder.path)
    saved.rename(released_folder.path)


def holds(found, released):
    """Whether the two are the same, but for keys that have been added."""
    if isinstance(released, dict):
        return all(key in found and holds(found[key], value) for key, value in released.items())
    if isinstance(released, list) and released and isinstance(released[0], dict) and "jobs" in released[0]:
        return holds(*({stage["name"]: stage for stage in stages} for stages in (found, released)))
    if isinstance(released, list):
        return len(found) == len(released) and all(map(holds, found, released))
    return found == released


def fresh_deliverables(folder, tmp_path):
    return built_afresh(folder, tmp_path / "fresh", "example").deliverables()


@pytest.mark.slow
@pytest.mark.xdist_group("upgrade")
class TestAReleasedFolder:
    def test_is_finished(self, old):
        before = {path: state for path, state in old.snapshot().items() if "configs" not in path.parts}
        for arguments in (["--dry-run"], []):
            console = old.run(*arguments)
            assert "Nothing to be done" in console
        assert "may now give other bytes: split, plan, extract, clean, concatenate, eval_ngrams, " in console
        del before[old.project.paths.lock]
        before.pop(old.project.paths.marker, None)
        assert before.items() <= old.snapshot().items()

    def test_opens_through_the_api_and_every_command(self, old, release):
        for question in QUESTIONS:
            ours = corpusmill(old.path, *question, "--output-dir", "results", "--json").stdout
            for found, released in zip(ours.splitlines(), release.answer(old, *question).splitlines(), strict=True):
                assert holds(json.loads(found), json.loads(released)), question
        results = Results(old.results)
        for shard in results.shards():
            assert len(list(shard.documents())) == len(shard.tokens()) == shard.size
        assert [document.text for document in results.shard("train_00000").documents()] == [
            document["text"] for document in old.documents("train_00000")
        ]
        assert "core-hours" in corpusmill(old.path, "estimate", "--configfile", "config.yaml").output
        assert "stays finished" in corpusmill(old.path, "tidy", "--output-dir", "results").output
        assert "wrote Snakefile" in corpusmill(old.path, "init", "simplewiki").output
        command = [warm.python(), "-m", "corpusmill", "run", "--configfile", "config.yaml"]
        assert "Nothing to be done" in subprocess.run(command, cwd=old.path, capture_output=True, text=True).stderr

    def test_is_rebuilt_rightly_after_a_changed_setting(self, old, tmp_path):
        old.config["tokenizer"]["vocab_size"] = 450
        del old.config["outputs"]["llmc"]
        tokenizer = (old.results / "tokenizer/vocab.txt").read_bytes()
        assert "was split by id" in old.run(fails=True) and not old.ran
        old.config["shards"]["split_by"] = "id"
        old.run()
        assert [file.read_bytes() for file in old.results.glob("previous_tokenizers/*/vocab.txt")] == [tokenizer]
        assert old.deliverables() == fresh_deliverables(old, tmp_path)
        assert old.ran == old.finished().keys() - {"download/fetched"}

    def test_can_be_extended(self, old):
        write_jsonl(old.path / "new.jsonl", [*(it["text"] for it in old.documents()), "A page that is new."])
        config = {"sources": {"new": {"format": "jsonl", "paths": "new.jsonl"}}, "clean": {"preset": "none"}}
        config |= {"extends": "results", "output_dir": "later", "shards": {"count": 1, "valid": 0, "test": 0}}
        later = Workspace(old.path, config | {"dedup": {"method": "near"}, "outputs": {"jsonl": {}, "megatron": {}}})
        assert [document["text"] for document in later.build().documents()] == ["A page that is new."]

    def test_reports_from_the_old_ledgers_what_the_release_did(self, old, tmp_path):
        before = old.report()
        moved = Folder(shutil.copytree(old.path, tmp_path / "moved"), old.config)
        moved.run()
        assert moved.ran == {"data_args"} | CLOSING
        assert moved.deliverables() == old.deliverables()
        for name in ("sources", "splits", "shards", "dedup", "format_version"):
            assert without_later_fields(moved.report()[name], before[name]) == before[name]
        assert moved.report()["tokenizer"]["sources"] == before["tokenizer"]["sources"]
        assert [text for text in moved.report()["warnings"] if "llm.c" not in text] == before["warnings"]

        moved.run("--forcerun", "data_args")
        assert "survey" in moved.ran and not moved.ran & moved.jobs("clean", "tokenize")
        assert "| Source | Text | Tokens |" in (moved.results / "report.md").read_text()


def without_later_fields(now, then):
    return {name: without_later_fields(now[name], then[name]) for name in then} if isinstance(then, dict) else now


@pytest.mark.slow
@pytest.mark.xdist_group("upgrade")
def test_a_folder_gets_the_files_of_a_later_release_only_on_request_or_with_a_change(release, tmp_path):
    settings = {"outputs": {"megatron": {}, "nanogpt": {}, "bert": {"max_seq_length": 32}}}
    settings |= {
        "shards": {"count": 3, "valid": 0.6, "test": 0},
        "tokenizer": {"train": "wordpiece", "vocab_size": 300},
    }
    folder = Folder.example(tmp_path / "project", **settings)
    del folder.config["sources"]["wiki"], folder.config["sources"]["books"]
    release.build(folder)
    before, meta = folder.deliverables(), folder.results / "nanogpt/meta.pkl"
    meta.write_bytes(b"The user's own.")
    assert {"merge", "nanogpt_meta", "link_bert"} <= set(folder.run().partition("--forcerun")[2].split())
    assert not folder.ran
    assert "meta.pkl was not written by corpusmill" in folder.run("--forcerun", "nanogpt_meta", fails=True)
    meta.unlink()
    folder.run("--forcerun", "report")
    assert folder.deliverables() == before and "valid_00001" in folder.report()["outputs"]["megatron"]["usage"][1]
    # Today's jobs cannot read its work files, so forcing one that would counts as a change.
    assert "another version" not in folder.run("--forcerun", "shard")
    folder.config["shards"]["split_by"] = "id"
    assert folder.ran == folder.finished().keys() and folder.deliverables() == fresh_deliverables(folder, tmp_path)


@pytest.mark.slow
def test_only_what_a_release_may_have_misread_is_read_again_and_its_pool_keeps_its_own(tmp_path):
    (tmp_path / "release").mkdir()
    sources = {name: {"format": "lines", "paths": [f"{name}.txt"]} for name in ("legacy", "modern")}
    sources["table"] = {"format": "csv", "paths": ["table.csv"]}
    folder = Folder.tiny(tmp_path, sources=sources, corpus_dir="pool")
    (tmp_path / "legacy.txt").write_bytes("Старая мельница стояла у реки.".encode("cp1251"))
    (tmp_path / "modern.txt").write_text("Мельник открывал ворота.")
    (tmp_path / "table.csv").write_text("id,text\n1,A mill.\n")
    Release(LATEST, tmp_path / "release").build(folder)
    theirs = {path: path.stat().st_ino for path in tmp_path.glob("pool/extract/*/*/*")}
    assert "add `--forcerun extract clean " in folder.run() and not folder.ran
    folder.config["shards"]["split_by"] = "text"
    assert "another version" not in folder.run()
    assert {job.split("/")[1] for job in folder.ran if job.startswith("extract")} == {"legacy", "table"}
    assert theirs == {path: path.stat().st_ino for path in theirs}


def test_an_entry_that_a_key_has_gained_counts_only_with_a_change(tmp_path):
    """A release read a data set's own test split, and had nothing of it in the key of `plan`."""
    folder = Workspace.tiny(tmp_path, sources={"s": {"format": "jsonl", "paths": ["set"]}})
    for split in ("train", "test"):
        write_jsonl(tmp_path / "set" / f"{split}.jsonl", [f"The {split} text."])
    plan = folder.build("report_html").project.job("plan", source="s")
    plan.ledger.version = 4
    del plan.ledger.settings.values["held_out_files"]
    plan.ledger.write(plan.paths.ledger(plan.id))
    assert stale_stages(folder) == (set(), ["plan"])
    folder.config["seed"] = 1
    assert "plan" in stale_stages(folder)[0]


@pytest.fixture
def upgraded(tmp_path, monkeypatch):
    """A finished folder, after which `clean` changed its output."""
    workspace = Workspace.example(tmp_path / "project").build("report_html")
    monkeypatch.setitem(STAGES, "clean", replace(STAGES["clean"], revision=99))
    return workspace


def stale_stages(workspace):
    with chdir(workspace.path):
        freshness = Freshness(workspace.project)
        return {job.stage for job, current in freshness.wanted().items() if not current}, freshness.kept_outdated


def test_an_upgrade_alone_leaves_a_folder_finished(upgraded):
    assert stale_stages(upgraded) == (set(), ["clean"])


def test_after_an_upgrade_a_lost_shard_or_a_move_still_costs_one_job(upgraded, tmp_path):
    moved = upgraded.copy_to(tmp_path / "moved")
    (moved.results / "jsonl/train_00000.jsonl").unlink()
    assert stale_stages(moved) == ({"data_args", "jsonl", *CLOSING}, ["clean"])


@pytest.mark.parametrize(
    "change",
    [
        lambda it: it.config["tokenizer"].update(vocab_size=500),
        lambda it: it.config["outputs"].pop("jsonl"),
        lambda it: it.config["outputs"].update(text={}),
    ],
    ids=["a setting", "an output less", "an output more"],
)
def test_after_an_upgrade_any_change_of_config_rebuilds_what_the_upgrade_changed(upgraded, change):
    change(upgraded)
    stale, kept = stale_stages(upgraded)
    assert "clean" in stale and "extract" not in stale and not kept


def test_after_an_upgrade_a_new_input_rebuilds_what_the_upgrade_changed(upgraded):
    write_jsonl(upgraded.path / "example/web/more.jsonl", ["More text."])
    with chdir(upgraded.path):
        (part,) = parts_of(upgraded.project, "wiki")
        assert not Freshness(upgraded.project).is_current(JobId("clean", ("wiki", part)))


def test_the_imports_that_a_release_documented_stay():
    assert resolve_name("corpusmill.api.Results") is Results
    assert resolve_name("corpusmill.errors.UserError") is UserError
    assert resolve_name("corpusmill.clean.language.identify")(BOOK.decode()) == "en"


def test_a_folder_of_a_later_format_is_refused(upgraded):
    ledger = upgraded.project.paths.ledger(JobId("dedup"))
    ledger.write_text('{"version": 99}')
    with pytest.raises(UserError, match="from a newer corpusmill"):
        stale_stages(upgraded)


NEW_STEP = """
import numpy as np

from corpusmill.base.settings import Section
from corpusmill.clean.steps.step import Rejection, Step


class CommasSettings(Section):
    max_commas: int | None = None


class Commas(Step[CommasSettings]):
    section = CommasSettings

    def apply(self, draft):
        draft.columns["commas"] = np.array([text.count(",") for text in draft.texts.to_pylist()], "u4")

    def rejections(self, measured):
        yield Rejection("commas", "clean.max_commas", measured["commas"] > self.settings.max_commas)
"""


@pytest.mark.slow
def test_new_settings_and_a_new_step_change_nothing_until_they_are_used(rerun, tmp_path):
    package = shutil.copytree(ROOT / "src/corpusmill", tmp_path / "src/corpusmill")
    (tmp_path / "scripts").symlink_to(ROOT / "scripts")
    additions = {
        "reading/settings.py": ("class ReadSettings(Section):\n", "    new_setting: int = 3\n"),
        "shuffle/settings.py": ("class Shards(Section):\n", "    new_setting: int = 3\n"),
        "outputs/megatron/settings.py": ("class Megatron(TokenOutput):\n", "    new_setting: int = 3\n"),
        "clean/steps/__init__.py": ("    Filters,\n", "    Commas,\n"),
    }
    for name, (place, addition) in additions.items():
        text = (package / name).read_text()
        assert place in text
        (package / name).write_text(text.replace(place, place + addition))
    (package / "clean/steps/commas.py").write_text(NEW_STEP)
    listed = package / "clean/steps/__init__.py"
    listed.write_text("from corpusmill.clean.steps.commas import Commas\n" + listed.read_text())
    environment = os.environ | {"PYTHONPATH": str(package.parent)}
    assert "Nothing to be done" in rerun.run(env=environment)

    rerun.config["outputs"]["megatron"]["new_setting"] = 4
    rerun.run(env=environment)
    assert rerun.ran == rerun.jobs("tokenize", "data_args") | CLOSING
    rerun.config["sources"]["books"]["clean"] = {"max_commas": 1}
    rerun.run("cleaned", env=environment)
    ledger = Ledger.read(rerun.results / "work/ledgers/concatenate/books.json")
    assert ledger.accounts["books"].dropped["commas"].documents == 3


@pytest.mark.slow
@pytest.mark.xdist_group("latest")
class TestTheLatestRelease:
    """`base` has a pool, scores, guards of its own and a takedown. `later` extends it."""

    WEB = pages("web", 40, (100, 120))

    @pytest.fixture(scope="class")
    @classmethod
    def built(cls, tmp_path_factory):
        release, path = (
            Release(LATEST, tmp_path_factory.mktemp("release")),
            tmp_path_factory.mktemp("latest") / "project",
        )
        clean = {"preset": "none", "mask": "email", "url_blocklist": "blocked.txt"}
        clean["scores"] = {"length": {"function": "counting:length"}}
        sources = {"web": {"clean": {"mask": "ip", "url_blocklist": "own.txt"}}}
        settings = {
            "corpus_dir": "pool",
            "remove": "list.txt",
            "tokenizer": BPE,
            "dedup": {"method": "near", "band_jobs": 1},
        }
        settings["outputs"] = {"jsonl": {}, "parquet": {}, "megatron": {}}
        base = workspace(path, {"web": cls.WEB}, sources, clean=clean, **settings)
        write_records(path / "in/new.jsonl", [*cls.WEB, *pages("new", 20)])
        texts = {"blocked.txt": cls.WEB[0]["url"], "own.txt": cls.WEB[1]["url"], "list.txt": cls.WEB[2]["url"]}
        for name, text in (texts | {"counting.py": COUNTING}).items():
            (path / name).write_text(text)
        later = beside(base, "later", extends="results", sources={"new": {"format": "jsonl", "paths": "in/new.jsonl"}})
        release.build(base)
        release.build(later)
        return base, later

    @pytest.fixture
    def chain(self, built, tmp_path):
        base, later = built
        saved = base.path.rename(tmp_path / "saved")
        shutil.copytree(saved, base.path, symlinks=True)
        yield [Workspace(base.path, json.loads(json.dumps(folder.config))) for folder in (base, later)]
        shutil.rmtree(base.path)
        saved.rename(base.path)

    def test_leaves_its_folders_and_its_pool_untouched(self, built):
        def files():
            found = (
                path for path in built[0].path.glob("[plr]*/**/*") if path.is_file() and "configs" not in path.parts
            )
            return {path: path.stat().st_mtime_ns for path in found if path.name not in ("lock", "out_of_date")}

        before = files()
        for folder in built:
            assert "Nothing to be done" in folder.run()
        assert files() == before

    def test_scores_nothing_again_in_a_new_mix_or_after_a_change(self, chain):
        base, _ = chain
        (base.path / "scored").unlink()
        mix = beside(base, "mix")
        mix.run()
        (extraction,) = mix.results.glob("logs/extract/web/*")
        assert extraction.read_text().startswith("taken from") and len(mix.documents()) == len(self.WEB) - 3
        base.config["shards"]["split_by"] = "text"
        del base.config["corpus_dir"]
        base.run()
        assert not (base.path / "scored").exists() and base.deliverables() == mix.deliverables()

    def test_its_takedown_holds(self, chain):
        base, _ = chain
        base.config["shards"]["split_by"] = "id"
        lists = base.config.pop("remove")
        with pytest.raises(UserError, match="they would be back"):
            base.update()
        base.config["remove"] = lists
        write_records(base.path / "in/web.jsonl", [record | {"url": "https://moved.example/"} for record in self.WEB])
        with pytest.raises(UserError, match="1 document that a takedown has removed would be back"):
            base.update()

    def test_can_be_extended_once_its_removed_documents_are_signed(self, chain):
        base, _ = chain
        write_records(base.path / "in/third.jsonl", [*self.WEB[2:], edited(self.WEB[2], url=""), *pages("third", 9)])
        third = beside(base, "third", extends="results", sources={"s": {"format": "jsonl", "paths": "in/third.jsonl"}})
        exact = beside(third, "exact", dedup={"method": "exact"})
        assert len(exact.build().documents()) == 10
        with pytest.raises(UserError, match="run its config once with `--forcerun lookup`"):
            third.update()
        before = base.deliverables()
        base.run("--forcerun", "lookup")
        third.update()
        changed = {name for name, digest in base.deliverables().items() if digest != before[name]}
        assert changed == {"parquet/README.md", "SHA256SUMS"} and len(third.documents()) == 9
