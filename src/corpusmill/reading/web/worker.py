"""The process behind `PageExtractor`: worker.py LIBRARY SECONDS BYTES. It imports nothing of corpusmill."""

import os
import pickle
import resource
import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress

from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.encoding import bytes_to_str, detect_encoding, map_encoding_to_html5
from resiliparse.parse.html import HTMLTree

#: From a page to its main text and its title.
Extractor = Callable[[str], tuple[str | None, str | None]]
_TITLE_CHARS = 500


def with_resiliparse() -> Extractor:
    def extract(html: str) -> tuple[str | None, str | None]:
        tree = HTMLTree.parse(html)
        text = extract_plain_text(tree, main_content=True, alt_texts=False, list_bullets=False, comments=False)
        return text, tree.title

    return extract


def with_trafilatura() -> Extractor:
    with warnings.catch_warnings(action="ignore"):  # It warns about proxies, though it fetches nothing here.
        import trafilatura

    def extract(html: str) -> tuple[str | None, str | None]:
        if (tree := trafilatura.load_html(html)) is None:
            return None, None
        title = tree.findtext("head/title")
        return trafilatura.extract(tree, include_comments=False, favor_precision=True), title

    return extract


def _requests() -> Iterator[tuple[bytes, str]]:
    with suppress(EOFError):
        while True:
            yield from pickle.load(sys.stdin.buffer)


def main(library: str, seconds: str, most_bytes: str) -> None:
    # Whatever a library prints must not reach the pipe.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    extract = with_trafilatura() if library == "trafilatura" else with_resiliparse()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # A lower limit is in force, or macOS refuses.
        resource.setrlimit(resource.RLIMIT_DATA, (int(most_bytes), int(most_bytes)))
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    # What fails on any page is the installation's fault, and must show before the greeting.
    extract("<html><body><p>A first page.</p></body></html>")
    replies.write(b"+")
    replies.flush()
    for page, charset in _requests():
        signal.setitimer(signal.ITIMER_PROF, float(seconds))
        try:
            encoding = map_encoding_to_html5(charset, False) or detect_encoding(page, from_html_meta=True) or "utf-8"
            text, title = extract(bytes_to_str(page, encoding, "replace", ()))
        except Exception as error:  # The parsers report a lack of memory or of stack in many ways.
            print(f"{library} gave up on a page: {type(error).__name__}", file=sys.stderr, flush=True)
            os.abort()
        signal.setitimer(signal.ITIMER_PROF, 0)
        pickle.dump(((text or "").strip().encode(), " ".join((title or "")[:_TITLE_CHARS].split())), replies)
        replies.flush()


if __name__ == "__main__":
    main(*sys.argv[1:])
