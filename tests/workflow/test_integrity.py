"""A damaged file of the run's own is named and made anew, and never reaches a result."""

import gzip
import os
import shutil
from contextlib import chdir, redirect_stdout
from pathlib import Path
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from corpusmill.base.integrity import BLOCK_BYTES, CheckedFile, DamagedFile, sums_file, write_sums
from corpusmill.config.loading import check_config
from corpusmill.engine.ledger import Ledger
from corpusmill.engine.paths import JobId, is_work_file
from corpusmill.engine.records import stored_ledgers
from corpusmill.engine.runner import Runner
from corpusmill.pipeline import STAGES, open_project
from corpusmill.reading.memo import Memo
from corpusmill.shuffle import rounds
from support.cli import Workspace
from support.http import FileServer
from support.mixes import extension, pages, workspace
from support.project import flip_a_bit, write_jsonl

#: People, `corpusmill inspect` and the next layout read these. `dedup` reads those of `overlap` only for a sample.
READ_BY_NO_LATER_JOB = {("extract", ".jsonl"), ("overlap", ".jsonl"), ("dedup", ".duplicates"), ("layout", ".hashes")}


def test_a_checked_file_gives_any_range_or_refuses_it(tmp_path):
    random, path = Random(0), tmp_path / "file"
    path.write_bytes(data := random.randbytes(70 * BLOCK_BYTES + 5))
    write_sums(path, sums_file(path))
    flip_a_bit(path, random)
    block = next(at for at, pair in enumerate(zip(data, path.read_bytes(), strict=True)) if pair[0] != pair[1])
    damaged = range(block - block % BLOCK_BYTES, block - block % BLOCK_BYTES + BLOCK_BYTES)
    with CheckedFile(path) as file:
        for _ in range(300):
            start, size = random.randrange(len(data)), random.randrange(1, 9 * BLOCK_BYTES)
            if start < damaged.stop and start + size > damaged.start:
                with pytest.raises(DamagedFile):
                    file.read_at(start, size)
            else:
                assert file.read_at(start, size) == data[start : start + size]
    os.truncate(path, 3 * BLOCK_BYTES)
    with pytest.raises(DamagedFile, match="size"):
        CheckedFile(path)


def test_no_bit_of_a_ledger_or_a_memo_changes_unnoticed(tmp_path):
    ledger, memo = Ledger("layout", stored_facts={"epochs": 1.5}), Memo("key", {"status": "hash"})
    ledger.write(tmp_path / "ledger")
    memo.save(tmp_path / "memo")
    for name, read, harmless in (("ledger", Ledger.read_intact, [None]), ("memo", Memo.load, [Memo(), memo])):
        data = (tmp_path / name).read_bytes()
        for place in range(len(data)):
            (tmp_path / name).write_bytes(data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :])
            assert read(tmp_path / name) in harmless, place


@pytest.fixture(scope="module")
def every_kind(tmp_path_factory):
    """A finished folder with every kind of work file, and with downloads that are read whole, in ranges and split."""
    workspace = Workspace.with_every_stage(tmp_path_factory.mktemp("kinds"))
    texts = [f"The wheel of mill number {number} turns all day, and the miller sleeps." for number in range(99)]
    lines = write_jsonl(workspace.path / "lines.jsonl", texts).read_bytes()
    pq.write_table(pa.table({"text": texts}), workspace.path / "rows.parquet", row_group_size=30)
    served = {
        "whole.jsonl": lines[: lines.index(b"\n") + 1] + b"{oops\n",
        "ranges.jsonl": lines,
        "split.jsonl.gz": gzip.compress(lines),
        "rows.parquet": (workspace.path / "rows.parquet").read_bytes(),
    }
    with FileServer() as server, pytest.MonkeyPatch.context() as patch:
        patch.setattr(rounds, "MAX_SLICES", -1)
        patch.setattr("corpusmill.engine.running.free_spent", lambda job: None)
        for name, data in served.items():
            server.files[f"/{name}"] = data
            source = {"format": name.split(".")[1], "urls": [server.url(f"/{name}")], "max_bad_share": 1}
            workspace.config["sources"][name] = source
        workspace.config["shards"]["count"] = 4
        write_jsonl(workspace.path / "evaluation.jsonl", texts[:1])
        workspace.config["dedup"] |= {"decontaminate": ["evaluation.jsonl"], "decontaminate_ngram": 8}
        yield workspace.build("report_html")


def reader_that_notices(workspace, maker, ledgers):
    """Run the later jobs again, as far as the first that finds damage."""
    stages = list(STAGES)
    later = sorted((job for job in ledgers if stages.index(job.stage) > stages.index(maker.stage)), key=str)
    with chdir(workspace.path), redirect_stdout(None):
        runner = Runner(open_project(check_config(workspace.config)))
        for job in sorted(later, key=lambda job: stages.index(job.stage)):
            if len(job.names) == 2 and maker.names and job.names[0] != maker.names[0]:
                continue
            try:
                runner.run(job)
            except DamagedFile as damage:
                return damage
    return None


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(10 if os.environ.get("THOROUGH") else 1))
def test_a_flipped_bit_in_any_kind_of_work_file_is_named_before_it_is_used(every_kind, tmp_path, seed):
    random, kinds = Random(seed), {}
    ledgers = stored_ledgers(every_kind.project.paths)
    for job, ledger in ledgers.items():
        for name, record in ledger.files.items():
            is_handed_on = is_work_file(name) or job.stage in ("train_tokenizer", "tokenize", "join_source", "report")
            if record.size and is_handed_on and (job.stage != "scatter" or ledger.accounts[job.names[0]].kept.bytes):
                kind = name.rpartition("-")[2] if "/files/" in name else Path(name).suffix
                kinds.setdefault((job.stage, kind), []).append((job, name))
    makers = {"download", "split", "plan", "extract", "clean", "concatenate", "eval_ngrams", "overlap", "minhash"}
    makers |= {"bands", "dedup", "sample", "train_tokenizer", "layout", "scatter", "regroup", "shard", "nanogpt"}
    assert makers <= {stage for stage, _ in kinds}
    for kind, files in sorted(kinds.items()):
        if kind in READ_BY_NO_LATER_JOB:
            continue
        (job, name), copy = random.choice(files), every_kind.copy_to(tmp_path / "copy")
        sums = sums_file(copy.results / name)
        flip_a_bit(sums if sums.exists() and random.random() < 0.2 else copy.results / name, random)
        damage = reader_that_notices(copy, job, ledgers)
        assert damage and damage.paths == [Path("results", name)], kind
        shutil.rmtree(copy.path)


def remove(folder, *names):
    for name in names:
        shutil.rmtree(folder.results / name)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pattern", "change"),
    [
        ("extract/s/*.texts", lambda it: it.config["clean"].update(repair="safe")),
        ("extract/s/*.texts", lambda it: it.config["shards"].update(count=2)),
        ("clean/s/*.texts", lambda it: it.config["shards"].update(count=2)),
        ("scatter/s/*.slices", lambda it: remove(it, "work/shard", "jsonl")),
        ("scatter/s/*.slices", lambda it: remove(it, "jsonl")),
        ("shard/*.parquet", lambda it: remove(it, "jsonl")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_run_names_a_damaged_work_file_and_the_next_makes_it_anew(tmp_path, pattern, change):
    folder = Workspace.tiny(tmp_path).build()
    (path,) = (folder.results / "work").glob(pattern)
    flip_a_bit(path, Random(0))
    path = path.relative_to(tmp_path)
    change(folder)
    console = folder.run(fails=True)
    assert f"{path} is damaged" in console.splitlines()[-1] and "Traceback" not in console
    assert f"made anew where needed: {path}" in folder.run()
    assert sorted(document["text"] for document in folder.documents()) == ["A second one.", "The mill turns."]


@pytest.mark.slow
def test_damage_in_an_extended_folder_is_mended_there(tmp_path):
    base = workspace(tmp_path, {"web": pages("web", 40)}, output_dir="v1").build("report_html")
    later, file = extension(base, pages("web", 40, start=40)), base.results / "work/held_out.hashes"
    flip_a_bit(file, Random(0))
    assert "Delete it, run the folder that made it again" in later.run(fails=True)
    file.unlink()
    base.run()
    later.run()
    assert len(later.documents()) == 40


@pytest.mark.slow
def test_a_damaged_download_is_fetched_again(tmp_path):
    folder = Workspace.tiny(tmp_path)
    with FileServer() as server:
        server.files["/in.jsonl"] = (tmp_path / "in.jsonl").read_bytes()
        folder.config["sources"]["s"] = {"format": "jsonl", "urls": [server.url("/in.jsonl")]}
        before = folder.build().deliverables()
        (cached,) = (folder.results / "work/download/s/files").iterdir()
        flip_a_bit(cached, Random(0))
        remove(folder, "work/extract", "work/clean", "work/scatter", "work/shard", "jsonl")
        assert f"{cached.name} is damaged" in folder.run(fails=True)
        folder.run()
    assert folder.deliverables() == before


@pytest.mark.slow
@pytest.mark.parametrize("job", ["plan/s", "layout", "jsonl/train_00000", "verify", "report_html"])
def test_a_damaged_ledger_is_named_and_its_job_runs_again(tmp_path, job):
    folder = Workspace.tiny(tmp_path).build("report_html")
    before = folder.deliverables()
    flip_a_bit(folder.project.paths.ledger(JobId.parse(job)), Random(job))
    assert "Traceback" not in folder.run("--dry-run") + folder.command_line("status", exits=3)
    assert f"work/ledgers/{job}.json" in folder.run()
    assert job in folder.ran and folder.deliverables() == before


@pytest.mark.slow
def test_a_damaged_tokenizer_encodes_nothing(rerun):
    before = rerun.deliverables()
    flip_a_bit(rerun.results / "tokenizer/tokenizer.json", Random(0))
    (shard := rerun.results / "megatron/train_00000_text_document.bin").unlink()
    assert "tokenizer.json is damaged" in rerun.run(fails=True) and not shard.exists()
    rerun.run()
    assert rerun.deliverables() == before
