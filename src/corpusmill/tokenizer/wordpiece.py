"""WordPiece: a BERT tokenizer from a vocabulary, and vocabularies by training or from SentencePiece."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from corpusmill.base.text.languages import DOTLESS_I
from corpusmill.base.text.scripts import UNSPACED_BLOCKS
from corpusmill.tokenizer.folder import Bundle, unused_names
from corpusmill.tokenizer.long_words import MAX_CLAUSE_CHARS, MAX_WORD_CHARS, long_run_pattern
from corpusmill.tokenizer.rules import TextRules, first_set
from corpusmill.tokenizer.settings import TextSettings, TokenSettings

PREFIX = "##"
_UNSPACED = re.compile(f"[{UNSPACED_BLOCKS}]")
_MARKER = re.compile(r"\[.+\]|<.+>")


def reserved(settings: TokenSettings) -> list[str]:
    """The first entries of a new vocabulary, in BERT's order."""
    own = [*settings.special_tokens, *filter(None, [settings.eod_token])]
    return list(
        dict.fromkeys(["[PAD]", *unused_names(settings.unused_tokens), "[UNK]", "[CLS]", "[SEP]", "[MASK]", *own])
    )


def build(tokens: Sequence[str], rules: TextRules, *, split_digits: bool = False, is_new: bool = False) -> Bundle:
    """The tokenizer of these tokens, in their order. One that `is_new` need not give the ids of BERT's own code."""
    vocab = {token: index for index, token in enumerate(tokens)}
    longest = MAX_WORD_CHARS if rules.split_cjk else MAX_CLAUSE_CHARS
    tokenizer = Tokenizer(models.WordPiece(vocab, unk_token="[UNK]", max_input_chars_per_word=longest))
    tokenizer.normalizer = rules.bert_normalizer()
    steps: list[pre_tokenizers.PreTokenizer] = [pre_tokenizers.BertPreTokenizer()]
    if split_digits:
        steps.append(pre_tokenizers.Digits(individual_digits=True))
    if is_new and any(map(_UNSPACED.search, tokens)):
        steps.append(pre_tokenizers.Split(Regex(long_run_pattern(longest)), "isolated"))
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(steps) if steps[1:] else steps[0]
    tokenizer.decoder = decoders.WordPiece(PREFIX)
    if "[CLS]" in vocab and "[SEP]" in vocab:
        tokenizer.post_processor = processors.BertProcessing(("[SEP]", vocab["[SEP]"]), ("[CLS]", vocab["[CLS]"]))
    return Bundle(tokenizer)


def rules_for(
    tokens: Iterable[str], settings: TextSettings, saved: Mapping[str, Any], language: str | None
) -> TextRules:
    """The rules for a bare vocabulary: the user's, else those `saved` beside it, else what its entries suggest."""
    chars = {char for token in tokens if not _MARKER.fullmatch(token) for char in token}
    # Hangul syllables and some symbols decompose too, but an accent is a nonspacing mark.
    accents = any(unicodedata.category(part) == "Mn" for part in unicodedata.normalize("NFD", "".join(chars)))
    lowercase = first_set(settings.lowercase, saved.get("do_lower_case"), all(char == char.lower() for char in chars))
    strip = first_set(settings.strip_accents, saved.get("strip_accents"), lowercase and not accents)
    split_cjk = first_set(settings.split_cjk, saved.get("tokenize_chinese_chars"), True)
    return TextRules(lowercase, strip, split_cjk, lowercase and accents and language in DOTLESS_I)


def from_pieces(pieces: Sequence[str], first: Sequence[str]) -> list[str]:
    """A BERT vocabulary from the ordinary pieces of a SentencePiece model, which mark the starts of words instead."""
    tokens = list(first)
    for piece in pieces:
        text = piece.removeprefix("▁")
        if text and "▁" not in text and not any(char.isspace() for char in text):
            tokens.append(text if piece.startswith("▁") else PREFIX + text)
    # WordPiece gives up on a whole word that holds one character in a form that it lacks.
    chars = sorted({char for piece in pieces for char in piece if char != "▁" and not char.isspace()})
    return list(dict.fromkeys([*tokens, *chars, *(PREFIX + char for char in chars)]))


def alphabet(counts: Mapping[str, int], coverage: float, empty: Tokenizer) -> list[str]:
    """The commonest characters after normalization, then the `##` forms of those that can continue a word."""
    normal: Counter[str] = Counter()
    for char, number in counts.items():
        for part in "".join(empty.normalizer.normalize_str(char).split()):
            normal[part] += number
    kept, missing = [], normal.total() * coverage
    for char, number in sorted(normal.items(), key=lambda entry: (-entry[1], entry[0])):
        if missing > 0:
            kept.append(char)
        missing -= number
    kept.sort()

    def continues(char: str) -> bool:
        return len(empty.pre_tokenizer.pre_tokenize_str(empty.normalizer.normalize_str("a" + char))) == 1

    return kept + [PREFIX + char for char in kept if continues(char)]


def learn(texts: Iterable[str], empty: Tokenizer, first: Sequence[str], letters: Sequence[str], size: int) -> list[str]:
    """The entries of a vocabulary of at most `size`. `empty` brings the text rules and is used up."""
    chars = [letter for letter in letters if len(letter) == 1]
    trainer = trainers.WordPieceTrainer(
        vocab_size=size,
        # The trainer numbers the ## forms in hash order and breaks ties by those numbers, unless they come first.
        special_tokens=[*first, *letters],
        initial_alphabet=chars,
        limit_alphabet=len(chars),
        show_progress=False,
    )
    empty.train_from_iterator(texts, trainer)
    vocab = empty.get_vocab(with_added_tokens=False)
    return sorted(vocab, key=vocab.__getitem__)
