"""Requests past a limit are refused before allocating, and no table ends in a crash."""

import tracemalloc
import warnings
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bayests as bt
from bayests import limits

RNG = np.random.default_rng(0)
ONE, THREE, WIDE = (RNG.standard_normal(shape) for shape in (100, (100, 3), (60, 500)))
LONG = pd.DataFrame({"unique_id": "a", "ds": range(100), "y": ONE})
MODELS = {"short": bt.AR(1), "long": bt.AR(2)}


def small_fit(data=THREE):
    return bt.VAR(1).fit(data, seed=0)


PAST_THE_LIMIT = {
    "steps": lambda: small_fit().forecast(10**9),
    "paths": lambda: small_fit().forecast(limits.STEPS),
    "lags": lambda: bt.AR(10**6),
    "a listed lag": lambda: bt.AR([1, 10**6]),
    "series": lambda: bt.VAR(12).fit(WIDE),
    "series, automatic": lambda: bt.AutoVAR().fit(WIDE),
    "regressors": lambda: bt.VAR(40).fit(WIDE[:, :100]),
    "seasons": lambda: bt.AR(1, seasonal=10**9).fit(ONE),
    "harmonics": lambda: bt.AR(1, seasonal={1e12: 10**9}).fit(ONE),
    "draws": lambda: bt.AR(1).fit(ONE, draws=10**9),
    "draws by NUTS": lambda: bt.AR(1).fit(ONE, method="nuts", draws=10**9),
    "chains": lambda: bt.AR(1).fit(ONE, chains=10**6),
    "rows": lambda: bt.AR(1).fit(pd.Series(np.broadcast_to(1.0, limits.ROWS + 1), copy=False)),
    "responses": lambda: small_fit().irf(10**9),
    "responses in all": lambda: small_fit().irf(limits.STEPS),
    "variance shares": lambda: small_fit().fevd(10**9),
    "correlations": lambda: bt.describe(ONE, lags=10**6),
    "prior draws": lambda: bt.AR(1).prior_predictive(ONE, draws=10**9),
    "many series' steps": lambda: bt.forecast_many(LONG, bt.AR(1), 10**9),
    "many series' draws": lambda: bt.forecast_many(LONG, bt.AR(1), 12, draws=10**9),
    "a comparison's draws": lambda: bt.compare(MODELS, ONE, draws=10**9, progressbar=False),
    "a backtest's steps": lambda: bt.backtest(MODELS, ONE, 10**9, 50, progressbar=False),
}


def refusal(request):
    """The error's message, and the most memory held on the way to it."""
    errors = (bt.DataError, bt.ModelError)
    # Imports are no part of the refusal, so they are got out of the way first.
    with pytest.raises(errors):
        request()
    tracemalloc.start()
    try:
        with pytest.raises(errors) as caught:
            request()
        return str(caught.value), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("case", PAST_THE_LIMIT)
def test_a_request_past_a_limit_is_refused_before_allocating(case):
    message, peak = refusal(PAST_THE_LIMIT[case])
    assert "limit" in message
    assert any(remedy in message for remedy in ("Use ", "Choose ", "Keep "))
    assert peak < 20e6


def test_a_date_far_from_the_rest_does_not_open_a_huge_gap():
    index = pd.date_range("2020", periods=99, freq="s").append(pd.DatetimeIndex(["2200"]))
    message, peak = refusal(lambda: bt.AR(1).fit(pd.Series(ONE, index)))
    assert "2200-01-01" in message
    assert peak < 20e6


def test_a_small_workbook_that_claims_gigabytes_is_refused_unopened(tmp_path):
    pd.DataFrame({"y": ONE}).to_excel(tmp_path / "book.xlsx")
    with zipfile.ZipFile(tmp_path / "book.xlsx", "a") as book:
        book.writestr("xl/worksheets/sheet2.xml", "")
        book.filelist[-1].file_size = 3 * 10**9
    message, peak = refusal(lambda: bt.read(tmp_path / "book.xlsx"))
    assert "limit" in message
    assert peak < 20e6


INDEXES = {
    "counter": pd.RangeIndex,
    "monthly": lambda rows: pd.date_range("2000", periods=rows, freq="MS"),
    "quarterly": lambda rows: pd.period_range("2000", periods=rows, freq="Q"),
    "trading": lambda rows: pd.bdate_range("2000", periods=rows),
    "hourly": lambda rows: pd.date_range("2021-03-27", periods=rows, freq="h", tz="Europe/Rome"),
    "uneven": lambda rows: pd.to_datetime(np.arange(rows) ** 2, unit="D"),
}
SHAPES = {
    "noise": lambda rng, rows: rng.standard_normal(rows),
    "walk": lambda rng, rows: rng.standard_normal(rows).cumsum(),
    "growth": lambda rng, rows: np.exp(rng.normal(0.2, 0.3, rows).cumsum()),
    "counts": lambda rng, rows: rng.poisson(0.2, rows).astype(float),
    "heavy": lambda rng, rows: rng.standard_cauchy(rows),
    "constant": lambda rng, rows: np.ones(rows),
    "line": lambda rng, rows: np.arange(rows, dtype=float),
    "cycle": lambda rng, rows: np.arange(rows) % 4.0,
    "step": lambda rng, rows: (np.arange(rows) > rng.integers(rows + 1)).astype(float),
}


@st.composite
def tables(draw, most_columns):
    """Ordinary and degenerate series in any units, with a few cells spoilt and rows dropped."""
    rows = draw(st.integers(1, 12) | st.integers(13, 80))
    rng, columns = np.random.default_rng(draw(st.integers(0, 99))), {}
    for column in range(draw(st.integers(1, most_columns))):
        values = SHAPES[draw(st.sampled_from(list(SHAPES)))](rng, rows)
        values = values * draw(st.sampled_from([1, -1, 1e-80, 1e-8, 1e12, 1e80]))
        values += draw(st.sampled_from([0, 0, 100, 1e9]))
        for _ in range(draw(st.integers(0, 3))):
            cell = st.sampled_from([np.nan, np.nan, 0.0, 1e30]) | st.floats()
            values[draw(st.integers(0, rows - 1))] = draw(cell)
        columns[f"y{column}"] = values
    frame = pd.DataFrame(columns, INDEXES[draw(st.sampled_from(list(INDEXES)))](rows))
    return frame.drop(frame.index[draw(st.lists(st.integers(0, rows - 1), max_size=2))])


def by_hand(kind):
    return st.builds(
        kind,
        lags=st.sampled_from([1, 0, 2, 5, [1, 12]]),
        prior=st.sampled_from([None, bt.priors.Flat(), bt.priors.Minnesota(0.2)]),
        trend=st.sampled_from(["c", "n", "ct"]),
        seasonal=st.sampled_from([None, None, True, 4]),
        transform=st.sampled_from([None, None, "diff", "log", "logdiff"]),
    )


@pytest.mark.parametrize("kind", ["AR", "VAR", "AutoAR", "AutoVAR"])
@given(st.data())
def test_any_table_gives_a_finite_forecast_or_a_clear_error(kind, data):
    frame = data.draw(tables(3 if "VAR" in kind else 1))
    model = getattr(bt, kind)() if "Auto" in kind else data.draw(by_hand(getattr(bt, kind)))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", bt.FitWarning)
        try:
            forecast = model.fit(frame, method="exact", draws=25, seed=0).forecast(3, seed=0)
        except (bt.DataError, bt.ModelError):
            return
    assert forecast.paths.shape == (100, 3, frame.shape[1])
    assert np.isfinite(forecast.quantiles().to_numpy()).all()
