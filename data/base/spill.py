"""Spilling arrays to disk. The files are anonymous temporary files in the cache directory, so a crash leaves none."""

from __future__ import annotations

import itertools
import math
import os
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from io import RawIOBase
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lexshift.data.base.cache import Cache

SPILL_FILE_COUNT = 16  # each is read or written by one thread at a time


@dataclass(frozen=True)
class SpilledArray:
    """The location of an array in a spill file."""

    file: RawIOBase
    """It is unbuffered, since each read is far smaller than a buffer."""
    lock: threading.Lock
    offset: int
    """In bytes."""
    dtype: np.dtype[Any]
    row_shape: tuple[int, ...]


class SpillFiles:
    """A set of temporary files, to which threads append arrays in round-robin order."""

    def __init__(self, size_bytes: int, job: str) -> None:
        """Raise `InputError` unless the disk has `size_bytes` free. `job` is the subject of the message."""
        cache = Cache()
        cache.require_disk_space(size_bytes, job)
        self._files = [
            (tempfile.TemporaryFile(dir=cache.directory), threading.Lock())  # noqa: SIM115
            for _ in range(SPILL_FILE_COUNT)
        ]
        self._file_cycle = itertools.cycle(self._files)

    def write_array(self, array: NDArray[Any]) -> SpilledArray:
        """Append `array` to one of the files, and return its location."""
        file, lock = next(self._file_cycle)
        with lock:
            offset = file.seek(0, os.SEEK_END)
            file.write(np.ascontiguousarray(array).data)
            file.flush()
        return SpilledArray(file.raw, lock, offset, array.dtype, array.shape[1:])

    def close(self) -> None:
        """Close the files, which deletes them."""
        for file, _ in self._files:
            file.close()


def read_spilled_rows(arrays: Sequence[SpilledArray], bounds: Sequence[Sequence[int]]) -> NDArray[Any]:
    """Return the concatenation of `array[start:end]` for each of `arrays` and its `(start, end)` in `bounds`."""
    dtype, row_shape = arrays[0].dtype, arrays[0].row_shape
    rows = np.empty((sum(end - start for start, end in bounds), *row_shape), dtype)
    row_bytes = dtype.itemsize * math.prod(row_shape)
    remaining_buffer = rows.reshape(-1).view(np.uint8).data
    for array, (start, end) in zip(arrays, bounds, strict=True):
        byte_count = (end - start) * row_bytes
        with array.lock:
            array.file.seek(array.offset + start * row_bytes)
            array.file.readinto(remaining_buffer[:byte_count])
        remaining_buffer = remaining_buffer[byte_count:]
    return rows
