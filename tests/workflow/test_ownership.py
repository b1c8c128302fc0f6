"""A run removes only what it wrote."""

import shutil
import subprocess

import pytest

from support.project import Folder, write_jsonl


def test_a_users_checksum_list_and_the_files_on_it_stay(tmp_path):
    config = {"sources": {"s": {"format": "jsonl", "paths": ["in.jsonl"]}}, "outputs": {"jsonl": {}}}
    folder = Folder(tmp_path, config | {"output_dir": ".", "clean": {"preset": "none"}, "shards": {"count": 1}})
    write_jsonl(tmp_path / "in.jsonl", ["The mill turns.", "A second one."])
    (tmp_path / "thesis.txt").write_text("Years of work")
    subprocess.run("sha256sum in.jsonl thesis.txt > SHA256SUMS", shell=True, cwd=tmp_path, check=True)
    before = {name: (tmp_path / name).read_bytes() for name in ("in.jsonl", "thesis.txt", "SHA256SUMS")}
    assert "SHA256SUMS was not written by corpusmill" in folder.run(fails=True)
    assert {name: (tmp_path / name).read_bytes() for name in before} == before
    assert not (tmp_path / "work").exists()


@pytest.mark.slow
def test_without_work_files_a_stale_shard_goes_unless_the_user_replaced_it(rerun):
    shutil.rmtree(rerun.results / "work")
    replaced = rerun.results / "jsonl" / "train_00001.jsonl"
    replaced.write_text("mine")
    rerun.config["shards"]["count"] = 1
    rerun.run()
    assert replaced.read_text() == "mine"
    assert not list((rerun.results / "megatron").glob("train_00001*"))
