"""A basis that several corpora share, so that their vectors can be compared without alignment.

It is the truncated SVD of their combined PPMI matrix. With `--background`, half of its dimensions come from a larger
corpus or from pretrained vectors.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lexshift.core.embeddings.combined_corpus import CombinedCorpus
from lexshift.core.embeddings.context_windows import get_distance_weights
from lexshift.core.embeddings.limits import MAX_CONTEXT_COUNT, require_training_memory
from lexshift.core.settings import DEFAULT_DIMENSIONS
from lexshift.data.base.arrays import Floats, Ints, Mask, compute_row_norms, normalize_rows
from lexshift.data.base.cache import Cache
from lexshift.data.base.cache_entry import CacheEntry
from lexshift.data.base.errors import InputError
from lexshift.data.base.memoization import cached_property
from lexshift.data.base.progress import Progress, scale_progress
from lexshift.data.base.resources import limit_blas_threads
from lexshift.data.base.vocabulary import Vocabulary
from lexshift.data.corpus.tokens import Tokens
from lexshift.data.vectors.embeddings import Embeddings

if TYPE_CHECKING:
    from lexshift.core.embeddings.cooccurrence import CooccurrenceCounter
    from lexshift.core.linalg.partitioned_matrix import RowPartitionedMatrix

BASIS_WINDOW_SIZE = 4
DISTANCE_WEIGHTS = get_distance_weights(BASIS_WINDOW_SIZE)
BASIS_DIMENSIONS = DEFAULT_DIMENSIONS
MIN_CONTEXT_FREQUENCY = 5
SVD_NNZ_BUDGET = 40_000_000  # larger than a model's, since every score depends on the basis
COMPARISON_EXPONENT = 0.25  # the power of each singular value that weights its dimension in a comparison
MIN_BACKGROUND_COVERAGE = 0.3  # of the tokens
STAGE = "Fitting embeddings (SVD)"


@dataclass(frozen=True, eq=False)
class SvdBasis:
    """The basis of a combined corpus. Each matrix has a row for each of its first `len(self)` words."""

    combined_corpus: CombinedCorpus
    context_vectors: Floats
    """The right singular vectors, shape (len(self), dimensions). A word that no source covers has a zero row."""
    singular_values: Floats
    word_vectors: Floats
    """Each word's embedding in the whole combined corpus."""
    digest: str

    @classmethod
    def from_combined_corpus(
        cls, combined_corpus: CombinedCorpus, dimensions: int, cache: Cache, progress: Progress
    ) -> SvdBasis:
        """Load or fit the basis. The cache key ignores how the documents are split into corpora."""
        entry = cache.get_or_create(
            "axes",
            (combined_corpus.text_digest, dimensions),
            combined_corpus.title,
            lambda: _fit_basis(combined_corpus, dimensions, progress),
        )
        return cls._from_entry(combined_corpus, entry)

    @classmethod
    def from_background(
        cls,
        corpus_basis: SvdBasis,
        background: SvdBasis | Embeddings,
        dimensions: int,
        cache: Cache,
        progress: Progress,
    ) -> SvdBasis:
        """Load or build a basis whose dimensions alternate between those of `background` and of `corpus_basis`."""
        combined_corpus = corpus_basis.combined_corpus
        entry = cache.get_or_create(
            "axes",
            (corpus_basis.digest, combined_corpus.text_digest, background.digest, dimensions),
            combined_corpus.title,
            lambda: _interleave_bases(corpus_basis, background, dimensions, progress),
        )
        return cls._from_entry(combined_corpus, entry)

    @classmethod
    def _from_entry(cls, combined_corpus: CombinedCorpus, entry: CacheEntry) -> SvdBasis:
        arrays = entry.arrays
        return cls(
            combined_corpus, arrays["context_vectors"], arrays["singular_values"], arrays["word_vectors"], entry.digest
        )

    def __len__(self) -> int:
        return len(self.context_vectors)

    def get_rows(self, words: Iterable[str]) -> Ints:
        """Return each word's row, or `len(self)` for a word that the basis lacks."""
        vocabulary = self.combined_corpus.vocabulary
        rows = np.arange(len(self.combined_corpus.counts)) if words is vocabulary else vocabulary.find_rows(words)
        return np.where(rows < 0, len(self), rows.clip(max=len(self))).astype(np.int32)

    def create_counter(self, vocabulary: Vocabulary, tokens: Tokens, word_count: int) -> CooccurrenceCounter:
        """Return a counter in which a context's id is its row. `tokens` are indices into `vocabulary`.

        The words that the basis lacks are removed, except those among the first `word_count`.
        """
        from lexshift.core.embeddings.cooccurrence import CooccurrenceCounter  # loads scipy

        rows = self.get_rows(vocabulary)
        id_map = np.where(np.append(self.is_known, False)[rows], rows, -1)
        other_words = np.flatnonzero(id_map[:word_count] < 0)
        id_map[other_words] = len(self) + np.arange(len(other_words))
        return CooccurrenceCounter(tokens, id_map, len(self), BASIS_WINDOW_SIZE)

    @cached_property
    def is_known(self) -> Mask:
        """Whether each word has a non-zero context vector."""
        is_known: Mask = np.asarray(self.context_vectors.any(axis=1))
        return is_known

    @cached_property
    def normalized_word_vectors(self) -> Floats:
        """`word_vectors`, with L2-normalised rows."""
        return normalize_rows(self.word_vectors)

    @cached_property
    def comparison_projection(self) -> Floats:
        """The matrix that maps PPMI rows to the coordinates in which usages are compared."""
        return self.context_vectors * self.singular_values**COMPARISON_EXPONENT

    @cached_property
    def embedding_projection(self) -> Floats:
        """The matrix that maps PPMI rows to the coordinates of `word_vectors`."""
        return _compute_embedding_projection(self.context_vectors, self.singular_values)


def _compute_embedding_projection(context_vectors: Floats, singular_values: Floats) -> Floats:
    projection: Floats = context_vectors / np.sqrt(singular_values)
    return projection


def _make_entry(context_vectors: Floats, singular_values: Floats, word_vectors: Floats) -> CacheEntry:
    return CacheEntry(
        {"context_vectors": context_vectors, "singular_values": singular_values, "word_vectors": word_vectors}
    )


def _build_sample_ppmi(
    combined_corpus: CombinedCorpus, word_count: int, dimensions: int, progress: Progress
) -> RowPartitionedMatrix:
    """Return the PPMI matrix of the first `word_count` words. A very large text is sampled."""
    from lexshift.core.embeddings.ppmi import build_ppmi_matrix  # imports scipy

    progress(STAGE, 0)
    tokens = combined_corpus.tokens
    require_training_memory(len(tokens.ids), word_count, BASIS_WINDOW_SIZE, dimensions, STAGE)
    sample = tokens.sample_segments(combined_corpus.canonical_order)[0]
    sample_counts = combined_corpus.counts[:word_count] * len(sample.ids) // len(tokens.ids)
    return build_ppmi_matrix(sample, sample_counts, BASIS_WINDOW_SIZE, scale_progress(progress, STAGE, 0, 0.5))


def _fit_basis(combined_corpus: CombinedCorpus, dimensions: int, progress: Progress) -> CacheEntry:
    from lexshift.core.linalg.svd import compute_truncated_svd  # imports scipy

    word_count = min(MAX_CONTEXT_COUNT, int((combined_corpus.counts >= MIN_CONTEXT_FREQUENCY).sum()))
    if word_count <= 1:
        word_count = len(combined_corpus.counts)
    with limit_blas_threads():
        matrix = _build_sample_ppmi(combined_corpus, word_count, dimensions, progress)
        context_vectors, singular_values = compute_truncated_svd(
            matrix.transpose(), matrix, dimensions, scale_progress(progress, STAGE, 0.5, 1), SVD_NNZ_BUDGET
        )
    word_vectors = matrix @ _compute_embedding_projection(context_vectors, singular_values)
    return _make_entry(context_vectors, singular_values, word_vectors)


def _interleave_bases(
    corpus_basis: SvdBasis, background: SvdBasis | Embeddings, dimensions: int, progress: Progress
) -> CacheEntry:
    """Alternate the two sources' dimensions at equal weight: a background lacks some words, and has another domain."""
    combined_corpus = corpus_basis.combined_corpus
    background_vectors = _get_background_context_vectors(combined_corpus, background)
    word_count = len(background_vectors)
    corpus_vectors = np.pad(corpus_basis.context_vectors, [(0, word_count - len(corpus_basis)), (0, 0)])
    halves = [background_vectors[:, : (dimensions + 1) // 2], corpus_vectors[:, : dimensions // 2]]
    matrix = _build_sample_ppmi(combined_corpus, word_count, dimensions, progress)
    halves = [half / compute_row_norms((matrix @ half)[: len(corpus_basis)]).mean().clip(min=1e-9) for half in halves]
    order = np.argsort(np.concatenate([np.arange(half.shape[1]) for half in halves]), kind="stable")
    context_vectors = np.hstack(halves)[:, order]
    return _make_entry(context_vectors, np.ones(len(order), np.float32), matrix @ context_vectors)


def _get_background_context_vectors(combined_corpus: CombinedCorpus, background: SvdBasis | Embeddings) -> Floats:
    """Return a row for each possible context of `combined_corpus`. It is zero for a word that `background` lacks."""
    words = combined_corpus.vocabulary[:MAX_CONTEXT_COUNT]
    rows: Ints
    if isinstance(background, Embeddings):
        rows = np.array([-1 if (row := background.find_row(word)) is None else row for word in words])
    else:
        rows = background.get_rows(words)
        rows[rows >= len(background)] = -1
    is_covered = rows >= 0
    covered_counts = combined_corpus.counts[: len(words)][is_covered]
    coverage = covered_counts.sum() / combined_corpus.counts.sum()
    if coverage < MIN_BACKGROUND_COVERAGE:
        raise InputError(
            f"--background covers only {coverage:.0%} of the text's tokens, and {MIN_BACKGROUND_COVERAGE:.0%} is "
            "required. It should be large, and in the same language."
        )
    if isinstance(background, Embeddings):
        covered_vectors = _whiten_partially(background.get_unit_vectors(rows[is_covered]), covered_counts)
    else:
        covered_vectors = background.comparison_projection[rows[is_covered]]
    context_vectors = np.zeros((len(words), covered_vectors.shape[1]), np.float32)
    context_vectors[is_covered] = covered_vectors
    return context_vectors


def _whiten_partially(vectors: Floats, counts: Ints) -> Floats:
    """Return the PCA scores of `vectors`, weighted by the root of `counts`, with partly equalised variances."""
    weights = np.sqrt(counts)
    centered = vectors - weights @ vectors / weights.sum()
    variances, eigenvectors = np.linalg.eigh((centered.T * weights) @ centered)
    components = np.flatnonzero(variances > 1e-8 * variances.max())[::-1]
    scores: Floats = centered @ eigenvectors[:, components] / variances[components] ** 0.25
    return scores
