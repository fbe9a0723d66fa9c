"""Array type aliases, and shared operations on ragged arrays and row vectors.

A ragged array is stored as in the CSR format: segment `i` is `values[offsets[i] : offsets[i + 1]]`.
"""

import json
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Sparse = Any  # scipy's CSR array, which has no type information
MIN_SLICE_LENGTH = 64  # for shorter ranges, one gather is faster than a slice for each
MIN_TILE_LENGTH, MAX_MEMOIZED_TILE_LENGTH = 1 << 19, 1 << 21


def lengths_to_offsets(lengths: Ints | Mask) -> Ints:
    """Return the start offset of each segment, followed by the total length. The shape is (len(lengths) + 1,)."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def find_run_starts(values: NDArray[Any]) -> Ints:
    """Return the first index of each run of equal values."""
    is_run_start = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=is_run_start[1:])
    return np.flatnonzero(is_run_start)


def number_distinct_values(values: Ints) -> tuple[Ints, Ints]:
    """Return `np.unique(values, return_inverse=True)`, without sorting if `values` are already in order."""
    if (values[1:] < values[:-1]).any():
        return np.unique(values, return_inverse=True)
    run_starts = find_run_starts(values)
    return values[run_starts], np.repeat(np.arange(len(run_starts)), np.diff(run_starts, append=len(values)))


def find_true_indices(mask: Mask) -> Ints:
    """Return `np.flatnonzero(mask)` for a sparse `mask` whose length is a multiple of 8.

    Eight elements are tested at a time, because numpy's own loop mispredicts a branch for each true element.
    """
    blocks = mask.view(np.uint64)
    nonzero_blocks = np.flatnonzero(blocks != 0)
    packed_indices = np.flatnonzero(blocks.take(nonzero_blocks).view(bool))
    indices: Ints = nonzero_blocks.take(packed_indices >> 3) << 3 | packed_indices & 7
    return indices


def concatenate_ranges(starts: Ints, lengths: Ints) -> Ints:
    """Return the concatenation of `range(start, start + length)` for each start and length."""
    offsets = lengths_to_offsets(lengths)
    indices: Ints = np.repeat(starts - offsets[:-1], lengths)
    indices += np.arange(offsets[-1])
    return indices


def take_segments(values: NDArray[Any], offsets: Ints, indices: Ints) -> tuple[NDArray[Any], Ints]:
    """Return the values and offsets of the ragged array that consists of the segments at `indices`."""
    selected_values = take_ranges(values, *get_segment_ranges(offsets, indices))
    return selected_values, lengths_to_offsets(offsets[indices + 1] - offsets[indices])


def get_segment_ranges(offsets: Ints, indices: Ints) -> tuple[Ints, Ints]:
    """Return the start and end offsets of the segments at `indices`. Consecutive segments form one range."""
    run_starts = find_run_starts(indices - np.arange(len(indices)))
    run_lasts = np.append(run_starts, len(indices))[1:] - 1
    return offsets[indices[run_starts]], offsets[indices[run_lasts] + 1]


def take_ranges(values: NDArray[Any], starts: Ints, ends: Ints) -> NDArray[Any]:
    """Return the concatenation of `values[start:end]` for each start and end. A single range may be a view."""
    if (ends - starts).sum() < MIN_SLICE_LENGTH * len(starts):
        gathered: NDArray[Any] = values.take(concatenate_ranges(starts, ends - starts), axis=0)
        return gathered
    slices = [values[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
    return slices[0] if len(slices) == 1 else np.concatenate([values[:0], *slices])


def partition_by_size(offsets: Ints, target_size: int, max_segment_count: int | None = None) -> list[tuple[int, int]]:
    """Group consecutive segments into batches of about `target_size` values. A larger segment is its own batch.

    Return the index of each batch's first segment, and the index after its last.
    """
    oversized = np.flatnonzero(np.diff(offsets) > target_size)
    regular_bounds = np.searchsorted(offsets, np.arange(0, offsets[-1], target_size))
    count_bounds = np.arange(0, len(offsets), max_segment_count or len(offsets))
    bounds = np.concatenate([regular_bounds, oversized, oversized + 1, count_bounds])
    return list(pairwise(np.unique(np.append(bounds, len(offsets) - 1)).tolist()))


def count_ids(ids: Ints, id_count: int) -> Ints:
    """Return how often each integer in `range(id_count)` occurs in `ids`."""
    batch_size = max(1 << 19, 2 * id_count)  # bincount copies its input to 64 bits
    batches = (ids[start : start + batch_size] for start in range(0, len(ids), batch_size))
    return sum((np.bincount(batch, minlength=id_count) for batch in batches), np.zeros(id_count, np.int64))


def normalize_rows(vectors: Floats) -> Floats:
    """Return `vectors` with each row scaled to an L2 norm of 1. Zero rows stay zero."""
    norms = compute_row_norms(vectors)
    normalized: Floats = vectors / np.where(norms > 0, norms, 1)[:, None]
    return normalized


def compute_row_norms(vectors: Floats) -> Floats:
    """Return the L2 norm of each row, in the dtype of `vectors`."""
    # Squares are summed in double precision, where they neither overflow nor underflow.
    norms: Floats = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))
    return norms.astype(vectors.dtype)


def pack_words(words: Sequence[str]) -> Bytes:
    """Serialise `words` to a byte array, which a cache entry can hold."""
    return np.frombuffer(json.dumps(list(words)).encode(), np.uint8)


def unpack_words(packed: Bytes) -> list[str]:
    """Invert `pack_words`."""
    words: list[str] = json.loads(packed.tobytes())
    return words


def pack_pairs(high: Ints, low: Ints) -> Ints:
    """Return 64-bit integers with `high` in the upper 32 bits and `low` in the lower. Both must be non-negative."""
    packed: Ints = high.astype(np.int64) << 32 | low
    return packed


def unpack_pairs(packed: Ints) -> tuple[Ints, Ints]:
    """Invert `pack_pairs`."""
    return packed >> 32, packed & 0xFFFFFFFF


def to_row_array(row: int | None) -> Ints:
    """Return an array that holds `row`, or an empty array if it is None."""
    return np.array([] if row is None else [row], np.int64)


def tile_values(values: tuple[int, ...], dtype: type[Any], length: int) -> NDArray[Any]:
    """Return `values` repeated up to `length` elements. The caller must not modify the result."""
    if length > MAX_MEMOIZED_TILE_LENGTH:
        return _build_tile.__wrapped__(values, np.dtype(dtype), length)[:length]
    return _build_tile(values, np.dtype(dtype), max(MIN_TILE_LENGTH, 1 << length.bit_length()))[:length]


@lru_cache(maxsize=8)
def _build_tile(values: tuple[int, ...], dtype: np.dtype[Any], min_length: int) -> NDArray[Any]:
    return np.tile(np.array(values, dtype), min_length // len(values) + 1)
