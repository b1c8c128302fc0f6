"""What a trained model depends on is never lost."""

import os
import re
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

from corpusmill.errors import UserError
from support.mixes import BPE, beside, edited, pages, workspace, write_records
from support.project import wait_until, with_fault

WEB = pages("web", 60, (100, 120))
OUTPUTS = {"jsonl": {}, "megatron": {}}


def files_in(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def kept(folder):
    return [files_in(place) for place in (folder.results / "previous_tokenizers").glob("*")]


def delete_a_line(folder):
    write_records(folder.path / "in/web.jsonl", WEB[10:])


@pytest.fixture
def folder(tmp_path):
    return workspace(tmp_path, {"web": WEB}, tokenizer=BPE, outputs=OUTPUTS).build("report_html")


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["bpe", "wordpiece", "unigram"])
def test_a_replaced_tokenizer_is_kept_and_the_named_setting_goes_on_with_it(tmp_path, kind):
    folder = workspace(tmp_path, {"web": WEB}, tokenizer={"train": kind, "vocab_size": 400}, outputs=OUTPUTS)
    assert not folder.update()
    before, tokenizer = folder.deliverables(), files_in(folder.results / "tokenizer")
    delete_a_line(folder)
    (place,) = re.findall(r"tokenizer: \{load: (\S+)\}", folder.update())
    assert files_in(tmp_path / place) == tokenizer != files_in(folder.results / "tokenizer")

    folder.command_line("tidy")
    write_records(tmp_path / "in/web.jsonl", WEB)
    folder.config["tokenizer"] = {"load": place}
    assert f"is again the one in {place}" in folder.update()
    assert tokenizer in kept(folder) and len(kept(folder)) == 2
    assert all(folder.deliverables()[name] == digest for name, digest in before.items() if "megatron" in name)


def test_a_tokenizer_that_stays_is_not_copied(folder):
    folder.config["shards"]["count"] = 1
    assert "tokenizer" not in folder.update() and not (folder.results / "previous_tokenizers").exists()


def test_a_dropped_output_is_named_once_and_its_tokenizer_kept(folder):
    tokenizer = files_in(folder.results / "tokenizer")
    folder.config |= {"outputs": {"jsonl": {}}, "tokenizer": {}}
    notices = folder.update()
    assert "no longer produces them: megatron/ (7 files), tokenizer/" in notices and "previous_tokenizers" in notices
    assert kept(folder) == [tokenizer] and not folder.update()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGHUP])
@pytest.mark.slow
def test_a_run_that_is_interrupted_has_kept_it_and_resumes(folder, ending):
    tokenizer = files_in(folder.results / "tokenizer")
    delete_a_line(folder)
    with folder.started(env=with_fault("train_tokenizer", "wait")) as process:
        wait_until((folder.path / "waiting").exists)
        assert not (folder.results / "tokenizer/tokenizer.json").exists()
        os.killpg(process.pid, ending)
        process.wait()
    assert kept(folder) == [tokenizer]
    assert ending == signal.SIGHUP or "Run again to" in (folder.path / "console.txt").read_text()
    status = folder.command_line("status", exits=3)
    assert "Interrupted: train_tokenizer" in status and "memory" not in status
    console = folder.run()
    assert "tokenizer: {load: results/previous_tokenizers/" in console and kept(folder) == [tokenizer]


@pytest.mark.slow
def test_a_chain_of_two_vocabularies_is_refused_with_the_folder_to_rebuild(folder):
    def extension(name, base):
        write_records(folder.path / f"in/{name}.jsonl", pages(name, 20))
        sources = {"web": {"format": "jsonl", "paths": f"in/{name}.jsonl"}}
        return beside(folder, name, extends=base, sources=sources, tokenizer={})

    later = extension("next", "results").build("report_html")
    folder.config["tokenizer"] = BPE | {"vocab_size": 350}
    folder.update()
    third = extension("third", "next")
    with pytest.raises(UserError, match="Run the config of next again"):
        third.update()
    assert "give it back to results, which this folder extends" in later.update()
    third.update()
    assert files_in(third.results / "tokenizer") == files_in(folder.results / "tokenizer")


def test_a_tidied_base_with_only_packed_rows_is_refused_for_near_copies(tmp_path):
    base = workspace(tmp_path, {"web": WEB}, tokenizer=BPE, outputs={"packed": {"seq_length": 512}})
    base.build("report_html").command_line("tidy")
    write_records(tmp_path / "in/web.jsonl", [*map(edited, WEB), *pages("new", 20)])
    with pytest.raises(UserError, match="nor an output with all of it"):
        beside(base, "next", extends="results", dedup={"method": "near"}).update()


def test_a_base_whose_pool_has_moved_is_refused_before_any_job(tmp_path):
    base = workspace(tmp_path, {"web": WEB}, corpus_dir="pool").build("report_html")
    (tmp_path / "pool").rename(tmp_path / "moved")
    later = beside(base, "next", extends="results", corpus_dir="moved")
    with pytest.raises(UserError, match="links into a pool that has moved"):
        later.update()
    assert not later.results.exists()


def test_no_deliverable_is_written_in_place_when_work_lies_on_another_disk(tmp_path):
    if not Path("/dev/shm").is_dir() or Path("/dev/shm").stat().st_dev == tmp_path.stat().st_dev:
        pytest.skip("needs a second file system at /dev/shm")
    folder = workspace(tmp_path, {"web": WEB}, tokenizer=BPE, outputs={"megatron": {"by_source": True}})
    with tempfile.TemporaryDirectory(dir="/dev/shm") as elsewhere:
        folder.results.mkdir()
        (folder.results / "work").symlink_to(elsewhere)
        folder.update()
        ignore = shutil.ignore_patterns("work")
        backup = shutil.copytree(folder.results, tmp_path / "backup", ignore=ignore, copy_function=os.link)
        before = {file: file.read_bytes() for file in backup.rglob("*") if file.is_file()}
        delete_a_line(folder)
        folder.update()
    assert all(file.read_bytes() == data for file, data in before.items())
    name = "megatron/sources/web/train_text_document.bin"
    assert (folder.results / name).read_bytes() != before[backup / name]
