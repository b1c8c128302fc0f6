"""Downloads within whole runs, and the recipes."""

import os

import pytest
import yaml

from corpusmill.config.loading import check_config
from support import services
from support.data import ROOT, shared_data
from support.http import Reply
from support.project import Folder

SECRET = "hunter2hunter2"


def recipe(name):
    return yaml.safe_load((ROOT / "config" / f"{name}.yaml").read_text())


def test_the_openwebtext_recipe_takes_the_parquet_files(download, server):
    check_config(recipe("openwebtext"))
    names = ["plain_text/train-00000-of-00080.parquet", "plain_text/train-00001-of-00080.parquet"]
    services.hub_dataset(server, dict.fromkeys([*names, "README.md"], b"PAR1"), "Skylion007/openwebtext")
    assert list(download(**recipe("openwebtext")["sources"]["openwebtext"], mirror=server.url())) == names


@pytest.mark.slow
def test_the_simplewiki_recipe_runs_from_a_mirror(server, tmp_path):
    dump = shared_data("wiki/multistream/enwiki-sample-pages-articles-multistream.xml.bz2").read_bytes()
    config = recipe("simplewiki")
    config["sources"]["simplewiki"]["mirror"] = services.legacy_dump(server, dump, "20261001")["mirror"]
    services.legacy_dump(server, dump[:100], "20261101", "in-progress")
    folder = Folder(tmp_path, config)
    assert "download simplewiki: 1 of 1 files" in folder.run()
    source = folder.report()["sources"]["simplewiki"]
    assert (source["download"]["date"], source["download"]["checked"]) == ("2026-10-01", {"sha1": 1})
    assert source["kept"] > 50
    assert (folder.results / "megatron" / "train_00003_text_document.bin").stat().st_size


@pytest.mark.slow
def test_a_run_stops_at_a_dead_link_and_repairs_its_cache(server, tmp_path):
    server.files |= {f"/{number}.txt": b"The wheel of mill %d turned." % number for number in range(4)}
    urls = [server.url(path).replace("//", f"//ada:{SECRET}@") + f"?token={SECRET}" for path in server.files]
    config = {
        "sources": {"books": {"format": "text", "urls": urls}},
        "clean": {"preset": "none"},
        "shards": {"count": 1, "valid": 0, "test": 0},
        "outputs": {"jsonl": {}},
    }
    folder = Folder(tmp_path, config)
    server.script("/2.txt", Reply(status=404), Reply(status=404))
    console = folder.run(fails=True)
    assert "HTTP 404 Not Found" in console
    assert "min_success: 0.75" in console

    config["sources"]["books"]["min_success"] = 0.75
    console += folder.run()
    assert len(folder.documents()) == 3
    assert folder.report()["sources"]["books"]["download"]["dead_links"][0]["name"] == "2.txt"

    # Fetching the cut file again also tries the dead link, which now works.
    os.truncate(next((folder.results / "work" / "download" / "books" / "files").glob("*-0.txt")), 5)
    console += folder.run()
    assert sorted(document["text"].encode() for document in folder.documents()) == list(server.files.values())
    assert [len(server.asked(path)) for path in server.files] == [2, 1, 3, 1]

    written = [path for path in folder.results.rglob("*") if path.is_file()]
    assert [path for path in written if SECRET.encode() in path.read_bytes()] == []
    assert SECRET not in console
