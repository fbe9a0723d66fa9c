"""Subsampling of a frequent word's occurrences.

The choice is a hash of the token position, so a word's sample does not depend on which other words are requested.
"""

import numpy as np
from numpy.typing import NDArray

from lexshift.data.base.arrays import Floats, Ints, Mask

HASH_MULTIPLIER = np.uint32(2_654_435_761)  # 2**32 over the golden ratio, as in Fibonacci hashing
HASH_COUNT = 1 << 31  # a hash has 31 bits, so that the threshold of a sampling rate of 1 fits in 32


class OccurrenceSampler:
    """Finds the occurrences of the distinct `word_ids` that `is_sampled` selects at their `sampling_rates`."""

    def __init__(self, word_ids: Ints, sampling_rates: Floats) -> None:
        table_size = word_ids.max(initial=0) + 2  # every higher id is clipped to the last entry
        self._index_by_id = np.zeros(table_size, np.int32)
        self._index_by_id[word_ids] = np.arange(len(word_ids))
        self._threshold_by_id = np.zeros(table_size, np.uint32)
        self._threshold_by_id[word_ids] = _compute_thresholds(sampling_rates)

    def sample_tokens(self, token_ids: Ints, first_position: int) -> tuple[Ints, Ints]:
        """Return the sampled offsets in `token_ids`, which starts at `first_position`, and their words' indices."""
        positions = np.arange(len(token_ids), dtype=np.uint32)
        positions += np.uint32(first_position % (1 << 32))
        offsets = np.flatnonzero(_hash_in_place(positions) < self._threshold_by_id.take(token_ids, mode="clip"))
        return offsets, self._index_by_id.take(token_ids.take(offsets))


def is_sampled(positions: Ints, sampling_rates: Floats) -> Mask:
    """Return which of the occurrences at `positions` are in a sample at `sampling_rates`."""
    return _hash_in_place(positions.astype(np.uint32)) < _compute_thresholds(sampling_rates)


def _hash_in_place(positions: NDArray[np.uint32]) -> NDArray[np.uint32]:
    positions *= HASH_MULTIPLIER
    positions >>= 1
    return positions


def _compute_thresholds(sampling_rates: Floats) -> NDArray[np.uint32]:
    return (np.minimum(sampling_rates, 1) * HASH_COUNT).astype(np.uint32)
