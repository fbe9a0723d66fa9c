"""Multivariate weighted least squares with cluster-robust inference, for many small regressions at once.

This is embedding regression (Rodriguez, Spirling and Stewart 2023): the outcome is a context vector, and the quantity
of interest is the squared norm of one coefficient, debiased by subtracting its variance (Green et al. 2025). The test
flips the signs of the clusters' scores under the null hypothesis (a wild cluster bootstrap). The first three
cumulants of that distribution have closed forms, so a p-value comes from a Pearson type III fit to them: it needs no
seed, and has no floor from a number of draws.

Shapes: `n` observations of `d` dimensions belong to `m` regressions, which have `G` clusters in all.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse, special

from lexshift.core.stats.basic import SIGNIFICANCE_LEVEL
from lexshift.core.stats.unit_sums import sum_by_group
from lexshift.data.base.arrays import (
    Floats,
    Ints,
    Mask,
    Sparse,
    lengths_to_offsets,
    number_distinct_values,
    pack_pairs,
    unpack_pairs,
)
from lexshift.data.base.memoization import cached_property

MIN_CLUSTERS_PER_SIDE = 2  # the variance between clusters is not identified with fewer
MIN_SKEWNESS = 0.05
MAX_LEVERAGE = 0.95
TOLERANCE = 1e-9
BISECTION_STEPS = 18
CRITICAL_MARGIN = 1e-3
MAX_LOG_VARIANCE_RATIO = 12.0
GRAM_SIZE_STEP = 8  # regressions are padded to a multiple of this many rows and columns, and multiplied in batches
MAX_BATCH_ENTRIES = 1 << 19


@dataclass(frozen=True, eq=False)
class Observations:
    """The rows of all the regressions. Each may be the mean of several that share their predictors and cluster."""

    outcomes: Floats
    """Shape (n, d)."""
    weights: Floats
    regression_indices: Ints
    cluster_ids: Ints
    regression_count: int


@dataclass(frozen=True, eq=False)
class NuisanceBasis:
    """An orthonormal basis of the other predictors, after each row is scaled by the square root of its weight."""

    matrix: Sparse
    """Shape (n, column_count); block diagonal by regression."""
    column_offsets: Ints
    """The first column of each regression, and then the column count."""

    @classmethod
    def from_strata(cls, observations: Observations, strata: Ints) -> Self:
        """Return the basis of a separate intercept (fixed effect) for each stratum in each regression."""
        columns, column_offsets, _ = _number_groups(observations, strata)
        weights = observations.weights
        values = np.sqrt(weights / np.bincount(columns, weights)[columns])
        shape = len(weights), column_offsets[-1]
        return cls(sparse.csr_array((values, columns, np.arange(len(weights) + 1)), shape), column_offsets)

    @classmethod
    def from_columns(cls, observations: Observations, predictors: Floats) -> Self:
        """Return the basis of `predictors`, shape (n, predictor_count), for a single regression."""
        scaled = predictors * np.sqrt(observations.weights)[:, None]
        scaled /= np.linalg.norm(scaled, axis=0).clip(min=TOLERANCE)
        vectors, singular_values, _ = np.linalg.svd(scaled, full_matrices=False)
        vectors = vectors[:, singular_values > TOLERANCE]
        return cls(sparse.csr_array(vectors), np.array([0, vectors.shape[1]]))


@dataclass(frozen=True, eq=False)
class CoefficientFit:
    """One coefficient of each regression, and each cluster's contribution to it."""

    coefficients: Floats
    """Shape (m, d)."""
    null_scores: Floats
    """Each cluster's score from the residuals of the model without this predictor, shape (G, d). They sum to the
    coefficient."""
    leverages: Floats
    """Each cluster's share of the information about the coefficient. They sum to 1 in each regression."""
    nuisance_loadings: Sparse
    """The projection of each cluster's unit-length contrast on the nuisance basis, shape (G, column_count)."""
    column_offsets: Ints
    cluster_offsets: Ints
    """The first cluster of each regression, and then `G`."""
    cluster_ids: Ints
    precisions: Floats
    """The weighted sum of squares of the residualized predictor, shape (m,)."""
    is_testable: Mask

    @cached_property
    def regression_indices(self) -> Ints:
        """The regression of each cluster."""
        return np.repeat(np.arange(len(self.coefficients)), np.diff(self.cluster_offsets))

    @cached_property
    def squared_norms(self) -> Floats:
        """The squared norm of each coefficient, which sampling noise inflates."""
        return _compute_row_dots(self.coefficients, self.coefficients)

    @property
    def scores(self) -> Floats:
        """Each cluster's score from the residuals of the full model. Their squared norms sum to the CR0 variance."""
        scores: Floats = self.null_scores - self.leverages[:, None] * self.coefficients[self.regression_indices]
        return scores

    @cached_property
    def corrections(self) -> Floats:
        """The factor that undoes the shrinkage of a null score's variance by the nuisance fit, as in CR2."""
        absorbed = self.nuisance_loadings.power(2).sum(axis=1) / self.leverages.clip(min=TOLERANCE)
        corrections: Floats = 1 / (1 - absorbed.clip(max=MAX_LEVERAGE))
        return corrections

    @cached_property
    def null_variances(self) -> Floats:
        """The total variance of each coefficient under the null hypothesis."""
        return self.sum_clusters(self.corrections * self._squared_score_norms).clip(min=TOLERANCE**2)

    @cached_property
    def attenuations(self) -> Floats:
        """The proportion of a true squared norm that remains after subtracting `null_variances`, which holds some."""
        attenuations: Floats = (1 - self.sum_clusters(self.corrections * self.leverages**2)).clip(min=TOLERANCE)
        return attenuations

    @property
    def debiased_squared_norms(self) -> Floats:
        """An unbiased estimate of each true squared norm. It can be negative."""
        estimates: Floats = (self.squared_norms - self.null_variances) / self.attenuations
        return estimates

    @cached_property
    def influences(self) -> Floats:
        """Each cluster's first-order contribution to the error of `debiased_squared_norms`, leverage-corrected."""
        indices, leverages = self.regression_indices, self.leverages
        products = (
            _compute_row_dots(self.null_scores, self.coefficients[indices]) - leverages * self.squared_norms[indices]
        )
        residual_proportions = (1 / self.corrections - leverages).clip(min=1 - MAX_LEVERAGE)
        influences: Floats = 2 * products / np.sqrt(residual_proportions)
        return influences

    @cached_property
    def variance_slopes(self) -> Floats:
        """The increase in the variance of `debiased_squared_norms` for each unit of the true squared norm."""
        slopes: Floats = self.sum_clusters(self.influences**2) / self.squared_norms.clip(min=TOLERANCE)
        return slopes

    @property
    def second_order_variances(self) -> Floats:
        """The variance of `debiased_squared_norms` that remains when the true coefficient is zero."""
        variances: Floats = self.variance_slopes * (self.squared_norms - self.debiased_squared_norms).clip(min=0) / 2
        return variances

    @property
    def degrees_of_freedom(self) -> Floats:
        """The effective number of clusters, less one."""
        degrees: Floats = (1 / self.sum_clusters(self.leverages**2).clip(min=TOLERANCE) - 1).clip(min=1)
        return degrees

    def sum_clusters(self, values: Floats) -> Floats:
        """Return the sum of `values`, shape (G,), in each regression."""
        sums: Floats = np.bincount(self.regression_indices, values, len(self.coefficients))
        return sums

    def test_directions(self, directions: Floats) -> Floats:
        """Return the one-sided p-value of the first coefficient's component along each row of `directions`."""
        clusters = slice(*self.cluster_offsets[:2])
        components = self.null_scores[clusters] @ directions.T
        standard_errors = np.sqrt(self.corrections[clusters] @ components**2).clip(min=TOLERANCE)
        p_values: Floats = special.ndtr(-components.sum(axis=0) / standard_errors)
        return p_values

    @cached_property
    def _squared_score_norms(self) -> Floats:
        return _compute_row_dots(self.null_scores, self.null_scores)


@dataclass(frozen=True, eq=False)
class SignFlipDistribution:
    """The null distribution of each regression's variance ratio, `squared_norms / null_variances`. Its mean is 1."""

    standard_deviations: Floats
    skewnesses: Floats
    min_p_values: Floats
    """The probability of the most extreme assignment of signs."""
    test_counts: Floats
    """For a contrast that a search selected, the effective number of candidates in each family; shape (families, m)."""
    ratio_scales: Floats
    """The factor by which a candidate of each family must exceed the observed ratio to be selected instead."""

    @classmethod
    def from_fit(cls, fit: CoefficientFit) -> Self:
        """Return the distribution for contrasts that were fixed in advance."""
        variances, third_cumulants = _compute_sign_flip_cumulants(fit)
        variances = variances.clip(min=TOLERANCE)
        skewnesses = (third_cumulants / variances**1.5).clip(min=MIN_SKEWNESS)
        cluster_counts = fit.sum_clusters((fit.leverages > TOLERANCE).astype(np.float64))
        ones = np.ones((1, len(variances)))
        return cls(np.sqrt(variances), skewnesses, np.minimum(1, 0.5 ** (cluster_counts - 1)), ones, ones)

    def adjust_for_search(self, test_counts: Floats, ratio_scales: Floats | None = None) -> Self:
        """Return the distribution of the largest of several candidates' ratios, by Šidák's correction."""
        scales = np.ones_like(test_counts) if ratio_scales is None else ratio_scales
        return replace(self, test_counts=test_counts, ratio_scales=scales)

    def compute_p_values(self, ratios: Floats) -> Floats:
        """Return the probability of a variance ratio of at least `ratios`."""
        shapes = 4 / self.skewnesses**2
        z_scores = (ratios * self.ratio_scales - 1) / self.standard_deviations
        tails = special.gammaincc(shapes, (shapes + z_scores * np.sqrt(shapes)).clip(min=0))
        tails = np.maximum(tails, self.min_p_values).clip(max=1 - 1e-15)
        p_values: Floats = -np.expm1((self.test_counts * np.log1p(-tails)).sum(axis=0))
        return p_values

    def find_critical_ratios(self) -> Floats:
        """Return the ratio above which p < `SIGNIFICANCE_LEVEL`, by bisection; infinity if there is none."""
        low, width = np.zeros(len(self.skewnesses)), MAX_LOG_VARIANCE_RATIO
        for _ in range(BISECTION_STEPS):
            width /= 2
            low += width * (self.compute_p_values(np.exp(low + width)) >= SIGNIFICANCE_LEVEL)
        ratios: Floats = np.where(low + 2 * width < MAX_LOG_VARIANCE_RATIO, np.exp(low + width), np.inf)
        return ratios


@dataclass(frozen=True, eq=False)
class NormEstimates:
    """Debiased squared norms with 95% intervals and p-values, each of shape (m,). NaN where there is no test."""

    values: Floats
    lower_bounds: Floats
    """Positive exactly where p < `SIGNIFICANCE_LEVEL`."""
    upper_bounds: Floats
    p_values: Floats
    critical_values: Floats
    """The value above which p < `SIGNIFICANCE_LEVEL`. Infinite if the clusters are too few to reach that."""


def fit_coefficient(observations: Observations, predictor: Floats, nuisance: NuisanceBasis) -> CoefficientFit:
    """Estimate the coefficient of `predictor`, shape (n,), in each regression, by the Frisch-Waugh-Lovell theorem."""
    regressions, regression_count = observations.regression_indices, observations.regression_count
    basis, root_weights = nuisance.matrix, np.sqrt(observations.weights, dtype=np.float64)
    scaled_predictor = predictor * root_weights
    residualized = scaled_predictor - basis @ (basis.T @ scaled_predictor)
    residualized[np.abs(residualized) < TOLERANCE * np.abs(scaled_predictor).max(initial=1)] = 0
    precisions = np.bincount(regressions, residualized**2, regression_count)
    inverse_norms = 1 / np.sqrt(precisions).clip(min=TOLERANCE)
    unit_contrast = residualized * inverse_norms[regressions]

    clusters, cluster_offsets, cluster_ids = _number_groups(observations, observations.cluster_ids)
    cluster_count = cluster_offsets[-1]
    cluster_regressions = np.repeat(np.arange(regression_count), np.diff(cluster_offsets))
    outcomes, row_offsets = observations.outcomes, np.arange(len(clusters) + 1)

    def build_cluster_matrix(values: Floats) -> Sparse:
        return sparse.csc_array((values, clusters, row_offsets), (cluster_count, len(clusters)))

    loadings = build_cluster_matrix(unit_contrast).tocsr() @ basis
    nuisance_coefficients = _scale_rows(basis, root_weights, outcomes.dtype).T @ outcomes
    outcome_weights = unit_contrast * inverse_norms[regressions] * root_weights
    null_scores = build_cluster_matrix(outcome_weights.astype(outcomes.dtype)) @ outcomes
    null_scores -= _scale_rows(loadings, inverse_norms[cluster_regressions], outcomes.dtype) @ nuisance_coefficients

    side_cluster_counts = [
        np.bincount(cluster_regressions, np.bincount(clusters, mask, cluster_count) > 0, regression_count)
        for mask in (residualized > 0, residualized < 0)
    ]
    return CoefficientFit(
        coefficients=sum_by_group(cluster_regressions, regression_count, null_scores),
        null_scores=null_scores,
        leverages=np.bincount(clusters, unit_contrast**2, cluster_count),
        nuisance_loadings=loadings,
        column_offsets=nuisance.column_offsets,
        cluster_offsets=cluster_offsets,
        cluster_ids=cluster_ids,
        precisions=precisions,
        is_testable=np.minimum(*side_cluster_counts) >= MIN_CLUSTERS_PER_SIDE,
    )


def estimate_squared_norms(fit: CoefficientFit, null: SignFlipDistribution) -> NormEstimates:
    """Return each debiased squared norm with its p-value, and the interval of true values that the data do not reject.

    The squared margin of error is linear in the true value, so each bound is a root of a quadratic. For the lower
    bound, the margin at zero is the test's critical value, which makes the interval agree with the p-value.
    """
    values, p_values = fit.debiased_squared_norms, null.compute_p_values(fit.squared_norms / fit.null_variances)
    critical_values = (null.find_critical_ratios() - 1) * fit.null_variances / fit.attenuations
    # The bisection's error must not put a value on the wrong side of its critical value.
    is_significant = p_values < SIGNIFICANCE_LEVEL
    critical_values = np.where(
        is_significant, np.minimum(critical_values, values * (1 - CRITICAL_MARGIN)), np.maximum(critical_values, values)
    )
    squared_quantiles = special.stdtrit(fit.degrees_of_freedom, 1 - SIGNIFICANCE_LEVEL / 2) ** 2
    centers = values.clip(min=0)
    slopes = squared_quantiles * fit.variance_slopes
    squared_margins = squared_quantiles * fit.second_order_variances + slopes * centers
    lower_slopes = (squared_margins - np.where(is_significant, critical_values, 0) ** 2) / centers.clip(min=TOLERANCE)
    lower_bounds = centers + lower_slopes / 2 - np.sqrt(lower_slopes**2 / 4 + squared_margins)
    columns = (
        values,
        np.where(is_significant, lower_bounds, 0),
        centers + slopes / 2 + np.sqrt(slopes**2 / 4 + squared_margins),
        p_values,
        critical_values,
    )
    return NormEstimates(*(np.where(fit.is_testable, column, np.nan) for column in columns))


def _compute_sign_flip_cumulants(fit: CoefficientFit) -> Floats:
    """Return the variance and third cumulant of each variance ratio under random signs, shape (2, m).

    With `A` the Gram matrix of the scores less its diagonal, they are `2 tr(A²)` and `8 tr(A³)`. The nuisance fit
    makes the scores correlated even under the null hypothesis; appending the nuisance loadings cancels that.
    """
    indices, cluster_counts = fit.regression_indices, np.diff(fit.cluster_offsets)
    dimensions, column_counts = fit.null_scores.shape[1], np.diff(fit.column_offsets)
    max_width = dimensions + column_counts.max(initial=0) + GRAM_SIZE_STEP
    scores = np.zeros((len(indices) + 1, max_width), np.float32)  # the last row is for padding
    scales = np.sqrt(fit.corrections / fit.null_variances[indices]).astype(np.float32)
    np.multiply(fit.null_scores, scales[:, None], out=scores[:-1, :dimensions], casting="same_kind")
    loadings = fit.nuisance_loadings.tocoo()
    local_columns = loadings.col - fit.column_offsets[indices[loadings.row]]
    scores[loadings.row, dimensions + local_columns] = loadings.data * np.sqrt(fit.corrections[loadings.row])

    # A regression's padded shape depends only on its own size, so its result is the same in any batch.
    sizes = np.where(fit.is_testable, [cluster_counts, dimensions + column_counts], 0)
    padded_sizes = pack_pairs(*(-(-sizes // GRAM_SIZE_STEP) * GRAM_SIZE_STEP))
    cumulants = np.zeros((2, len(cluster_counts)))
    keys = np.unique(padded_sizes[fit.is_testable])
    for key, height, width in zip(keys, *(sizes.tolist() for sizes in unpack_pairs(keys)), strict=True):
        regressions = np.flatnonzero(padded_sizes == key)
        for batch in np.array_split(regressions, 1 + len(regressions) * height * width // MAX_BATCH_ENTRIES):
            rows = fit.cluster_offsets[batch, None] + np.arange(height)
            rows[np.arange(height) >= cluster_counts[batch, None]] = len(indices)
            cumulants[:, batch] = _compute_off_diagonal_traces(scores[rows, :width])
    return cumulants * np.array([[2], [8]])


def _compute_off_diagonal_traces(scores: Floats) -> tuple[Floats, Floats]:
    """Return `tr(A²)` and `tr(A³)` for each matrix in `scores`, shape (batch, clusters, width)."""
    _, cluster_count, width = scores.shape
    if cluster_count <= 1.5 * width:
        gram = scores @ scores.mT
        gram[:, np.arange(cluster_count), np.arange(cluster_count)] = 0
        return _sum_products(gram, gram), _sum_products(gram @ gram, gram)
    diagonal = np.einsum("bgd,bgd->bg", scores, scores)
    scatter, weighted_scatter = scores.mT @ scores, scores.mT @ (scores * diagonal[:, :, None])
    diagonal = diagonal.astype(np.float64)
    return (
        _sum_products(scatter, scatter) - (diagonal**2).sum(axis=1),
        _sum_products(scatter @ scatter - 3 * weighted_scatter, scatter) + 2 * (diagonal**3).sum(axis=1),
    )


def _scale_rows(matrix: Sparse, scales: Floats, dtype: np.dtype[Any]) -> Sparse:
    values = (matrix.data * np.repeat(scales, np.diff(matrix.indptr))).astype(dtype)
    return sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


def _sum_products(first: Floats, second: Floats) -> Floats:
    shape = len(first), first.shape[1] * first.shape[2]
    return _compute_row_dots(first.reshape(shape), second.reshape(shape))


def _compute_row_dots(first: Floats, second: Floats) -> Floats:
    dots: Floats = np.vecdot(first, second).astype(np.float64)
    return dots


def _number_groups(observations: Observations, group_ids: Ints) -> tuple[Ints, Ints, Ints]:
    """Number the distinct (regression, group) pairs. Return the rows' numbers, the offsets and the ids."""
    id_count = int(group_ids.max(initial=0)) + 1
    keys, numbers = number_distinct_values(observations.regression_indices * id_count + group_ids)
    offsets = lengths_to_offsets(np.bincount(keys // id_count, minlength=observations.regression_count))
    return numbers, offsets, keys % id_count
