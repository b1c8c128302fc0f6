"""One file from several, by streaming."""

from collections.abc import Sequence
from pathlib import Path

from corpusmill.base.integrity import CheckedFile
from corpusmill.outputs.common.facts import TokenFileFacts


def join_files(parts: Sequence[Path], whole: Path) -> None:
    with whole.open("wb") as target:
        for part in parts:
            with CheckedFile(part) as file:
                while block := file.read_buffer(1 << 18):
                    target.write(block)
        print(f"joined {len(parts):,} files, {target.tell():,} bytes")


def joined_facts(parts: Sequence[TokenFileFacts]) -> TokenFileFacts:
    first, tokens = parts[0], sum(part.tokens for part in parts)
    return TokenFileFacts(first.dtype, first.eod_id, tokens=tokens, vocab_size=first.vocab_size)
