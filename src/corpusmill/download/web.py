"""One HTTP request, with every way in which it fails turned into a `Failure`."""

import re
import ssl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from http.client import responses

import requests
import urllib3
from requests.adapters import HTTPAdapter

from corpusmill.base.versions import version_of
from corpusmill.download.remote import CHUNK_BYTES, Body, Dead, Failure, Stale, Unreachable
from corpusmill.download.settings import Network


def user_agent(network: Network) -> str:
    """Our User-Agent, in the form that Wikimedia's policy asks for."""
    contact = network.contact or "corpus downloader; no contact given"
    return f"corpusmill/{version_of('corpusmill')} ({contact}) requests/{requests.__version__}"


class Web:
    def __init__(self, network: Network) -> None:
        self._timeout = network.timeout_seconds
        # Ranges and checksums count the bytes of the file itself, not those of a compressed transfer.
        self._headers = {"User-Agent": user_agent(network), "Accept-Encoding": "identity"}
        self._connections = HTTPAdapter(pool_maxsize=network.connections)

    @contextmanager
    def open(self, url: str, start: int, version: str | None, headers: Mapping[str, str]) -> Iterator[Body]:
        """The file from `start` on if it is still at `version` and the server can resume; otherwise all of it."""
        resume = {"Range": f"bytes={start}-"} | ({"If-Range": version} if version else {}) if start else {}
        # Threads can share a pool of connections, but not a session's cookies.
        session = requests.Session()
        session.mount("http://", self._connections)
        session.mount("https://", self._connections)
        with _explained():
            response = session.get(
                url, headers={**self._headers, **headers, **resume}, stream=True, timeout=self._timeout
            )
        with response:
            yield _body(response, start, version)


def _body(response: requests.Response, start: int, version: str | None) -> Body:
    headers, status = response.headers, response.status_code
    if status == 416 and start:
        raise Stale("the file is no longer than the part already fetched")
    if status not in (200, 203, 206):
        raise refusal(status, headers)
    encoding = headers.get("Content-Encoding", "identity").lower()
    if encoding in ("br", "deflate", "compress"):
        raise Dead(f"sent in the encoding {encoding}, which was not asked for")
    etag = headers.get("ETag", "")
    current = etag if etag and not etag.startswith("W/") else headers.get("Last-Modified")
    size = response.raw.length_remaining
    if status == 206:
        span = re.fullmatch(r"bytes (\d+)-\d+/(\d+)", headers.get("Content-Range", ""))
        if not span or int(span[1]) != start:
            raise Stale("the server sent another range than was asked for")
        if start and version and current and current != version:  # Some servers ignore If-Range.
            raise Stale("the file changed on the server")
        size, current = int(span[2]), current or version
    return Body(
        _chunks(response),
        start=start if status == 206 else 0,
        size=size,
        version=current,
        content_type=headers.get("Content-Type", "").lower(),
        gzipped="gzip" in encoding,
        delimited=size is not None or response.raw.chunked,
    )


def _chunks(response: requests.Response) -> Iterator[bytes]:
    with _explained():
        # `read1` hands over what has arrived, so that a broken connection loses none of it.
        while chunk := response.raw.read1(CHUNK_BYTES, decode_content=False):
            yield chunk


def refusal(status: int, headers: Mapping[str, str]) -> Failure:
    reason = f"HTTP {status} {responses.get(status, '')}".strip()
    if status < 500 and status not in (408, 425, 429):
        return Dead(reason, status=status)
    wait = None
    if reset := re.search(r"\bt=(\d+)", headers.get("RateLimit", "")):  # Hugging Face's form.
        wait = float(reset[1]) if status == 429 else None
    with suppress(KeyError, urllib3.exceptions.InvalidHeader):
        wait = urllib3.Retry().parse_retry_after(headers["Retry-After"])
    return Failure(reason, status=status, wait_seconds=wait)


@contextmanager
def _explained() -> Iterator[None]:
    """The libraries' own messages quote the URL and the proxy with their secrets, so none is passed on."""
    try:
        yield
    except requests.exceptions.SSLError as error:
        raise Unreachable(f"TLS failed ({root_cause(error)})") from None
    except requests.exceptions.ProxyError as error:
        raise Unreachable(f"the proxy failed ({root_cause(error)})") from None
    except requests.ConnectTimeout:
        raise Unreachable("timed out while connecting") from None
    except (requests.Timeout, urllib3.exceptions.TimeoutError):
        raise Failure("timed out") from None
    except requests.ConnectionError as error:
        if isinstance(error.args[0], urllib3.exceptions.ProtocolError):
            raise Failure("the server closed the connection without an answer") from None
        raise Unreachable(f"no connection ({root_cause(error)})") from None
    except requests.TooManyRedirects:
        raise Dead("redirects without end") from None
    except ValueError as error:
        raise Dead(f"the address, a redirect or the proxy setting is unusable ({type(error).__name__})") from None
    except (requests.RequestException, urllib3.exceptions.HTTPError):
        raise Failure("the connection broke off") from None


def root_cause(error: BaseException) -> str:
    """What the operating system said, such as `Connection refused`."""
    while cause := error.__cause__ or error.__context__:
        error = cause
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"{error.verify_message}; for a private authority, name its file in REQUESTS_CA_BUNDLE"
    return getattr(error, "strerror", None) or type(error).__name__
