"""BERT's masks, drawn for many examples at once."""

import numpy as np
from numpy.typing import NDArray

from corpusmill.outputs.bert.settings import Bert
from corpusmill.outputs.common.examples import Features
from corpusmill.outputs.common.vocabulary import Vocabulary

#: A sort key is a random number above a position. No two keys of an example tie, so every CPU sorts them alike.
_POSITION_BITS = 13
_POSITION = (1 << _POSITION_BITS) - 1
_NEVER = np.uint32(0xFFFF_FFFF)


def masked(features: Features, options: Bert, vocabulary: Vocabulary, bits: np.random.PCG64) -> Features:
    """The features with masks in `input_ids`, and the positions, ids and weights of the predictions."""
    ids, filled = features["input_ids"].copy(), features["input_mask"].view(np.bool_)
    count, length = ids.shape
    room = options.predictions[length]
    quota = np.clip(np.rint(filled.sum(axis=1) * options.masked_lm_prob), 1, room).astype(np.int64)
    candidates = filled & (ids != vocabulary.cls) & (ids != vocabulary.sep)
    if options.do_whole_word_mask:
        chosen = _whole_words(candidates, vocabulary.continues[ids], quota, bits)
    else:
        chosen = _pieces(candidates, quota, bits)

    rows, positions = np.divmod(np.flatnonzero(chosen), length)
    used = np.arange(room) < np.bincount(rows, minlength=count)[:, None]
    stored_positions, stored_ids = np.zeros((2, count, room), np.int32)
    truth = ids[rows, positions]
    stored_positions[used], stored_ids[used] = positions, truth

    # Of ten predictions, eight see `[MASK]`, one its own token and one a random token.
    fate, pick = _numbers(bits, 2, len(rows))
    fate %= 10
    replacements = vocabulary.replacements[pick % len(vocabulary.replacements)]
    ids[rows, positions] = np.where(fate < 8, vocabulary.mask, np.where(fate == 8, truth, replacements))
    return features | {
        "input_ids": ids,
        "masked_lm_positions": stored_positions,
        "masked_lm_ids": stored_ids,
        "masked_lm_weights": used.astype(np.float32),
    }


def _numbers(bits: np.random.PCG64, rows: int, columns: int) -> NDArray[np.uint32]:
    halves: NDArray[np.uint32] = bits.random_raw((rows * columns + 1) // 2).view(np.uint32)
    return halves[: rows * columns].reshape(rows, columns)


def _in_random_order(candidates: NDArray[np.bool_], bits: np.random.PCG64) -> NDArray[np.uint32]:
    """For each example its candidates' positions, shuffled, and then others."""
    count, length = candidates.shape
    keys = _numbers(bits, count, length) >> (_POSITION_BITS + 1) << _POSITION_BITS | np.arange(length, dtype=np.uint32)
    order: NDArray[np.uint32] = np.sort(np.where(candidates, keys, _NEVER), axis=1) & _POSITION
    return order


def _pieces(candidates: NDArray[np.bool_], quota: NDArray[np.int64], bits: np.random.PCG64) -> NDArray[np.bool_]:
    rows, ranks = np.nonzero(np.arange(quota.max()) < np.minimum(quota, candidates.sum(axis=1))[:, None])
    chosen = np.zeros_like(candidates)
    chosen[rows, _in_random_order(candidates, bits)[rows, ranks]] = True
    return chosen


def _whole_words(
    candidates: NDArray[np.bool_], continues: NDArray[np.bool_], quota: NDArray[np.int64], bits: np.random.PCG64
) -> NDArray[np.bool_]:
    """The positions to mask: words in random order until the quota is met, without any that would exceed it."""
    starts = candidates & ~(continues & np.roll(candidates, 1, axis=1))
    word = np.cumsum(starts).reshape(starts.shape)
    sizes = np.bincount(word[candidates])
    taken = np.zeros(len(sizes), np.bool_)
    order, words, left = _in_random_order(starts, bits), starts.sum(axis=1), quota.copy()
    rank = 0
    while len(rows := np.flatnonzero((left > 0) & (words > rank))):
        offered = word[rows, order[rows, rank]]
        fits = sizes[offered] <= left[rows]
        taken[offered[fits]] = True
        left[rows[fits]] -= sizes[offered[fits]]
        rank += 1
    chosen: NDArray[np.bool_] = taken[word] & candidates
    return chosen
