"""A profile from the contexts of each word's occurrences. No embeddings are trained.

Breadth is the mean cosine distance between the context vectors of occurrences in different sampling units, divided by
that of evenly spaced tokens of the same corpus. On a scale, the value is the mean score of the content words around the
occurrences, less that of all the corpus's content words (after Baes, Haslam and Vylomova 2024).
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from lexshift.core.context import StudyContext
from lexshift.core.embeddings.occurrence_sampling import is_sampled
from lexshift.core.embeddings.occurrence_vectors import OccurrenceEncoder
from lexshift.core.inference.usage_test import get_test_encoder
from lexshift.core.profile.measures import BREADTH_MEASURE, name_measures
from lexshift.core.profile.results import BREADTH, Profile, ProfileSeries, ProfileTest
from lexshift.core.profile.scales import ContextWords, Scale, build_pole_scale, build_rating_scales
from lexshift.core.results.notice import Notice, NoticeKind, Severity, describe_gaps
from lexshift.core.stats.jackknife import Cells, JackknifeEstimates, estimate_mean_distances, estimate_means
from lexshift.core.word_lookup import UnknownWordError
from lexshift.data.corpus.query import Occurrences
from lexshift.data.user.word_sets import WordSet

TOTAL_SAMPLE_SIZE = 60_000  # occurrences of one word, and tokens of the baseline, in all the corpora
MIN_SAMPLE_SIZE_PER_CORPUS = 1000
OUTLYING_PERIOD_SIGNIFICANCE = 0.01  # stricter than the trend's, since it is a second test of the same values


def compute_text_profile(
    context: StudyContext, words: Sequence[str], word_sets: Sequence[WordSet], labels: list[str], is_ordered: bool
) -> Profile:
    """Return the profile of the queries `words` in the corpora `labels`."""
    encoder = get_test_encoder(context, labels)
    combined_corpus, units = encoder.combined_corpus, encoder.units
    queries = context.catalog.parse_queries(words, labels)
    all_occurrences = {word: combined_corpus.find_occurrences(query) for word, query in queries.items()}
    errors = [UnknownWordError(word, combined_corpus.corpora) for word in queries if not len(all_occurrences[word])]
    if len(errors) == len(queries):
        raise errors[0]
    notices: list[str] = [
        *describe_gaps([corpus.label for corpus in combined_corpus.corpora if not corpus.token_count]),
        *(notice for query in queries.values() for notice in query.describe_matched_forms(combined_corpus.corpora)),
        *(Notice(str(error), NoticeKind.MISSING_WORDS) for error in errors),
    ]

    rating_scales, rating_notices = build_rating_scales(context, combined_corpus)
    rating_measures, pole_measures = name_measures(list(rating_scales), word_sets)
    scales = {measure.name: scale for measure, scale in zip(rating_measures, rating_scales.values(), strict=True)}
    notices += rating_notices
    for measure, word_set in zip(pole_measures, word_sets, strict=True):
        scales[measure.name], pole_notices = build_pole_scale(context, encoder, word_set)
        notices += pole_notices
    text_breadth = context.get_or_create(("text breadth", encoder.digest), lambda: estimate_text_breadth(encoder))

    series = {}
    for index, (word, occurrences) in enumerate(all_occurrences.items()):
        context.progress("Reading contexts", index / len(queries))
        for name, estimates in estimate_measures(encoder, occurrences, text_breadth, scales).items():
            series[word, name] = build_series(estimates, labels, is_ordered)
    counts = {word: combined_corpus.count_by_corpus(item).astype(float) for word, item in all_occurrences.items()}
    if any((np.isnan(item.low) & (counts[word] > 0)).any() for (word, _), item in series.items()):
        text = (
            "Some values or intervals are missing. An interval needs occurrences in two sampling units; breadth "
            "needs two, and its interval three. Wider --bins or a smaller --unit may give them."
        )
        notices.append(Notice(text, NoticeKind.GAPS, Severity.INFO))
    notices += context.models.get_design(labels).matching_notices
    unit_description = f"Sampling units: {units.description}. {units.warning}".strip()
    return Profile(
        words=list(queries),
        labels=labels,
        is_ordered=is_ordered,
        measures={measure.name: measure for measure in (BREADTH_MEASURE, *rating_measures, *pole_measures)},
        series=series,
        counts=counts,
        notices=[*notices, Notice(unit_description, NoticeKind.TEST, Severity.INFO)],
    )


def estimate_measures(
    encoder: OccurrenceEncoder, occurrences: Occurrences, text_breadth: JackknifeEstimates, scales: Mapping[str, Scale]
) -> dict[str, JackknifeEstimates]:
    """Return the breadth of `occurrences` and their value on each of `scales`, by name."""
    counts = encoder.combined_corpus.count_by_corpus(occurrences)
    sampling_rates = np.repeat(_get_sample_size(len(counts)) / counts.clip(min=1), counts).astype(np.float32)
    sample = occurrences.select(np.flatnonzero(is_sampled(occurrences.starts, sampling_rates)))
    cells = _group_into_cells(encoder, sample)
    estimates = {BREADTH: estimate_mean_distances(encoder.compute_unit_vectors(sample), cells).divide(text_breadth)}
    if scales:
        context_words = ContextWords.from_sample(encoder.combined_corpus, sample, occurrences)
        for name, scale in scales.items():
            estimates[name] = estimate_means(*context_words.sum_scores(scale), cells).subtract(scale.baselines)
    return estimates


def estimate_text_breadth(encoder: OccurrenceEncoder) -> JackknifeEstimates:
    """Return the breadth of each corpus as a whole, from evenly spaced tokens."""
    offsets = encoder.combined_corpus.corpus_offsets.tolist()
    sample_size = _get_sample_size(len(offsets) - 1)
    samples = [np.linspace(start, end - 1, min(end - start, sample_size)) for start, end in pairwise(offsets)]
    starts = np.concatenate(samples).round().astype(np.int64)
    tokens = Occurrences(starts, starts + 1)
    return estimate_mean_distances(encoder.compute_unit_vectors(tokens), _group_into_cells(encoder, tokens))


def build_series(estimates: JackknifeEstimates, labels: Sequence[str], is_ordered: bool) -> ProfileSeries:
    """Return `estimates` with their intervals. Three or more periods are tested for a trend."""
    low, high = estimates.compute_intervals()
    outlier = estimates.test_outlying_corpus()
    difference = ProfileTest(*outlier[1], labels[outlier[0]]) if outlier else None
    if not is_ordered or len(labels) < 3:
        return ProfileSeries(estimates.values, low, high, difference)
    trend = ProfileTest(*slope) if (slope := estimates.test_trend()) else None
    is_outlying = (
        trend and not trend.is_significant and difference and difference.p_value < OUTLYING_PERIOD_SIGNIFICANCE
    )
    return ProfileSeries(estimates.values, low, high, trend, difference if is_outlying else None)


def _get_sample_size(corpus_count: int) -> int:
    return max(MIN_SAMPLE_SIZE_PER_CORPUS, TOTAL_SAMPLE_SIZE // corpus_count)


def _group_into_cells(encoder: OccurrenceEncoder, occurrences: Occurrences) -> Cells:
    units = encoder.units
    indices = units.get_unit_indices(occurrences.starts)
    corpus_count = len(encoder.combined_corpus.corpora)
    return Cells.from_observations(units.corpus_indices[indices], units.cluster_ids[indices], corpus_count)
