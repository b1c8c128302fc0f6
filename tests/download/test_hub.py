"""Hugging Face datasets, through the real client and a server with the Hub's layout."""

import json

import pytest

from corpusmill.engine.paths import JobId
from corpusmill.engine.runner import Runner
from corpusmill.errors import UserError
from support.http import FileServer, Reply
from support.services import COMMIT, hub_dataset

FILES = {
    ".gitattributes": b"* text",
    "README.md": b"# Corpus",
    "dataset_infos.json": b"{}",
    "data/train/a b.jsonl.zst": b"a" * 2000,
    "data/unpacked.jsonl": b"small",
    "table.parquet": b"PAR1",
}
TREE = f"/api/datasets/mill/corpus/tree/{COMMIT}"
RESOLVE = f"/datasets/mill/corpus/resolve/{COMMIT}/"


@pytest.fixture
def source(server):
    return hub_dataset(server, FILES)


def test_the_files_that_suit_the_format_are_fetched_and_checked(download, source):
    assert download(**source) == {name: FILES[name] for name in ("data/train/a b.jsonl.zst", "data/unpacked.jsonl")}
    assert (download.report["commit"], download.report["checked"]) == (COMMIT, {"sha256": 1, "git": 1})
    assert list(download(**source | {"format": "parquet"})) == ["table.parquet"]


@pytest.mark.parametrize(("files", "count"), [("data", 2), ("data/**/*.jsonl", 1), (["*.zst", "table.parquet"], 2)])
def test_files_are_chosen_by_name_folder_or_glob(download, source, files, count):
    assert len(download(**source | {"hub": {"dataset": "mill/corpus", "files": files}})) == count


SPLITS = {
    "README.md": b"---\nconfigs:\n- data_files: [{split: test, path: apart/*}]\n---\n",
    "apart/a.jsonl": b"test",
    "en/train.jsonl": b"train",
    "en/validation.jsonl": b"validation",
}


@pytest.mark.parametrize(
    ("files", "fetched", "left_out"),
    [
        ([], [b"train"], ["test", "validation"]),
        (["en"], [b"train"], ["validation"]),
        (["en/*", "*valid*"], [b"train", b"validation"], []),
        (["apart", "en/validation.jsonl"], [b"test", b"validation"], []),
    ],
)
def test_a_held_out_split_is_fetched_only_where_it_is_named(download, server, files, fetched, left_out):
    source = hub_dataset(server, SPLITS) | {"hub": {"dataset": "mill/corpus", "files": files}}
    assert list(download(**source).values()) == fetched
    assert list(download.report.get("held_out", {}).values()) == left_out
    assert sum(request.path.endswith(".jsonl") for request in server.requests) == len(fetched)


def test_the_plan_tells_of_the_splits_that_were_not_fetched(download, server):
    download(**hub_dataset(server, SPLITS), max_bad_share=1)
    runner = Runner(download.project)
    runner.make(JobId("plan", ("web",)))
    (notice,) = runner.project.ledger("plan", "web").warnings
    assert "left out 2 files of the data set's own test and validation splits" in notice and "`hub.files`" in notice


def test_a_benchmark_with_only_a_test_split_stops(download, server):
    with pytest.raises(UserError, match=r"nothing to download but test.jsonl.*`hub.files`"):
        download(**hub_dataset(server, {"test.jsonl": b"test"}))


def test_a_card_that_cannot_be_fetched_stops(download, server):
    source = hub_dataset(server, SPLITS)
    del server.files[RESOLVE + "README.md"]
    with pytest.raises(UserError, match=r"README.md, which names the splits: .*404"):
        download(**source)


def test_a_pattern_that_matches_nothing_shows_what_there_is(download, source):
    with pytest.raises(UserError, match=r"matches 'test/\*'.*data/unpacked.jsonl"):
        download(**source | {"hub": {"dataset": "mill/corpus", "files": ["data", "test/*"]}})


def test_the_commit_is_resolved_once(download, server, source):
    first = download(**source)
    hub_dataset(server, {"new.jsonl": b"new"}, commit="1" * 40)
    download.files[1].path.unlink()
    server.requests.clear()
    assert download(**source) == first
    assert [request.path for request in server.requests] == [RESOLVE + "data/unpacked.jsonl"]


def test_a_listing_of_several_pages_is_read_to_its_end(download, server, source):
    tree = json.loads(server.files[TREE])
    server.files["/page2"] = json.dumps(tree[5:]).encode()
    link = f'<{server.url("/page2")}>; rel="next"'
    server.script(TREE, Reply(body=json.dumps(tree[:5]).encode(), headers={"Link": link}))
    assert len(download(**source)) == 2


def test_a_small_file_is_checked_against_its_git_id(download, server, source):
    server.files[RESOLVE + "data/unpacked.jsonl"] = b"SMALL"
    with pytest.raises(UserError, match="git checksum does not match"):
        download(**source)


def test_the_token_goes_to_the_hub_and_nowhere_else(download, server, source, capfd):
    with FileServer({"/blob": b"small"}) as storage:
        server.script(RESOLVE + "data/unpacked.jsonl", Reply(status=302, headers={"Location": storage.url("/blob")}))
        download(**source)
    assert {request.headers["Authorization"] for request in server.requests} == {"Bearer hf_dummytoken"}
    assert storage.requests[0].headers["Authorization"] is None
    assert "hf_dummytoken" not in download.everything_written() + str(capfd.readouterr())


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Reply(status=401), "401 Unauthorized.*HF_TOKEN"),
        (Reply(status=404), "404 Not Found.*hub.dataset"),
        (Reply(body=b"<html>Log in to the network"), "not the Hub's"),
        (Reply(delay=30), "no answer"),
    ],
)
def test_a_failed_look_up_says_why(download, server, source, reply, message):
    server.default = reply
    with pytest.raises(UserError, match=message):
        download(**source, network={"retries": 0, "timeout_seconds": 0.1 if reply.delay else 30})
