"""Distance-weighted word-context co-occurrence counts.

A pair of tokens at distance d within a document has weight `window_size + 1 - d`. One pass over the text groups the
context windows by word (`ExternalGroupBy`). The pairs are then counted a few words at a time, within the CPU cache.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lexshift.core.embeddings.context_windows import PADDING_ID, extract_context_windows, get_distance_weights
from lexshift.core.embeddings.external_group_by import Columns, ExternalGroupBy, split_bucket
from lexshift.core.embeddings.limits import MAX_CONTEXT_COUNT
from lexshift.core.embeddings.occurrence_sampling import OccurrenceSampler
from lexshift.core.linalg.partitioned_matrix import RowPartitionedMatrix
from lexshift.data.base.arrays import Floats, Ints, Mask, Sparse
from lexshift.data.base.progress import Progress, scale_progress
from lexshift.data.base.sparse_counts import count_ids_by_row
from lexshift.data.corpus import tokens as tokens_module
from lexshift.data.corpus.tokens import Tokens

MAX_OCCURRENCES = 200_000  # of a word in a very large text. More would not change its vector
MAX_BATCH_COUNT = 1000
MAX_BLOCK_WORDS = 1 << 12  # so that sort keys have 32 bits
ENTRY_BATCH_SIZE = 1 << 18  # an entry is one position in one window
SPAN_BATCH_SIZE = 100_000
STAGE = "Counting co-occurrences"


@dataclass(frozen=True, eq=False)
class CooccurrenceCounter:
    """Counts co-occurrences in `tokens`, after mapping their ids through `id_map`."""

    tokens: Tokens
    id_map: Ints
    """Each word's new id. A word with a negative one is removed before windows are extracted."""
    context_count: int
    """Only the new ids below this are contexts."""
    window_size: int
    right_only: bool = False
    """Whether to count only the right context."""

    @classmethod
    def from_frequent_words(cls, tokens: Tokens, word_count: int, window_size: int) -> CooccurrenceCounter:
        """Return a counter that keeps the first `word_count` ids, and removes all other words."""
        return cls(tokens, tokens.get_truncation_map(word_count), min(word_count, MAX_CONTEXT_COUNT), window_size)

    @property
    def window_weights(self) -> tuple[int, ...]:
        """The weight of each position in a window, in text order."""
        return get_distance_weights(self.window_size)[self.window_size if self.right_only else 0 :]

    def map_blocks[Result](
        self,
        function: Callable[[CooccurrenceBlock], Result],
        word_ids: Ints,
        word_counts: Ints,
        progress: Progress,
        *,
        max_occurrences: Floats | float = np.inf,
        document_groups: Ints | None = None,
    ) -> Iterator[Result]:
        """Yield `function(block)` for consecutive blocks of `word_ids`. The arguments are those of `group_windows`."""

        def process_bucket(first_word_index: int, row_offsets: Ints, columns: Columns) -> list[Result]:
            return list(map(function, self.split_into_blocks(first_word_index, row_offsets, columns)))

        group_by = self.group_windows(
            word_ids, word_counts, scale_progress(progress, STAGE, 0, 0.3), max_occurrences, document_groups
        )
        for results in group_by.map_buckets(process_bucket, scale_progress(progress, STAGE, 0.3, 1)):
            yield from results

    def group_windows(
        self,
        word_ids: Ints,
        word_counts: Ints,
        progress: Progress,
        max_occurrences: Floats | float,
        document_groups: Ints | None,
        *,
        with_positions: bool = False,
    ) -> ExternalGroupBy:
        """Return the occurrences of `word_ids`, which are new ids. The first column holds their windows.

        A word whose entry in `word_counts` exceeds `max_occurrences` is subsampled to about that many.
        `document_groups` holds each document's group, and adds a column of those. `with_positions` adds two more: the
        position in `tokens`, and whether a token may have been removed from the window.
        """
        sampling_rates = (max_occurrences / word_counts.clip(min=1)).clip(max=1).astype(np.float32)
        sampler = OccurrenceSampler(word_ids, sampling_rates)
        id_count = int(self.id_map.max()) + 1
        row_bytes = 2 * len(self.window_weights) + (11 if with_positions else 6)
        group_by = ExternalGroupBy(word_counts * sampling_rates, row_bytes)

        def add_batch(original_batch: Tokens, document_indices: Ints, batch_start: int) -> None:
            batch, removed_positions = original_batch.remap_and_find_removed(self.id_map, id_count)
            positions, word_indices = sampler.sample_tokens(batch.ids[:], batch_start)
            counts_by_document = np.diff(np.searchsorted(positions, batch.document_offsets))
            occurrence_documents = np.repeat(np.arange(len(document_indices), dtype=np.int32), counts_by_document)

            def build_columns(order: Ints) -> Columns:
                documents = occurrence_documents.take(order)
                windows = extract_context_windows(
                    batch.ids[:].clip(max=self.context_count),  # every other word becomes padding
                    batch.document_offsets,
                    positions.take(order),
                    None,
                    self.window_size,
                    padding_id=self.context_count,
                    dtype=np.uint16,
                    document_indices=documents,
                    right_only=self.right_only,
                )
                columns: list[NDArray[Any]] = [windows]
                if document_groups is not None:
                    columns.append(document_groups[document_indices].astype(np.int32).take(documents))
                if with_positions:
                    shifts, is_near_removal = _locate_removals(positions, removed_positions, self.window_size)
                    original_positions = (positions + shifts + batch_start).astype(np.uint32)
                    columns += [original_positions.take(order), is_near_removal.take(order)]
                return columns

            group_by.add_batch(batch_start, word_indices, build_columns)

        list(self.tokens.map_batches(add_batch, progress, self._batch_size))
        return group_by

    def split_into_blocks(self, first_word_index: int, row_offsets: Ints, columns: Columns) -> list[CooccurrenceBlock]:
        """Return the blocks of one bucket of `group_windows`."""
        target_row_count = max(1, ENTRY_BATCH_SIZE // len(self.window_weights))
        return [
            CooccurrenceBlock(self, slice(first_word_index + words.start, first_word_index + words.stop), offsets, rows)
            for words, offsets, rows in split_bucket(row_offsets, columns, target_row_count, MAX_BLOCK_WORDS)
        ]

    def compute_context_totals(self, progress: Progress) -> Floats:
        """Return each context's total pair weight, shape (context_count,)."""
        window_size = self.window_size
        # The weight that a token loses at each distance from the edge of its document.
        edge_deficits = np.cumsum(np.arange(1, window_size + 1, dtype=np.float32))[::-1]

        def count_batch(batch: Tokens, *_: object) -> Floats:
            batch = batch.remap_ids(self.id_map, self.context_count)
            offsets = batch.document_offsets
            weights = np.full(len(batch.ids), window_size * (window_size + 1), np.float32)
            for distance in range(window_size):
                long_documents = np.flatnonzero(np.diff(offsets) > distance)
                weights[offsets[long_documents] + distance] -= edge_deficits[distance]
                weights[offsets[long_documents + 1] - 1 - distance] -= edge_deficits[distance]
            totals: Floats = np.bincount(batch.ids[:].clip(max=self.context_count), weights, self.context_count + 1)
            return totals[:-1]

        return sum(self.tokens.map_batches(count_batch, progress, 2 * self._batch_size), np.zeros(self.context_count))

    @property
    def _batch_size(self) -> int:
        """In tokens. Small batches stay in the CPU cache, but each adds a fragment to every bucket."""
        base_size = max(tokens_module.TOKEN_BATCH_SIZE // 4, len(self.tokens.ids) // MAX_BATCH_COUNT)
        return base_size * 5 // max(5, self.window_size) + 1


@dataclass(frozen=True, eq=False)
class CooccurrenceBlock:
    """The occurrences of a few consecutive words."""

    counter: CooccurrenceCounter
    word_slice: slice
    """The block's range within the `word_ids` that were given to `map_blocks`."""
    row_offsets: Ints
    """Where each word's occurrences begin, and then their number."""
    columns: Columns
    """Each occurrence's window, and then its document's group if there are groups."""

    def to_matrix(self) -> Sparse:
        """Return the co-occurrence counts in CSR form, shape (word_count, context_count)."""
        counter = self.counter
        return count_ids_by_row(
            self.columns[0], self.row_offsets, counter.context_count, counter.window_weights, np.float32
        )

    def to_weighted_matrices(self, group_weights: Floats) -> list[Sparse]:
        """Return a co-occurrence matrix for each column of `group_weights`, shape (group_count, column_count)."""
        pairs, (windows, groups), weights = self.to_matrix(), self.columns, self.counter.window_weights
        pair_indices = np.empty(windows.shape, np.int32)
        index_by_context = np.full(self.counter.context_count + 1, pairs.nnz, np.int32)  # the last is the padding
        for (start, end), pair_range in zip(pairwise(self.row_offsets), pairwise(pairs.indptr), strict=True):
            index_by_context[pairs.indices[slice(*pair_range)]] = np.arange(*pair_range)
            pair_indices[start:end] = index_by_context.take(windows[start:end])
        weights_by_occurrence = sparse.csc_array(
            (
                np.tile(np.float32(weights), len(groups)),
                pair_indices.ravel(),
                np.arange(len(groups) + 1) * len(weights),
            ),
            (pairs.nnz + 1, len(groups)),
        )
        all_counts = (weights_by_occurrence @ group_weights.take(groups, 0))[:-1].T.copy()
        return [sparse.csr_array((counts, pairs.indices, pairs.indptr), pairs.shape) for counts in all_counts]

    def count_occurrences_by_group(self, group_count: int) -> Sparse:
        """Return each word's occurrences in each document group, shape (word_count, group_count)."""
        return count_ids_by_row(self.columns[1], self.row_offsets, group_count, dtype=np.float32)


def count_cooccurrences(
    tokens: Tokens, word_counts: Ints, window_size: int, progress: Progress
) -> RowPartitionedMatrix:
    """Return the co-occurrence matrix of the first `len(word_counts)` ids. All other words are removed.

    `word_counts` may be approximate. There is a column for each of the first `MAX_CONTEXT_COUNT` words.
    """
    counter = CooccurrenceCounter.from_frequent_words(tokens, len(word_counts), window_size)
    is_symmetric = counter.context_count == len(word_counts)
    counter = replace(counter, right_only=is_symmetric)
    blocks = counter.map_blocks(CooccurrenceBlock.to_matrix, np.arange(len(word_counts)), word_counts, progress)
    counts = RowPartitionedMatrix.from_row_blocks(list(blocks))
    return counts.add_transpose() if is_symmetric else counts


def count_span_cooccurrences(
    tokens: Tokens, starts: Ints, ends: Ints, row_indices: Ints, id_map: Ints, window_size: int, shape: tuple[int, int]
) -> Sparse:
    """Return a co-occurrence matrix of `shape` in which each token span counts as an occurrence of its row.

    `starts`, `ends` and `row_indices` describe the spans. `id_map` is as in `CooccurrenceCounter`. Only the tokens
    around the spans are read.
    """
    counts = sparse.csr_array(shape, dtype=np.float32)
    stride = len(starts) // (MAX_OCCURRENCES * shape[0]) + 1
    starts, ends, row_indices = starts[::stride], ends[::stride], row_indices[::stride]
    lookahead = 3 * window_size  # enough to see past removed words
    for batch_start in range(0, len(starts), SPAN_BATCH_SIZE):
        batch = slice(batch_start, batch_start + SPAN_BATCH_SIZE)
        windows = extract_context_windows(tokens.ids, tokens.document_offsets, starts[batch], ends[batch], lookahead)
        for side in (windows[:, lookahead - 1 :: -1], windows[:, lookahead:]):  # each runs outward from the span
            context_ids = id_map[side]
            is_counted = (context_ids >= 0) & (side != PADDING_ID)
            weights = window_size + 1 - np.cumsum(is_counted, axis=1, dtype=np.int32)
            is_counted &= (weights > 0) & (context_ids < shape[1])
            coordinates = np.repeat(row_indices[batch], is_counted.sum(axis=1)), context_ids[is_counted]
            counts += sparse.csr_array((weights[is_counted].astype(np.float32), coordinates), shape=shape)
    return counts


def get_occurrence_limit(tokens: Tokens) -> float:
    """Return the number of occurrences above which a word is subsampled. It is finite only for a very large text."""
    return MAX_OCCURRENCES if len(tokens.ids) > tokens_module.MAX_SAMPLE_TOKENS else np.inf


def _locate_removals(positions: Ints, removed_positions: Ints, window_size: int) -> tuple[Ints, Mask]:
    """Return how many tokens were removed before each of the sorted `positions`, and whether any was in its window.

    `positions` count only the remaining tokens, and `removed_positions` count all.
    """
    gaps = removed_positions - np.arange(len(removed_positions))  # each lies just before this remaining token

    def count_gaps_up_to(distance: int) -> Ints:
        bounds = np.searchsorted(positions, gaps - distance)
        return np.repeat(np.arange(len(gaps) + 1, dtype=np.int32), np.diff(bounds, prepend=0, append=len(positions)))

    return count_gaps_up_to(0), count_gaps_up_to(window_size) > count_gaps_up_to(-window_size)
