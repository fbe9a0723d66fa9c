"""Ranking a vocabulary by cosine similarity to one word, or to the mean vector of some of its occurrences."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from lexshift.core.word_lookup import ExcludedWords
from lexshift.data.base.arrays import Floats, Ints, Mask
from lexshift.data.base.memoization import cached_property
from lexshift.data.corpus.query import Occurrences
from lexshift.data.vectors.embeddings import Embeddings

if TYPE_CHECKING:
    from lexshift.core.embeddings.occurrence_vectors import OccurrenceEncoder

QUERY_FORM_SAMPLE_SIZE = 1000  # occurrences inspected to find the words that a query matches


def compute_cosine_rows(embeddings: Embeddings, rows: Sequence[int]) -> Floats:
    """Return the cosines of `rows` with every word, shape (len(rows), vocabulary_size).

    A word's entry for itself, and a query's entries for its component words, are minus infinity.
    """
    cosines = embeddings.compute_cosines(rows).T.clip(-1, 1, order="C")
    for word_cosines, row in zip(cosines, rows, strict=True):
        word_cosines[[row, *embeddings.component_rows.get(row, ())]] = -np.inf
    return cosines


def select_top_k(scores: Floats, k: int) -> Ints:
    """Return the indices of the `k` largest finite scores (all if `k` is 0), descending, with ties by index."""
    indices = np.flatnonzero(np.isfinite(scores))  # np.partition is slow on many equal values
    if k := min(k or len(indices), len(indices)):
        indices = indices[scores[indices] >= np.partition(scores[indices], -k)[-k]]
    return indices[np.argsort(-scores[indices], kind="stable")[:k]]


class SimilarityRanking:
    """The cosines of the word in `row` with all words of `embeddings`. Excluded words have minus infinity."""

    def __init__(self, embeddings: Embeddings, row: int, excluded_words: ExcludedWords) -> None:
        self.embeddings = embeddings
        self.row = row
        self.form = embeddings.words[row]
        self.cosines = compute_cosine_rows(embeddings, [row])[0]
        self.cosines[excluded_words.find_rows(embeddings)] = -np.inf

    def get_ranks(self, words: Sequence[str]) -> list[int | None]:
        """Return each word's 1-based rank in the order of `select_top_k`, or None for an unknown word or the query."""
        rows = [self.embeddings.rows.get(word, self.row) for word in words]
        tie_starts = np.searchsorted(self._sorted_cosines, self.cosines[rows], "left")
        tie_ends = np.searchsorted(self._sorted_cosines, self.cosines[rows], "right")
        ranks = len(self._sorted_cosines) + 1 - tie_ends
        for index in np.flatnonzero(tie_ends - tie_starts > 1):
            ranks[index] += np.count_nonzero(self.cosines[: rows[index]] == self.cosines[rows[index]])
        return [None if row == self.row else rank for row, rank in zip(rows, ranks.tolist(), strict=True)]

    @cached_property
    def _sorted_cosines(self) -> Floats:
        sorted_cosines: Floats = np.sort(self.cosines)
        return sorted_cosines


def find_neighbours_by_partition(
    encoder: "OccurrenceEncoder",
    occurrences: Occurrences,
    segment_mask: Mask,
    top: int,
    excluded_words: ExcludedWords,
    min_count: int,
) -> list[dict[str, float]]:
    """Return the `top` words, with their cosines, for the occurrences outside `segment_mask` and for those inside it.

    `segment_mask` has shape (corpus_count,). Each group's mean vector is compared with the word vectors of the
    combined corpus, so no model is trained. A neighbour must itself occur `min_count` times in the group's corpora.
    """
    corpus = encoder.combined_corpus
    group_indices = segment_mask[corpus.get_corpus_indices(occurrences.starts)].astype(np.int64)
    group_vectors = encoder.embed_groups(occurrences, group_indices, 2)
    boundary_positions = np.append(occurrences.starts, occurrences.ends - 1)
    query_word_ids = corpus.tokens.ids[boundary_positions[:: len(occurrences) // QUERY_FORM_SAMPLE_SIZE + 1]]
    excluded_ids = excluded_words.find_rows(corpus.vocabulary)
    neighbours_by_group = []
    inside_counts = corpus.get_counts(np.flatnonzero(segment_mask))
    for vector, counts in zip(group_vectors, (corpus.counts - inside_counts, inside_counts), strict=True):
        # Words outside the basis index the appended element.
        cosines = np.append(encoder.basis.normalized_word_vectors @ vector, np.float64(-np.inf))[encoder.basis_rows]
        cosines[counts < min_count] = -np.inf
        cosines[query_word_ids] = cosines[excluded_ids] = -np.inf
        word_ids = select_top_k(cosines, top).tolist() if vector.any() else []
        neighbours_by_group.append({corpus.vocabulary[word_id]: float(cosines[word_id]) for word_id in word_ids})
    return neighbours_by_group
