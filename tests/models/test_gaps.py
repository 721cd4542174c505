import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bayests as bt
from bayests.priors import Flat
from tests.models.test_forecast import pinned
from tests.simulation import COEFS, COV, ar, var


def least_squares(y, dropped=()):
    frame = pd.concat([y, y.shift(1), y.shift(2)], axis=1).drop(list(dropped)).dropna().to_numpy()
    x = np.column_stack([np.ones(len(frame)), frame[:, 1:]])
    return np.linalg.lstsq(x, frame[:, 0])[0][1:]


def test_the_closed_form_uses_every_complete_window():
    y = ar([0.5, 0.2], 100)
    y.iloc[40] = np.nan
    fit = bt.AR(2, Flat()).fit(y.dropna())
    assert fit.method == "exact"
    np.testing.assert_allclose(fit.exact.mean["coefs"], least_squares(y))
    assert "3 of 98 rows" in repr(fit)


def test_excluded_dates_leave_the_likelihood_but_stay_as_lags():
    y = ar([0.5, 0.2], 100)
    fit = bt.AR(2, Flat()).fit(y, exclude="2003")
    np.testing.assert_allclose(fit.exact.mean["coefs"], least_squares(y, y["2003"].index))


def test_an_imputed_value_uses_both_neighbours():
    y = ar([0.8], 50)
    y.iloc[20] = np.nan
    imputed = bt.AR(1, pinned([0.8], 1)).fit(y).impute(seed=0)
    law = stats.norm(0.8 * (y.iloc[19] + y.iloc[21]) / 1.64, 1.64**-0.5)
    assert stats.kstest(imputed.values.ravel(), law.cdf).pvalue > 1e-3
    assert list(imputed.summary().index) == [y.index[20]]
    assert imputed.filled().notna().all(axis=None)
    assert len(imputed.plot().axes) == 1


def test_a_ragged_edge_conditions_on_what_was_observed():
    data = var(2, 60)
    before, seen = data.iloc[-2].to_numpy(), data.iloc[-1, 1]
    data.iloc[-1, 0] = np.nan
    a, cov = COEFS[0, :2, :2], COV[:2, :2]
    forecast = bt.VAR(1, pinned(a[None], cov)).fit(data).forecast(1, seed=0)
    gain = cov[:, 1] / cov[1, 1]
    mean = a @ (a @ before + gain * (seen - a[1] @ before))
    variance = a @ (cov - np.outer(gain, cov[1])) @ a.T + cov
    assert forecast.index[0] == pd.Timestamp("1995")
    law = stats.norm(mean[0], variance[0, 0] ** 0.5)
    assert stats.kstest(forecast.paths[:, 0, 0], law.cdf).pvalue > 1e-3


def test_forecasts_start_after_blank_last_rows():
    y = ar([0.5], 30)
    last, y.iloc[-2:] = y.iloc[-3], np.nan
    fit = bt.AR(1, pinned([0.5])).fit(y, draws=5)
    np.testing.assert_allclose(fit.forecast(1).paths, last / 8)
    np.testing.assert_allclose(fit.impute().values[0], [last / 2, last / 4])


def test_a_hole_among_the_last_lags():
    y = bt.datasets.co2()["1965":].copy()
    whole = bt.AR(13, transform="logdiff").fit(y, seed=0).forecast(6, seed=0).summary()
    y.iloc[-5] = np.nan
    holed = bt.AR(13, transform="logdiff").fit(y, seed=0).forecast(6, seed=0).summary()
    assert np.all(np.abs(holed["mean"] - whole["mean"]) < 0.5 * whole["sd"])


def test_a_late_series_sets_the_start():
    data = var(2, 60)
    late = data.assign(b=data.b[20:])
    fit = bt.VAR(2).fit(late)
    assert fit.log_evidence == pytest.approx(bt.VAR(2).fit(data[20:]).log_evidence)
    assert "first 20 rows are not used" in repr(fit)


def test_many_gaps_are_sampled_as_unknowns():
    y = ar([0.7], 60, intercept=1)
    y.iloc[3:58:3] = np.nan
    model = bt.AR(1, bt.priors.NormalInverseGamma(0, 1, 3, 2), trend="n")
    fit = model.fit(y, seed=0, progressbar=False)
    assert fit.method == "nuts"
    assert fit.impute().values.shape == (4000, 19)

    # On a grid: from each observed value to the next, one or two steps later.
    b, sigma = np.meshgrid(np.linspace(0.5, 1.3, 300), np.linspace(0.5, 2.5, 300))
    log_density = stats.norm(0, sigma).logpdf(b) + stats.invgamma(3, scale=2).logpdf(sigma**2)
    rows, seen = np.flatnonzero(y.notna()), y.dropna().to_numpy()
    for jump, start, end in zip(np.diff(rows), seen, seen[1:], strict=False):
        sd = sigma * np.sqrt(1 + (jump - 1) * b**2)
        log_density -= ((end - b**jump * start) / sd) ** 2 / 2 + np.log(sd)
    weights = np.exp(log_density - log_density.max()) * sigma
    for name, grid in (("coefs[1]", b), ("sigma", sigma)):
        row = fit.summary().loc[name]
        assert abs(row["mean"] - np.average(grid, weights=weights)) < 4 * row["mcse_mean"]
    with pytest.raises(bt.ModelError, match="sampled its gaps"):
        fit.compare_exact()


def test_a_blank_last_row_keeps_its_volatility():
    fit = bt.AR(1, pinned(0.5, 1), volatility=[1, 1, 1, 1, 3]).fit([3, 1, 2, 0, np.nan], seed=0)
    assert stats.kstest(fit.impute(0).values.ravel(), stats.norm(0, 3).cdf).pvalue > 1e-3
    # The next value has the variance 9 / 4 + 1, and a zero after it adds the precision 1 / 4.
    paths = fit.forecast(2, given={"y": [None, 0]}, seed=0).paths[:, 0, 0]
    assert stats.kstest(paths, stats.norm(0, (4 / 13 + 1 / 4) ** -0.5).cdf).pvalue > 1e-3
