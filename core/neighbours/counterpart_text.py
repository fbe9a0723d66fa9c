"""Counterparts in text, by retrieval and reranking. No model is trained, and nothing is indexed in advance.

The query's PPMI vector in the source corpus is projected onto the shared SVD basis, whose word vectors give a
shortlist. A sample of each shortlisted word's occurrences in the target corpus then gives its sparse PPMI vector there,
and the phrases that it often belongs to. A candidate's cosine is a weighted mean of the dense and the sparse cosine.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched
from typing import NamedTuple

import numpy as np
from scipy import sparse

from lexshift.core.embeddings.combined_corpus import CombinedCorpus
from lexshift.core.embeddings.context_windows import extract_context_windows
from lexshift.core.embeddings.occurrence_sampling import OccurrenceSampler, is_sampled
from lexshift.core.embeddings.ppmi import compute_context_factors
from lexshift.core.embeddings.svd_basis import BASIS_WINDOW_SIZE, DISTANCE_WEIGHTS, SvdBasis
from lexshift.core.neighbours.counterpart_phrases import FIXED_PHRASE_PROPORTION, Phrase, extract_ngrams, find_phrases
from lexshift.core.neighbours.counterpart_prior import (
    DENSE_PRIOR_SCALE,
    build_spelling_vectors,
    compute_attestation,
    compute_decline,
    compute_log_ratios,
    compute_own_prior,
    compute_priors,
    compute_spelling_cosines,
)
from lexshift.core.neighbours.results import Counterpart
from lexshift.core.neighbours.similarity import select_top_k
from lexshift.data.base.arrays import Floats, Ints, Mask, Sparse, concatenate_ranges, normalize_rows
from lexshift.data.base.progress import Progress
from lexshift.data.corpus.query import Occurrences

SHORTLIST_SIZE = 150
SERIES_SHORTLIST_SIZE = 75  # with over two corpora, since the time is proportional to their number
QUERY_SAMPLE_SIZE = 2000
CANDIDATE_SAMPLE_SIZE = 250  # equal samples, since a sparse cosine grows with the sample size
DENSE_WEIGHT = 1 / 3
COUNT_EXPONENT = 0.25  # weights the sparse PPMI values, so that contexts seen once matter less
SCAN_BATCH_SIZE = 1 << 18
WORD_BATCH_SIZE = 2000
STAGE = "Finding counterparts"


class TextQuery(NamedTuple):
    """A query's occurrences in the source and in the target, which may be samples, and its full counts there."""

    name: str
    source_occurrences: Occurrences
    target_occurrences: Occurrences
    source_count: int
    target_count: int


@dataclass(frozen=True, eq=False)
class CandidateVocabulary:
    """The words of a combined corpus that can be counterparts."""

    corpus: CombinedCorpus
    basis: SvdBasis
    basis_rows: Ints
    """The basis row of each word of `corpus`, or `len(basis)`. The last element serves the padding id, -1."""
    is_candidate: Mask
    """Indexed like `basis_rows`."""
    word_ids: Ints
    """The ids at which `is_candidate` is true. The two matrices have a row for each."""
    dense_vectors: Floats
    spelling_vectors: Sparse
    center: Floats

    @classmethod
    def from_word_ids(cls, corpus: CombinedCorpus, basis: SvdBasis, word_ids: Ints) -> "CandidateVocabulary":
        """Return the vocabulary of those sorted `word_ids` that `basis` covers."""
        basis_rows = np.append(basis.get_rows(corpus.vocabulary), np.int32(len(basis)))
        word_ids = word_ids[basis_rows[word_ids] < len(basis)]
        is_candidate = np.zeros(len(basis_rows), bool)
        is_candidate[word_ids] = True
        vectors = basis.normalized_word_vectors[basis_rows[word_ids]]
        center = vectors.sum(axis=0) / max(1, len(vectors))
        spelling_vectors = build_spelling_vectors(corpus.vocabulary.take(word_ids))
        dense_vectors = normalize_rows(vectors - center)
        return cls(corpus, basis, basis_rows, is_candidate, word_ids, dense_vectors, spelling_vectors, center)


class _WordSample(NamedTuple):
    """Sampled occurrences of several words, sorted by word."""

    positions: Ints
    word_ids: Ints

    def select_range(self, first_id: int, last_id: int) -> "_WordSample":
        start, end = np.searchsorted(self.word_ids, [first_id, last_id + 1])
        return _WordSample(self.positions[start:end], self.word_ids[start:end])


class _Candidates(NamedTuple):
    """Words and phrases, sorted by `word_ids`: the shortlisted word that each was derived from."""

    names: list[str]
    word_ids: Ints
    source_counts: Floats
    target_counts: Floats
    dense_vectors: Floats
    sparse_vectors: Sparse


class _Side:
    """Samples and embeds the occurrences of one corpus."""

    def __init__(self, vocabulary: CandidateVocabulary, corpus_index: int) -> None:
        self._vocabulary = vocabulary
        self.start, self.end = vocabulary.corpus.corpus_offsets[corpus_index : corpus_index + 2].tolist()
        self.token_count = self.end - self.start
        self.counts = vocabulary.corpus.get_counts([corpus_index])
        context_counts = np.bincount(vocabulary.basis_rows[:-1], self.counts, len(vocabulary.basis) + 1)
        self._context_factors = compute_context_factors(context_counts[:-1] + 1)

    def sample_words(self, word_ids: Ints, sample_size: int, progress: Progress) -> _WordSample:
        """Return about `sample_size` occurrences of each word. A word's sample does not depend on the others."""
        token_ids = self._vocabulary.corpus.tokens.ids
        sampler = OccurrenceSampler(word_ids, (sample_size / self.counts[word_ids].clip(min=1)).astype(np.float32))
        positions: list[Ints] = [np.zeros(0, np.int64)]
        sampled_ids: list[Ints] = [np.zeros(0, np.int32)]
        for start in range(self.start, self.end, SCAN_BATCH_SIZE):
            progress(STAGE, None)
            batch = token_ids[start : min(self.end, start + SCAN_BATCH_SIZE)]
            offsets, _ = sampler.sample_tokens(batch, start)
            positions.append(offsets + start)
            sampled_ids.append(batch.take(offsets))
        order = np.argsort(all_ids := np.concatenate(sampled_ids), kind="stable")
        return _WordSample(np.concatenate(positions)[order], all_ids[order])

    def embed_groups(self, groups: Sequence[Occurrences]) -> tuple[Floats, Sparse]:
        """Return each group's dense unit vector in the basis, and its sparse unit vector over the contexts."""
        vocabulary, context_count = self._vocabulary, len(self._vocabulary.basis)
        starts, ends = (np.concatenate([getattr(group, name) for group in groups]) for name in ("starts", "ends"))
        tokens = vocabulary.corpus.tokens
        windows = extract_context_windows(tokens.ids, tokens.document_offsets, starts, ends, BASIS_WINDOW_SIZE)
        context_rows = vocabulary.basis_rows[windows].ravel()
        offsets = np.cumsum([0, *map(len, groups)]) * len(DISTANCE_WEIGHTS)
        matrix = sparse.csr_array(
            (np.tile(DISTANCE_WEIGHTS, len(starts)).astype(np.float32), context_rows, offsets),
            (len(groups), context_count + 1),
        ).tocsc()[:, :-1]
        matrix.sum_duplicates()  # the transposition has sorted the entries, in linear time
        matrix = matrix.tocsr()
        counts, row_lengths = matrix.data, np.diff(matrix.indptr)
        ratios = counts * self._context_factors[matrix.indices] / np.repeat(matrix.sum(axis=1), row_lengths)
        matrix.data = np.log(ratios.clip(min=1))
        dense_vectors = normalize_rows(matrix @ vocabulary.basis.embedding_projection)
        dense_vectors = normalize_rows(dense_vectors - vocabulary.center) * dense_vectors.any(axis=1, keepdims=True)
        matrix.data *= counts**COUNT_EXPONENT
        matrix.data /= np.repeat(np.sqrt(matrix.power(2).sum(axis=1)).clip(min=1e-20), row_lengths)
        return dense_vectors, matrix


class TextCounterpartSearch:
    """Finds the terms that the corpus `target_index` uses as the corpus `source_index` uses a query.

    A candidate needs `min_count` occurrences in the target. `prior_weight` scales the prior, and 0 removes it.
    """

    def __init__(
        self,
        vocabulary: CandidateVocabulary,
        source_index: int,
        target_index: int,
        min_count: int,
        progress: Progress,
        prior_weight: float = 1,
    ) -> None:
        self._vocabulary = vocabulary
        self._source, self._target = _Side(vocabulary, source_index), _Side(vocabulary, target_index)
        self._size_ratio = self._target.token_count / max(1, self._source.token_count)
        self._min_count = min_count
        self._progress = progress
        self._prior_weight = prior_weight

    def build_word_queries(self, word_ids: Ints) -> list[TextQuery]:
        """Return a query for each word, from one scan of each corpus."""
        source, target = self._source, self._target
        samples = [side.sample_words(word_ids, QUERY_SAMPLE_SIZE, self._progress) for side in (source, target)]
        queries = []
        for word, word_id in zip(self._vocabulary.corpus.vocabulary.take(word_ids), word_ids.tolist(), strict=True):
            starts_a, starts_b = (sample.select_range(word_id, word_id).positions for sample in samples)
            occurrences = Occurrences(starts_a, starts_a + 1), Occurrences(starts_b, starts_b + 1)
            queries.append(TextQuery(word, *occurrences, int(source.counts[word_id]), int(target.counts[word_id])))
        return queries

    def build_query(self, name: str, occurrences: Occurrences) -> TextQuery:
        """Return the query whose `occurrences` in the combined corpus are given."""
        source, target = (
            occurrences.select(slice(*np.searchsorted(occurrences.starts, [side.start, side.end])))
            for side in (self._source, self._target)
        )
        samples = (_sample_occurrences(group, len(group), QUERY_SAMPLE_SIZE) for group in (source, target))
        return TextQuery(name, next(samples), next(samples), len(source), len(target))

    def find_counterparts(self, queries: Sequence[TextQuery], top: int) -> list[list[Counterpart]]:
        """Return the `top` counterparts of each query, or all of its shortlist if `top` is 0. It is one of its own."""
        dense_vectors, sparse_vectors = self._source.embed_groups([query.source_occurrences for query in queries])
        shortlist_size = SHORTLIST_SIZE if len(self._vocabulary.corpus.corpora) == 2 else SERIES_SHORTLIST_SIZE
        shortlists = [
            self._select_shortlist(query, vector, max(shortlist_size, top))
            for query, vector in zip(queries, dense_vectors, strict=True)
        ]
        candidates = self._build_candidates(np.unique(np.concatenate(shortlists)))
        spelling_vectors = build_spelling_vectors(candidates.names)
        log_ratios = compute_log_ratios(candidates.source_counts, candidates.target_counts, self._size_ratio)
        attestation = compute_attestation(candidates.target_counts, self._target.token_count)
        own_cosines = self._compute_own_cosines(queries, dense_vectors, sparse_vectors)
        results = []
        for index, (query, shortlist) in enumerate(zip(queries, shortlists, strict=True)):
            self._progress(STAGE, index / len(queries))
            starts = np.searchsorted(candidates.word_ids, shortlist)
            rows = concatenate_ranges(starts, np.searchsorted(candidates.word_ids, shortlist, "right") - starts)
            cosines = _mix_cosines(
                candidates.dense_vectors[rows] @ dense_vectors[index],
                candidates.sparse_vectors[rows] @ sparse_vectors[index : index + 1].toarray()[0],
            )
            spelling_cosines = compute_spelling_cosines(spelling_vectors[rows], query.name)
            decline = self._compute_decline(query)
            scores = cosines + decline * compute_priors(log_ratios[rows], attestation[rows], spelling_cosines)
            scored = _select_distinct(candidates, rows, cosines, scores, query.name)
            if query.target_count >= self._min_count and dense_vectors[index].any():
                own_prior = compute_own_prior(query.target_count, self._target.token_count)
                own_score = own_cosines[index] + decline * own_prior
                scored.append((own_score, Counterpart(query.name, float(own_cosines[index]), query.target_count)))
            scored.sort(key=lambda item: -item[0])
            results.append([counterpart for _, counterpart in scored[: top or None]])
        return results

    def _compute_decline(self, query: TextQuery) -> float:
        return self._prior_weight * compute_decline(query.source_count, query.target_count, self._size_ratio)

    def _select_shortlist(self, query: TextQuery, dense_vector: Floats, size: int) -> Ints:
        """Return the ids of the `size` best words by their vectors in all the text, without the query's own forms."""
        vocabulary, word_ids = self._vocabulary, self._vocabulary.word_ids
        if not dense_vector.any():
            return word_ids[:0]
        counts = self._target.counts[word_ids]
        scores = vocabulary.dense_vectors @ dense_vector
        if decline := self._compute_decline(query):
            log_ratios = compute_log_ratios(self._source.counts[word_ids], counts, self._size_ratio)
            spelling_cosines = compute_spelling_cosines(vocabulary.spelling_vectors, query.name)
            attestation = compute_attestation(counts, self._target.token_count)
            scores = scores + DENSE_PRIOR_SCALE * decline * compute_priors(log_ratios, attestation, spelling_cosines)
        scores[(counts < self._min_count) | np.isin(word_ids, self._find_own_ids(query))] = -np.inf
        return word_ids[select_top_k(scores, size)]

    def _find_own_ids(self, query: TextQuery) -> Ints:
        """Return the words that the query matches in the target, and those that are mostly inside its phrases."""
        token_ids, occurrences = self._vocabulary.corpus.tokens.ids, query.target_occurrences
        lengths = occurrences.ends - occurrences.starts
        word_ids, counts = np.unique(
            token_ids.take(concatenate_ranges(occurrences.starts, lengths)), return_counts=True
        )
        is_fragment = 2 * counts * query.target_count > self._target.counts[word_ids] * len(occurrences)
        return np.union1d(word_ids[is_fragment], token_ids.take(occurrences.starts[lengths == 1]))

    def _compute_own_cosines(
        self, queries: Sequence[TextQuery], dense_vectors: Floats, sparse_vectors: Sparse
    ) -> Floats:
        """Return each query's cosine with itself in the target."""
        vocabulary = self._vocabulary
        own_vectors = self._target.embed_groups([query.target_occurrences for query in queries])[0]
        word_ids = vocabulary.corpus.vocabulary.find_rows([query.name for query in queries])
        has_vector = vocabulary.is_candidate[word_ids]
        own_vectors[has_vector] = vocabulary.dense_vectors[np.searchsorted(vocabulary.word_ids, word_ids[has_vector])]
        samples = [
            _sample_occurrences(query.target_occurrences, query.target_count, CANDIDATE_SAMPLE_SIZE)
            for query in queries
        ]
        return _mix_cosines(
            np.vecdot(own_vectors, dense_vectors),
            self._target.embed_groups(samples)[1].multiply(sparse_vectors).sum(axis=1),
        )

    def _build_candidates(self, word_ids: Ints) -> _Candidates:
        """Return the sorted `word_ids` and their phrases, with vectors from the target."""
        source_sample, target_sample = (
            side.sample_words(word_ids, CANDIDATE_SAMPLE_SIZE, self._progress) for side in (self._source, self._target)
        )
        batches = []
        for batch in batched(word_ids.tolist(), WORD_BATCH_SIZE, strict=False):
            self._progress(STAGE, None)
            samples = (sample.select_range(batch[0], batch[-1]) for sample in (source_sample, target_sample))
            batches.append(self._build_candidate_batch(np.array(batch), *samples))
        if not batches:
            vocabulary = self._vocabulary
            no_vectors = sparse.csr_array((0, len(vocabulary.basis)), dtype=np.float32)
            return _Candidates([], word_ids, np.zeros(0), np.zeros(0), vocabulary.dense_vectors[:0], no_vectors)
        return _Candidates(
            [name for batch_candidates in batches for name in batch_candidates.names],
            np.concatenate([batch_candidates.word_ids for batch_candidates in batches]),
            np.concatenate([batch_candidates.source_counts for batch_candidates in batches]),
            np.concatenate([batch_candidates.target_counts for batch_candidates in batches]),
            np.vstack([batch_candidates.dense_vectors for batch_candidates in batches]),
            sparse.vstack([batch_candidates.sparse_vectors for batch_candidates in batches], "csr"),
        )

    def _build_candidate_batch(
        self, word_ids: Ints, source_sample: _WordSample, target_sample: _WordSample
    ) -> _Candidates:
        vocabulary, words = self._vocabulary, self._vocabulary.corpus.vocabulary
        tokens = vocabulary.corpus.tokens
        target_ngrams = extract_ngrams(tokens, target_sample.positions)
        phrases_by_word = find_phrases(target_ngrams, vocabulary.is_candidate)
        target_offsets = np.searchsorted(target_sample.word_ids, np.append(word_ids, word_ids[-1] + 1)).tolist()
        has_phrases = np.isin(source_sample.word_ids, list(phrases_by_word))
        source_ids = source_sample.word_ids[has_phrases]
        source_ngrams = extract_ngrams(tokens, source_sample.positions[has_phrases])
        names, groups, seed_ids, source_counts, target_counts, is_whole_word = [], [], [], [], [], []
        for index, (word_id, word) in enumerate(zip(word_ids.tolist(), words.take(word_ids), strict=True)):
            target_rows = slice(*target_offsets[index : index + 2])
            phrases = phrases_by_word.get(word_id, [])
            fixed_phrases = [phrase for phrase in phrases if phrase.proportion >= FIXED_PHRASE_PROPORTION]
            whole_word = max(fixed_phrases, key=lambda phrase: len(phrase.ids), default=Phrase((word_id,), 0, 1))
            for phrase in [whole_word, *(phrase for phrase in phrases if phrase not in fixed_phrases)]:
                name, starts, source_proportion = word, target_sample.positions[target_rows], 1.0
                if len(phrase.ids) > 1:
                    name = " ".join(words[phrase_id] for phrase_id in phrase.ids)
                    starts = starts[phrase.match_ngrams(target_ngrams[target_rows])] - phrase.left_length
                    ngrams = source_ngrams[slice(*np.searchsorted(source_ids, [word_id, word_id + 1]))]
                    source_proportion = phrase.match_ngrams(ngrams).sum() / max(1, len(ngrams))
                names.append(name)
                groups.append(Occurrences(starts, starts + len(phrase.ids)))
                seed_ids.append(word_id)
                is_whole_word.append(phrase is whole_word)
                source_counts.append(self._source.counts[word_id] * source_proportion)
                target_counts.append(self._target.counts[word_id] * phrase.proportion)
        dense_vectors, sparse_vectors = self._target.embed_groups(groups)
        # A word's vector in all the text is less noisy than that of its sample.
        dense_vectors[is_whole_word] = vocabulary.dense_vectors[np.searchsorted(vocabulary.word_ids, word_ids)]
        return _Candidates(
            names, np.array(seed_ids), np.array(source_counts), np.array(target_counts), dense_vectors, sparse_vectors
        )


def _select_distinct(
    candidates: _Candidates, rows: Ints, cosines: Floats, scores: Floats, query_name: str
) -> list[tuple[float, Counterpart]]:
    """Return `rows` with their scores, best first. No name repeats, and none is the query.

    A phrase is kept only if it scores above the word that it was derived from, which is that word's first row.
    """
    selected = []
    seen_names, seen_word_ids = {query_name}, set()
    for index in np.argsort(-scores, kind="stable").tolist():
        row = rows[index]
        name, word_id = candidates.names[row], candidates.word_ids[row]
        is_whole_word = row == 0 or candidates.word_ids[row - 1] != word_id
        if name not in seen_names and word_id not in seen_word_ids:
            count = round(candidates.target_counts[row])
            selected.append((float(scores[index]), Counterpart(name, float(cosines[index]), count)))
            seen_names.add(name)
        if is_whole_word:
            seen_word_ids.add(word_id)
    return selected


def _sample_occurrences(occurrences: Occurrences, count: int, sample_size: int) -> Occurrences:
    """Return the sample that `_Side.sample_words` would draw for a word with `count` occurrences."""
    return occurrences.select(is_sampled(occurrences.starts, np.full(1, sample_size / max(1, count), np.float32)))


def _mix_cosines(dense_cosines: Floats, sparse_cosines: Floats) -> Floats:
    """Return the cosines of the weighted concatenations of the dense and the sparse vectors."""
    cosines: Floats = DENSE_WEIGHT * dense_cosines + (1 - DENSE_WEIGHT) * sparse_cosines
    return cosines.clip(-1, 1)
