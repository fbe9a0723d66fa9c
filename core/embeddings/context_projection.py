"""Projection of one corpus's PPMI rows onto the SVD basis that it shares with the corpora that it is compared with.

The result serves both the adjusted score and the nearest neighbours, so a comparison trains no model of its own for a
corpus, and needs no alignment. PPMI is weighted by the fourth root of the count, so that pairs seen once matter less.

A row is an index into the corpus's own vocabulary. Vectors are in the coordinates of `SvdBasis.word_vectors`.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from lexshift.core.embeddings.combined_corpus import CombinedCorpus, CombinedUnits
from lexshift.core.embeddings.external_group_by import Columns
from lexshift.core.embeddings.svd_basis import BASIS_WINDOW_SIZE, SvdBasis
from lexshift.core.embeddings.window_index import WindowIndex
from lexshift.core.stats.standardization import compute_effective_unit_counts
from lexshift.data.base.arrays import Floats, Ints, Mask, Sparse, compute_row_norms
from lexshift.data.base.cache_entry import CacheEntry
from lexshift.data.base.memoization import cached_property
from lexshift.data.base.progress import Progress
from lexshift.data.base.resources import limit_blas_threads
from lexshift.data.corpus.corpus import Corpus
from lexshift.data.corpus.query import Occurrences
from lexshift.data.corpus.tokens import Tokens
from lexshift.data.vectors.embeddings import Embeddings

if TYPE_CHECKING:
    from lexshift.core.embeddings.cooccurrence import CooccurrenceBlock, CooccurrenceCounter

MAX_STOP_WORD_OCCURRENCES = 5000  # stop words are half of a text, and are not ranked
MIN_INDEXED_PROPORTION = 0.1  # of the combined text; a smaller corpus is faster to scan than the index


@dataclass(frozen=True, eq=False)
class ProjectedCorpus:
    """The vectors of a corpus's most frequent words."""

    embeddings: Embeddings
    """It omits the words that have no informative context."""
    has_vector: Mask
    """Whether `embeddings` has each row."""
    effective_unit_counts: Floats
    """For each row, the effective number of sampling units that contain it."""

    @classmethod
    def from_entry(cls, label: str, entry: CacheEntry) -> Self:
        """Unpack the result of `ContextProjector.create_entry`."""
        arrays = entry.arrays
        return cls(Embeddings.from_entry(label, entry), arrays["has_vector"], arrays["effective_unit_counts"])

    def get_vectors(self, rows: Ints) -> Floats:
        """Return the vectors of `rows`, with zeros for a word that has none."""
        vectors = np.zeros((len(rows), self.embeddings.dimensions), np.float32)
        has_vector = self.has_vector[rows]
        vectors[has_vector] = self.embeddings.vectors[np.cumsum(self.has_vector)[rows[has_vector]] - 1]
        return vectors


@dataclass(frozen=True, eq=False)
class ContextProjector:
    """Computes vectors in corpus `corpus_index` of `combined_corpus`. Its contexts are the words of `basis`."""

    combined_corpus: CombinedCorpus
    corpus_index: int
    units: CombinedUnits
    basis: SvdBasis
    word_count: int
    """The number of rows that get a vector."""
    combined_word_count: int
    """The number of words of the combined corpus that are never removed from a window."""
    stop_words: frozenset[str]
    """The words whose occurrences a scan subsamples to `MAX_STOP_WORD_OCCURRENCES`."""
    window_index: WindowIndex | None

    @property
    def corpus(self) -> Corpus:
        """The projected corpus."""
        return self.combined_corpus.corpora[self.corpus_index]

    @property
    def cache_key(self) -> object:
        """Everything that `create_entry` depends on. It does not depend on the order of the corpora."""
        segments = CacheEntry({"offsets": self._segment_offsets, "units": self._segment_units}).digest
        texts = self.corpus.digest, sorted(corpus.digest for corpus in self.combined_corpus.corpora)
        word_counts = self.word_count, self.combined_word_count
        return texts, segments, self.basis.digest, word_counts, sorted(self.stop_words)

    @property
    def unit_strata(self) -> Ints:
        """The stratum of each of the corpus's sampling units."""
        return self.units.strata[self.units.corpus_indices == self.corpus_index]

    def create_entry(self, progress: Progress) -> CacheEntry:
        """Return the cache entry of a `ProjectedCorpus`."""
        vectors = np.empty((self.word_count, len(self.basis.singular_values)), np.float32)
        unit_counts = np.empty(self.word_count)
        all_units = np.ones((len(self.unit_strata), 1), np.float32)

        def project_block(block: "CooccurrenceBlock", rows: Ints) -> None:
            has_row = rows >= 0
            vectors[rows[has_row]] = self._project_counts(block.to_matrix())[has_row]
            counts_by_unit = block.count_occurrences_by_group(len(all_units))
            unit_counts[rows[has_row]] = compute_effective_unit_counts(counts_by_unit, all_units)[has_row, 0]

        if self.window_index and self.corpus.token_count >= MIN_INDEXED_PROPORTION * self.combined_corpus.token_count:
            self._read_blocks(project_block, self.window_index, progress)
        else:
            all_rows = np.arange(self.word_count)
            list(self._scan_blocks(lambda block: project_block(block, all_rows[block.word_slice]), all_rows, progress))
        norms = compute_row_norms(vectors)
        rows = np.flatnonzero(has_vector := norms > 0)
        if len(rows) < self.word_count:
            vectors = vectors[rows]
        embeddings = Embeddings("", self.corpus.words.take(rows), vectors, norms[rows], self.corpus.counts[rows], {})
        return CacheEntry(
            {**embeddings.to_entry().arrays, "has_vector": has_vector, "effective_unit_counts": unit_counts}
        )

    def project_resamples(self, rows: Ints, unit_weights: Floats, progress: Progress) -> Floats:
        """Return the vectors of `rows` in several resamples, shape (sample_count, len(rows), dimensions).

        `unit_weights`, shape (unit_count, sample_count), holds the number of copies of each unit in each resample.
        """

        def project_block(block: "CooccurrenceBlock") -> Floats:
            return np.array([self._project_counts(counts) for counts in block.to_weighted_matrices(unit_weights)])

        return np.concatenate(list(self._scan_blocks(project_block, rows, progress)), axis=1)

    def project_occurrences(self, occurrences: Occurrences) -> Floats:
        """Return one vector for all of `occurrences`, which are spans of the unphrased corpus."""
        from lexshift.core.embeddings.cooccurrence import count_span_cooccurrences  # loads scipy

        counter = self._counter
        starts, ends = self.corpus.to_phrased_spans(occurrences.starts, occurrences.ends)
        rows, shape = np.zeros(len(starts), np.int64), (1, counter.context_count)
        counts = count_span_cooccurrences(counter.tokens, starts, ends, rows, counter.id_map, BASIS_WINDOW_SIZE, shape)
        vector: Floats = self._project_counts(counts)[0]
        return vector

    def _read_blocks(
        self, function: Callable[["CooccurrenceBlock", Ints], None], window_index: WindowIndex, progress: Progress
    ) -> None:
        """Call `function(block, rows)` for every word of the index. A row is -1 for a word that gets no vector."""
        own_rows = np.full(window_index.word_count, -1)
        own_rows[self._combined_rows[: self.word_count]] = np.arange(self.word_count)
        document_units = np.full(len(self.units.segment_units), -1)
        document_units[slice(*self._segment_range)] = self._segment_units

        def process_bucket(first_row: int, row_offsets: Ints, columns: Columns) -> None:
            for block in self._counter.split_into_blocks(first_row, row_offsets, columns):
                function(block, own_rows[block.word_slice])

        with limit_blas_threads():
            list(window_index.map_documents(process_bucket, document_units, progress))

    def _scan_blocks[Result](
        self, function: Callable[["CooccurrenceBlock"], Result], rows: Ints, progress: Progress
    ) -> Iterator[Result]:
        from lexshift.core.embeddings.cooccurrence import get_occurrence_limit  # loads scipy

        is_stop_word = np.isin(rows, self.corpus.words.find_rows(self.stop_words))
        counter, limit = self._counter, get_occurrence_limit(self.combined_corpus.tokens) / 2
        with limit_blas_threads():
            yield from counter.map_blocks(
                function,
                counter.id_map[self._combined_rows[rows]],
                self.corpus.counts[rows],
                progress,
                max_occurrences=np.where(is_stop_word, min(limit, MAX_STOP_WORD_OCCURRENCES), limit),
                document_groups=self._segment_units,
            )

    def _project_counts(self, counts: Sparse) -> Floats:
        from lexshift.core.embeddings.ppmi import compute_ppmi  # loads scipy

        ppmi = compute_ppmi(counts, self._context_factors, is_weighted=True)
        vectors: Floats = ppmi @ self.basis.embedding_projection
        return vectors

    @cached_property
    def _counter(self) -> "CooccurrenceCounter":
        tokens = self.combined_corpus.get_corpus_tokens(self.corpus_index)
        segments = Tokens(tokens.ids, self._segment_offsets, tokens.vocabulary_size)
        return self.basis.create_counter(self.combined_corpus.vocabulary, segments, self.combined_word_count)

    @property
    def _combined_rows(self) -> Ints:
        return self.combined_corpus.get_word_rows(self.corpus_index)

    @cached_property
    def _context_factors(self) -> Floats:
        from lexshift.core.embeddings.ppmi import compute_context_factors  # loads scipy

        basis_rows = self.basis.get_rows(self.combined_corpus.vocabulary)[self._combined_rows]
        counts = np.bincount(basis_rows, self.corpus.counts, len(self.basis) + 1)[:-1]
        return compute_context_factors(counts * self.basis.is_known)

    @cached_property
    def _segment_range(self) -> tuple[int, int]:
        """A binary search suffices, since the segments are in order of corpus."""
        unit_range = np.searchsorted(self.units.corpus_indices, [self.corpus_index, self.corpus_index + 1])
        start, end = (bisect_left(self.units.segment_units.data, unit) for unit in unit_range.tolist())
        return start, end

    @cached_property
    def _segment_offsets(self) -> Ints:
        start, end = self._segment_range
        offsets: Ints = self.units.segment_offsets[start : end + 1] - self.units.segment_offsets[start]
        return offsets

    @cached_property
    def _segment_units(self) -> Ints:
        """Each segment's unit, numbered from 0 in this corpus."""
        first_unit = np.searchsorted(self.units.corpus_indices, self.corpus_index)
        units: Ints = self.units.segment_units[slice(*self._segment_range)] - first_unit
        return units
