"""Positive pointwise mutual information (PPMI), and the default embedding model: its truncated SVD.

PMI uses context distribution smoothing, and the singular values are weighted by their square root (Levy et al. 2015).
`word_counts` always holds the frequencies of the modelled words, which are the first `len(word_counts)` ids.
"""

import numpy as np
from scipy import sparse

from lexshift.core.embeddings.cooccurrence import (
    STAGE,
    CooccurrenceBlock,
    CooccurrenceCounter,
    count_cooccurrences,
    get_occurrence_limit,
)
from lexshift.core.linalg.partitioned_matrix import RowPartitionedMatrix
from lexshift.core.linalg.svd import compute_truncated_svd
from lexshift.data.base.arrays import Floats, Ints, Sparse
from lexshift.data.base.parallel import parallel_map
from lexshift.data.base.progress import Progress, scale_progress
from lexshift.data.corpus.tokens import Tokens

CONTEXT_SMOOTHING = 0.75  # the exponent of the context counts


def compute_context_factors(context_totals: Floats | Ints) -> Floats:
    """Return the reciprocal of each context's smoothed probability. The contexts are along axis 0."""
    smoothed_totals = context_totals.clip(min=1e-9) ** CONTEXT_SMOOTHING
    factors: Floats = (smoothed_totals.sum(axis=0) / smoothed_totals).astype(np.float32)
    return factors


def compute_ppmi(counts: Sparse, context_factors: Floats, *, is_weighted: bool = False) -> Sparse:
    """Return the PPMI of the CSR co-occurrence matrix `counts`, shape (word_count, context_count).

    With `is_weighted`, each value is multiplied by the fourth root of its count.
    """
    values = counts.data * context_factors.take(counts.indices)
    values /= np.repeat(_sum_rows(counts).astype(np.float32).clip(min=1e-9), np.diff(counts.indptr))
    np.log(np.maximum(values, 1, out=values), out=values)
    if is_weighted:
        values *= np.sqrt(np.sqrt(counts.data))
    matrix = sparse.csr_array((values, counts.indices.copy(), counts.indptr.copy()), shape=counts.shape)
    matrix.eliminate_zeros()
    return matrix


def build_ppmi_matrix(tokens: Tokens, word_counts: Ints, window_size: int, progress: Progress) -> RowPartitionedMatrix:
    """Return the PPMI matrix of `tokens`, shape (len(word_counts), context_count)."""
    counts = count_cooccurrences(tokens, word_counts, window_size, progress)
    row_totals = np.concatenate(list(parallel_map(_sum_rows, counts.partitions)))
    context_factors = compute_context_factors(row_totals[: counts.shape[1]])  # the first words are the contexts
    return counts.map_partitions(lambda partition: compute_ppmi(partition, context_factors).tocsc())


def project_ppmi_rows(counter: CooccurrenceCounter, word_counts: Ints, basis: Floats, progress: Progress) -> Floats:
    """Return `PPMI @ basis`, computed block by block so that the PPMI matrix is never held.

    `basis` has shape (context_count, dimensions). The result has shape (len(word_counts), dimensions).
    """
    context_factors = compute_context_factors(counter.compute_context_totals(scale_progress(progress, STAGE, 0, 0.1)))
    vectors = np.empty((len(word_counts), basis.shape[1]), np.float32)

    def project_block(block: CooccurrenceBlock) -> None:
        vectors[block.word_slice] = compute_ppmi(block.to_matrix(), context_factors) @ basis

    word_ids, limit = np.arange(len(word_counts)), get_occurrence_limit(counter.tokens)
    progress = scale_progress(progress, STAGE, 0.1, 1)
    list(counter.map_blocks(project_block, word_ids, word_counts, progress, max_occurrences=limit))
    return vectors


def train_ppmi_vectors(
    tokens: Tokens, word_counts: Ints, window_size: int, dimensions: int, progress: Progress
) -> Floats:
    """Return word vectors of shape (len(word_counts), dimensions), or narrower if the rank is lower.

    For a very large text, the SVD is fitted on a sample, and the whole text's PPMI rows are projected onto it.
    """
    sample = tokens.sample_segments()[0]
    if sample is tokens:
        matrix = build_ppmi_matrix(tokens, word_counts, window_size, scale_progress(progress, STAGE, 0, 0.4))
        left_vectors, singular_values = compute_truncated_svd(
            matrix, matrix.transpose(), dimensions, scale_progress(progress, "Factorising", 0.4, 1)
        )
        vectors: Floats = left_vectors * np.sqrt(singular_values)
        return vectors
    counter = CooccurrenceCounter.from_frequent_words(tokens, len(word_counts), window_size)
    sample_counts = word_counts[: counter.context_count] * len(sample.ids) // len(tokens.ids)
    matrix = build_ppmi_matrix(sample, sample_counts, window_size, scale_progress(progress, STAGE, 0, 0.1))
    right_vectors, singular_values = compute_truncated_svd(
        matrix.transpose(), matrix, dimensions, scale_progress(progress, "Factorising", 0.1, 0.2)
    )
    del matrix
    basis = right_vectors / np.sqrt(singular_values)
    return project_ppmi_rows(counter, word_counts, basis, scale_progress(progress, STAGE, 0.2, 1))


def _sum_rows(counts: Sparse) -> Floats:
    totals: Floats = counts.sum(axis=1, dtype=np.float64)
    return totals
