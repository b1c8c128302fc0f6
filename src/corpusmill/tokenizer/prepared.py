"""The copies of a BPE tokenizer that jobs load: one that gigatoken can run, and a compact one for the reference.

What gigatoken needs and the vocabulary lacks gets a stand-in: an id past the vocabulary's end, which is never output.
"""

from itertools import chain, count

import orjson
from tokenizers.pre_tokenizers import ByteLevel, Digits

from corpusmill.tokenizer.reference import Reference
from corpusmill.tokenizer.spec import Spec, is_byte_level, ordinary_tokens, steps
from corpusmill.tokenizer.split_patterns import GPT4, GPT4_WITH_WHOLE_END

#: The bytes that a vocabulary may lack, by their entries: controls, and those of no UTF-8 or only of planes 4 to 16.
RARE_BYTES = {
    **{chr(0x100 + byte): byte for byte in range(0x20) if byte not in b"\t\n\r"},
    "ġ": 0x7F,
    **{chr(byte): byte for byte in (0xC0, 0xC1, *range(0xF1, 0x100))},
}
_SINGLE_DIGITS = {"type": "Digits", "individual_digits": True}


def suits_gigatoken(spec: Spec) -> bool:
    model, normalizers = spec["model"], {step["type"] for step in steps(spec["normalizer"])}
    if model["type"] != "BPE" or model["continuing_subword_prefix"] or model["end_of_word_suffix"]:
        return False
    if any(token["lstrip"] or token["rstrip"] or token["single_word"] for token in ordinary_tokens(spec)):
        return False
    if _hides_a_token(spec):
        return False
    if is_byte_level(spec):
        complete = all(byte in model["vocab"] or byte in RARE_BYTES for byte in ByteLevel.alphabet())
        return complete and (not normalizers or spec["normalizer"]["type"] == "NFC")
    complete = model["byte_fallback"] and all(f"<0x{byte:02X}>" in model["vocab"] for byte in range(256))
    return bool(complete) and normalizers <= {"Prepend", "Replace"}


def _hides_a_token(spec: Spec) -> bool:
    """The reference matches a special token before it treats it as text, and so misses one that begins inside it."""
    special = [token["content"] for token in spec["added_tokens"] if token["special"]]
    tails = {content[start:] for content in special for start in range(1, len(content))}
    ordinary = [token["content"] for token in ordinary_tokens(spec) if not token["normalized"]]
    heads = {content[:stop] for content in ordinary for stop in range(1, len(content))}
    return bool(tails & heads) or any(content in whole for content in ordinary for whole in special)


def for_gigatoken(spec: Spec, reference: Reference, vocab_size: int) -> bytes:
    """The definition for gigatoken: without special tokens, so that they stay text, and without NFC."""
    spec = spec | {"added_tokens": ordinary_tokens(spec)}
    if not is_byte_level(spec):
        return orjson.dumps(spec)
    stand_ins, vocab = count(vocab_size), spec["model"]["vocab"]
    fillers = {entry: next(stand_ins) for entry in RARE_BYTES if entry not in vocab}
    spec |= {"normalizer": None, "model": spec["model"] | {"vocab": vocab | fillers}}
    first, *others = steps(spec["pre_tokenizer"])
    if first.get("pattern") == {"Regex": GPT4_WITH_WHOLE_END}:
        # The few texts that this cuts otherwise go to the reference.
        respelt = first | {"pattern": {"Regex": GPT4}}
        spec["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": [respelt, *others]}
    if first == _SINGLE_DIGITS:
        # gigatoken has no such step, but it isolates added tokens in the same way.
        spec["pre_tokenizer"] = others[0] if len(others) == 1 else {"type": "Sequence", "pretokenizers": others}
        taken = {token["content"] for token in spec["added_tokens"]}
        numerals = [numeral for numeral in _numerals() if numeral not in taken]
        for numeral, ids in zip(numerals, reference.ids([numeral.encode() for numeral in numerals]), strict=True):
            spec["added_tokens"].append(_added_token(numeral, ids[0] if len(ids) == 1 else next(stand_ins)))
    return orjson.dumps(spec)


def _numerals() -> list[str]:
    """The characters that the reference's `Digits` isolates. Unicode has none past its second plane."""
    parted = " ".join(map(chr, chain(range(0xD800), range(0xE000, 0x20000))))
    pieces = Digits(individual_digits=True).pre_tokenize_str(parted)
    return [piece for piece, _ in pieces if " " not in piece]


def _added_token(content: str, token_id: int) -> Spec:
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized", "special"), False)
    return {"id": token_id, "content": content, **flags}


def for_reference(spec: Spec) -> bytes:
    """The definition with each merge as one string, which loads in two thirds of the time and half the memory."""
    merges = [f"{left} {right}" for left, right in spec["model"]["merges"]]
    if any(merge.count(" ") > 1 or merge.startswith("#version") for merge in merges):
        return orjson.dumps(spec)  # That form would be misread.
    return orjson.dumps(spec | {"model": spec["model"] | {"merges": merges}})
