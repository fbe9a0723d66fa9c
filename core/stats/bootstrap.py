"""The stratified cluster bootstrap: resampling whole clusters, and the confidence interval that results."""

from typing import Protocol

import numpy as np

from lexshift.data.base.arrays import Floats, Ints

BOOTSTRAP_SAMPLE_COUNT = 20


class Clusters(Protocol):
    """The clusters that were resampled. The length is their number."""

    def __len__(self) -> int: ...

    @property
    def degrees_of_freedom(self) -> int:
        """The number of clusters minus the number of strata."""


def resample_clusters(strata: Ints, rng: np.random.Generator) -> Ints:
    """Return cluster indices drawn with replacement within strata. `strata` holds each cluster's stratum."""
    order = np.argsort(strata, kind="stable")
    starts, ends = (np.searchsorted(strata[order], strata, side) for side in ("left", "right"))
    indices: Ints = order[rng.integers(starts, ends)]
    return indices


def draw_cluster_repeats(strata: Ints, seed: int, sample_index: int) -> Ints:
    """Return the number of copies of each cluster in the bootstrap sample that `seed` and `sample_index` determine."""
    return np.bincount(resample_clusters(strata, np.random.default_rng([seed, sample_index])), minlength=len(strata))


def compute_bootstrap_margin(estimates: Floats, clusters: Clusters) -> Floats:
    """Return the half-width of a 95% t interval, from bootstrap `estimates` along axis 0.

    The result is NaN where half or more of the estimates are missing.
    """
    from scipy.special import stdtrit

    valid_estimates = np.ma.masked_invalid(estimates)
    cluster_degrees = max(1, clusters.degrees_of_freedom)
    standard_error = valid_estimates.std(axis=0, ddof=1).filled(np.nan) * np.sqrt(len(clusters) / cluster_degrees)
    degrees_of_freedom = 1 / (1 / (len(estimates) - 1) + 1 / cluster_degrees)  # samples and clusters are both few
    has_majority = valid_estimates.count(axis=0) > len(estimates) / 2
    margin: Floats = np.where(has_majority, stdtrit(degrees_of_freedom, 0.975) * standard_error, np.nan)
    return margin
