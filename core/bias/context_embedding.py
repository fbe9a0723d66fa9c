"""A word's vector in one corpus as the sum of its contexts' vectors in the shared basis (after Khodak et al. 2018).

A context is weighted by its distance and by its smooth inverse frequency, and the corpus's mean context is subtracted.
The estimator is linear in the occurrences, so its expected direction does not depend on their number, as that of a
PPMI row does. Frequent words can therefore be sampled, and the forms of a word are merged by adding their vectors.

A row is an index into the combined vocabulary. A position is a token offset in one corpus.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy import sparse

from lexshift.core.embeddings.combined_corpus import CombinedCorpus
from lexshift.core.embeddings.context_windows import extract_context_windows
from lexshift.core.embeddings.external_group_by import Columns, ExternalGroupBy
from lexshift.core.embeddings.occurrence_sampling import OccurrenceSampler, is_sampled
from lexshift.core.embeddings.svd_basis import BASIS_WINDOW_SIZE, DISTANCE_WEIGHTS, SvdBasis
from lexshift.data.base.arrays import Floats, Ints, lengths_to_offsets, normalize_rows
from lexshift.data.base.progress import Progress, scale_progress
from lexshift.data.base.resources import limit_blas_threads
from lexshift.data.corpus.tokens import Tokens

SAMPLE_SIZE = 400  # occurrences of a word in one corpus. More do not raise the split-half reliability
FREQUENCY_SMOOTHING = 1e-4  # a context with this relative frequency has half the weight of a rare one
WHITENING_EXPONENT = 0.25  # of each principal component's variance; 0.5 would equalise them
BYTES_PER_OCCURRENCE = 14 + 2 * len(DISTANCE_WEIGHTS)
STAGE = "Summing contexts"


@dataclass(frozen=True)
class ContextSample:
    """Sampled occurrences of several words in one corpus. Each array has a row for each occurrence."""

    word_indices: Ints
    positions: Ints
    weights: Floats
    """The reciprocal of the sampling rate."""
    context_rows: Ints
    """Shape (occurrence_count, 2 * BASIS_WINDOW_SIZE), with the basis's length for padding and unknown words."""

    @classmethod
    def concatenate(cls, samples: Sequence[Self]) -> Self:
        """Return the occurrences of all `samples`, of which there must be at least one."""
        return cls(*map(np.concatenate, zip(*(vars(sample).values() for sample in samples), strict=True)))

    def take_columns(self, order: Ints) -> Columns:
        """Return every array but `word_indices`, with its rows in `order`."""
        return [array.take(order, axis=0) for array in (self.positions, self.weights, self.context_rows)]


@dataclass(frozen=True, eq=False)
class ContextEmbedder:
    """Computes unnormalised word vectors for the corpora of `combined_corpus`."""

    combined_corpus: CombinedCorpus
    context_vectors: Floats
    """Each basis word's weighted vector, and a last row of zeros. The last column is the weight itself."""
    basis_digest: str
    _vectors_by_corpus: dict[int, dict[int, Floats]] = field(default_factory=dict)
    _mean_contexts: dict[int, Floats] = field(default_factory=dict)

    @classmethod
    def from_basis(cls, combined_corpus: CombinedCorpus, basis: SvdBasis) -> Self:
        """Return an embedder whose contexts are the word vectors of `basis`, centred and partly whitened."""
        frequencies = (combined_corpus.counts[: len(basis)] / combined_corpus.counts.sum()).astype(np.float32)
        vectors = normalize_rows(basis.word_vectors)
        weights = FREQUENCY_SMOOTHING / (FREQUENCY_SMOOTHING + frequencies) * vectors.any(axis=1)
        token_weights = frequencies * weights
        with limit_blas_threads():
            vectors = (vectors - token_weights @ vectors / token_weights.sum().clip(min=1e-30)) * weights[:, None]
            variances, rotation = np.linalg.eigh(((vectors.T * frequencies) @ vectors).astype(np.float64))
            scales = variances.clip(min=1e-6 * variances.max() + 1e-30) ** -WHITENING_EXPONENT
            context_vectors = np.zeros((len(basis) + 1, len(scales) + 1), np.float32)
            context_vectors[:-1, :-1] = vectors @ (rotation * scales).astype(np.float32)
        context_vectors[:-1, -1] = weights
        return cls(combined_corpus, context_vectors, basis.digest)

    @property
    def dimensions(self) -> int:
        """The length of a word vector."""
        return int(self.context_vectors.shape[1]) - 1

    def get_vectors(self, corpus_index: int, rows: Sequence[int], progress: Progress) -> Floats:
        """Return `compute_vectors` for `rows`, memoized by row. The corpus is scanned only if a row is new."""
        vector_by_row = self._vectors_by_corpus.setdefault(corpus_index, {})
        if new_rows := sorted({row for row in rows if row not in vector_by_row}):
            vectors = self.compute_vectors(corpus_index, np.array(new_rows), progress)
            vector_by_row.update(zip(new_rows, vectors, strict=True))
        return np.array([vector_by_row[row] for row in rows], np.float32).reshape(len(rows), self.dimensions)

    def compute_vectors(self, corpus_index: int, rows: Ints, progress: Progress) -> Floats:
        """Return the vectors of the distinct `rows` in one corpus, shape (len(rows), dimensions)."""
        counts = self.combined_corpus.get_counts([corpus_index])[rows]
        group_by = ExternalGroupBy(counts.clip(max=SAMPLE_SIZE), BYTES_PER_OCCURRENCE)
        for index, sample in enumerate(self.sample_words(corpus_index, rows, scale_progress(progress, STAGE, 0, 0.5))):
            group_by.add_batch(index, sample.word_indices, sample.take_columns)
        vectors = np.empty((len(rows), self.dimensions), np.float32)

        def embed_bucket(first_index: int, row_offsets: Ints, columns: Columns) -> None:
            word_count = len(row_offsets) - 1
            sample = ContextSample(np.repeat(np.arange(word_count), np.diff(row_offsets)), *columns)
            sums = self.sum_contexts(sample, word_count)
            vectors[first_index : first_index + word_count] = self.center_sums(corpus_index, sums)

        list(group_by.map_buckets(embed_bucket, scale_progress(progress, STAGE, 0.5, 1)))
        return vectors

    def sample_words(self, corpus_index: int, rows: Ints, progress: Progress) -> Iterator[ContextSample]:
        """Yield the sampled occurrences of the distinct `rows` in each batch of one corpus."""
        sampling_rates = _compute_sampling_rates(self.combined_corpus.get_counts([corpus_index])[rows])
        sampler = OccurrenceSampler(rows, sampling_rates)

        def sample_batch(batch: Tokens, _: Ints, batch_start: int) -> ContextSample:
            starts, word_indices = sampler.sample_tokens(batch.ids[:], batch_start)
            context_rows = self._extract_contexts(batch, starts, None)
            return ContextSample(word_indices, starts + batch_start, 1 / sampling_rates[word_indices], context_rows)

        return self.combined_corpus.get_corpus_tokens(corpus_index).map_batches(sample_batch, progress)

    def sample_spans(self, corpus_index: int, starts: Ints, ends: Ints, word_index: int) -> ContextSample:
        """Return a sample of the token spans of one corpus, as the occurrences of the word `word_index`."""
        sampling_rates = _compute_sampling_rates(np.full(len(starts), len(starts)))
        selected = is_sampled(starts, sampling_rates)
        starts, ends = starts[selected], ends[selected]
        context_rows = self._extract_contexts(self.combined_corpus.get_corpus_tokens(corpus_index), starts, ends)
        return ContextSample(np.full(len(starts), word_index), starts, 1 / sampling_rates[selected], context_rows)

    def sum_contexts(self, sample: ContextSample, word_count: int) -> Floats:
        """Return each word's weighted sum of `context_vectors`, shape (word_count, dimensions + 1)."""
        order = np.argsort(sample.word_indices.astype(np.min_scalar_type(word_count)), kind="stable")
        weights = np.outer(sample.weights.take(order), np.array(DISTANCE_WEIGHTS, np.float32)).astype(
            np.float32, copy=False
        )
        offsets = lengths_to_offsets(np.bincount(sample.word_indices, minlength=word_count)) * len(DISTANCE_WEIGHTS)
        matrix = sparse.csr_array(
            (weights.ravel(), sample.context_rows.take(order, axis=0).ravel(), offsets.astype(np.int32)),
            (word_count, len(self.context_vectors)),
        ).tocsc()  # sorts the entries by context, so that duplicates are adjacent and the vectors are read in order
        matrix.sum_duplicates()
        sums: Floats = matrix @ self.context_vectors
        return sums

    def center_sums(self, corpus_index: int, sums: Floats) -> Floats:
        """Return `sums` from `sum_contexts` as vectors, less what random contexts from that corpus would give."""
        vectors: Floats = sums[:, :-1] - np.outer(sums[:, -1], self._get_mean_context(corpus_index))
        return vectors

    def _get_mean_context(self, corpus_index: int) -> Floats:
        if corpus_index not in self._mean_contexts:
            counts = self.combined_corpus.get_counts([corpus_index])[: len(self.context_vectors) - 1]
            total = np.einsum("w,wd->d", counts.astype(np.float32), self.context_vectors[:-1])
            self._mean_contexts[corpus_index] = total[:-1] / total[-1].clip(min=1e-30)
        return self._mean_contexts[corpus_index]

    def _extract_contexts(self, tokens: Tokens, starts: Ints, ends: Ints | None) -> Ints:
        padding_row = len(self.context_vectors) - 1
        windows = extract_context_windows(
            tokens.ids, tokens.document_offsets, starts, ends, BASIS_WINDOW_SIZE, padding_id=padding_row
        )
        return np.minimum(windows, padding_row, out=windows).astype(np.uint16)


def _compute_sampling_rates(counts: Ints) -> Floats:
    sampling_rates: Floats = (SAMPLE_SIZE / counts.clip(min=SAMPLE_SIZE)).astype(np.float32)
    return sampling_rates
