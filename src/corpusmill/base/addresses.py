"""URLs: checking them, telling them apart, and showing them without their secrets."""

import hashlib
import re
from urllib.parse import urlsplit

HIDDEN = "***"
_SECRET_NAME = re.compile(r"token|key|sig|secret|auth|pass|pwd|cred|session|code", re.IGNORECASE)
#: A query value this long may be a token under any name.
_SECRET_LENGTH = 12
#: The parameters of a presigned link. They change each time it is renewed, while the file stays the same.
_SIGNATURE = re.compile(r"(x-amz-[\w-]+|x-goog-[\w-]+|signature|expires|awsaccesskeyid|key-pair-id)=", re.IGNORECASE)


def is_http(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))


def check_url(url: str) -> str:
    """The URL without surrounding space. Raises `ValueError` unless it could name a remote file."""
    url = url.strip()
    if not re.match(r"[A-Za-z][\w+.-]*://.", url):
        raise ValueError(f"{shown(url)!r} is no URL. Start it with https://, or list a local file under `paths`.")
    try:
        parts = urlsplit(url)
        usable = not is_http(url) or (parts.hostname and parts.port != 0)
    except ValueError:
        usable = False
    if not usable:
        # The URL is not repeated: a password that holds `/` or `#` is the usual cause, and cannot be told from a path.
        raise ValueError("A URL has no usable host or port. In a password, write / as %2F, ? as %3F and # as %23.")
    return url


def host_of(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[2].lower()


def shown(url: str) -> str:
    """The URL as logs, receipts and reports may hold it."""
    address, query = _without_login(url)
    return f"{address}?{'&'.join(map(_masked, query))}" if query else address


def identity(url: str) -> str:
    """Equal for two URLs that differ only in their login or signature."""
    address, query = _without_login(url)
    kept = [parameter for parameter in query if not _SIGNATURE.match(parameter)]
    return hashlib.sha256("\n".join([address, *kept]).encode()).hexdigest()[:24]


def _without_login(url: str) -> tuple[str, list[str]]:
    url = re.sub(r"^([\w+.-]+://)?[^/?#]*@", r"\1", url)
    if "://" in url and not is_http(url):
        return url, []  # In an object's key, `?` and `#` are ordinary.
    address, _, query = url.partition("#")[0].partition("?")
    return address, query.split("&") if query else []


def _masked(parameter: str) -> str:
    name, equals, value = parameter.partition("=")
    if not equals or not value.strip("="):
        return HIDDEN if len(parameter) >= _SECRET_LENGTH else parameter
    return f"{name}={HIDDEN}" if _SECRET_NAME.search(name) or len(value) >= _SECRET_LENGTH else parameter
