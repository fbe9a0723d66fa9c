"""A context vector for each occurrence of a word, and the sums of those vectors by sampling unit.

An occurrence's vector is the normalised sum of the word vectors in its context window, each weighted by its distance
and by its smooth inverse frequency (Arora, Liang and Ma 2017). No weight depends on the word or on the comparison, so
the mean vector of a mixture of usages is the mixture of their means.

`context_rows` always holds windows as rows of the basis, shape (occurrence_count,
2 * BASIS_WINDOW_SIZE), with `len(basis)` for an unknown word or a position outside the document.
"""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from lexshift.core.embeddings.combined_corpus import CombinedCorpus, CombinedUnits
from lexshift.core.embeddings.context_windows import extract_context_windows
from lexshift.core.embeddings.design_cells import DesignCells, find_segments
from lexshift.core.embeddings.external_group_by import BucketFunction, Columns, ExternalGroupBy, split_bucket
from lexshift.core.embeddings.occurrence_sampling import OccurrenceSampler, is_sampled
from lexshift.core.embeddings.ppmi import compute_context_factors, compute_ppmi
from lexshift.core.embeddings.svd_basis import BASIS_WINDOW_SIZE, DISTANCE_WEIGHTS, SvdBasis
from lexshift.core.embeddings.window_index import WindowIndex
from lexshift.core.stats.effects import estimate_reference_distance
from lexshift.core.stats.unit_sums import WordUnitSums, sum_by_group
from lexshift.data.base.arrays import (
    Floats,
    Ints,
    normalize_rows,
    number_distinct_values,
    pack_pairs,
    partition_by_size,
    tile_values,
    unpack_pairs,
)
from lexshift.data.base.cache import Cache
from lexshift.data.base.cache_entry import CacheEntry, compute_digest
from lexshift.data.base.memoization import cached_property
from lexshift.data.base.parallel import parallel_map
from lexshift.data.base.progress import Progress, ignore_progress, scale_progress
from lexshift.data.base.resources import limit_blas_threads
from lexshift.data.corpus.query import Occurrences
from lexshift.data.corpus.tokens import Tokens
from lexshift.data.store.id_views import RemappedView

MAX_DIMENSIONS = 64
FREQUENCY_SMOOTHING = 1e-2  # a context with this relative frequency has half the weight of a rare one
WHITENING_EXPONENT = 0.25  # of each principal component's variance; 0.5 would equalise them
BURST_WINDOW_SIZE = 1500  # occurrences within this many tokens of each other are correlated, and so weigh less
BURST_CORRELATION = 0.5
TOTAL_SAMPLE_SIZE = 6000  # occurrences of one word
MIN_SAMPLE_SIZE_PER_CORPUS, MAX_SAMPLE_SIZE_PER_CORPUS = 150, 800
GRAM_BATCH_ENTRIES = 1 << 21
OCCURRENCE_BATCH_SIZE = 1 << 16
ENCODING_BATCH_SIZE = 1 << 13  # occurrences whose vectors stay in the CPU cache
REFERENCE_WORD_COUNT = 400
MIN_REFERENCE_FREQUENCY = 10
REFERENCE_RANKS = range(100, 2600)  # of frequency
POSITION_BITS = 40  # a sort key has the position in these bits, and the word index above them


@dataclass(frozen=True, eq=False)
class OccurrenceEncoder:
    """Computes the vectors of occurrences in a combined corpus, in the first `MAX_DIMENSIONS` dimensions of `basis`."""

    combined_corpus: CombinedCorpus
    units: CombinedUnits
    basis: SvdBasis
    basis_rows: Ints
    """The basis row of each word of the combined corpus, or `len(basis)` for one that the basis lacks."""
    context_vectors: Floats
    """Each basis word's contribution as a context, and a last row of zeros for unknown words and padding."""
    cells: DesignCells
    sample_size: int
    """The number of a word's occurrences in one corpus above which they are subsampled."""
    reference_loader: Callable[[], CacheEntry]
    """Returns what is estimated from the reference words. Copies with other `cells` share it."""
    window_index: WindowIndex | None
    """It replaces a scan of the text if it is already built. The results are the same."""

    @classmethod
    def from_combined_corpus(
        cls,
        combined_corpus: CombinedCorpus,
        units: CombinedUnits,
        basis: SvdBasis,
        document_strata: Ints | None,
        window_index: WindowIndex | None,
        cache: Cache,
    ) -> Self:
        """Return an encoder whose cells are the `units`, split by each document's stratum if there are strata."""

        @functools.cache
        def load_reference() -> CacheEntry:
            return cache.get_or_create("reference", encoder.digest, combined_corpus.title, encoder._measure_reference)

        basis_rows, context_vectors = basis.get_rows(combined_corpus.vocabulary), _build_context_vectors(basis)
        cells = DesignCells.from_units(combined_corpus, units, document_strata)
        sample_size = get_sample_size_per_corpus(len(combined_corpus.corpora))
        encoder = cls(
            combined_corpus, units, basis, basis_rows, context_vectors, cells, sample_size, load_reference, window_index
        )
        return encoder

    def with_strata(self, document_strata: Ints, sample_size: int | None = None) -> Self:
        """Return an encoder with other strata, and optionally another sample size, on the same scale of effects."""
        cells = DesignCells.from_units(self.combined_corpus, self.units, document_strata)
        return replace(self, cells=cells, sample_size=sample_size or self.sample_size)

    @property
    def digest(self) -> str:
        """A hash of the text, the cells, the basis and the sample size."""
        return compute_digest(self.combined_corpus.digest, self.cells.digest, self.basis.digest, self.sample_size)

    @cached_property
    def fixed_point_vectors(self) -> Ints:
        """`context_vectors` as 16-bit integers, at the largest scale at which the sum of a window cannot overflow.

        They are summed more than twice as fast. The rounding error is about 0.1% of a vector's length.
        """
        limit = np.iinfo(np.int16).max // sum(DISTANCE_WEIGHTS)
        scale = limit / max(float(np.abs(self.context_vectors).max()), 1e-20)
        vectors: Ints = np.rint(self.context_vectors * scale).astype(np.int16)
        return vectors

    @property
    def reference_distance(self) -> float:
        """The median distance between the mean vectors of two unrelated words, which is an effect of 1."""
        return float(self.reference_loader().metadata["distance"])

    @property
    def center(self) -> Floats:
        """The direction that all words share in every corpus, shape (dimensions,)."""
        return self.reference_loader().arrays["center"]

    def remove_corpus_offsets(self, unit_sums: WordUnitSums) -> WordUnitSums:
        """Return `unit_sums` without the component that all words share in each corpus, such as its style.

        A change point is located in these sums, so that a change of style does not date every word alike.
        """
        offsets = self.reference_loader().arrays["corpus_mean_offsets"]
        return replace(unit_sums, sums=unit_sums.subtract_means(unit_sums.sums, offsets, unit_sums.corpus_indices))

    def sample_occurrences(self, occurrences: Occurrences) -> Occurrences:
        """Return the sample of one word's `occurrences` that `map_words` would use."""
        counts = self.combined_corpus.count_by_corpus(occurrences)
        sampling_rates = np.repeat(self._compute_sampling_rates(counts), counts)
        return occurrences.select(np.flatnonzero(is_sampled(occurrences.starts, sampling_rates)))

    def compute_unit_sums(self, occurrences: Occurrences) -> WordUnitSums:
        """Return the sums of `occurrences` by unit, treating them as one word."""
        word_offsets, design_cells = np.array([0, len(occurrences)]), self.cells.get_cell_indices(occurrences.starts)
        return self._sum_by_unit(word_offsets, self._get_context_rows(occurrences), occurrences.starts, design_cells)

    def compute_unit_vectors(self, occurrences: Occurrences) -> Floats:
        """Return each occurrence's normalised vector. It is zero if the basis has no word of its context."""
        return normalize_rows(self._encode_occurrences(self._get_context_rows(occurrences)))

    def map_words[Result](
        self,
        function: Callable[[WordUnitSums], Result],
        word_rows: Ints,
        queries: Sequence[Occurrences] = (),
        stage: str = "",
        progress: Progress = ignore_progress,
    ) -> Iterator[Result]:
        """Yield `function(unit_sums)` for consecutive batches of `word_rows`, and then for each of `queries`.

        `word_rows` are rows of the combined corpus. The calls run in parallel, and are fastest for ascending rows.
        """
        word_proportion = len(word_rows) / max(1, len(word_rows) + len(queries))
        progress(stage, 0)
        with limit_blas_threads():
            if len(word_rows):
                yield from self._map_word_batches(
                    function, word_rows, scale_progress(progress, stage, 0, word_proportion)
                )
            results = parallel_map(
                lambda query: function(self.compute_unit_sums(self.sample_occurrences(query))), queries
            )
            for index, result in enumerate(results):
                progress(stage, word_proportion + (1 - word_proportion) * index / len(queries))
                yield result

    def _map_word_batches[Result](
        self, function: Callable[[WordUnitSums], Result], word_rows: Ints, progress: Progress
    ) -> Iterator[Result]:
        corpus_count = len(self.combined_corpus.corpora)
        counts = np.array([self.combined_corpus.get_counts([index])[word_rows] for index in range(corpus_count)])
        max_batch_words = max(1, GRAM_BATCH_ENTRIES // corpus_count**2)

        def process_bucket(_: int, row_offsets: Ints, columns: Columns) -> list[Result]:
            batches = split_bucket(row_offsets, columns, OCCURRENCE_BATCH_SIZE, max_batch_words)
            return [function(self._sum_by_unit(offsets, *rows)) for _, offsets, rows in batches]

        index = self.window_index
        if index and (np.diff(word_rows) > 0).all() and index.has_all_occurrences(word_rows):
            buckets = self._read_samples(process_bucket, index, word_rows, counts, progress)
        else:
            buckets = self._scan_samples(process_bucket, word_rows, counts, progress)
        for results in buckets:
            yield from results

    def _read_samples[Result](
        self, function: BucketFunction[Result], index: WindowIndex, word_rows: Ints, counts: Ints, progress: Progress
    ) -> Iterator[Result]:
        """Return what `_scan_samples` does, from the index."""

        def process_bucket(first_word_index: int, row_offsets: Ints, columns: Columns) -> Result:
            context_rows, positions, documents, is_near_removal = columns
            starts = positions[is_near_removal]  # the index's windows skip unknown words, and these do not
            context_rows[is_near_removal] = self._get_context_rows(Occurrences(starts, starts + 1))
            return function(
                first_word_index, row_offsets, (context_rows, positions, self.cells.segment_cells[documents])
            )

        return index.map_samples(process_bucket, word_rows, self._compute_sampling_rates(counts), progress)

    def _scan_samples[Result](
        self, function: BucketFunction[Result], word_rows: Ints, counts: Ints, progress: Progress
    ) -> Iterator[Result]:
        """Yield `function` of each bucket of sampled occurrences. The columns are context rows, positions and cells.

        `counts` has shape (corpus_count, len(word_rows)).
        """
        combined_corpus, sampling_rates = self.combined_corpus, self._compute_sampling_rates(counts)
        group_by = ExternalGroupBy((counts * sampling_rates.clip(max=1)).sum(axis=0), 2 * len(DISTANCE_WEIGHTS) + 14)
        corpus_offsets = combined_corpus.corpus_offsets

        def sample_batch(token_ids: Ints, batch_start: int) -> Iterator[tuple[Ints, Ints]]:
            bounds = (corpus_offsets - batch_start).clip(0, len(token_ids))
            for index in np.flatnonzero(np.diff(bounds)).tolist() or [0]:
                start, end = bounds[index : index + 2].tolist()
                sampler = OccurrenceSampler(word_rows, sampling_rates[index])
                offsets, word_indices = sampler.sample_tokens(token_ids[start:end], batch_start + start)
                yield offsets + start, word_indices

        def add_batch(batch: Tokens, _: Ints, batch_start: int) -> None:
            token_ids = batch.ids[:]
            starts, word_indices = map(np.concatenate, zip(*sample_batch(token_ids, batch_start), strict=True))

            def build_columns(order: Ints) -> Columns:
                context_rows = extract_context_windows(
                    RemappedView(token_ids, self.basis_rows),
                    batch.document_offsets,
                    starts.take(order),
                    None,
                    BASIS_WINDOW_SIZE,
                    padding_id=len(self.basis),
                    dtype=np.uint16,
                    document_indices=find_segments(batch.document_offsets, starts).take(order),
                )
                positions = starts + batch_start
                return context_rows, positions.take(order), self.cells.get_cell_indices(positions).take(order)

            group_by.add_batch(batch_start, word_indices, build_columns)

        list(combined_corpus.tokens.map_batches(add_batch, scale_progress(progress, "", 0, 0.2)))
        yield from group_by.map_buckets(function, scale_progress(progress, "", 0.2, 1))

    def embed_groups(self, occurrences: Occurrences, group_indices: Ints, group_count: int) -> Floats:
        """Return a unit vector for each group of `occurrences`, comparable with `basis.word_vectors`.

        `group_indices` holds each occurrence's group. An empty group has a zero vector.
        """
        columns = self._get_context_rows(occurrences).ravel()
        weights = np.tile(np.array(DISTANCE_WEIGHTS, np.float32), len(occurrences))
        rows = np.repeat(group_indices, len(DISTANCE_WEIGHTS))
        counts = sparse.csr_array((weights, (rows, columns)), (group_count, len(self.basis) + 1))[:, :-1]
        counts.eliminate_zeros()
        ppmi = compute_ppmi(counts, compute_context_factors(_get_context_counts(self.basis)))
        return normalize_rows(ppmi @ self.basis.embedding_projection)

    def get_word_vectors(self, words: Sequence[str]) -> Floats:
        """Return each word's unit vector in all the text. A word that is too rare for the basis has a zero vector."""
        rows = self.basis.get_rows(words)
        is_in_basis = rows < len(self.basis)
        vectors: Floats = self.basis.normalized_word_vectors.take(rows, axis=0, mode="clip") * is_in_basis[:, None]
        return vectors

    def get_word_directions(self, words: Sequence[str]) -> Floats:
        """Return each word's centred direction as a context, in the coordinates of the occurrence vectors."""
        return normalize_rows(self.context_vectors[self.basis.get_rows(words)])

    def _sum_by_unit(self, word_offsets: Ints, context_rows: Ints, positions: Ints, design_cells: Ints) -> WordUnitSums:
        """Sum the vectors of occurrences. `word_offsets` delimits each word's, which are sorted by `positions`."""
        word_count = len(word_offsets) - 1
        word_indices = np.repeat(np.arange(word_count), np.diff(word_offsets))
        burst_sizes = _count_burst_sizes(word_indices << POSITION_BITS | positions + BURST_WINDOW_SIZE)
        weights = (1 / (1 + BURST_CORRELATION * (burst_sizes - 1))).astype(np.float32)
        cell_keys, cell_indices = number_distinct_values(pack_pairs(word_indices, design_cells))
        sums = np.empty((len(cell_keys), self.context_vectors.shape[1]), np.float32)
        has_vector = np.ones(len(weights), bool)
        cell_offsets = np.searchsorted(cell_keys, np.arange(word_count + 1) << 32)
        for start_word, end_word in partition_by_size(word_offsets, ENCODING_BATCH_SIZE):
            batch = slice(word_offsets[start_word], word_offsets[end_word])
            first_cell, end_cell = int(cell_offsets[start_word]), int(cell_offsets[end_word])
            vectors = self._encode_occurrences(context_rows[batch])
            norms = np.sqrt(np.vecdot(vectors, vectors))
            has_vector[batch] = norms > 0
            sums[first_cell:end_cell] = sum_by_group(
                cell_indices[batch] - first_cell, end_cell - first_cell, vectors, weights[batch] / norms.clip(min=1)
            )
        counts = np.bincount(cell_indices[has_vector], minlength=len(cell_keys))
        cell_weights = np.bincount(cell_indices, weights * has_vector).astype(np.float32)
        cells = slice(None) if counts.all() else np.flatnonzero(counts)  # a cell of only zero vectors is dropped
        cell_words, design_cells = unpack_pairs(cell_keys[cells])
        return WordUnitSums(
            sums=sums[cells],
            weights=cell_weights[cells],
            counts=counts[cells],
            word_indices=cell_words,
            corpus_indices=self.cells.corpus_indices[design_cells],
            cluster_ids=self.cells.cluster_ids[design_cells],
            strata=self.cells.strata[design_cells],
            shape=(word_count, len(self.combined_corpus.corpora)),
        )

    def _encode_occurrences(self, context_rows: Ints) -> Floats:
        """Return unnormalised vectors, whose components are integers."""
        weights = tile_values(DISTANCE_WEIGHTS, np.int16, context_rows.size)
        indptr = np.arange(0, context_rows.size + 1, len(DISTANCE_WEIGHTS), dtype=np.int32)
        shape = len(context_rows), len(self.context_vectors)
        matrix = sparse.csr_array((weights, context_rows.ravel().astype(np.int32), indptr), shape)
        vectors: Floats = (matrix @ self.fixed_point_vectors).astype(np.float32)
        return vectors

    def _get_context_rows(self, occurrences: Occurrences) -> Ints:
        word_rows, is_in_document = self.combined_corpus.get_context_windows(occurrences, BASIS_WINDOW_SIZE)
        return np.where(is_in_document, self.basis_rows.take(word_rows), len(self.basis))

    def _compute_sampling_rates(self, counts: Ints | Floats) -> Floats:
        sampling_rates: Floats = (self.sample_size / counts.clip(min=1)).astype(np.float32)
        return sampling_rates

    def _measure_reference(self) -> CacheEntry:
        """Estimate the reference distance, the center and the corpus offsets from words at evenly spaced ranks."""
        frequent_count = max(1, int((self.combined_corpus.counts >= MIN_REFERENCE_FREQUENCY).sum()))
        first_rank, end_rank = (
            min(REFERENCE_RANKS.start, frequent_count // 10),
            min(REFERENCE_RANKS.stop, frequent_count),
        )
        ranks = np.unique(np.linspace(first_rank, end_rank - 1, REFERENCE_WORD_COUNT).astype(np.int64))
        encoder = replace(self, sample_size=MIN_SAMPLE_SIZE_PER_CORPUS)
        batches = list(encoder.map_words(lambda unit_sums: unit_sums, ranks))
        residuals = sum(batch.sum_by_corpus(batch.residuals).sum(axis=0) for batch in batches)
        weights = sum(batch.sum_by_corpus(batch.weights).sum(axis=0) for batch in batches)
        offsets = residuals / (np.asarray(weights)[:, None] + MIN_SAMPLE_SIZE_PER_CORPUS)  # shrunk toward zero
        center = normalize_rows(np.concatenate([batch.means for batch in batches])).mean(axis=0)
        distance = estimate_reference_distance(batches)
        return CacheEntry({"corpus_mean_offsets": offsets, "center": center}, {"distance": distance})


def _count_burst_sizes(sorted_keys: Ints) -> Ints:
    """Return how many of `sorted_keys` lie within `BURST_WINDOW_SIZE` of each, including itself."""
    has_close_successor = np.diff(sorted_keys) <= BURST_WINDOW_SIZE
    is_in_burst = np.zeros(len(sorted_keys), bool)
    is_in_burst[:-1] = has_close_successor
    is_in_burst[1:] |= has_close_successor
    keys, burst_sizes = sorted_keys[is_in_burst], np.ones(len(sorted_keys), np.int32)
    burst_sizes[is_in_burst] = np.searchsorted(keys, keys + BURST_WINDOW_SIZE) - np.searchsorted(
        keys, keys - BURST_WINDOW_SIZE
    )
    return burst_sizes


def _get_context_counts(basis: SvdBasis) -> Ints:
    return basis.combined_corpus.counts[: len(basis)]


def _build_context_vectors(basis: SvdBasis) -> Floats:
    """Return the word vectors of `basis`: centred, partly whitened, and weighted by smooth inverse frequency."""
    counts = _get_context_counts(basis)
    frequencies = counts / counts.sum()
    word_weights = FREQUENCY_SMOOTHING / (FREQUENCY_SMOOTHING + frequencies)
    token_weights = frequencies * word_weights
    vectors = normalize_rows(basis.word_vectors[:, :MAX_DIMENSIONS])
    with limit_blas_threads():
        centered = vectors - (token_weights @ vectors / token_weights.sum()).astype(np.float32)
        scaled = centered * np.sqrt(token_weights * word_weights, dtype=np.float32)[:, None]
        variances, rotation = np.linalg.eigh((scaled.T @ scaled).astype(np.float64))
        scales = variances.clip(min=1e-6 * variances.max() + 1e-30) ** -WHITENING_EXPONENT
        whitened = normalize_rows(centered @ (rotation * scales).astype(np.float32))
    whitened *= (word_weights * vectors.any(axis=1)).astype(np.float32)[:, None]
    return np.pad(whitened, [(0, 1), (0, 0)])


def get_sample_size_per_corpus(corpus_count: int) -> int:
    """Return the number of occurrences of a word in one corpus above which they are subsampled."""
    return min(MAX_SAMPLE_SIZE_PER_CORPUS, max(MIN_SAMPLE_SIZE_PER_CORPUS, TOTAL_SAMPLE_SIZE // corpus_count))
