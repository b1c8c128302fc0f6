"""The regexes that cut text into words before byte-level BPE: the named ones, and the checks on a user's own."""

import re
import string

GPT2 = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
#: In Llama 3's spelling, since gigatoken runs only the patterns that it knows to the letter.
GPT4 = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
O200K = (
    r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
    r"|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
NAMED = {"gpt2": GPT2, "gpt4": GPT4, "o200k": O200K}

#: `tokenizers` would misread the `{1,3}+` and the `$` of this one.
_TIKTOKEN_GPT4 = (
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+"
    r"|\s++$|\s*[\r\n]|\s+(?!\S)|\s"
)
#: The same as `tokenizers` needs it. Unlike `GPT4`, it keeps the white space that ends a text in one word.
GPT4_WITH_WHOLE_END = GPT4.replace(r"|\s*[\r\n]+", r"|\s+\z|\s*[\r\n]+")

#: As people paste them from tiktoken's releases.
_SPELLINGS = {
    GPT2: "gpt2",
    r"'(?:[sdmt]|ll|ve|re)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+": "gpt2",
    r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s": "gpt2",
    _TIKTOKEN_GPT4: "gpt4",
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]++[\r\n]*"
    r"|\s*[\r\n]|\s+(?!\S)|\s+": GPT4,
    O200K: "o200k",
}
_ALIASES = {"r50k": "gpt2", "p50k": "gpt2", "cl100k": "gpt4", "gpt4o": "o200k"}
_LIKE_A_NAME = re.compile(r"[\w ./-]*")
_PROSE = "the mill by the river grinds the wheat of the valley"
_PROBES = (
    *(_PROSE, "It's 1234567.89 o'clock, WE'LL say: camelCase snake_case!\n\n", "a  b   \n \n\tc \r\n  d\ne  "),
    *("café cafe\u0301 река 河。ひらがな हिन्दी ٣ 🙂 €5 “a”—b\xa0c\u3000d", string.punctuation, "\x00", "\x1b"),
    *(string.ascii_letters, " ", "\n", "a", "7", "'"),
)


def checked_pattern(written: str) -> str:
    """A key of `NAMED`, or a regex that is fit for use. Raises `ValueError`."""
    pattern = written.removesuffix("\n")  # YAML's `|` and `>` add one.
    if _LIKE_A_NAME.fullmatch(pattern):
        return _name(pattern)
    if pattern in _SPELLINGS:
        return _SPELLINGS[pattern]
    _require_valid(pattern)
    for text in _PROBES:
        _require_whole(pattern, text)
        _require_one_reading(pattern, text)
    return pattern


def regex_of(pattern: str) -> str:
    return NAMED.get(pattern, pattern)


def spans_words(pattern: str) -> bool:
    return any(len(piece.split()) > 1 for piece in _split(regex_of(pattern), _PROSE, "isolated"))


def _name(written: str) -> str:
    plain = re.sub(r"[\W_]", "", written.lower()).removesuffix("base")
    name = _ALIASES.get(plain, plain)
    if name not in NAMED:
        raise ValueError(f"{written!r} is not the name of a pattern. Write {', '.join(NAMED)} or a regex.")
    return name


def _split(pattern: str, text: str, behavior: str) -> list[str]:
    from tokenizers import Regex
    from tokenizers.pre_tokenizers import Split

    return [piece for piece, _ in Split(Regex(pattern), behavior).pre_tokenize_str(text)]


def _require_valid(pattern: str) -> None:
    import regex
    from tokenizers import Regex

    try:
        regex.compile(pattern)
        Regex(pattern)
    except Exception as error:  # `tokenizers` raises nothing narrower.
        raise ValueError(
            f"The regex cannot be used ({error}). Correct it. In YAML, put it in single quotes and write each ' twice."
        ) from None


def _require_whole(pattern: str, text: str) -> None:
    """Refuse a pattern that misses some text, which tiktoken would drop and `tokenizers` make one word of."""
    if left_out := _split(pattern, text, "removed"):
        raise ValueError(
            f"The regex has to match all text, and leaves out {left_out[0]!r} of {text!r}. Add alternatives for the "
            r"rest, such as `|\s+|\S` at its end. In YAML's single quotes, write each backslash once."
        )


def _require_one_reading(pattern: str, text: str) -> None:
    """Refuse a pattern that two engines read differently. Python's `regex` stands in for tiktoken's."""
    import regex

    meant = [match[0] for match in regex.finditer(pattern, text) if match[0]]
    if (found := _split(pattern, text, "isolated")) != meant:
        raise ValueError(
            f"The regex has two readings: `tokenizers` cuts {text!r} into {found}, and Python into {meant}. "
            r"Write `{1,3}` for `{1,3}+`, `\A` for `^` and `\z` for `$`."
        )
