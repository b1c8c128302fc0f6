"""SentencePiece models: training them, and saying the same in a `tokenizer.json`."""

import io
import re
import string
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from sentencepiece import SentencePieceTrainer
from sentencepiece.sentencepiece_model_pb2 import ModelProto  # type: ignore[attr-defined]
from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers

from corpusmill.errors import UserError
from corpusmill.tokenizer.folder import Bundle, mark_special
from corpusmill.tokenizer.spec import SPACE, WORD_AFTER_SPACES

#: SentencePiece reads a ▁ in the text as a space. Models trained here spell it as this noncharacter, and so keep it.
ESCAPED_SPACE = "\ufdd0"
#: `tokenizers` looks for control and byte pieces in the text like any others. With this score, spelling them out wins.
NEVER = -10_000.0
#: A trained model has these whatever its sample holds, so that it can spell out every special token.
ALWAYS = string.ascii_letters + string.digits + string.punctuation + "\n"
OWN_TOKENS = ("<unk>", "<s>", "</s>")

Model = Any
_Piece = ModelProto.SentencePiece


def parse(data: bytes) -> Model:
    return ModelProto.FromString(data)


def ordinary_pieces(model: Model) -> list[str]:
    return [piece.piece for piece in model.pieces if piece.type in (_Piece.NORMAL, _Piece.USER_DEFINED)]


def learn(
    texts: Iterable[str],
    kind: str,
    size: int,
    control: Sequence[str],
    coverage: float,
    *,
    split_digits: bool,
    indents: bool,
) -> bytes:
    """A lossless model of at most `size` pieces. With `indents`, runs of spaces get some."""
    model = io.BytesIO()
    # The model records each option that is given.
    spaces: dict[str, Any] = {"allow_whitespace_only_pieces": True} if indents else {}
    required = "".join(sorted(set(ALWAYS + "".join(control))))
    SentencePieceTrainer.train(
        sentence_iterator=chain([required], (text.replace(SPACE, ESCAPED_SPACE) for text in texts)),
        model_writer=model,
        model_type=kind,
        vocab_size=size,
        hard_vocab_limit=False,
        control_symbols=list(control),
        required_chars=required,
        character_coverage=coverage,
        byte_fallback=True,
        split_digits=split_digits,
        **spaces,
        normalization_rule_name="identity",
        add_dummy_prefix=False,
        remove_extra_whitespaces=False,
        # The trainer skips longer texts. The sample's passages are far shorter, also after normalization.
        max_sentence_length=60_000,
        # Unigram's sums, and with them its pieces, change with the number of threads.
        num_threads=1,
        minloglevel=2,
    )
    return model.getvalue()


def to_bundle(data: bytes, origin: str) -> Bundle:
    model = parse(data)
    trained = model.trainer_spec
    if trained.model_type not in (trained.UNIGRAM, trained.BPE) or trained.treat_whitespace_as_suffix:
        raise UserError(
            f"{origin} is a word, character or whitespace-as-suffix model, which a tokenizer.json cannot express. "
            "Load a Unigram or BPE model."
        )
    tokenizer = Tokenizer(_unigram(model) if trained.model_type == trained.UNIGRAM else _bpe(model))
    _handle_spaces(tokenizer, model)
    mark_special(tokenizer, [piece.piece for piece in model.pieces if piece.type in (_Piece.CONTROL, _Piece.UNKNOWN)])
    own = [piece.piece for piece in model.pieces if piece.type == _Piece.USER_DEFINED]
    if own and trained.model_type == trained.BPE:  # Unigram finds them by their score.
        _match_whole(tokenizer, own, dummy_prefix=model.normalizer_spec.add_dummy_prefix)
    roles = {"unk_token": trained.unk_id, "bos_token": trained.bos_id, "eos_token": trained.eos_id}
    roles["pad_token"] = trained.pad_id
    named = {role: model.pieces[index].piece for role, index in roles.items() if 0 <= index < len(model.pieces)}
    return Bundle(tokenizer, named, data)


def make_lossless(tokenizer: Tokenizer, before: Sequence[normalizers.Normalizer]) -> None:
    """Make a model from `learn` give all text back. Its text went through the steps `before`."""
    steps = [*before, normalizers.Replace(SPACE, ESCAPED_SPACE)]
    has_runs_of_spaces = not tokenizer.pre_tokenizer
    if has_runs_of_spaces and isinstance(tokenizer.model, models.Unigram):  # The word cache needs words.
        words = pre_tokenizers.Split(Regex(WORD_AFTER_SPACES), "isolated")
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
            [words, pre_tokenizers.Metaspace(SPACE, "never", split=False)]
        )
    elif has_runs_of_spaces:
        steps.append(normalizers.Replace(" ", SPACE))
    tokenizer.normalizer = normalizers.Sequence(steps)
    tokenizer.decoder = decoders.Sequence([*_decoding(), decoders.Replace(ESCAPED_SPACE, SPACE)])


def _match_whole(tokenizer: Tokenizer, symbols: Sequence[str], *, dummy_prefix: bool) -> None:
    """Have user-defined symbols matched whole, since no merge leads to one."""
    if not dummy_prefix:
        tokenizer.add_tokens([AddedToken(symbol, normalized=True) for symbol in symbols])
        return
    # The text after an added token would get a prefix of its own, so the symbols become words that are looked up whole.
    pattern = "|".join(re.escape(symbol) for symbol in sorted(symbols, key=len, reverse=True))
    before = [tokenizer.pre_tokenizer] if tokenizer.pre_tokenizer else []
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([*before, pre_tokenizers.Split(Regex(pattern), "isolated")])
    tokenizer.model.ignore_merges = True


def _unigram(model: Model) -> models.Unigram:
    in_text = (_Piece.NORMAL, _Piece.USER_DEFINED)
    scored = [(piece.piece, piece.score if piece.type in in_text else NEVER) for piece in model.pieces]
    return models.Unigram(scored, model.trainer_spec.unk_id, model.trainer_spec.byte_fallback)


def _bpe(model: Model) -> models.BPE:
    """The model with merges. SentencePiece stores none: it joins the neighbours that make the best piece."""
    vocab = {piece.piece: index for index, piece in enumerate(model.pieces)}
    scores = {piece.piece: piece.score for piece in model.pieces if piece.type == _Piece.NORMAL}
    merges = [
        (piece[:cut], piece[cut:])
        for piece in sorted(scores, key=lambda piece: -scores[piece])
        for cut in range(1, len(piece))
        if piece[:cut] in scores and piece[cut:] in scores
    ]
    unknown = model.pieces[model.trainer_spec.unk_id].piece
    return models.BPE(vocab, merges, unk_token=unknown, fuse_unk=True, byte_fallback=model.trainer_spec.byte_fallback)


def _decoding() -> list[decoders.Decoder]:
    return [decoders.Replace(SPACE, " "), decoders.ByteFallback(), decoders.Fuse()]


def _handle_spaces(tokenizer: Tokenizer, model: Model) -> None:
    """Split into words wherever that changes no id, since it lets the word cache work."""
    rules = model.normalizer_spec
    steps: list[normalizers.Normalizer] = []
    if rules.precompiled_charsmap:
        steps.append(normalizers.Precompiled(rules.precompiled_charsmap))
    by_word = not any(SPACE in piece[1:] for piece in ordinary_pieces(model))
    if by_word and rules.remove_extra_whitespaces and rules.add_dummy_prefix:
        words = [pre_tokenizers.CharDelimiterSplit(" "), pre_tokenizers.Metaspace(SPACE, "always")]
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(words)
    else:
        if rules.remove_extra_whitespaces:
            steps.append(normalizers.Replace(Regex(r"\A +| +\z| +(?= )"), ""))
        if rules.add_dummy_prefix:
            steps.append(normalizers.Prepend(SPACE))
        if by_word:
            tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(SPACE, "never")
        else:
            steps.append(normalizers.Replace(" ", SPACE))
    if steps:
        tokenizer.normalizer = normalizers.Sequence(steps)
    strip = [decoders.Strip(" ", left=1)] if rules.add_dummy_prefix else []
    tokenizer.decoder = decoders.Sequence([*_decoding(), *strip])
