"""An external group-by: rows about occurrences arrive in text order, and are returned grouped by word.

Consecutive words form buckets of similar size. Rows that do not fit in memory spill to disk.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lexshift.data.base.arrays import Floats, Ints, lengths_to_offsets, partition_by_size
from lexshift.data.base.parallel import parallel_map
from lexshift.data.base.progress import Progress
from lexshift.data.base.resources import get_working_memory
from lexshift.data.base.spill import SpillFiles, read_spilled_rows

type Columns = Sequence[NDArray[Any]]
"""Arrays with a row for each occurrence."""
type BucketFunction[Result] = Callable[[int, Ints, Columns], Result]
"""Takes the index of a bucket's first word, the offset of each word's rows, and the rows."""

TARGET_BUCKET_COUNT = 256
MIN_BUCKET_ROWS = 1 << 18
MAX_BUCKET_WORDS = 1 << 16  # numpy sorts 16-bit keys by radix sort, which is many times as fast
BUCKET_COPY_COUNT = 4  # held in memory while one bucket is processed


class ExternalGroupBy:
    """Groups rows by word. Call `add_batch` for each batch of text, from any thread, and then `map_buckets` once."""

    def __init__(self, expected_counts: Floats | Ints, bytes_per_row: int) -> None:
        """`expected_counts` estimates each word's number of rows. It affects only speed and memory."""
        row_offsets = lengths_to_offsets(np.ceil(expected_counts).astype(np.int64))
        bucket_rows = max(MIN_BUCKET_ROWS, row_offsets[-1] // TARGET_BUCKET_COUNT)
        word_count = len(expected_counts)
        word_ranges = partition_by_size(row_offsets, bucket_rows, MAX_BUCKET_WORDS)
        self._word_offsets = np.array([0, *(end for _, end in word_ranges)])
        self.bucket_count = len(self._word_offsets) - 1
        self._word_buckets = np.repeat(np.arange(self.bucket_count, dtype=np.uint16), np.diff(self._word_offsets))
        self._indices_in_bucket = (np.arange(word_count) - self._word_offsets[self._word_buckets]).astype(np.uint16)
        self._max_bucket_bytes = np.diff(row_offsets[self._word_offsets]).max(initial=1) * bytes_per_row
        self._batches: dict[int, tuple[Ints, list[Any]]] = {}
        total_bytes = int(row_offsets[-1]) * bytes_per_row
        self._spill_files = SpillFiles(total_bytes, "Counting") if total_bytes > get_working_memory() / 2 else None

    def add_batch(self, batch_start: int, word_indices: Ints, build_columns: Callable[[Ints], Columns]) -> None:
        """Add the occurrences of the batch that begins at token `batch_start`.

        `word_indices` holds each occurrence's word. `build_columns` receives a permutation of the occurrences, and
        returns their rows in that order.
        """
        buckets = self._word_buckets.take(word_indices)
        order = np.argsort(buckets, kind="stable")
        bucket_offsets = np.searchsorted(buckets, np.arange(self.bucket_count + 1, dtype=np.uint16), sorter=order)
        columns: list[Any] = [self._indices_in_bucket.take(word_indices).take(order), *build_columns(order)]
        if self._spill_files:
            columns = list(map(self._spill_files.write_array, columns))
        self._batches[batch_start] = bucket_offsets, columns

    def map_buckets[Result](self, function: BucketFunction[Result], progress: Progress) -> Iterator[Result]:
        """Yield `function(first_word_index, row_offsets, columns)` for each bucket, computed in parallel.

        The rows are sorted by word and then by text order. `row_offsets` delimits each word's rows.
        """
        batch_offsets, batch_columns = zip(*(self._batches.pop(start) for start in sorted(self._batches)), strict=True)
        bucket_offsets = np.array(batch_offsets)
        read_rows = read_spilled_rows if self._spill_files else _concatenate_rows

        def process_bucket(bucket: int) -> Result:
            bounds = bucket_offsets[:, bucket : bucket + 2].tolist()
            indices_in_bucket, *columns = (read_rows(arrays, bounds) for arrays in zip(*batch_columns, strict=True))
            start, end = self._word_offsets[bucket : bucket + 2].tolist()
            if end - start > 1:
                order = np.argsort(indices_in_bucket, kind="stable")
                columns = [column.take(order, axis=0) for column in columns]
            return function(start, lengths_to_offsets(np.bincount(indices_in_bucket, minlength=end - start)), columns)

        try:
            task_bytes = BUCKET_COPY_COUNT * self._max_bucket_bytes + 50e6
            for bucket, result in enumerate(parallel_map(process_bucket, range(self.bucket_count), task_bytes)):
                progress("", bucket / self.bucket_count)
                yield result
        finally:
            if self._spill_files:
                self._spill_files.close()


def split_bucket(
    row_offsets: Ints, columns: Columns, target_row_count: int, max_word_count: int
) -> Iterator[tuple[slice, Ints, Columns]]:
    """Yield a bucket in batches of whole words: their range in the bucket, their row offsets from 0, and their rows."""
    for start, end in partition_by_size(row_offsets, target_row_count, max_word_count):
        rows = slice(row_offsets[start], row_offsets[end])
        yield slice(start, end), row_offsets[start : end + 1] - rows.start, [column[rows] for column in columns]


def _concatenate_rows(arrays: Sequence[Any], bounds: Sequence[Sequence[int]]) -> NDArray[Any]:
    return np.concatenate([array[start:end] for array, (start, end) in zip(arrays, bounds, strict=True)])
