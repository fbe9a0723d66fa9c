"""A text as a sequence of word ids, and word counts over it. Counting runs in batches, so the ids can stay on disk."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from lexshift.data.base.arrays import (
    Ints,
    Sparse,
    concatenate_ranges,
    count_ids,
    find_run_starts,
    lengths_to_offsets,
    pack_pairs,
    partition_by_size,
    take_segments,
    unpack_pairs,
)
from lexshift.data.base.parallel import parallel_map
from lexshift.data.base.progress import Progress, ignore_progress
from lexshift.data.base.sparse_counts import count_ids_by_row
from lexshift.data.store.id_views import IdSequence, SegmentView, load_ids

TOKEN_BATCH_SIZE = 1 << 20
MAX_SEGMENT_LENGTH = 1 << 20  # a longer document is processed in segments of this length
BYTES_PER_BATCH_TOKEN = 80  # working memory
MAX_SAMPLE_TOKENS = 40_000_000  # corpus-wide parameters are estimated from a sample of about this size
SAMPLE_SEGMENT_LENGTH = 10_000


@dataclass(frozen=True, eq=False)
class Tokens:
    """Word ids in text order. Document i is `ids[document_offsets[i] : document_offsets[i + 1]]`."""

    ids: IdSequence
    document_offsets: Ints
    """Shape (document_count + 1,)."""
    vocabulary_size: int

    @property
    def document_count(self) -> int:
        return len(self.document_offsets) - 1

    def select_documents(self, document_indices: Ints) -> Tokens:
        """Return a view of the documents at `document_indices`, in that order."""
        lengths = self.document_offsets[document_indices + 1] - self.document_offsets[document_indices]
        return Tokens(
            SegmentView(self.ids, self.document_offsets, document_indices),
            lengths_to_offsets(lengths),
            self.vocabulary_size,
        )

    def split_documents(self, max_length: int) -> Tokens:
        """Return the same ids, with every document split into documents of at most `max_length` tokens."""
        return self._segment_documents(max_length)[0]

    def sample_segments(self, document_order: Ints | None = None) -> tuple[Tokens, Ints]:
        """Return random segments of about `MAX_SAMPLE_TOKENS` in total, and the document that each came from.

        A text within that size is returned whole. The sample has a fixed seed, and is drawn as if the documents were
        in `document_order`.
        """
        if len(self.ids) <= MAX_SAMPLE_TOKENS:
            return self, np.arange(self.document_count)
        segments, document_indices = self._segment_documents(SAMPLE_SEGMENT_LENGTH)
        is_sampled = np.random.default_rng(0).random(segments.document_count) < MAX_SAMPLE_TOKENS / len(self.ids)
        sampled_indices = np.flatnonzero(is_sampled)
        if document_order is not None:
            segment_order = np.argsort(np.argsort(document_order)[document_indices], kind="stable")
            sampled_indices = np.sort(segment_order[sampled_indices])
        return segments.select_documents(sampled_indices), document_indices[sampled_indices]

    def remap_ids(self, new_ids: Ints, vocabulary_size: int) -> Tokens:
        """Return the text in memory, with each id i replaced by `new_ids[i]`. A negative new id removes the token."""
        return self.remap_and_find_removed(new_ids, vocabulary_size)[0]

    def remap_and_find_removed(self, new_ids: Ints, vocabulary_size: int) -> tuple[Tokens, Ints]:
        """Return the result of `remap_ids`, and the positions of the tokens that it removed."""
        ids = new_ids.astype(np.int32, copy=False).take(load_ids(self.ids), mode="clip")
        removed_positions = np.flatnonzero(ids < 0)
        if not len(removed_positions):
            return Tokens(ids, self.document_offsets, vocabulary_size), removed_positions
        document_offsets = self.document_offsets - np.searchsorted(removed_positions, self.document_offsets)
        return Tokens(ids[ids >= 0], document_offsets, vocabulary_size), removed_positions

    def get_truncation_map(self, vocabulary_size: int) -> Ints:
        """Return the `new_ids` for `remap_ids` that keep only the first `vocabulary_size` words."""
        ids = np.arange(self.vocabulary_size, dtype=np.int32)
        return np.where(ids < vocabulary_size, ids, -1)

    def truncate_vocabulary(self, vocabulary_size: int) -> Tokens:
        """Return the text in memory, without the tokens whose id is `vocabulary_size` or more."""
        return self.remap_ids(self.get_truncation_map(vocabulary_size), vocabulary_size)

    def map_batches[Result](
        self,
        function: Callable[[Tokens, Ints, int], Result],
        progress: Progress = ignore_progress,
        batch_size: int | None = None,
    ) -> Iterator[Result]:
        """Yield `function(batch, document_indices, token_offset)` for each batch, in order and computed in parallel.

        A batch is about `batch_size` tokens in memory, starting at `token_offset`. `document_indices` maps its
        documents to those of this text. An index repeats if that document exceeds `MAX_SEGMENT_LENGTH`.
        """
        segments, document_indices = self._segment_documents(MAX_SEGMENT_LENGTH)
        batch_size = batch_size or _get_batch_size(self.vocabulary_size)
        batch_ranges = partition_by_size(segments.document_offsets, batch_size)

        def process_batch(segment_range: tuple[int, int]) -> Result:
            offsets = segments.document_offsets[segment_range[0] : segment_range[1] + 1]
            batch = Tokens(self.ids[offsets[0] : offsets[-1]], offsets - offsets[0], self.vocabulary_size)
            return function(batch, document_indices[slice(*segment_range)], int(offsets[0]))

        for index, result in enumerate(parallel_map(process_batch, batch_ranges, batch_size * BYTES_PER_BATCH_TOKEN)):
            progress("Counting words", index / len(batch_ranges))
            yield result

    def count_words(self) -> Ints:
        """Return the token frequency of each word, shape (vocabulary_size,)."""
        batch_counts = self.map_batches(lambda batch, *_: count_ids(load_ids(batch.ids), self.vocabulary_size))
        return sum(batch_counts, np.zeros(self.vocabulary_size, np.int64))

    def count_words_by_group(self, group_indices: Ints, vocabulary_size: int | None = None) -> Sparse:
        """Return the counts of the first `vocabulary_size` words in each group, shape (group_count, vocabulary_size).

        `group_indices` gives each document's group, from 0.
        """
        from scipy import sparse

        column_count = min(vocabulary_size or self.vocabulary_size, self.vocabulary_size)
        group_count = int(group_indices.max(initial=0)) + 1

        def count_batch(batch: Tokens, document_indices: Ints, _: int) -> tuple[Ints, Sparse]:
            groups = group_indices[document_indices]
            order = np.argsort(groups, kind="stable")
            ids, offsets = take_segments(batch.ids[:], batch.document_offsets, order)
            if column_count < self.vocabulary_size:
                ids = ids.clip(max=column_count)
            run_starts = find_run_starts(groups[order])
            counts = count_ids_by_row(ids, offsets[np.append(run_starts, len(groups))], column_count)
            return groups[order[run_starts]], counts

        partial_sums: list[tuple[Ints, Sparse]] = [
            (group_indices[:0], sparse.csr_array((0, column_count), dtype=np.int32))
        ]
        for partial_sum in self.map_batches(count_batch, batch_size=_get_batch_size(column_count)):
            partial_sums.append(partial_sum)
            if sum(counts.nnz for _, counts in partial_sums) > 2 * partial_sums[0][1].nnz + 8 * TOKEN_BATCH_SIZE:
                partial_sums = [_merge_partial_sums(partial_sums)]
        return sum_rows_by_group(*_stack_partial_sums(partial_sums), group_count)

    def _segment_documents(self, max_length: int) -> tuple[Tokens, Ints]:
        """Return the tokens with each segment as a document, and the original document of each segment."""
        lengths = np.diff(self.document_offsets)
        if lengths.max(initial=0) <= max_length:
            return self, np.arange(self.document_count)
        segment_counts = np.maximum(1, -(-lengths // max_length))
        indices_in_document = concatenate_ranges(np.zeros_like(segment_counts), segment_counts)
        starts = np.repeat(self.document_offsets[:-1], segment_counts) + max_length * indices_in_document
        segments = Tokens(self.ids, np.append(starts, len(self.ids)), self.vocabulary_size)
        return segments, np.repeat(np.arange(self.document_count), segment_counts)


@dataclass(frozen=True)
class DocumentStatistics:
    """How each word is distributed over documents. Every array has shape (vocabulary_size,)."""

    document_frequencies: Ints
    max_counts: Ints
    """The word's highest count in any one document."""
    max_document_lengths: Ints
    """The token count of that document."""


def compute_document_statistics(tokens: Tokens) -> DocumentStatistics:
    """Return the document statistics of every word. Batches hold whole documents, unlike those of `map_batches`."""

    def process_batch(document_range: tuple[int, int]) -> tuple[Ints, Ints, Ints]:
        documents = np.arange(*document_range)
        batch = tokens.select_documents(documents)
        if len(batch.ids) > 2 * batch_size:  # one very long document
            counts = batch.count_words_by_group(documents - documents[0])
        else:
            counts = count_ids_by_row(batch.ids[:], batch.document_offsets, tokens.vocabulary_size)
        # The count is in the high bits, so the maximum also identifies its document.
        packed_counts = pack_pairs(counts.data, np.repeat(documents, np.diff(counts.indptr)))
        maxima = np.zeros(tokens.vocabulary_size, np.int64)
        frequencies = np.bincount(counts.indices)
        np.maximum.at(maxima, counts.indices, packed_counts)
        word_ids = np.flatnonzero(frequencies)
        return word_ids, frequencies[word_ids], maxima[word_ids]

    document_frequencies, packed_maxima = np.zeros((2, tokens.vocabulary_size), np.int64)
    batch_size = _get_batch_size(tokens.vocabulary_size)
    batch_ranges = partition_by_size(tokens.document_offsets, batch_size)
    for word_ids, frequencies, maxima in parallel_map(process_batch, batch_ranges, batch_size * BYTES_PER_BATCH_TOKEN):
        document_frequencies[word_ids] += frequencies
        packed_maxima[word_ids] = np.maximum(packed_maxima[word_ids], maxima)
    max_counts, max_documents = unpack_pairs(packed_maxima)
    return DocumentStatistics(document_frequencies, max_counts, np.diff(tokens.document_offsets)[max_documents])


def sum_rows_by_group(group_indices: Ints, counts: Sparse, group_count: int) -> Sparse:
    """Return a matrix whose row g is the sum of the rows of `counts` in group g, without duplicate entries."""
    from scipy import sparse

    row_count = len(group_indices)
    coordinates = group_indices.astype(np.int32), np.arange(row_count, dtype=np.int32)
    membership_matrix = sparse.csr_array((np.ones(row_count, np.int32), coordinates), (group_count, row_count))
    return membership_matrix @ counts


def _get_batch_size(vocabulary_size: int) -> int:
    """Return the tokens in a batch. It grows with `vocabulary_size`, since part of each batch's cost does."""
    return max(TOKEN_BATCH_SIZE, vocabulary_size // 2)


def _merge_partial_sums(partial_sums: list[tuple[Ints, Sparse]]) -> tuple[Ints, Sparse]:
    """Combine pairs of group indices and count rows into one pair, with a row for each distinct group."""
    groups, counts = _stack_partial_sums(partial_sums)
    distinct_groups, inverse_indices = np.unique(groups, return_inverse=True)
    return distinct_groups, sum_rows_by_group(inverse_indices, counts, len(distinct_groups))


def _stack_partial_sums(partial_sums: list[tuple[Ints, Sparse]]) -> tuple[Ints, Sparse]:
    from scipy import sparse

    groups, counts = zip(*partial_sums, strict=True)
    return np.concatenate(groups), counts[0] if len(counts) == 1 else sparse.vstack(counts, "csr")
