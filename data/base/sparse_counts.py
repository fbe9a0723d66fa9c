"""Counting ids by row into a sparse matrix. Word counts by group and co-occurrence counts both use it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lexshift.data.base.arrays import Ints, Sparse, find_run_starts, tile_values

MAX_DENSE_CELLS_PER_ID = 6  # with more, sorting the ids is faster than scanning a dense table
DENSE_BATCH_SIZE = 1 << 21  # ids


def count_ids_by_row(
    ids: Ints, row_offsets: Ints, id_count: int, weights: tuple[int, ...] = (1,), dtype: type[Any] = np.int32
) -> Sparse:
    """Return the weighted count of each id in each row, as a canonical CSR array of shape (row_count, id_count).

    Parameters
    ----------
    ids
        Shape (item_count, len(weights)), or (item_count,) with a single weight. The id `id_count` is padding, and is
        not counted.
    row_offsets
        Row `i` consists of `ids[row_offsets[i]:row_offsets[i + 1]]`. The first offset is 0.
    weights
        The positive weight of each column of `ids`.
    dtype
        The type of the counts.
    """
    from scipy import sparse

    row_count, id_count, id_offsets = len(row_offsets) - 1, int(id_count), row_offsets * len(weights)
    is_dense = row_count * id_count <= MAX_DENSE_CELLS_PER_ID * ids.size
    count = _count_in_dense_table if is_dense else _count_by_sorting
    counts, indices, indptr = count(ids.ravel(), id_offsets, id_count, weights, dtype)
    return sparse.csr_array((counts, indices.astype(np.int32), indptr.astype(np.int32)), (row_count, id_count))


def _count_in_dense_table(
    ids: Ints, id_offsets: Ints, id_count: int, weights: tuple[int, ...], dtype: type[Any]
) -> tuple[NDArray[Any], Ints, Ints]:
    from scipy import sparse

    row_count, table_width = len(id_offsets) - 1, id_count + 1
    batch_size = DENSE_BATCH_SIZE // len(weights) * len(weights)

    def count_batch(start: int) -> NDArray[Any]:
        batch = ids[start : start + batch_size].astype(np.int32, copy=False)
        arrays = (
            tile_values(weights, dtype, len(batch)),
            batch,
            (id_offsets - start).clip(0, len(batch)).astype(np.int32),
        )
        counts: NDArray[Any] = sparse.csr_array(arrays, (row_count, table_width)).toarray()  # this sums duplicates
        return counts

    table = count_batch(0)
    for start in range(batch_size, len(ids), batch_size):
        table += count_batch(start)
    table[:, id_count] = 0
    cells = np.flatnonzero(table != 0)
    row_starts = np.arange(row_count + 1) * table_width
    indptr = np.searchsorted(cells, row_starts)
    return table.take(cells), cells - np.repeat(row_starts[:-1], np.diff(indptr)), indptr


def _count_by_sorting(
    ids: Ints, id_offsets: Ints, id_count: int, weights: tuple[int, ...], dtype: type[Any]
) -> tuple[NDArray[Any], Ints, Ints]:
    """A sort key packs the row, the id and the weight less 1, from the high bits to the low."""
    row_count, id_bits, weight_bits = len(id_offsets) - 1, id_count.bit_length(), (max(weights) - 1).bit_length()
    key_dtype: type[Any] = np.uint32 if row_count.bit_length() + id_bits + weight_bits <= 32 else np.uint64
    row_keys: NDArray[Any] = np.arange(row_count + 1, dtype=key_dtype) << id_bits
    keys: NDArray[Any] = np.repeat(row_keys[:-1], np.diff(id_offsets))
    np.bitwise_or(keys, ids, out=keys, dtype=key_dtype, casting="unsafe")
    if weight_bits:
        keys <<= weight_bits
        keys |= tile_values(tuple(weight - 1 for weight in weights), key_dtype, len(keys))
    keys.sort()
    cell_keys = keys >> weight_bits if weight_bits else keys
    bounds = np.append(find_run_starts(cell_keys), len(keys))
    counts = np.diff(bounds).astype(dtype)
    if weight_bits:
        keys &= (1 << weight_bits) - 1
        counts += np.diff(np.cumsum(keys, out=keys).take(bounds[1:] - 1), prepend=key_dtype(0)).astype(dtype)
    cell_keys = cell_keys.take(bounds[:-1])
    indices = cell_keys & (1 << id_bits) - 1
    if not (is_counted := indices != id_count).all():
        counts, cell_keys, indices = counts[is_counted], cell_keys[is_counted], indices[is_counted]
    return counts, indices, np.searchsorted(cell_keys, row_keys)
