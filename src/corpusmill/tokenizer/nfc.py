"""The reference's NFC, asked only about the words that it may change."""

import re
import unicodedata

from tokenizers import Tokenizer

#: Nothing combines with an ASCII character that follows it, so each such run is normalized by itself.
_RUN = re.compile(rb"[\x00-\x7f]?[\x80-\xff]+")


def is_composed(text: bytes) -> bool:
    """Whether it is in NFC. Python's Unicode is no older than the reference's, so what passes here passes there."""
    return text.isascii() or unicodedata.is_normalized("NFC", text.decode())


class Composer:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._normalize = tokenizer.normalizer.normalize_str
        added = tokenizer.get_added_tokens_decoder().values()
        self._tokens = [token.content.encode() for token in added if not token.special]

    def compose(self, text: bytes) -> bytes | None:
        """The text in NFC, or None if it has an added token. Some are matched before NFC, which can change them."""
        composed = _RUN.sub(self._compose_run, text)
        return None if any(token in text or token in composed for token in self._tokens) else composed

    def _compose_run(self, match: re.Match[bytes]) -> bytes:
        run = match[0]
        return run if is_composed(run) else str(self._normalize(run.decode())).encode()
