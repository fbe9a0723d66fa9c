"""Lazy views of token ids that stay on disk.

A view supports slicing and `take` as a one-dimensional array does, and reads only the ids requested. Views compose:
a corpus is a `SegmentView` of the `ConcatenatedView` of its store's shards, each wrapped in a `RemappedView`.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from lexshift.data.base.arrays import (
    Ints,
    Mask,
    concatenate_ranges,
    find_run_starts,
    get_segment_ranges,
    lengths_to_offsets,
    take_ranges,
)
from lexshift.data.base.cache_entry import release_pages
from lexshift.data.base.memoization import cached_property
from lexshift.data.base.parallel import parallel_for_each, parallel_map
from lexshift.data.base.resources import get_working_memory

LOAD_BATCH_SIZE = 1 << 19
BYTES_PER_LOADED_ID = 40  # allows for every copy of the text that a study may hold
MAX_COMPARED_IDS = 12  # a search for more ids uses a lookup table
MAX_READ_AMPLIFICATION = 6  # segments are read as one slice if it is at most this many times their length
MIN_MEAN_SLICE_LENGTH = 2000  # longer segments are faster to read one by one than to gather
MAX_SEARCH_TASKS = 64


class IdView:
    """The base class of read-only sequences of word ids. Subclasses implement the methods that raise here."""

    def __len__(self) -> int:
        raise NotImplementedError

    def __getitem__(self, positions: Any) -> Any:
        if isinstance(positions, slice):
            start, end, _ = positions.indices(len(self))
            return self._read(start, end, None) if start < end else np.zeros(0, np.int32)
        return self.take(positions)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Ints:
        """Without this, numpy would iterate for ever, since `take` clips its positions."""
        return np.asarray(load_ids(self), dtype)

    def take(self, positions: Any, mode: str = "clip") -> Any:
        """Return the ids at `positions`, in the same shape. Positions are always clipped; `mode` mirrors numpy."""
        flat_positions = np.ravel(positions).clip(0, len(self) - 1)
        return (self._take(flat_positions) if len(flat_positions) else flat_positions).reshape(np.shape(positions))[()]

    def find_positions(self, target_ids: Ints) -> Ints:
        """Return the sorted positions at which any of `target_ids` occurs."""
        raise NotImplementedError

    def _read(self, start: int, end: int, id_map: Ints | None) -> Ints:
        """Return the ids of a non-empty range that is within bounds, mapped through `id_map` if there is one."""
        raise NotImplementedError

    def _take(self, positions: Ints) -> Ints:
        """Return the ids at `positions`, which is one-dimensional, non-empty and within bounds."""
        raise NotImplementedError


IdSequence = Ints | IdView


def find_positions(ids: IdSequence, target_ids: Ints) -> Ints:
    """Return the sorted positions at which any of `target_ids` occurs in `ids`."""
    if not len(target_ids):
        return np.zeros(0, np.int64)
    if isinstance(ids, IdView):
        return ids.find_positions(target_ids)
    if len(target_ids) > MAX_COMPARED_IDS:
        is_target = np.zeros(target_ids.max() + 2, bool)
        is_target[target_ids] = True
        return np.flatnonzero(is_target.take(ids, mode="clip"))
    first_id, *other_ids = target_ids.tolist()
    is_match: Mask = ids == first_id
    for other_id in other_ids:
        is_match |= ids == other_id
    return np.flatnonzero(is_match)


def load_ids(ids: IdSequence) -> Ints:
    """Return `ids` as an array in memory."""
    if not isinstance(ids, IdView):
        return ids
    array = np.empty(len(ids), np.int32)

    def copy_batch(start: int) -> None:
        np.copyto(array[start : start + LOAD_BATCH_SIZE], ids[start : start + LOAD_BATCH_SIZE])

    parallel_for_each(copy_batch, range(0, len(ids), LOAD_BATCH_SIZE))
    return array


def fits_in_memory(token_count: int) -> bool:
    """Return whether a text of `token_count` tokens can be loaded within the memory budget."""
    return token_count * BYTES_PER_LOADED_ID <= get_working_memory()


def _read_range(ids: IdSequence, start: int, end: int, id_map: Ints | None) -> Ints:
    """Return `ids[start:end]`, mapped through `id_map` if there is one. The range must be within bounds."""
    if isinstance(ids, IdView) and start < end:
        return ids._read(start, end, id_map)
    return _map_ids(ids[start:end], id_map)


def _map_ids(ids: Ints, id_map: Ints | None) -> Ints:
    return ids if id_map is None else id_map.take(ids, mode="clip")


class RemappedView(IdView):
    """The ids of `source` in another vocabulary: position i holds `new_ids[source[i]]`."""

    def __init__(self, source: IdSequence, new_ids: Ints) -> None:
        self.source: IdSequence = source
        self.new_ids = new_ids.astype(np.int32, copy=False)
        if isinstance(source, RemappedView):
            self.source, self.new_ids = source.source, self.new_ids.take(source.new_ids, mode="clip")

    def __len__(self) -> int:
        return len(self.source)

    def find_positions(self, target_ids: Ints) -> Ints:
        return self._release_source_pages(find_positions(self.source, find_positions(self.new_ids, target_ids)))

    def _read(self, start: int, end: int, id_map: Ints | None) -> Ints:
        if end - start < len(self.new_ids):
            return _map_ids(self._release_source_pages(_read_range(self.source, start, end, self.new_ids)), id_map)
        # With the two maps composed, each token takes one lookup, in a table that fits in the CPU cache.
        return self._release_source_pages(_read_range(self.source, start, end, _map_ids(self.new_ids, id_map)))

    def _take(self, positions: Ints) -> Ints:
        return self._release_source_pages(self.new_ids.take(self.source.take(positions), mode="clip"))

    def _release_source_pages(self, result: Ints) -> Ints:
        """Return `result`. Unless released, the whole mapped store would count as this process's memory."""
        if not isinstance(self.source, IdView):
            release_pages(self.source)
        return result


class ConcatenatedView(IdView):
    """The concatenation of several id sequences."""

    def __init__(self, parts: Sequence[IdSequence], are_independent: bool = True) -> None:
        """Pass `are_independent=False` for views of one store: searched serially, they reuse the first's result."""
        self._map = parallel_map if are_independent else map
        self.parts = parts
        self.offsets = lengths_to_offsets(np.array(list(map(len, parts))))
        self._last_search: tuple[bytes, Ints] = b"", self.offsets[:0]

    def __len__(self) -> int:
        return int(self.offsets[-1])

    def find_positions(self, target_ids: Ints) -> Ints:
        """The last result is memoized, since each corpus of a store repeats the same search."""
        key = target_ids.astype(np.int64).tobytes()
        last_key, positions = self._last_search

        def search_parts(part_indices: Ints) -> list[Ints]:
            return [
                find_positions(self.parts[index], target_ids) + self.offsets[index] for index in part_indices.tolist()
            ]

        if key != last_key:
            groups = np.array_split(np.arange(len(self.parts)), min(len(self.parts), MAX_SEARCH_TASKS))
            positions = np.concatenate(
                [part_positions for group in self._map(search_parts, groups) for part_positions in group]
            )
            self._last_search = key, positions
        return positions

    def _read(self, start: int, end: int, id_map: Ints | None) -> Ints:
        first_part, last_part = (np.searchsorted(self.offsets, [start, end - 1], "right") - 1).tolist()
        part_bounds = pairwise(self.offsets[first_part : last_part + 2].tolist())
        slices = [
            _read_range(self.parts[index], max(0, start - part_start), min(end, part_end) - part_start, id_map)
            for index, (part_start, part_end) in enumerate(part_bounds, first_part)
        ]
        return slices[0] if len(slices) == 1 else np.concatenate(slices)

    def _take(self, positions: Ints) -> Ints:
        part_indices = np.searchsorted(self.offsets, positions, "right") - 1
        order = np.argsort(part_indices.astype(np.min_scalar_type(len(self.parts))), kind="stable")
        ids = np.empty(len(positions), np.int32)
        run_starts = find_run_starts(part_indices[order])
        for run in np.split(order, run_starts[1:]):
            part_index = part_indices[run[0]]
            ids[run] = self.parts[part_index].take(positions[run] - self.offsets[part_index])
        return ids


class SegmentView(IdView):
    """Selected segments of `source`, concatenated. Segment i spans `source_offsets[i]` to `source_offsets[i + 1]`."""

    def __init__(self, source: IdSequence, source_offsets: Ints, segment_indices: Ints) -> None:
        self.source = source
        self.starts, self.ends = get_segment_ranges(source_offsets, segment_indices)
        self.offsets = lengths_to_offsets(self.ends - self.starts)

    def __len__(self) -> int:
        return int(self.offsets[-1])

    def find_positions(self, target_ids: Ints) -> Ints:
        source_positions = find_positions(self.source, target_ids)
        match_starts = np.searchsorted(source_positions, self.starts)
        match_ends = np.searchsorted(source_positions, self.ends)
        matched_ranges = np.flatnonzero(match_ends > match_starts)
        positions: Ints = take_ranges(source_positions, match_starts[matched_ranges], match_ends[matched_ranges])
        return positions + np.repeat(self._shifts[matched_ranges], (match_ends - match_starts)[matched_ranges])

    def _read(self, start: int, end: int, id_map: Ints | None) -> Ints:
        first, last = np.searchsorted(self.offsets, [start, end - 1], "right") - 1
        starts = self.starts[first : last + 1].copy()
        ends = self.ends[first : last + 1].copy()
        starts[0] += start - self.offsets[first]
        ends[-1] -= self.offsets[last + 1] - end
        low, high = int(starts.min()), int(ends.max())
        if high - low <= MAX_READ_AMPLIFICATION * (end - start):
            return take_ranges(_read_range(self.source, low, high, id_map), starts - low, ends - low)
        if end - start >= MIN_MEAN_SLICE_LENGTH * len(starts):
            ranges = zip(starts.tolist(), ends.tolist(), strict=True)
            return np.concatenate([_read_range(self.source, *bounds, id_map) for bounds in ranges])
        return _map_ids(self.source.take(concatenate_ranges(starts, ends - starts)), id_map)

    def _take(self, positions: Ints) -> Ints:
        return self.source.take(positions - self._shifts[np.searchsorted(self.offsets, positions, "right") - 1])

    @cached_property
    def _shifts(self) -> Ints:
        """For each range, its offset in this view minus its offset in `source`."""
        return self.offsets[:-1] - self.starts
