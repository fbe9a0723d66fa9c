"""Helpers for ragged arrays."""

import numpy as np

from lexshift.data.base.arrays import lengths_to_offsets, partition_by_size


def test_oversized_segment_is_its_own_batch():
    offsets = lengths_to_offsets(np.array([2, 2, 30, 1, 1]))
    assert partition_by_size(offsets, 10) == [(0, 2), (2, 3), (3, 5)]


def test_batch_has_at_most_the_maximum_segment_count():
    assert partition_by_size(np.arange(8), 100, max_segment_count=3) == [(0, 3), (3, 6), (6, 7)]


def test_no_segments_give_no_batches():
    assert partition_by_size(np.zeros(1, np.int64), 10) == []
