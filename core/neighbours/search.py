"""One word's nearest neighbours by cosine in each space. Each costs a matrix-vector product, and needs no ranking."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import batched

import numpy as np

from lexshift.core.context import StudyContext
from lexshift.core.inference.usage_test import UsageTest
from lexshift.core.linalg.nearest_neighbours import COSINE_TOLERANCE
from lexshift.core.model_store import describe_empty_embeddings
from lexshift.core.neighbours.compared_embeddings import load_compared_embeddings, resample_compared_embeddings
from lexshift.core.neighbours.results import (
    Neighbour,
    Neighbourhood,
    NeighbourList,
    classify_sharing,
    get_shared_rank_limit,
)
from lexshift.core.neighbours.similarity import SimilarityRanking, compute_cosine_rows, select_top_k
from lexshift.core.query_embeddings import add_query_vectors
from lexshift.core.results.notice import Notice, NoticeKind, Severity
from lexshift.core.word_lookup import ExcludedWords, UnknownWordError, get_excluded_words
from lexshift.data.base.arrays import Mask
from lexshift.data.base.errors import InputError
from lexshift.data.corpus.corpus import Corpus
from lexshift.data.corpus.query import Query
from lexshift.data.vectors.embeddings import Embeddings

MAX_COSINES_PER_BATCH = 1 << 24
MIN_RECURRENCE_RANK_LIMIT = 20
# In a shared basis, only this many of the nearest words are resampled. The others seldom displace a neighbour.
MIN_CANDIDATE_COUNT, CANDIDATES_PER_NEIGHBOUR = 500, 10


def find_neighbours(
    context: StudyContext,
    query_text: str,
    labels: Sequence[str],
    top: int,
    resample: bool,
    is_from_ranking: bool = False,
) -> Neighbourhood:
    """Return the `top` neighbours of `query_text` in each of `labels`, or all of them if `top` is 0.

    `resample` adds each neighbour's recurrence in bootstrap samples. `is_from_ranking` applies the stricter test for a
    word that was selected for its score. Raises `UnknownWordError` if no space has a vector for the query.
    """
    catalog, models = context.catalog, context.models
    query = catalog.parse_query(query_text, labels)
    word = query.name
    spaces = add_query_vectors(context, load_compared_embeddings(context, labels), [query])
    excluded_words = get_excluded_neighbours(context, word)
    rankings = {
        space.label: SimilarityRanking(space, row, excluded_words)
        for space in models.iterate_embeddings(spaces)
        if (row := space.find_row(word)) is not None
    }
    if not rankings:
        raise build_unknown_word_error(context, query, spaces)
    all_have_text = all(map(catalog.is_text, labels))
    usage_test, notices = _run_usage_test(context, query, labels) if all_have_text and len(labels) > 1 else (None, [])
    if len(labels) > 1 and not all_have_text:
        notices.append(Notice("Vector files allow no significance test.", NoticeKind.DIFFERENCE, Severity.INFO))
    notices += describe_empty_embeddings(spaces)
    notices += query.describe_matched_forms(list(map(catalog.get_searchable_input, labels)))

    def test_exclusive_neighbours(label: str, words: list[str]) -> Mask:
        if usage_test:
            return usage_test.test_exclusive_neighbours(label, words, is_from_ranking)
        return np.full(len(words), not all_have_text)  # vector files allow no test, so their ranks alone decide

    columns = []
    for space in spaces:
        label = space.label
        ranking = rankings.get(label)
        corpus = catalog.get_corpus(label) if catalog.is_text(label) else None
        count, document_count = _get_frequencies(query, corpus, space, ranking)
        if ranking is None:
            if len(space):
                problem = f"has too few occurrences of {word} ({count}) for a vector" if count else f"lacks {word}"
                notices.append(f"{label} {problem}.")
            columns.append(NeighbourList(label, None, count, document_count, []))
            continue
        if ranking.form != word:
            notices.append(f"In {label}, {word} was found as {ranking.form}.")
        neighbours = _list_neighbours(
            label, rankings, catalog.pair, corpus, top, partial(test_exclusive_neighbours, label)
        )
        if resample and corpus is not None and query.is_word:
            candidate_rows = select_top_k(
                ranking.cosines, top and max(MIN_CANDIDATE_COUNT, CANDIDATES_PER_NEIGHBOUR * top)
            )
            candidates = [ranking.form, *(space.words[row] for row in candidate_rows.tolist())]
            samples, clusters = resample_compared_embeddings(context, labels, label, candidates)
            neighbours = _add_recurrences(neighbours, ranking.form, samples, excluded_words)
            notices.append(f"Recurrence in {label} is estimated from bootstrap samples of {clusters}.")
        columns.append(NeighbourList(label, ranking.form, count, document_count, neighbours))
    return Neighbourhood(word, columns, notices, usage_test.effect if usage_test else None)


def find_neighbours_of_words(
    context: StudyContext, embeddings: Embeddings, words: Sequence[str], top: int
) -> list[list[str]]:
    """Return the `top` neighbours of each of `words`. The lists equal those of `find_neighbours`, but are batched."""
    find_excluded_rows = cache(partial(ExcludedWords.find_rows, vocabulary=embeddings))
    neighbour_lists = []
    for batch in batched(words, max(1, MAX_COSINES_PER_BATCH // len(embeddings)), strict=False):
        rows = [embeddings.rows[word] for word in batch]
        for row, cosines in zip(rows, compute_cosine_rows(embeddings, rows), strict=True):
            excluded_words = get_excluded_neighbours(context, embeddings.words[row])
            cosines[find_excluded_rows(excluded_words)] = -np.inf
            neighbour_rows = select_top_k(cosines, top + 1)
            # A matrix-matrix product rounds differently from a matrix-vector product, which can swap near-ties.
            if (-np.diff(cosines[neighbour_rows]) < COSINE_TOLERANCE).any():
                neighbour_rows = select_top_k(SimilarityRanking(embeddings, row, excluded_words).cosines, top)
            neighbour_lists.append([embeddings.words[neighbour] for neighbour in neighbour_rows[:top].tolist()])
    return neighbour_lists


def get_excluded_neighbours(context: StudyContext, word: str) -> ExcludedWords:
    """Return the words to exclude from the neighbours of `word`, unless the model lists function words."""
    return ExcludedWords() if context.settings.model_spec.lists_function_words else get_excluded_words(context, word)


def build_unknown_word_error(context: StudyContext, query: Query, spaces: Sequence[Embeddings]) -> UnknownWordError:
    """Return the error for a query with no vector in `spaces`. It reports the query's greatest count in their text."""
    corpora = [context.catalog.get_corpus(space.label) for space in spaces if context.catalog.is_text(space.label)]
    max_count = max((query.get_frequencies(corpus)[0] for corpus in corpora), default=0)
    return UnknownWordError(query.name, spaces, max_count)


def _run_usage_test(context: StudyContext, query: Query, labels: Sequence[str]) -> tuple[UsageTest | None, list[str]]:
    """Return the test, if one is possible, and its notices. A design that allows no test is not an error here."""
    try:
        test = UsageTest(context, query, labels)
    except InputError as error:
        return None, [Notice(f"No significance test was possible. {error}", NoticeKind.DIFFERENCE)]
    return test if test.effect else None, [test.build_notice()]


def _get_frequencies(
    query: Query, corpus: Corpus | None, embeddings: Embeddings, ranking: SimilarityRanking | None
) -> tuple[int | None, int | None]:
    """Return the query's token count and document count. Each is None if it is unknown."""
    if corpus is not None:
        return (Query(ranking.form) if ranking and query.is_word else query).get_frequencies(corpus)
    if ranking and embeddings.counts is not None:
        return int(embeddings.counts[ranking.row]), None
    return None, None


def _list_neighbours(
    label: str,
    rankings: Mapping[str, SimilarityRanking],
    pair: Sequence[str],
    corpus: Corpus | None,
    top: int,
    test_exclusive_neighbours: Callable[[list[str]], Mask],
) -> list[Neighbour]:
    """Return the `top` neighbours in `rankings[label]`, each compared with its ranks in the other rankings."""
    ranking = rankings[label]
    rows = select_top_k(ranking.cosines, top).tolist()
    words = [ranking.embeddings.words[row] for row in rows]
    rank_limit = get_shared_rank_limit(min(len(other.embeddings) for other in rankings.values()))
    ranks_by_label = {other: rankings[other].get_ranks(words) for other in rankings if other != label}
    paired_label = next((other for other in pair if other != label), "")
    paired_ranks = ranks_by_label.get(paired_label, [None] * len(words))
    one_document = _flag_single_document_words(corpus, words)
    is_significant = test_exclusive_neighbours(words).tolist()
    return [
        Neighbour(
            word=word,
            cosine=float(ranking.cosines[rows[index]]),
            shared_with=classify_sharing(
                [ranks[index] for ranks in ranks_by_label.values()],
                max(rank_limit, index + 1),
                is_significant[index] and not one_document[index],
            ),
            other_rank=paired_ranks[index],
            one_document=one_document[index],
        )
        for index, word in enumerate(words)
    ]


def _flag_single_document_words(corpus: Corpus | None, words: list[str]) -> Sequence[bool | None]:
    """Return whether one document supplies most of each word's occurrences, or None for each without a corpus."""
    if corpus is None:
        return [None] * len(words)
    rows = np.array([corpus.find_row(word) or 0 for word in words], np.int64)
    has_one_document = (corpus.document_frequencies[rows] == 1) & (corpus.document_count > 1)
    return list(map(bool, has_one_document | corpus.is_dominated_by_one_document(rows)))


def _add_recurrences(
    neighbours: list[Neighbour], word: str, bootstrap_samples: Iterable[Embeddings], excluded_words: ExcludedWords
) -> list[Neighbour]:
    """Return `neighbours` with `recurrence`: the proportion of samples that rank each within twice its own rank.

    The limit is at least `MIN_RECURRENCE_RANK_LIMIT`.
    """
    words = [neighbour.word for neighbour in neighbours]
    rank_limits = np.maximum(MIN_RECURRENCE_RANK_LIMIT, 2 * np.arange(1, len(words) + 1))
    hit_counts = np.zeros(len(words))
    sample_count = 0
    for embeddings in bootstrap_samples:
        sample_count += 1
        if word in embeddings.rows:
            ranks = SimilarityRanking(embeddings, embeddings.rows[word], excluded_words).get_ranks(words)
            hit_counts += np.array([rank or np.inf for rank in ranks]) <= rank_limits
    recurrences = (hit_counts / sample_count).tolist()
    return [replace(neighbour, recurrence=value) for neighbour, value in zip(neighbours, recurrences, strict=True)]
