"""Questions about a tokenizer's structure, as its `tokenizer.json` gives it."""

from typing import Any

#: The contents of a `tokenizer.json`, or of one of its sections.
Spec = dict[str, Any]
#: What SentencePiece's pieces have for a space.
SPACE = "▁"
#: The words of our own Unigram vocabularies that have runs of spaces.
WORD_AFTER_SPACES = " +[^ ]*"


def steps(section: Spec | None) -> list[Spec]:
    """A normalizer or pre-tokenizer as a flat list."""
    if section is None:
        return []
    if section["type"] != "Sequence":
        return [section]
    members = section["normalizers" if "normalizers" in section else "pretokenizers"]
    return [step for member in members for step in steps(member)]


def is_byte_level(spec: Spec) -> bool:
    return any(step["type"] == "ByteLevel" for step in steps(spec["pre_tokenizer"]))


def ordinary_tokens(spec: Spec) -> list[Spec]:
    """The added tokens that are matched in the text."""
    return [token for token in spec["added_tokens"] if not token["special"]]


def outline(spec: Spec) -> str:
    parts = [step["type"] for step in (*steps(spec["normalizer"]), *steps(spec["pre_tokenizer"]), spec["model"])]
    return ", ".join([*parts, "added tokens"] if ordinary_tokens(spec) else parts)
