"""Text segmentation by lexical cohesion, and tests for similarity between neighbouring parts of a text.

The functions take a count matrix of shape (chunk_count, word_count), with a row for each consecutive chunk of text.
"""

from collections.abc import Sequence
from enum import Enum, auto

import numpy as np

from lexshift.data.base.arrays import Floats, Ints, Sparse, normalize_rows
from lexshift.data.base.vocabulary import argsort_by_frequency
from lexshift.data.corpus.tokens import Tokens

MAX_COUNTED_WORDS = 65_000
MAX_PROFILE_WORDS = 5000
NEGLIGIBLE_COSINE = 0.01
MIN_ALIGNED_COSINE_RATIO = 0.9  # of the cosine that aligned corpora would have
MIN_BURSTINESS = 4  # the variance-to-mean ratio, which is 1 for a Poisson word
MIN_NEIGHBOUR_COSINE = 0.4  # the median is 0.7 within novels, and 0.2 among news articles
BOUNDARY_WINDOW_SIZE = 8  # chunks
NULL_COSINE_BOUND = 0.2  # two unrelated halves seldom exceed this


class SerialDependence(Enum):
    """How the word distribution of a chunk relates to that of the next."""

    NONE = auto()
    """A chunk is no more similar to the next than to any other."""
    ALIGNED = auto()
    """It is more similar, but equally so to the chunk at the same relative position in the other corpus."""
    WITHIN_CORPUS = auto()
    """Neighbouring chunks share something that the other corpus lacks, so they are not independent."""


def count_sampled_words(tokens: Tokens, document_groups: Ints) -> Sparse:
    """Return a count matrix with a row for each group of documents.

    For a very large text, a sample and its more frequent words are sufficient.
    """
    sample, document_indices = tokens.sample_segments()
    counts = sample.count_words_by_group(document_groups[document_indices], MAX_COUNTED_WORDS)
    counts.resize(document_groups.max() + 1, counts.shape[1])
    return counts


def classify_serial_dependence(count_matrices: Sequence[Sparse]) -> SerialDependence:
    """Classify the dependence between neighbouring chunks, given a count matrix for each of one or two corpora."""
    profiles = [_compute_centered_profiles(counts) for counts in _select_frequent_columns(count_matrices)]
    neighbour_cosines = [_compute_mean_cosine(rows[:-1], rows[1:]) for rows in profiles]
    if max(neighbour_cosines) < NEGLIGIBLE_COSINE:
        return SerialDependence.NONE
    if len(profiles) == 2:
        first, second = profiles
        aligned_rows = second[((np.arange(len(first)) + 0.5) * len(second) / len(first)).astype(int)]
        chunk_lengths = [float(counts.sum()) / counts.shape[0] for counts in count_matrices]
        expected_cosine = _predict_aligned_cosine(neighbour_cosines, chunk_lengths)
        if _compute_mean_cosine(first, aligned_rows) > MIN_ALIGNED_COSINE_RATIO * expected_cosine - NEGLIGIBLE_COSINE:
            return SerialDependence.ALIGNED
    return SerialDependence.WITHIN_CORPUS


def has_split_half_similarity(count_matrices: Sequence[Sparse]) -> bool:
    """Return whether the two halves of a group are more similar than chance. Rows `2i` and `2i + 1` are group `i`."""
    profiles = [
        _compute_centered_profiles(_select_frequent_columns([counts])[0])
        for counts in count_matrices
        if counts.shape[0] > 2
    ]
    if not profiles:
        return False
    # Centring n rows lowers their expected cosine by 1 / (n - 1).
    cosines = np.concatenate([np.einsum("ij,ij->i", rows[0::2], rows[1::2]) + 1 / (len(rows) - 1) for rows in profiles])
    return bool(cosines.mean() > max(NEGLIGIBLE_COSINE, NULL_COSINE_BOUND / np.sqrt(len(cosines))))


def segment_by_lexical_cohesion(count_matrix: Sparse) -> Ints | None:
    """Return each chunk's segment if the text is a series of works, such as novels, or None if it only drifts.

    A segment ends where its names and other bursty words all stop.
    """
    profiles = _compute_bursty_word_profiles(_select_frequent_columns([count_matrix])[0])
    chunk_count = len(profiles)
    cosines = profiles @ profiles.T
    baseline = np.median(np.diag(cosines, 1)) if chunk_count > 2 else 0
    if baseline < MIN_NEIGHBOUR_COSINE:
        return None
    # The chunk in which a work ends contains some of both works. It is excluded from the comparison, and then joins
    # the more similar neighbour.
    cosine_by_boundary = {}
    for index in range(1, chunk_count - 1):
        preceding = slice(max(0, index - BOUNDARY_WINDOW_SIZE), index)
        following = slice(index + 1, index + 1 + BOUNDARY_WINDOW_SIZE)
        if cosines[preceding, following].max() < baseline / 3:
            boundary = index + int(cosines[index - 1, index] > cosines[index, index + 1])
            cosine_by_boundary[boundary] = cosines[boundary - 1, boundary]
    boundaries = [
        boundary
        for boundary, cosine in sorted(cosine_by_boundary.items())
        if cosine <= min(cosine_by_boundary.get(boundary - 1, 1), cosine_by_boundary.get(boundary + 1, 1))
    ]
    segment_indices: Ints = np.searchsorted(boundaries, np.arange(chunk_count), "right")
    return segment_indices if boundaries else None


def _predict_aligned_cosine(neighbour_cosines: Sequence[float], chunk_lengths: Sequence[float]) -> float:
    """Return the cosine between two corpora's chunks at one position, if they share all their serial dependence.

    Shorter chunks are noisier, which attenuates their cosines, so it is the geometric mean of `neighbour_cosines`. The
    short chunks' cosine is first raised to what attenuation alone would leave of the long chunks' cosine. Otherwise a
    corpus with no dependence would seem aligned with any other.
    """
    (short_length, short_cosine), (long_length, long_cosine) = sorted(
        zip(chunk_lengths, neighbour_cosines, strict=True)
    )
    if short_cosine >= long_cosine:
        return short_cosine
    signal = long_cosine * short_length / long_length
    attenuated_cosine = signal / (signal + 1 - long_cosine)
    return float(np.sqrt(long_cosine * max(short_cosine, attenuated_cosine)))


def _compute_bursty_word_profiles(counts: Floats) -> Floats:
    """Return unit vectors over the words that occur in fewer chunks than a Poisson model predicts."""
    chunk_lengths, word_totals = counts.sum(axis=1), counts.sum(axis=0)
    frequencies = word_totals / word_totals.sum()
    # Pearson's chi-squared for each word, expanded so that it needs no matrix of expected counts.
    chi_squared = (1 / chunk_lengths.clip(min=1)) @ counts**2 / frequencies - word_totals
    is_overdispersed = chi_squared > MIN_BURSTINESS * len(counts)
    counts = counts[:, is_overdispersed]
    coverage = (counts > 0).mean(axis=0)
    expected_coverage = -np.expm1(-np.outer(chunk_lengths, frequencies[is_overdispersed])).mean(axis=0)
    is_bursty = coverage < 0.8 * expected_coverage
    return normalize_rows(np.sqrt(counts[:, is_bursty]) * np.log(expected_coverage[is_bursty] / coverage[is_bursty]))


def _select_frequent_columns(count_matrices: Sequence[Sparse]) -> list[Floats]:
    totals = np.sum([counts.sum(axis=0) for counts in count_matrices], axis=0)
    columns = argsort_by_frequency(totals)[:MAX_PROFILE_WORDS]
    return [counts[:, columns].toarray().astype(np.float64) for counts in count_matrices]


def _compute_centered_profiles(counts: Floats) -> Floats:
    """Return each row's deviation from the mean word proportions, as a unit vector. Square roots stabilise variance."""
    roots = np.sqrt(counts / counts.sum(axis=1, keepdims=True).clip(min=1))
    return normalize_rows(roots - roots.mean(axis=0))


def _compute_mean_cosine(first_rows: Floats, second_rows: Floats) -> float:
    return float(np.einsum("ij,ij->", first_rows, second_rows) / max(1, len(first_rows)))
