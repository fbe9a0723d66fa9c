"""A word's neighbours on the two sides of its change point: before and after a date, or in one group and the rest."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lexshift.core.context import StudyContext
from lexshift.core.inference.usage_test import UsageTest
from lexshift.core.neighbours.compared_embeddings import load_compared_embeddings
from lexshift.core.neighbours.results import (
    Neighbour,
    Neighbourhood,
    NeighbourList,
    classify_sharing,
    get_shared_rank_limit,
)
from lexshift.core.neighbours.search import find_neighbours, find_neighbours_of_words
from lexshift.core.neighbours.similarity import find_neighbours_by_partition
from lexshift.core.periods import get_ordered_labels
from lexshift.core.query_embeddings import add_query_vectors, add_vectors_for_words
from lexshift.core.ranking.results import AcrossRanking, ChangePoint, WordRanking
from lexshift.core.ranking.scorers.registry import is_context_based
from lexshift.core.results.table import Table
from lexshift.core.word_lookup import get_excluded_words
from lexshift.data.base.arrays import find_run_starts
from lexshift.data.base.cache_entry import CacheEntry
from lexshift.data.base.parallel import parallel_map
from lexshift.data.base.progress import ignore_progress
from lexshift.data.base.resources import limit_blas_threads
from lexshift.data.language.stop_words import NUMBER_PATTERN
from lexshift.data.settings import Stage

FIGURE_NEIGHBOUR_COUNT = 10


def find_change_point_neighbours(
    context: StudyContext, query_text: str, change_point: ChangePoint, top: int, *, run_test: bool = True
) -> Neighbourhood:
    """Return the `top` neighbours outside the change point's segment, and those inside it.

    With text, each side pools its corpora, and `run_test` adds the test. With trained vectors, one space
    represents each side.
    """
    if not is_context_based(context):
        labels = select_representative_spaces(context, query_text, change_point)
        return find_neighbours(context, query_text, labels, top, resample=False, is_from_ranking=True)
    settings = context.settings
    query = context.catalog.parse_query(query_text, change_point.labels)
    encoder = context.models.get_occurrence_encoder(change_point.labels)
    corpus = encoder.combined_corpus
    segment_mask = np.isin(change_point.labels, change_point.inside_labels)
    usage_test = UsageTest(context, query, change_point.labels) if run_test else None
    occurrences = usage_test.occurrences if usage_test else corpus.find_occurrences(query)
    rank_limit = get_shared_rank_limit(len(encoder.basis))
    cosines_by_side = find_neighbours_by_partition(
        encoder,
        encoder.sample_occurrences(occurrences),
        segment_mask,
        max(rank_limit, top),
        get_excluded_words(context, query.name),
        settings.training_min_count,
    )
    columns = []
    for name, corpus_mask, cosines, other_cosines in zip(
        change_point.side_names, (~segment_mask, segment_mask), cosines_by_side, cosines_by_side[::-1], strict=True
    ):
        words = list(cosines)[:top]
        other_ranks = {word: rank for rank, word in enumerate(other_cosines, 1)}
        is_significant = [False] * len(words)
        if usage_test and usage_test.is_significant(is_from_ranking=True):
            is_significant = usage_test.test_associations(corpus_mask, words).tolist()
        neighbours = [
            Neighbour(
                word,
                cosines[word],
                classify_sharing([other_ranks.get(word)] if other_ranks else [], rank_limit, is_significant[index]),
                other_ranks.get(word),
            )
            for index, word in enumerate(words)
        ]
        positions = occurrences.starts[np.repeat(corpus_mask, corpus.count_by_corpus(occurrences))]
        document_count = len(find_run_starts(corpus.get_document_indices(positions)))
        form = query.name if len(positions) else None
        columns.append(NeighbourList(name, form, len(positions), document_count, neighbours))
    effect = usage_test.effect if usage_test else None
    return Neighbourhood(query.name, columns, query.describe_matched_forms(corpus.corpora), effect)


def select_representative_spaces(context: StudyContext, query_text: str, change_point: ChangePoint) -> list[str]:
    """Return the label of one space outside the change point's segment, and of one inside it.

    With text, each has the most occurrences on its side. With vectors, each is the nearest in time that has the word.
    """
    models = context.models
    query = context.catalog.parse_query(query_text, change_point.labels)
    outside_labels, inside_labels = change_point.outside_labels, change_point.inside_labels
    if is_context_based(context):
        corpus = models.get_combined_sample(change_point.labels)[0]
        counts = corpus.count_by_corpus(corpus.find_occurrences(query)).tolist()
        count_by_label = dict(zip(change_point.labels, counts, strict=True))
        return [max(labels, key=count_by_label.__getitem__) for labels in (outside_labels, inside_labels)]
    spaces = models.harmonize_spelling(models.get_all_embeddings(change_point.labels))
    spaces = add_query_vectors(context, spaces, [query])
    labels_with_word = {space.label for space in spaces if space.find_row(query.name) is not None}
    nearest_first = [*reversed(outside_labels[: change_point.start]), *outside_labels[change_point.start :]]
    return [max(labels, key=labels_with_word.__contains__) for labels in (nearest_first, inside_labels)]


def attach_neighbour_loader[Ranking: WordRanking](context: StudyContext, ranking: Ranking) -> Ranking:
    """Return `ranking` with a figure that shows each word's neighbours. They are found when it is drawn."""
    across = ranking if isinstance(ranking, AcrossRanking) else None
    figure_context = replace(context, progress=ignore_progress)  # the callback may outlive the job that it cancels

    def load_neighbours(table: Table) -> Table:
        if "neighbours_a" in table.columns or not len(table):
            return table
        return add_neighbour_columns(figure_context, table, FIGURE_NEIGHBOUR_COUNT, across)

    return replace(ranking, neighbour_loader=load_neighbours)


def add_neighbour_columns(context: StudyContext, table: Table, top: int, across: AcrossRanking | None) -> Table:
    """Return a ranking's `table` with each word's `top` neighbours in `neighbours_a` and `neighbours_b`.

    The two sides are those of the word's change point in `across`, or else the pair.
    """
    words = table.columns["word"]
    if across:
        neighbours_a, neighbours_b = _load_neighbour_lists(context, [(word, across.turn(word)) for word in words], top)
    else:
        spaces = add_vectors_for_words(context, load_compared_embeddings(context, context.catalog.pair), words)[0]
        neighbours_a, neighbours_b = (find_neighbours_of_words(context, space, words, top) for space in spaces)
    return table.with_columns(neighbours_a=neighbours_a, neighbours_b=neighbours_b)


def _load_neighbour_lists(
    context: StudyContext, change_points: Sequence[tuple[str, ChangePoint]], top: int
) -> list[list[list[str]]]:
    """Return the neighbours, indexed by side and then by word. With text they are cached: each word costs a scan."""

    def find_word_neighbours(word_and_change_point: tuple[str, ChangePoint]) -> Neighbourhood:
        return find_change_point_neighbours(context, *word_and_change_point, top, run_test=False)

    def list_words(results: Sequence[Neighbourhood]) -> list[list[list[str]]]:
        return [
            [[neighbour.word for neighbour in result.columns[side_index].neighbours] for result in results]
            for side_index in (0, 1)
        ]

    if not is_context_based(context):
        return list_words(list(map(find_word_neighbours, change_points)))
    encoder = context.models.get_occurrence_encoder(get_ordered_labels(context)[0])
    vocabulary_key = context.settings.get_cache_key(Stage.VOCABULARY)
    key = encoder.digest, change_points, top, sorted(context.catalog.stop_words), NUMBER_PATTERN.pattern, vocabulary_key

    def create_entry() -> CacheEntry:
        with limit_blas_threads():
            results = list(parallel_map(find_word_neighbours, change_points))
        return CacheEntry({}, {"neighbour_lists": list_words(results)})

    entry = context.cache.get_or_create("around", key, encoder.combined_corpus.title, create_entry)
    return list(entry.metadata["neighbour_lists"])
