"""The ranking pipeline: select a scorer, check and load its inputs, and return its cached, filtered ranking.

`pair` and `across` hold the steps that run on a cache miss: scoring, the test, the counts and the sort.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, overload

import numpy as np

from lexshift.core.context import StudyContext
from lexshift.core.model_store import describe_empty_embeddings
from lexshift.core.periods import get_order_notices, get_ordered_labels
from lexshift.core.ranking.across import build_across_entry
from lexshift.core.ranking.inputs import AcrossInputs, RerankInputs, get_text_key
from lexshift.core.ranking.neighbour_overlap import LazyOverlaps
from lexshift.core.ranking.pair import (
    build_count_only_inputs,
    build_embedding_inputs,
    build_pair_entry,
    describe_pair_inputs,
    has_uniform_spelling,
)
from lexshift.core.ranking.proposals.selection import make_single_corpus_error
from lexshift.core.ranking.records import AcrossArrays, PairArrays, PairMetadata, RankingMetadata
from lexshift.core.ranking.results import AcrossRanking, PairRanking
from lexshift.core.ranking.scorers.base import Scorer
from lexshift.core.ranking.scorers.registry import get_scorer, list_scorers, select_across_scorer, select_pair_scorer
from lexshift.core.ranking.significance import order_significant_first
from lexshift.core.ranking.vocabulary import compute_word_class_mask
from lexshift.core.ranking.word_list import unpack_word_list
from lexshift.core.results.notice import Notice, Severity, describe_gaps
from lexshift.core.sampling.design import SamplingDesign
from lexshift.data.base.arrays import Floats
from lexshift.data.base.cache_entry import CacheEntry
from lexshift.data.base.errors import InputError, UsageError
from lexshift.data.fields.selection import MAX_CORPUS_COUNT
from lexshift.data.settings import Stage
from lexshift.data.vectors.embeddings import Embeddings

MIN_SLOW_TEST_TOKENS = 3_000_000  # the test of a smaller text takes under half a second


@overload
def rank_words(context: StudyContext, *, across: Literal[False] = False) -> PairRanking: ...
@overload
def rank_words(context: StudyContext, *, across: Literal[True]) -> AcrossRanking: ...
@overload
def rank_words(context: StudyContext, *, across: bool) -> PairRanking | AcrossRanking: ...
def rank_words(context: StudyContext, *, across: bool = False) -> PairRanking | AcrossRanking:
    """Return the words in descending order of change: between the pair, or over all the corpora if `across` is true."""
    ranking = _rank_across(context) if across else _rank_pair(context)
    return ranking.select_words(compute_word_class_mask(context, ranking.words, ranking.labels))


def rank_pair_before_test(context: StudyContext) -> PairRanking | None:
    """Return the pair's ranking without its test, or None unless the test would noticeably delay `rank_words`."""
    settings, catalog = context.settings, context.catalog
    scorer = select_pair_scorer(settings)
    _check_pair_inputs(context, scorer)
    if settings.control is False or scorer.base_method or not (design := _get_context_design(context, scorer)):
        return None
    is_slow = sum(corpus.token_count for corpus in design.corpora) >= MIN_SLOW_TEST_TOKENS
    if not is_slow or catalog.read_target_words() or context.cache.get("ranking", _get_context_key(context, scorer)):
        return None
    return rank_words(replace(context, settings=replace(settings, control=False)))


def _rank_pair(context: StudyContext) -> PairRanking:
    scorer = select_pair_scorer(context.settings)
    _check_pair_inputs(context, scorer)
    if scorer.base_method:
        return _rerank_pair(context, scorer)
    if design := _get_context_design(context, scorer):
        return _rank_pair_by_contexts(context, scorer, design)
    return _rank_pair_by_embeddings(context, _get_text_design(context))


def _get_text_design(context: StudyContext) -> SamplingDesign | None:
    """Return the pair's design, or None if either side is a vector file."""
    return context.models.pair_design if all(map(context.catalog.is_text, context.catalog.pair)) else None


def _get_context_design(context: StudyContext, scorer: Scorer) -> SamplingDesign | None:
    """Return the pair's design, or None if `scorer` needs embeddings to rank it."""
    design = _get_text_design(context)
    return design if design and scorer.is_context_based and has_uniform_spelling(context, design.corpora) else None


def _get_context_key(context: StudyContext, scorer: Scorer) -> object:
    """Return the cache key of `_rank_pair_by_contexts`."""
    settings, text_key = context.settings, get_text_key(context, context.models.pair_design)
    return _get_cache_key(context, scorer, (text_key, settings.training_min_count, settings.max_words))


def _rank_pair_by_contexts(context: StudyContext, scorer: Scorer, design: SamplingDesign) -> PairRanking:
    """Rank two corpora without training embeddings. The overlaps, which need them, are computed on demand."""
    key = _get_context_key(context, scorer)
    entry = context.cache.get_or_create(
        "ranking",
        key,
        _get_pair_title(context, scorer),
        lambda: build_pair_entry(build_count_only_inputs(context, design.corpora), scorer, has_vectors=False),
    )
    ranking = _unpack_pair_ranking(context, scorer, entry, describe_pair_inputs(context, design, []))
    return ranking.with_overlap_loader(LazyOverlaps(context, design.corpora, ranking.words, ranking.k, key))


def _rank_pair_by_embeddings(context: StudyContext, design: SamplingDesign | None) -> PairRanking:
    """Rank two corpora from their vectors, which are trained for each side that is text."""
    settings, models, pair = context.settings, context.models, context.catalog.pair
    originals = list(map(models.get_trained_embeddings, design.corpora) if design else map(models.get_embeddings, pair))
    spaces = models.harmonize_spelling(originals)
    normalized_labels = [new.label for new, old in zip(spaces, originals, strict=True) if new.digest != old.digest]
    if normalized_labels and settings.control:
        raise InputError(
            f"{normalized_labels[0]} has capital letters and the other corpus does not, so the permutation test cannot "
            "compare them. Use --tokens unicode, or omit --control."
        )
    notices = describe_pair_inputs(context, design, normalized_labels)
    if normalized_labels:
        design = None  # normalization has merged words that the corpus keeps distinct
    scorer = select_pair_scorer(settings, has_counts=all(space.counts is not None for space in spaces))
    _check_counts(scorer, spaces)

    corpora = design.corpora if design else []
    input_key = (
        design and get_text_key(context, design),
        [space.digest for space in spaces],
        list(map(context.catalog.is_text, pair)),
    )
    entry = context.cache.get_or_create(
        "ranking",
        _get_cache_key(context, scorer, input_key),
        _get_pair_title(context, scorer),
        lambda: build_pair_entry(build_embedding_inputs(context, spaces, corpora), scorer, has_vectors=True),
    )
    return _unpack_pair_ranking(context, scorer, entry, notices)


def _rerank_pair(context: StudyContext, scorer: Scorer) -> PairRanking:
    """Return the top of the ranking by `scorer.base_method`, reordered by the scores of `scorer`."""
    base_settings = replace(context.settings, method=scorer.base_method)
    base_ranking = rank_words(replace(context, settings=base_settings))

    def rank_all_words() -> tuple[list[str], Floats]:
        ranking = rank_words(replace(context, settings=replace(base_settings, words=None, control=False)))
        return ranking.words, ranking.scores

    reranked = scorer.rerank(RerankInputs(context, base_ranking.words, base_ranking.scores, rank_all_words))
    scores, extra_columns = reranked.pair_scores.scores, reranked.pair_scores.extra_columns
    candidates = base_ranking.take_words(np.arange(len(scores)))
    ranking = replace(
        candidates,
        settings=context.settings,
        scorer=scorer,
        arrays=replace(candidates.arrays, scores=scores, extra_columns=extra_columns),
        extra_notices=[*candidates.extra_notices, Notice(reranked.notice, severity=Severity.INFO)],
    )
    return ranking.take_words(order_significant_first(np.argsort(-scores, kind="stable"), ranking.arrays))


def _rank_across(context: StudyContext) -> AcrossRanking:
    labels, is_ordered = get_ordered_labels(context)
    scorer = select_across_scorer(context)
    _check_across_inputs(context, scorer, labels)
    notices = get_order_notices(context)
    spaces: list[Embeddings] = []
    input_key: object
    if scorer.is_context_based:
        design = context.models.get_design(labels)
        notices += design.matching_notices
        notices += describe_gaps([corpus.label for corpus in design.corpora if not corpus.token_count])
        input_key = get_text_key(context, design)
    else:
        spaces = context.models.harmonize_spelling(context.models.get_all_embeddings(labels))
        notices += describe_empty_embeddings(spaces)
        input_key = [space.digest for space in spaces]
    entry = context.cache.get_or_create(
        "across",
        _get_cache_key(context, scorer, (input_key, is_ordered)),
        f"{labels[0]} to {labels[-1]}",
        lambda: build_across_entry(AcrossInputs(context, labels, is_ordered, spaces), scorer),
    )
    return AcrossRanking(
        labels=tuple(labels),
        words=unpack_word_list(entry),
        arrays=AcrossArrays.from_arrays(entry.arrays),
        metadata=RankingMetadata(**entry.metadata),
        extra_notices=notices,
        settings=context.settings,
        scorer=scorer,
        stop_list_name=context.catalog.stop_list.name,
        is_ordered=is_ordered,
    )


def _unpack_pair_ranking(
    context: StudyContext, scorer: Scorer, entry: CacheEntry, notices: Sequence[Notice]
) -> PairRanking:
    return PairRanking(
        labels=tuple(context.catalog.pair),
        words=unpack_word_list(entry),
        arrays=PairArrays.from_arrays(entry.arrays),
        metadata=PairMetadata(**entry.metadata),
        extra_notices=notices,
        settings=context.settings,
        scorer=scorer,
        stop_list_name=context.catalog.stop_list.name,
    )


def _get_cache_key(context: StudyContext, scorer: Scorer, input_key: object) -> object:
    """Return a ranking's cache key."""
    settings, catalog = context.settings, context.catalog
    word_key = sorted(catalog.stop_words), catalog.read_target_words()
    return scorer.name, scorer.version, input_key, word_key, settings.get_cache_key(Stage.RANKING)


def _get_pair_title(context: StudyContext, scorer: Scorer) -> str:
    return f"{' and '.join(context.catalog.pair)}, {scorer.name}"


def _check_pair_inputs(context: StudyContext, scorer: Scorer) -> None:
    settings, pair = context.settings, context.catalog.pair
    if len(pair) < 2:
        raise make_single_corpus_error(context, "A ranking compares two or more corpora")
    if vector_labels := [label for label in pair if not context.catalog.is_text(label)]:
        reason = f"and {vector_labels[0]} is a vector file."
        if scorer.needs_text:
            raise InputError(f"--method {scorer.name} needs text in both corpora, {reason} Choose another method.")
        if settings.control:
            raise InputError(f"The permutation test needs text in both corpora, {reason} Omit --control.")
        if settings.unit or settings.within:
            raise InputError(f"--unit and --within need text in both corpora, {reason} Omit them.")
    scorer.check_requirements(context)


def _check_across_inputs(context: StudyContext, scorer: Scorer, labels: Sequence[str]) -> None:
    settings = context.settings
    if len(labels) < 2:
        raise make_single_corpus_error(context, "A ranking compares two or more corpora")
    if len(labels) > MAX_CORPUS_COUNT:
        raise InputError(
            f"{len(labels):,} periods are over the limit of {MAX_CORPUS_COUNT} for --across. Use wider --bins."
        )
    if settings.method and not get_scorer(settings.method).supports_across:
        methods = " or ".join(alternative.name for alternative in list_scorers(across=True))
        raise UsageError(
            f"--method {settings.method} compares two corpora, so it does not support --across. Use --method {methods}."
        )
    if scorer.needs_text and (vector_labels := [label for label in labels if not context.catalog.is_text(label)]):
        raise InputError(
            f"--method {scorer.name} needs text in each corpus, and {vector_labels[0]} is a vector file. "
            "Choose another method."
        )
    if not scorer.is_context_based and (settings.control or settings.unit or settings.within):
        raise InputError(
            "With --across, --control, --unit and --within need text in each corpus and the adjusted method; "
            f"the method here is {scorer.name}. Omit them."
        )


def _check_counts(scorer: Scorer, spaces: Sequence[Embeddings]) -> None:
    for space in spaces:
        if scorer.is_standardized and space.counts is None:
            raise InputError(
                f"The {scorer.name} score needs word counts, and {space.label} has none. Supply them with --counts."
            )
