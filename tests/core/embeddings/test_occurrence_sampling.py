"""Subsampling of occurrences by a hash of their positions."""

import numpy as np
import pytest

from lexshift.core.embeddings.occurrence_sampling import HASH_MULTIPLIER, OccurrenceSampler, is_sampled


@pytest.mark.parametrize("first_position", [0, 12_345, 2**32 - 500, 2**33])
def test_sampler_selects_the_requested_occurrences_that_is_sampled_selects(first_position):
    token_ids = np.random.default_rng(0).integers(12, size=5000)
    word_ids, sampling_rates = np.array([7, 0, 3]), np.array([0.1, 2.5, 0.6], np.float32)
    expected = [
        (offset, index)
        for offset, token_id in enumerate(token_ids)
        for index in np.flatnonzero(word_ids == token_id)
        if is_sampled(np.array([first_position + offset]), sampling_rates[[index]])[0]
    ]
    actual = OccurrenceSampler(word_ids, sampling_rates).sample_tokens(token_ids, first_position)
    assert list(zip(*actual, strict=True)) == expected


@pytest.mark.parametrize("sampling_rate", [0.001, 0.25, 0.9])
def test_sampled_proportion_equals_the_rate(sampling_rate):
    positions = np.random.default_rng(0).integers(10**9, size=1_000_000)
    assert is_sampled(positions, np.float32([sampling_rate])).mean() == pytest.approx(sampling_rate, rel=0.1, abs=0)


def test_rates_of_one_and_zero_hold_for_the_extreme_hashes():
    positions = np.array([0, -pow(int(HASH_MULTIPLIER), -1, 2**32) % 2**32])
    assert is_sampled(positions, np.ones(2, np.float32)).all()
    assert not is_sampled(positions, np.zeros(2, np.float32)).any()
