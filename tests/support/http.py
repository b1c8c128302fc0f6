"""A file server on loopback that can misbehave the way real ones do.

with FileServer({"/books/11.txt": b"..."}) as server:
    server.script("/books/11.txt", Reply(status=503), Reply(cut=100))  # Later requests are served properly.
    url = server.url("/books/11.txt")
"""

import hashlib
import html
import ssl
import threading
import time
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit


@dataclass(frozen=True)
class Reply:
    """How to answer one request. The default serves the file properly."""

    status: int | None = None
    #: Served in place of the file.
    body: bytes | None = None
    #: Headers to add or replace. `None` leaves one out.
    headers: dict = field(default_factory=dict)
    #: Close the connection after this many bytes of the body.
    cut: int | None = None
    #: Close the connection without a word.
    hang_up: bool = False
    #: Seconds to wait before answering.
    delay: float = 0
    ignore_range: bool = False
    ignore_if_range: bool = False


@dataclass(frozen=True)
class Request:
    path: str
    #: As sent: with the query, and a whole URL if the client took the server for a proxy.
    target: str
    headers: Message
    time: float


class FileServer:
    """Serves `files` (path to bytes or `Path`) with ETags, ranges and HTML folder listings, and records `requests`."""

    def __init__(self, files=None, certificate=None):
        """With a `certificate` of trustme's, it speaks TLS."""
        self.files = dict(files or {})
        self.requests = []
        #: The reply to every request that has no scripted one.
        self.default = Reply()
        #: Gives a request a reply before any other, or `None`.
        self.rule = lambda request: None
        #: A request that finds so many waiting gets `busy`.
        self.connections, self.busy = None, Reply(status=429)
        #: The most requests that were waiting for their answer at one time, and how many got `busy`.
        self.most_at_once = self.refused = 0
        self._waiting = 0
        self._scripts = defaultdict(deque)
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        self.port, self._scheme = self._server.server_port, "https" if certificate else "http"
        if certificate:
            certificate.configure_cert(context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER))
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def url(self, path=""):
        return f"{self._scheme}://127.0.0.1:{self.port}{path}"

    def script(self, path, *replies):
        """Answer the next requests for `path` with `replies`, in order."""
        self._scripts[path].extend(replies)

    def asked(self, path):
        return [request for request in self.requests if request.path == path]

    def _receive(self, request):
        with self._lock:
            self.requests.append(request)
            if self._waiting == self.connections:
                self.refused += 1
                return self.busy
            script = self._scripts[request.path]
            reply = self.rule(request) or (script.popleft() if script else self.default)
            self._waiting += 1
            self.most_at_once = max(self.most_at_once, self._waiting)
        time.sleep(reply.delay)
        with self._lock:
            self._waiting -= 1
        return reply

    def _content(self, path):
        if path in self.files:
            content = self.files[path]
            return content.read_bytes() if isinstance(content, Path) else content
        below = [name.removeprefix(path).partition("/") for name in self.files if name.startswith(path)]
        if not path.endswith("/") or not below:
            return None
        entries = sorted({html.escape(first + slash) for first, slash, _ in below})
        links = "\n".join(f'<a href="{entry}">{entry}</a>' for entry in ["../", *entries])
        return f"<html><body><pre>{links}</pre></body></html>".encode()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        owner, path = self.server.owner, unquote(urlsplit(self.path).path)
        reply = owner._receive(Request(path, self.path, self.headers, time.time()))
        if reply.hang_up:
            self.close_connection = True
            return
        status, headers, body = self._answer(reply, owner._content(path) if reply.body is None else reply.body)
        headers = {"Content-Length": len(body)} | headers | reply.headers
        self.send_response(status)
        for name, value in headers.items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[: reply.cut])
        if reply.cut is not None or headers["Content-Length"] is None:
            self.close_connection = True

    do_HEAD = do_GET

    def _answer(self, reply, content):
        if reply.status or content is None:
            page = b"<html><body>Sorry.</body></html>" if reply.body is None else reply.body
            return reply.status or 404, {"Content-Type": "text/html"}, page
        headers = {"Content-Type": "application/octet-stream", "ETag": f'"{hashlib.sha1(content).hexdigest()}"'}
        validators = (None, headers["ETag"], reply.headers.get("Last-Modified"))
        unchanged = reply.ignore_if_range or self.headers["If-Range"] in validators
        if not self.headers["Range"] or reply.ignore_range or not unchanged:
            return 200, headers, content
        start = int(self.headers["Range"].removeprefix("bytes=").partition("-")[0])
        if start >= len(content):
            return 416, {"Content-Range": f"bytes */{len(content)}"}, b""
        return 206, headers | {"Content-Range": f"bytes {start}-{len(content) - 1}/{len(content)}"}, content[start:]

    def log_message(self, *_):
        pass
