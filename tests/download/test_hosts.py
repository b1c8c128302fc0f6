"""Politeness: connection limits, pauses and the progress line."""

import os
import pty
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from itertools import pairwise

import pytest

from corpusmill.base.addresses import host_of
from corpusmill.base.errors import UserError
from corpusmill.download import hosts, progress
from corpusmill.download.web import refusal
from support import services
from support.downloads import Downloads
from support.http import Reply


@pytest.fixture
def urls(server):
    server.files |= {f"/{number}": b"mill" for number in range(6)}
    return [server.url(path) for path in server.files]


def test_the_connection_limit_holds_across_jobs(download, server, urls):
    server.default = Reply(delay=0.05)
    download.configure(urls=urls)
    with ThreadPoolExecutor() as pool:
        jobs = [pool.submit(Downloads(download.folder, name), urls=urls, network={"connections": 2}) for name in "abc"]
    assert [len(job.result()) for job in jobs] == [6, 6, 6]
    assert server.most_at_once <= 2


def test_files_are_fetched_side_by_side(download, server, urls):
    server.script("/0", Reply(delay=2))
    server.script("/1", Reply(delay=0.1))
    download(urls=urls[:2], network={"connections": 2})
    assert server.most_at_once == 2


def test_a_published_policy_outranks_the_settings(download, server, urls, monkeypatch):
    monkeypatch.setitem(hosts.POLICIES, host_of(server.url()), (1, 0.05))
    download(urls=urls, network={"connections": 8})
    assert min(later.time - earlier.time for earlier, later in pairwise(server.requests)) >= 0.05


def test_retry_after_pauses_every_request_to_the_host(download, server, urls):
    for path in server.files:
        server.script(path, *[Reply(status=429, headers={"Retry-After": 1})] * (path == "/0"))
    download(urls=urls, network={"connections": 1})
    refused = server.asked("/0")[0]
    assert min(request.time for request in server.requests if request.time > refused.time) >= refused.time + 1


def test_a_long_pause_is_kept_by_other_jobs_too(download, server, urls):
    server.script("/0", Reply(status=503, headers={"Retry-After": 3600}))
    for job in (download, Downloads(download.folder, "other")):
        with pytest.raises(UserError, match="max_wait_seconds"):
            job(urls=urls[0])
    assert len(server.requests) == 1


def test_every_form_of_asking_for_a_pause_is_read():
    in_an_hour = formatdate(time.time() + 3600, usegmt=True)
    assert 3000 < refusal(503, {"Retry-After": in_an_hour}).wait_seconds <= 3600
    assert refusal(429, {"RateLimit": '"api";r=0;t=55'}).wait_seconds == 55
    assert refusal(429, {"Retry-After": "soon"}).wait_seconds is None


def test_the_wait_between_tries_doubles(download, server, urls):
    server.script("/0", *[Reply(status=503)] * 3)
    download(urls=urls[0], network={"backoff_seconds": 0.03})
    gaps = [later.time - earlier.time for earlier, later in pairwise(server.requests)]
    assert all(gap >= least for gap, least in zip(gaps, (0.03, 0.06, 0.12), strict=True))


def test_a_host_that_is_down_is_not_asked_for_every_file(download, urls, silent_host):
    lost = [f"{silent_host}/lost-{number}" for number in range(40)]
    assert len(download(urls=lost + urls, min_success=0.1, network={"retries": 0})) == 6
    reasons = [link["reason"] for link in download.report["dead_links"]]
    assert 10 <= reasons.count("no connection (Connection refused)") <= 22
    assert sum(reason.startswith("not tried") for reason in reasons) >= 18


def test_the_user_agent_names_the_contact(download, server, urls):
    download(urls=urls[0], network={"contact": "ada@example.org"})
    assert " (ada@example.org) requests/" in server.requests[0].headers["User-Agent"]


@pytest.mark.parametrize("terminal", [False, True])
def test_progress_reaches_the_console(download, server, monkeypatch, terminal):
    reader, writer = pty.openpty() if terminal else os.pipe()
    monkeypatch.setenv(progress.CONSOLE_VARIABLE, str(writer))
    monkeypatch.setattr(progress, "TERMINAL_SECONDS" if terminal else "PLAIN_SECONDS", 0.1)
    server.default = Reply(delay=0.3)
    with ThreadPoolExecutor() as pool, os.fdopen(reader, "rb", buffering=0) as console:
        job = pool.submit(download, **services.legacy_dump(server, b"x" * 5000))
        job.add_done_callback(lambda _: job.exception() and os.write(writer, b"1 of 1 files: failed\n"))
        shown = b""
        while not (b"1 of 1 files" in shown and shown.endswith(b"\n")):
            shown += console.read(4096)
    os.close(writer)
    assert b"download web: 1 of 1 files, 5.0 kB of 5.0 kB" in shown
    assert shown.startswith(b"\r") == (b"\x1b" in shown) == terminal
