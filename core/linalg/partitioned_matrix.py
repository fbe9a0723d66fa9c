"""A large sparse matrix, stored as row partitions so that products and transposes use every core."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise, product

import numpy as np
from scipy import sparse

from lexshift.data.base.arrays import Floats, Ints, Sparse, lengths_to_offsets
from lexshift.data.base.parallel import parallel_for_each, parallel_map

TARGET_PARTITION_COUNT = 48
MIN_PARTITION_NNZ = 150_000
COLUMN_BATCH_SIZE = 128


class RowPartitionedMatrix:
    """A sparse matrix as a list of CSR or CSC arrays with consecutive rows.

    A product is twice as fast with CSC partitions: each reads the dense matrix in order, and writes to few rows.
    The partition boundaries depend on the matrix alone, so no result depends on the number of threads.
    """

    def __init__(self, partitions: Iterable[Sparse]) -> None:
        self.partitions = list(partitions)
        self.row_offsets = lengths_to_offsets(np.array([partition.shape[0] for partition in self.partitions]))
        self.shape = int(self.row_offsets[-1]), self.partitions[0].shape[1]
        self.nnz = sum(partition.nnz for partition in self.partitions)

    @classmethod
    def from_row_blocks(cls, blocks: Sequence[Sparse]) -> RowPartitionedMatrix:
        """Stack any number of CSR arrays vertically, into partitions with similar numbers of entries."""
        bounds = _compute_balanced_bounds(np.array([block.nnz for block in blocks]))
        return cls(parallel_map(lambda bound: sparse.vstack(blocks[slice(*bound)], "csr"), bounds))

    def map_partitions(self, transform: Callable[[Sparse], Sparse]) -> RowPartitionedMatrix:
        """Return the matrix that results from applying `transform` to each partition."""
        return RowPartitionedMatrix(parallel_map(transform, self.partitions))

    def transpose(self) -> RowPartitionedMatrix:
        """Return the transpose, with CSC partitions of its own."""
        csc_partitions = list(parallel_map(sparse.csc_array, self.partitions))
        bounds = _compute_balanced_bounds(np.diff(np.sum([partition.indptr for partition in csc_partitions], axis=0)))
        return RowPartitionedMatrix(
            parallel_map(lambda bound: self._transpose_columns(csc_partitions, *bound).tocsc(), bounds)
        )

    def add_transpose(self) -> RowPartitionedMatrix:
        """Return the sum of this square matrix and its transpose."""
        csc_partitions = list(parallel_map(sparse.csc_array, self.partitions))

        def add_to_partition(index: int) -> Sparse:
            start, end = self.row_offsets[index : index + 2]
            return self.partitions[index] + self._transpose_columns(csc_partitions, start, end)

        return RowPartitionedMatrix(parallel_map(add_to_partition, range(len(self.partitions))))

    def __matmul__(self, dense: Floats) -> Floats:
        result = np.empty((self.shape[0], dense.shape[1]), np.float32)
        column_slices = [
            slice(start, start + COLUMN_BATCH_SIZE) for start in range(0, dense.shape[1], COLUMN_BATCH_SIZE)
        ]
        column_blocks = list(parallel_map(lambda columns: np.ascontiguousarray(dense[:, columns]), column_slices))

        def multiply_tile(tile: tuple[int, int]) -> None:
            block_index, partition_index = tile
            rows = slice(self.row_offsets[partition_index], self.row_offsets[partition_index + 1])
            result[rows, column_slices[block_index]] = self.partitions[partition_index] @ column_blocks[block_index]

        parallel_for_each(multiply_tile, product(range(len(column_slices)), range(len(self.partitions))))
        return result

    def _transpose_columns(self, csc_partitions: Sequence[Sparse], start: int, end: int) -> Sparse:
        """Return columns `start` to `end` as the rows of a CSR array.

        Each partition's fragment of each column first becomes a row. Those rows are then reordered and joined.
        """
        indptrs = np.array([partition.indptr[start : end + 1] for partition in csc_partitions])
        spans = [slice(*bounds) for bounds in indptrs[:, [0, -1]].tolist()]
        values = np.concatenate([partition.data[span] for partition, span in zip(csc_partitions, spans, strict=True)])
        rows = np.concatenate([partition.indices[span] for partition, span in zip(csc_partitions, spans, strict=True)])
        rows += np.repeat(self.row_offsets[:-1].astype(rows.dtype), indptrs[:, -1] - indptrs[:, 0])
        lengths = np.diff(indptrs)
        fragments = sparse.csr_array((values, rows, _build_indptr(lengths.ravel())), (lengths.size, self.shape[0]))
        fragments = fragments[np.arange(lengths.size).reshape(lengths.shape).T.ravel()]
        return sparse.csr_array(
            (fragments.data, fragments.indices, _build_indptr(lengths.sum(axis=0))), (end - start, self.shape[0])
        )


def _compute_balanced_bounds(entry_counts: Ints) -> list[tuple[int, int]]:
    """Return the start and end indices of consecutive ranges whose `entry_counts` have similar sums."""
    offsets = lengths_to_offsets(entry_counts)
    step = max(MIN_PARTITION_NNZ, offsets[-1] // TARGET_PARTITION_COUNT + 1)
    boundaries = np.searchsorted(offsets, np.arange(step, offsets[-1], step))
    return list(pairwise(sorted({0, *boundaries.tolist(), len(entry_counts)})))


def _build_indptr(lengths: Ints) -> Ints:
    return lengths_to_offsets(lengths).astype(np.int32)  # with int64, scipy would widen the indices too
