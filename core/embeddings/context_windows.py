"""Context window extraction: the token ids before and after each occurrence, within its document.

Co-occurrence counts, occurrence vectors, sense features, collocates and concordance sorting all obtain their windows
from `extract_context_windows`.
"""

from typing import Any

import numpy as np

from lexshift.data.base.arrays import Ints
from lexshift.data.store.id_views import IdSequence

PADDING_ID = -1
MAX_TOKENS_PER_DENSE_OCCURRENCE = 32  # occurrences this close together repay a padded copy of the whole text


def extract_context_windows(
    token_ids: IdSequence,
    document_offsets: Ints,
    starts: Ints,
    ends: Ints | None,
    window_size: int,
    *,
    padding_id: int = PADDING_ID,
    dtype: type[np.integer[Any]] = np.int32,
    document_indices: Ints | None = None,
    right_only: bool = False,
) -> Ints:
    """Return the `window_size` token ids on each side of each occurrence, in text order.

    Parameters
    ----------
    token_ids, document_offsets
        The text. Document `i` is `token_ids[document_offsets[i]:document_offsets[i + 1]]`.
    starts, ends
        The half-open token span of each occurrence, in any order. `ends` is None for spans of one token.
    window_size
        The number of tokens on each side.
    padding_id
        The value for positions outside the occurrence's document.
    dtype
        The type of the result. It must hold every id and `padding_id`.
    document_indices
        Each occurrence's document, if the caller already has it.
    right_only
        Whether to omit the left context.

    Returns
    -------
    A new array of shape (occurrence_count, 2 * window_size), or (occurrence_count, window_size) with `right_only`.
    The occurrence's own tokens are not included.
    """
    if document_indices is None:
        document_indices = np.searchsorted(document_offsets, starts, "right") - 1
    if ends is None:
        if 0 < len(token_ids) <= MAX_TOKENS_PER_DENSE_OCCURRENCE * len(starts):
            padded_ids = _pad_documents(token_ids[:], document_offsets, window_size, padding_id, dtype)
            return _take_windows(padded_ids, starts + window_size * document_indices, window_size, right_only)
        ends = starts + 1

    columns = np.arange(0 if right_only else -window_size, window_size)
    anchors = ends[:, None] if right_only else np.column_stack([starts, ends])
    positions = np.repeat(anchors.astype(np.int64, copy=False), window_size, axis=1)
    positions += columns
    windows: Ints = token_ids.take(positions, mode="clip").astype(dtype, copy=False)
    # Row n of each table marks the columns that are outside a document with n tokens left on that side.
    lengths = np.arange(window_size + 1)[:, None]
    is_outside = (columns < -lengths).take(starts - document_offsets[document_indices], axis=0, mode="clip")
    is_outside |= (columns >= lengths).take(document_offsets[document_indices + 1] - ends, axis=0, mode="clip")
    np.putmask(windows, is_outside, padding_id)
    return windows


def get_distance_weights(window_size: int) -> tuple[int, ...]:
    """Return the weight of each position in a window, in text order: `window_size + 1` less its distance."""
    return (*range(1, window_size + 1), *range(window_size, 0, -1))


def _pad_documents(
    token_ids: Ints, document_offsets: Ints, window_size: int, padding_id: int, dtype: type[np.integer[Any]]
) -> Ints:
    """Return `token_ids` with `window_size` copies of `padding_id` before each document and after the last."""
    gap_indices = np.arange(len(document_offsets))
    is_token = np.ones(len(token_ids) + window_size * len(gap_indices), bool)
    is_token[(document_offsets + window_size * gap_indices)[:, None] + np.arange(window_size)] = False
    padded_ids = np.full(len(is_token), padding_id, dtype)
    padded_ids[is_token] = token_ids
    return padded_ids


def _take_windows(padded_ids: Ints, left_starts: Ints, window_size: int, right_only: bool) -> Ints:
    """Return the windows of single tokens. `left_starts` is where each left context begins in `padded_ids`."""
    # Each side is gathered as one opaque value, which is nine times as fast as gathering one offset at a time.
    side_dtype = f"V{window_size * padded_ids.itemsize}"
    sides = np.ndarray(len(padded_ids) - window_size + 1, side_dtype, padded_ids, strides=padded_ids.strides).copy()
    side_offsets = [window_size + 1] if right_only else [0, window_size + 1]
    windows = np.empty((len(left_starts), len(side_offsets)), sides.dtype)
    for column, offset in enumerate(side_offsets):
        windows[:, column] = sides[offset:].take(left_starts)
    return windows.view(padded_ids.dtype)
