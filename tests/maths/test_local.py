import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayests.maths.local import backcast, fill_gaps, local_volatility, seasonal_pattern

FOUR, THREE = np.array([3.0, -1, 0, -2]), np.array([1.0, 1, -2])


def test_a_pattern_on_a_line_is_found_exactly():
    t = np.arange(23)
    for pattern in FOUR, THREE:
        m = len(pattern)
        found = seasonal_pattern(5 + 0.3 * t + pattern[t % m], [m], range(-6, 3))
        np.testing.assert_allclose(found, pattern[np.arange(-6, 3) % m], atol=1e-12)


@pytest.mark.parametrize("rows", [7, 8, 12])
def test_a_straight_trend_finds_the_pattern_in_few_cycles(rows):
    t = np.arange(rows)
    found = seasonal_pattern(5 + 0.3 * t + FOUR[t % 4], [4], range(-4, 0), straight=3)
    np.testing.assert_allclose(found, FOUR, atol=1e-12)


def test_noise_is_not_taken_for_a_pattern():
    noise = np.random.default_rng(0).normal(size=(200, 60))
    found = np.array([seasonal_pattern(row, [12], range(12)) for row in noise])
    # Unshrunk means of four deviations each would have a mean square near 0.2.
    assert np.mean(found**2) < 0.03


def test_the_backcast_continues_slope_and_season():
    t = np.arange(-8, 200)
    y = 10 + 0.5 * t + FOUR[t % 4]
    np.testing.assert_allclose(backcast(y[8:], [4], 8), y[:8], atol=0.2)


def test_gaps_are_filled_with_their_season():
    t = np.arange(48)
    y = 0.1 * t + FOUR[t % 4]
    filled = fill_gaps(np.where(np.isin(t, [8, 21, 22]), np.nan, y), [4])
    np.testing.assert_allclose(filled, y, atol=0.05)


def test_volatility_follows_a_change_and_holds_an_outlier():
    residuals = np.tile([1.0, -1.0], 50) * np.repeat([1, 3], 50)
    residuals[[20, 8]] = 1e3, np.nan
    sd = local_volatility(residuals)
    assert sd[-1] == pytest.approx(1)
    assert sd[35] < 0.8 * sd[75]
    assert sd[35] < sd[8] < sd[75]  # A row not seen leans more on the overall mean.
    assert 1e3 / sd[20] < 3 * 3
    assert sd[19] < 1
    assert sd[21] == pytest.approx(0.6 * sd[20])


@given(st.integers(1, 40), st.floats(1e-3, 1e3), st.floats(-1e3, 1e3))
def test_estimates_follow_the_units(rows, factor, shift):
    y = np.random.default_rng(rows).normal(size=rows)
    moved = (backcast(factor * y + shift, [4], 9) - shift) / factor
    np.testing.assert_allclose(moved, backcast(y, [4], 9), atol=1e-6)
    np.testing.assert_allclose(local_volatility(factor * y), local_volatility(y))
