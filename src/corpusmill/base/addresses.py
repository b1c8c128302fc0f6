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

#: What follows the colon in `example.org:8080/a@b`, which is no login.
_PORT = r"(?:[\w-]*\.[\w.-]+|localhost|\[[\w:.]+\]):\d+(?![^\s/?#]*@)(?!\w)"
#: A password may hold anything, so a login reaches to the last `@`.
_TO_LAST_AT = r"\S{0,8000}@"
#: Any word but one like `password@host/path`, which ends the login.
_WORD = r"(?:[^\s@]*+|[^\s/]*+)"
#: Each has what stays as its first group. `Path` leaves one slash of the two, and people mistype both.
_LOGINS = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        # A name and a password, in which there may be a few spaces.
        rf"(\w\w:[/\\]++)(?!{_PORT})[^\s/\\?#:]*+:(?!\s)(?:{_WORD} ){{0,3}}{_TO_LAST_AT}",
        # A token in place of both.
        r"(\w\w:[/\\]++)[^\s/\\?#]+@",
        # A name and a password with no scheme before them.
        rf"((?<![\w.%+@-]))(?!{_PORT}|mailto:)[\w.%+@-]++:(?![/\\\s]){_TO_LAST_AT}",
    )
)
#: From the `?` or `#` to the end of the word, but for the punctuation of the sentence around it.
_QUERY = re.compile(r"""(?<!\S)([^\s?#]++)([?#]\S*?)(?=[.,:;'"`)\]>]{0,4}(?!\S))""")
#: In `zip://a.txt::https://host/a.zip`, which `fsspec` reads as a file within a file.
_CHAIN = re.compile(r"::(?=\w+://)")
_IDENTITY = re.compile(r"#identity=([0-9a-f]{24})$")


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
    if _IDENTITY.search(url):
        return _IDENTITY.sub("", url)
    if not is_http(url):
        links = (_without_login(link) for link in _CHAIN.split(url))
        return without_secrets("::".join(address for address, _ in links))
    address, query = _without_login(url)
    return f"{address}?{'&'.join(map(_masked, query))}" if query else address


def without_secrets(text: str) -> str:
    """Free text, with the logins and the secret queries of whatever looks like a URL masked. In doubt, it masks."""
    for login in _LOGINS if "@" in text else ():
        text = login.sub(rf"\1{HIDDEN}@", text)
    return _QUERY.sub(lambda found: found[1] + _masked_query(*found.groups()), text)


def _masked_query(address: str, query: str) -> str:
    # In a path or an object's key, `?` is a wildcard.
    is_link = re.search(r"https?:", address, re.IGNORECASE)
    return re.sub(r"(?<=[?#&])[^&#]+", lambda it: _masked(it[0]) if is_link or "=" in it[0] else it[0], query)


def identity(url: str) -> str:
    """A hash that is equal for two URLs that differ only in their login or signature."""
    if stated := _IDENTITY.search(url):
        return stated[1]
    address, query = _without_login(url)
    kept = [parameter for parameter in query if not _SIGNATURE.match(parameter)]
    return hashlib.sha256("\n".join([address, *kept]).encode()).hexdigest()[:24]


def stand_in(url: str) -> str:
    """A URL without secrets, which has this one's `identity` and is `shown` as it is. It may fetch nothing."""
    if _IDENTITY.search(url):
        return url
    public = shown(url)
    return (
        public if (shown(public), identity(public)) == (public, identity(url)) else f"{public}#identity={identity(url)}"
    )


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
