"""Byte-level BPE, as in GPT-2."""

from collections.abc import Iterable, Sequence

from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers

from corpusmill.tokenizer.folder import Bundle
from corpusmill.tokenizer.rules import TextRules
from corpusmill.tokenizer.split_patterns import GPT2, O200K

END_OF_TEXT = "<|endoftext|>"
BYTES = 256

#: Keeps combining marks in their words, where GPT-2's pattern cuts Indic and Thai words at every vowel sign, and
#: splits digits. It is Qwen 3.5's, to the letter, since gigatoken runs only the patterns that it knows.
MARKS_AND_DIGITS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?[\p{L}\p{M}]+|\p{N}| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
#: The same with up to three digits together: the pattern of OpenAI's o200k, which also cuts camelCase.
MARKS = O200K


def build(model: models.BPE, pattern: str | None = None, *, prefix_space: bool = False) -> Bundle:
    """The tokenizer of a model. Without a `pattern`, words are split as GPT-2 does."""
    tokenizer = Tokenizer(model)
    pattern = pattern or GPT2
    as_bytes = pre_tokenizers.ByteLevel(add_prefix_space=prefix_space, use_regex=pattern == GPT2)
    tokenizer.pre_tokenizer = as_bytes
    if pattern != GPT2:
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.Split(Regex(pattern), "isolated"), as_bytes])
    tokenizer.decoder = decoders.ByteLevel()
    return Bundle(tokenizer)


def learn(texts: Iterable[str], first: Sequence[str], size: int, rules: TextRules, pattern: str | None) -> Bundle:
    bundle = build(models.BPE(), pattern)
    if steps := rules.plain_steps():
        bundle.tokenizer.normalizer = normalizers.Sequence(steps)
    trainer = trainers.BpeTrainer(
        vocab_size=size,
        special_tokens=list(first),
        # All bytes, seen or not: otherwise the others would silently vanish from encoded text.
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    bundle.tokenizer.train_from_iterator(texts, trainer)
    return bundle
