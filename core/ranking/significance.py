"""The effects, p-values and q-values of a ranking's words, and the order that they impose."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lexshift.core.context import StudyContext
from lexshift.core.inference.usage_test import get_test_encoder
from lexshift.core.ranking.records import EffectArrays, RankingArrays
from lexshift.core.stats.basic import SIGNIFICANCE_LEVEL, adjust_benjamini_hochberg
from lexshift.data.base.arrays import Ints, Mask
from lexshift.data.base.cache_entry import CacheEntry
from lexshift.data.corpus.query import Query

STAGE = "Testing significance"


def estimate_ranked_effects(context: StudyContext, words: Sequence[str], queries: Sequence[Query]) -> EffectArrays:
    """Return the effects between the pair's corpora: a row for each of `words`, and then for each of `queries`."""
    from lexshift.core.stats.effects import Effects, estimate_pair_effects  # loads scipy

    encoder = get_test_encoder(context, context.catalog.pair)
    corpus = encoder.combined_corpus
    word_ids, word_indices = np.unique(corpus.vocabulary.find_rows(words), return_inverse=True)

    def create_entry() -> CacheEntry:
        reference_distance = encoder.reference_distance
        batches = encoder.map_words(
            lambda unit_sums: estimate_pair_effects(unit_sums, reference_distance),
            word_ids,
            list(map(corpus.find_occurrences, queries)),
            STAGE,
            context.progress,
        )
        return CacheEntry(EffectArrays.from_effects(Effects.concatenate(list(batches))).to_arrays())

    key = encoder.digest, CacheEntry({"ids": word_ids}).digest, [query.name for query in queries]
    effects = EffectArrays.from_arrays(context.cache.get_or_create("effects", key, corpus.title, create_entry).arrays)
    return effects.take(np.append(word_indices, len(word_ids) + np.arange(len(queries))))


def add_test_results[Arrays: RankingArrays](arrays: Arrays, effects: EffectArrays, is_ranked: Mask) -> Arrays:
    """Return `arrays` with `effects`, and with q-values over the tested words in `is_ranked`."""
    assert effects.p_values is not None
    is_tested = is_ranked & ~np.isnan(effects.p_values)
    q_values = np.full(len(is_tested), np.nan)
    q_values[is_tested] = adjust_benjamini_hochberg(effects.p_values[is_tested])
    return replace(
        arrays,
        effects=effects.effects,
        effect_lows=effects.effect_lows,
        effect_highs=effects.effect_highs,
        p_values=effects.p_values,
        critical_effects=effects.critical_effects,
        q_values=q_values,
    )


def order_significant_first(order: Ints, arrays: RankingArrays) -> Ints:
    """Return `order` with the words that pass the test first. Each part keeps its order."""
    if arrays.q_values is None:
        return order
    return order[np.argsort(~(arrays.q_values[order] < SIGNIFICANCE_LEVEL), kind="stable")]


def count_tested_words(arrays: RankingArrays) -> int:
    """Return the number of words that have a q-value."""
    return 0 if arrays.q_values is None else int(np.count_nonzero(~np.isnan(arrays.q_values)))
