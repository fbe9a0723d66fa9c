"""Counts of ids by row, against a loop."""

import numpy as np
import pytest

from lexshift.data.base import sparse_counts
from lexshift.data.base.arrays import lengths_to_offsets, number_distinct_values
from lexshift.data.base.sparse_counts import count_ids_by_row


@pytest.mark.parametrize("max_dense_cells", [0, 10**9], ids=["sorted", "dense"])
@pytest.mark.parametrize("weights", [(1,), (1, 1), (1, 2, 3, 4, 4, 3, 2, 1), (100, 7, 1)])
@pytest.mark.parametrize(("row_count", "id_count"), [(1, 1), (30, 16), (600, 65_535), (3, 3_000_000)])
def test_counts_equal_loop(monkeypatch, max_dense_cells, weights, row_count, id_count):
    monkeypatch.setattr(sparse_counts, "MAX_DENSE_CELLS_PER_ID", max_dense_cells)
    monkeypatch.setattr(sparse_counts, "DENSE_BATCH_SIZE", 50 if row_count == 30 else 10**6)
    rng = np.random.default_rng(row_count)
    offsets = lengths_to_offsets(rng.integers(0 if row_count > 1 else 1, 12, row_count))
    ids = rng.choice([*rng.integers(id_count, size=9), 0, id_count - 1, id_count], (offsets[-1], len(weights)))
    expected = {}
    for row in range(row_count):
        for item in ids[offsets[row] : offsets[row + 1]].tolist():
            for id_, weight in zip(item, weights, strict=True):
                if id_ < id_count:
                    expected[row, id_] = expected.get((row, id_), 0) + weight
    counts = count_ids_by_row(ids.astype(np.min_scalar_type(id_count)), offsets, id_count, weights)
    assert counts.shape == (row_count, id_count) and counts.has_canonical_format
    assert dict(counts.todok().items()) == expected


@pytest.mark.parametrize("weights", [(1,), (2, 1)])
def test_rows_without_ids_have_no_entries(weights):
    counts = count_ids_by_row(np.zeros((0, len(weights)), np.uint16), np.zeros(4, np.int64), 5, weights)
    assert counts.shape == (3, 5) and counts.nnz == 0


@pytest.mark.parametrize("values", [[], [4], [1, 1, 3, 7, 7], [7, 1, 3, 1]])
def test_numbering_equals_unique(values):
    actual = number_distinct_values(np.array(values, np.int64))
    assert [array.tolist() for array in actual] == [array.tolist() for array in np.unique(values, return_inverse=True)]
