"""Every downloader against every way in which a server misbehaves."""

import json
import random
from dataclasses import dataclass

import pytest

from corpusmill.errors import UserError
from support import services
from support.http import Reply

DATA = random.Random(0).randbytes(50_000)
WRONG = DATA[:-1] + b"?"
PAGE = b"\n<!DOCTYPE html>\n<html><body>Please log in.</body></html>"


def url_list(server, folder, line):
    server.files["/books/1.txt"] = DATA
    (folder / "list").write_text(line(server.url("/books/1.txt")))
    return {"url_list": str(folder / "list")}


def bulk(server, _):
    server.files["/cache/epub/feeds/txt-files.tar.zip"] = DATA
    return {"format": "gutenberg", "gutenberg": {"bulk": True}, "mirror": server.url()}


def urls(server, _):
    server.files["/a.txt"] = DATA
    return {"urls": server.url("/a.txt")}


DOWNLOADERS = {
    "urls": urls,
    "url_list": lambda server, folder: url_list(server, folder, str),
    "bookcorpus": lambda server, folder: url_list(server, folder, lambda url: json.dumps({"txt": url, "epub": ""})),
    "legacy": lambda server, _: services.legacy_dump(server, DATA),
    "content": lambda server, _: services.content_export(server, DATA),
    "gutenberg": lambda server, _: services.gutenberg_mirror(server, {11: DATA}),
    "bulk": bulk,
    "hub": lambda server, _: services.hub_dataset(server, {"data/a.jsonl": DATA}),
}
with_checksums = pytest.mark.parametrize("service", ["legacy", "content", "hub"], indirect=True)


@dataclass
class Service:
    settings: dict
    #: Where the server has `DATA`.
    path: str


@pytest.fixture(params=DOWNLOADERS)
def service(request, server, tmp_path):
    settings = DOWNLOADERS[request.param](server, tmp_path)
    return Service(settings, next(path for path, content in server.files.items() if content == DATA))


def test_passing_faults_are_outlasted(service, server, download):
    for path in server.files:
        faults = [Reply(status=429, headers={"Retry-After": 0}), Reply(status=503), Reply(hang_up=True)]
        server.script(path, *faults[: 1 if "/tree/" in path else 3])  # The Hub's client backs off there, for seconds.
    assert list(download(**service.settings).values()) == [DATA]
    assert len(server.asked(service.path)) == 4
    assert all(request.headers["User-Agent"].startswith("corpusmill/") for request in server.requests)


def test_dropped_connections_resume_for_as_long_as_they_bring_bytes(service, server, download):
    server.script(service.path, *[Reply(cut=10_001)] * 4)
    assert list(download(**service.settings, network={"retries": 1}).values()) == [DATA]
    ranges = [request.headers["Range"] for request in server.asked(service.path)]
    assert ranges == [None, "bytes=10000-", "bytes=20000-", "bytes=30000-", "bytes=40000-"]


def test_a_server_that_ignores_range_is_read_from_the_start(service, server, download):
    server.script(service.path, Reply(cut=10_000), Reply(ignore_range=True))
    assert list(download(**service.settings).values()) == [DATA]
    assert len(server.asked(service.path)) == 2


def test_a_dead_link_is_named_and_not_asked_again(service, server, download):
    del server.files[service.path]
    with pytest.raises(UserError, match=f"{service.path}: HTTP 404 Not Found"):
        download(**service.settings)
    assert len(server.asked(service.path)) == 1


def test_an_html_page_is_never_taken_for_the_file(service, server, download):
    server.files[service.path] = PAGE
    with pytest.raises(UserError, match="an HTML page in place of the file"):
        download(**service.settings)
    assert "Please log in" not in download.everything_written()


def test_the_start_of_another_file_is_never_continued(service, server, download):
    server.script(service.path, Reply(body=DATA[::-1], cut=10_000))
    assert list(download(**service.settings).values()) == [DATA]


@with_checksums
def test_wrong_bytes_are_fetched_again(service, server, download):
    server.script(service.path, Reply(body=WRONG))
    assert list(download(**service.settings).values()) == [DATA]
    assert download.report["checked"] in ({"sha1": 1}, {"sha256": 1})


@with_checksums
def test_a_bad_copy_is_refused_after_two_tries(service, server, download):
    server.files[service.path] = WRONG
    with pytest.raises(UserError, match=r"the published sha\d+ checksum does not match"):
        download(**service.settings)
    assert len(server.asked(service.path)) == 2


@with_checksums
def test_a_checksum_guards_a_resume_that_no_etag_does(service, server, download):
    server.default = Reply(headers={"ETag": None})
    server.script(service.path, Reply(body=DATA[::-1], cut=10_000, headers={"ETag": None}))
    assert list(download(**service.settings).values()) == [DATA]
    assert [request.headers["Range"] for request in server.asked(service.path)] == [None, "bytes=9999-", None]
