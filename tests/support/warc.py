"""Small web pages, and WARC records that hold them."""

import gzip

SENTENCE = "The miller of {} rose before dawn to open the sluice, and the old wheel began to turn with the river."


def page(name="Ashby", head=""):
    body = f"<nav><a href=/>Home</a></nav><article><p>{SENTENCE.format(name)}</p></article><footer>Imprint</footer>"
    return f"<!DOCTYPE html><html><head>{head}<title>{name} mill</title></head><body>{body}</body></html>"


def record(
    block, kind="response", url="https://example.org/", content_type="application/http; msgtype=response", more=""
):
    headers = f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {url}\r\nContent-Type: {content_type}\r\n{more}"
    return f"{headers}Content-Length: {len(block)}\r\n\r\n".encode() + block + b"\r\n\r\n"


def response(body, status="200 OK", content_type="text/html; charset=utf-8", http="", **settings):
    head = f"HTTP/1.1 {status}\r\n" + (f"Content-Type: {content_type}\r\n" if content_type else "") + f"{http}\r\n"
    return record(head.encode() + (body.encode() if isinstance(body, str) else body), **settings)


def packed(records):
    """As crawlers write them, with a gzip member for each."""
    return b"".join(gzip.compress(each, 1, mtime=0) for each in records)
