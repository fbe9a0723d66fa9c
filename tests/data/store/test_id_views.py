"""Lazy views of token ids, against the arrays that they represent."""

import numpy as np
import pytest

from lexshift.data.base.arrays import take_segments
from lexshift.data.corpus.tokens import Tokens
from lexshift.data.store import id_views
from lexshift.data.store.id_views import ConcatenatedView, RemappedView, SegmentView, find_positions, load_ids


@pytest.fixture(params=range(6))
def view_and_array(request):
    """A composition of every kind of view, and the equivalent array."""
    rng = np.random.default_rng(request.param)
    shards = [rng.integers(20, size=size).astype(np.uint16) for size in (300, 0, 1, 500)]
    id_maps = [rng.integers(9, size=20) for _ in shards]
    all_ids = np.concatenate([id_map[shard] for id_map, shard in zip(id_maps, shards, strict=True)])
    offsets = np.sort(np.append(rng.integers(len(all_ids), size=60), [0, len(all_ids)]))
    segments = [np.arange(5, 50), rng.integers(61, size=90), np.arange(0, 61, 9)][request.param % 3]
    segment_view = SegmentView(ConcatenatedView(list(map(RemappedView, shards, id_maps))), offsets, segments)
    return RemappedView(segment_view, np.arange(9)[::-1]), 8 - take_segments(all_ids, offsets, segments)[0]


def test_loaded_view_equals_array(view_and_array):
    view, array = view_and_array
    assert np.array_equal(load_ids(view), array)


def test_indexing_equals_array(view_and_array):
    view, array = view_and_array
    positions = np.random.default_rng(0).integers(-3, len(array) + 3, size=(40, 3))
    assert view[7] == array[7]
    assert np.array_equal(view.take(positions), array.take(positions, mode="clip"))


@pytest.mark.parametrize("min_mean_slice_length", [1, 2000])
def test_slicing_equals_array(view_and_array, min_mean_slice_length, monkeypatch):
    monkeypatch.setattr(id_views, "MIN_MEAN_SLICE_LENGTH", min_mean_slice_length)
    view, array = view_and_array
    for start, end in np.random.default_rng(0).integers(len(array) + 2, size=(30, 2)):
        assert np.array_equal(view[start:end], array[start:end])


def test_search_equals_array(view_and_array, monkeypatch):
    monkeypatch.setattr(id_views, "MAX_COMPARED_IDS", 4)
    view, array = view_and_array
    for word_ids in map(np.array, ([3], [0, 8], [1, 2, 4, 5, 7])):
        assert np.array_equal(find_positions(view, word_ids), np.flatnonzero(np.isin(array, word_ids)))


def test_positions_beyond_32_bits_are_addressable():
    shard = np.zeros(1 << 24, np.uint16)
    shard[5] = 1
    view = ConcatenatedView([shard] * 260)
    ids = Tokens(view, view.offsets, 2).select_documents(np.array([0, *range(2, 260)])).ids
    assert len(ids) == 259 << 24 > 2**32
    assert ids[(258 << 24) + 4 : (258 << 24) + 7].tolist() == [0, 1, 0]
    assert ids.take(np.array([5, (257 << 24) + 5, 2**32])).tolist() == [1, 1, 0]
