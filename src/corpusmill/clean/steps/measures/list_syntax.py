"""The entries on a line of a block list: plain domains and URLs, a hosts file, or Adblock's syntax."""

import ipaddress
import re

_COMMENT = re.compile(r"!|\[[^\]]*\]$|#(?![#@?$%]\S)|#{3,}\W*$|$")
#: Exceptions, and rules that hide elements or inject scripts.
_NO_BLOCK = re.compile(r"@@|[^\s/|]*(#@?[?$%]{0,2}#|\$@?\$)")
_ANCHORED = re.compile(r"\|\|?(?P<address>[^$|^]+)(?:\^?\|?|\^\*)(?:\$(?P<options>.*))?")
#: Any other option limits a rule to some requests or some sites, so it says nothing about a page.
_WHOLE_PAGE_OPTIONS = {"", "all", "doc", "document", "important"}
_HOST = r"[\w-]+(?:\.[\w-]+)*\.?"
_ADDRESS = re.compile(
    rf"(?:[a-z][a-z0-9+.-]*://|//)?(?:[^/?#@]*@)?(?:\*?\.)?(?:{_HOST}|\[[0-9a-f:.]+\])(?::\d+)?(?:[/?#][^*^|]*)?",
    re.IGNORECASE,
)


def entries_on(line: str) -> list[str] | None:
    """A line's entries. Empty for a comment, and `None` for a line that blocks no domain or URL."""
    line = line.strip()
    if _COMMENT.match(line):
        return []
    if _NO_BLOCK.match(line):
        return None
    words = _rule(line) if line.startswith("|") else _words(line)
    return [word for word in words if _is_address(word)] or None


def _rule(line: str) -> list[str]:
    rule = _ANCHORED.fullmatch(line)
    if not rule or not _WHOLE_PAGE_OPTIONS.issuperset((rule["options"] or "").split(",")):
        return []
    address = rule["address"].removesuffix("*") if "/" in rule["address"] else rule["address"]
    # `||ads.` is the beginning of a name.
    return [] if address.endswith(".") else [address]


def _words(line: str) -> list[str]:
    """The words of a line that may be addresses. Beside others, only those with a dot are."""
    words = re.sub(r"\s#.*", "", line).split()
    if len(words) == 1:
        is_inside_a_name = words[0].startswith(".") and words[0].endswith(".")
        return [] if is_inside_a_name else words
    return [word for word in words[_is_ip(words[0]) :] if "." in word]


def _is_address(word: str) -> bool:
    # `\w` lacks the vowel signs of many scripts.
    return bool(_ADDRESS.fullmatch(word if word.isascii() else re.sub(r"[^\0-\x7f]", "a", word)))


def _is_ip(word: str) -> bool:
    try:
        return word in ("0.0.0.0", "127.0.0.1") or bool(ipaddress.ip_address(word))
    except ValueError:
        return False
