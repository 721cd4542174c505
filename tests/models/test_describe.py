import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from statsmodels.tsa import stattools

from bayests import ModelError, Process, describe
from bayests.models.unit_roots import classify


@pytest.fixture(scope="module")
def frame():
    x, noise = Process(np.diag([0.6, 0]), 1).simulate(203, seed=0).T
    return pd.DataFrame({"x": x[3:], "y": 50 + x[:-3] + noise[3:]})


def test_statistics_match_statsmodels(frame):
    found = describe(frame, lags=10)
    assert_allclose(found.mean, frame.mean())
    assert_allclose(found.autocovariance["y"], stattools.acovf(frame.y, nlag=10))
    assert_allclose(found.acf["y"], stattools.acf(frame.y, nlags=10))
    assert_allclose(found.pacf["x"], stattools.pacf(frame.x, 10, "ldb"))
    ccf = found.ccf.sel(series="y", source="x")
    assert_allclose(ccf[10:], stattools.ccf(frame.y, frame.x, adjusted=False)[:11])
    assert_allclose(ccf[10::-1], stattools.ccf(frame.x, frame.y, adjusted=False)[:11])
    assert found.pairs.loc[("y", "x"), "lag"] == 3
    assert "x looks stationary" in repr(found)
    assert len(found.plot().axes) == 7


def test_gaps_are_not_closed_up():
    found = describe(np.array([1, 3, np.nan, 8, 4]), lags=2)
    # Deviations -3, -1, gap, 4, 0: lag 1 has the pairs (-3, -1) and (4, 0), lag 2 only (-1, 4).
    assert_allclose(found.autocovariance.iloc[:, 0], [26 / 4, 3 / 3, -4 / 3])
    assert found.tests.iloc[0][["verdict", "rows"]].tolist() == ["untested", 2]


def test_the_cross_correlation_band_allows_for_persistence(monkeypatch):
    monkeypatch.setattr("bayests.models.describe.classify", lambda *_: {})
    found = describe(Process(0.8 * np.eye(30), 1).simulate(1000, seed=0), lags=15)
    outside = (abs(found.ccf.sel(lag=0)) > found.ccf_band).to_numpy()[np.triu_indices(30, 1)]
    assert abs(outside.mean() - 0.05) < 3 * np.sqrt(0.05 * 0.95 / outside.size)


@pytest.mark.parametrize(
    ("coef", "slope", "verdict"),
    [(0.5, 0, "stationary"), (0.5, 0.05, "trend-stationary"), (1, 0.05, "unit root")],
)
def test_the_three_kinds_are_told_apart(coef, slope, verdict):
    paths = Process([coef], 1).simulate(200, 0, seed=0, paths=20) + slope * np.arange(200)
    assert sum(classify(path)["verdict"] == verdict for path in paths) >= 14


@pytest.mark.parametrize("series", [np.arange(50.0), np.ones(50), np.sin(np.arange(50))])
def test_exact_rules_are_not_tested(series):
    assert classify(series)["verdict"] == "untested"


def test_bad_options_are_refused(frame):
    with pytest.raises(ModelError, match="lags"):
        describe(frame, lags=200)
    with pytest.raises(ModelError, match="prob"):
        describe(frame, prob=95)


@pytest.mark.parametrize("coef", [0, 0.5])
def test_unrelated_pairs_keep_their_strongest_correlation_in_its_band(monkeypatch, coef):
    monkeypatch.setattr("bayests.models.describe.classify", lambda *_: {})
    pairs = describe(Process(coef * np.eye(30), 1).simulate(400, seed=0)).pairs
    assert 0 < (pairs["correlation"].abs() > pairs["band"]).mean() < 0.08


@pytest.mark.parametrize("size", [0, 5])
@pytest.mark.parametrize(("coef", "verdict"), [(0.3, "stationary"), (1, "unit root")])
def test_a_season_is_named_and_does_not_cloud_the_verdict(coef, verdict, size):
    paths = Process([coef], 1).simulate(120, 0, seed=0, paths=20)
    paths += size * np.sin(np.arange(120) * np.pi / 6)
    found = describe(pd.DataFrame(paths.T, pd.period_range("2000-04", periods=120, freq="M")))
    assert (found.tests["verdict"] == verdict).sum() >= 12
    assert found.tests["seasonal"].mean() == pytest.approx(size / 5, abs=0.1)
    assert ("seasonal=True" in str(found)) == found.tests["seasonal"].any()


@pytest.mark.parametrize("values", [np.ones(40), 0.1 * np.arange(40), np.tile([1.0, 5, 2, 0], 10)])
def test_exact_rules_on_dates_are_not_tested(values):
    found = describe(pd.Series(values, pd.period_range("2000", periods=40, freq="Q")))
    assert found.tests["verdict"].tolist() == ["untested"]


def test_the_bands_hold_for_white_noise_with_gaps():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(2000, 2))
    scattered = describe(np.where(rng.random(values.shape) < 0.5, np.nan, values), lags=300)
    assert 0.94 < (scattered.acf[1:].abs() < scattered.band).mean(axis=None) < 0.99
    values[1050:, 0] = values[:950, 1] = np.nan
    overlapping = describe(values, lags=2)
    assert_allclose(overlapping.ccf_band[0, 1], 1.96 / np.sqrt(100), rtol=0.02)


def test_the_print_gives_each_series_its_own_band(frame):
    assert "±0.14 for x, ±0.39 for y" in str(describe(frame.assign(y=frame.y[-25:])))
