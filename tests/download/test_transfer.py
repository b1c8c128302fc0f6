"""One file over HTTP: resuming, judging what arrived, and the cache."""

import errno
import gzip
import hashlib
import os

import pytest

from corpusmill.download.cache import Entry
from corpusmill.engine.ledger import FileRecord
from corpusmill.errors import UserError
from support.http import FileServer, Reply

OLD, NEW = b"old mill " * 1000, b"new mill " * 1000
HTML = {"Content-Type": "text/html; charset=utf-8"}


@pytest.fixture
def url(server):
    server.files["/a.txt"] = NEW
    return server.url("/a.txt")


def ranges(server):
    return [request.headers["Range"] for request in server.requests]


def test_the_receipt_describes_the_payload(download, url):
    assert download(urls=url) == {"a.txt": NEW}
    (file,) = download.files
    assert (file.size, file.sha256) == (len(NEW), hashlib.sha256(NEW).hexdigest())
    assert download.report["files"] == [
        {"name": "a.txt", "url": url, "size": file.size, "sha256": file.sha256, "checked": "length"}
    ]
    assert download.ledger.files[file.path.relative_to(download.folder).as_posix()] == FileRecord(len(NEW))


def test_a_later_run_continues_the_partial_file(download, server, url):
    server.script("/a.txt", Reply(cut=4001), *[Reply(status=500)] * 4)
    with pytest.raises(UserError, match="HTTP 500"):
        download(urls=url)
    assert download(urls=url) == {"a.txt": NEW}
    assert ranges(server)[-1] == "bytes=4000-"
    assert download.files[0].sha256 == hashlib.sha256(NEW).hexdigest()


@pytest.mark.parametrize(
    "replies",
    [
        pytest.param([Reply(body=OLD, cut=4000), Reply(ignore_if_range=True)], id="If-Range ignored"),
        pytest.param([Reply(body=OLD, cut=4000, headers={"ETag": None})], id="no version"),
        pytest.param(
            [
                Reply(body=OLD, cut=4000, headers={"ETag": 'W/"1"'}),
                Reply(headers={"ETag": 'W/"1"'}, ignore_if_range=True),
            ],
            id="weak ETag",
        ),
        pytest.param([Reply(body=OLD * 2, cut=15_000), Reply(ignore_if_range=True)], id="shorter now"),
        pytest.param(
            [Reply(body=OLD + b"!", cut=4000), Reply(headers={"ETag": None}, ignore_if_range=True)], id="other size"
        ),
        pytest.param(
            [Reply(cut=4000), Reply(status=206, body=NEW, headers={"Content-Range": "bytes 0-8999/9000"})],
            id="other range",
        ),
    ],
)
def test_pieces_that_do_not_belong_together_are_not_joined(download, server, url, replies):
    server.script("/a.txt", *replies)
    assert download(urls=url) == {"a.txt": NEW}


def test_a_date_serves_as_the_version(download, server, url):
    dated = {"ETag": None, "Last-Modified": "Sun, 01 Nov 2026 10:00:00 GMT"}
    server.script("/a.txt", Reply(cut=4001, headers=dated), Reply(headers=dated))
    assert download(urls=url) == {"a.txt": NEW}
    assert (ranges(server), server.requests[1].headers["If-Range"]) == ([None, "bytes=4000-"], dated["Last-Modified"])


def test_a_server_that_always_breaks_off_and_cannot_resume_is_given_up(download, server, url):
    server.default = Reply(cut=4000, ignore_range=True)
    with pytest.raises(UserError, match="the connection broke off"):
        download(urls=url, network={"retries": 2})
    assert len(server.requests) == 4


def test_a_silent_server_times_out(download, server, url):
    server.default = Reply(delay=30)
    with pytest.raises(UserError, match="timed out"):
        download(urls=url, network={"timeout_seconds": 0.05, "retries": 0})


def test_a_transfer_without_a_length_draws_a_warning(download, server, url):
    server.default = Reply(headers={"Content-Length": None})
    assert download(urls=url) == {"a.txt": NEW}
    assert "no length or checksum" in download.ledger.warnings[0]


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (b"\xef\xbb\xbf\r\n<HTML>Gone", {}),
        (b'<?xml version="1.0"?>\n<!-- parked -->\n<!DOCTYPE html PUBLIC "x">', {}),
        ("<html>Gone".encode("utf-16"), {}),
        (b"<h1>Not found</h1>", HTML),
        (b"Warning: no database in <b>get.php</b>", HTML),
        (gzip.compress(b"<html>Gone", mtime=0), {"Content-Encoding": "gzip"}),
    ],
)
def test_error_pages_are_recognised(download, server, url, body, headers):
    server.default = Reply(body=body, headers=headers)
    with pytest.raises(UserError, match="an HTML page"):
        download(urls=url)


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (b"The wheel turned.", HTML),
        (b'{"text": "<html><p>Hello"}\n', HTML),
        (b"<mediawiki><page><title>Mill</title>", HTML),
        (b"Every page starts with <html> and <head>.", {}),
        (gzip.compress(b"The wheel turned.", mtime=0), {"Content-Encoding": "gzip"}),
    ],
)
def test_data_is_kept_as_sent_whatever_its_label(download, server, url, body, headers):
    server.default = Reply(body=body, headers=headers)
    assert download(urls=url) == {"a.txt": body}


def test_an_empty_answer_is_a_dead_link(download, server, url):
    server.default = Reply(body=b"")
    with pytest.raises(UserError, match="an empty file"):
        download(urls=url)


def test_redirects_are_followed_but_not_for_ever(download, server, url):
    server.script("/moved.txt", Reply(status=302, headers={"Location": url}))
    assert download(urls=server.url("/moved.txt")) == {"moved.txt": NEW}
    server.default = Reply(status=302, headers={"Location": url})
    with pytest.raises(UserError, match="redirects without end"):
        download(urls=url)


def test_the_proxy_of_the_environment_is_used(download, server, url, monkeypatch):
    with FileServer({"/a.txt": OLD}) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url())
        assert download(urls=url) == {"a.txt": OLD}
    assert ([request.target for request in proxy.requests], server.requests) == ([url], [])


@pytest.mark.parametrize(
    "damage",
    [lambda path: path.unlink(), lambda path: os.truncate(path, 100), lambda path: path.write_bytes(OLD)],
    ids=["deleted", "cut", "overwritten"],
)
def test_a_damaged_payload_is_fetched_again(download, server, url, damage):
    download(urls=url)
    stamp, path = download.ledger.stamp, download.files[0].path
    damage(path)
    if path.exists():
        os.utime(path, (1, 1))
    assert download(urls=url) == {"a.txt": NEW}
    assert (len(server.requests), download.ledger.stamp) == (2, stamp)


def test_a_payload_that_was_only_touched_is_kept(download, server, url):
    download(urls=url)
    os.utime(download.files[0].path, (1, 1))
    assert download(urls=url) == {"a.txt": NEW}
    assert len(server.requests) == 1


def test_other_content_under_the_same_settings_is_announced(download, server, url):
    download(urls=url)
    stamp = download.ledger.stamp
    download.files[0].path.unlink()
    server.files["/a.txt"] = OLD
    assert download(urls=url) == {"a.txt": OLD}
    assert "has changed on the server" in download.ledger.warnings[0]
    assert download.ledger.stamp != stamp


def test_a_full_disk_is_no_dead_link_and_loses_nothing(download, server, url, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(Entry, "finish", full)
        download(urls=url, min_success=0)
    assert download(urls=url) == {"a.txt": NEW}
    assert ranges(server) == [None, f"bytes={len(NEW) - 1}-"]
