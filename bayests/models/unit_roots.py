"""Tell stationary, trend-stationary and unit-root series apart, with two opposed tests.

The augmented Dickey-Fuller test (ADF) assumes a unit root until the data refute it; the test of
Kwiatkowski, Phillips, Schmidt and Shin (KPSS) assumes stationarity. Both come from statsmodels.
"""

import warnings

import numpy as np

from bayests.maths.arrays import Array, Indices

_LEAST_ROWS = 20
#: The search over lag lengths is slow on long series, and the tests gain nothing from more.
_MOST_ROWS = 5_000
#: Changes are correlated, so the F test rejects more often than its level.
_SEASON_LEVEL = 0.001
_COLUMNS = ("adf_p", "kpss_p", "adf_trend_p", "kpss_trend_p", "trend_t")

MEANINGS = {
    "stationary": "looks stationary: it keeps returning to a fixed mean, so needs no differences.",
    "trend-stationary": (
        'looks trend-stationary: it keeps returning to a straight line. Use trend="ct".'
    ),
    "unit root": (
        "looks as if it has a unit root: shocks last, and there is no level to return to. Use "
        'transform="diff" or "logdiff", or keep the levels under the Minnesota prior.'
    ),
    "unclear": (
        "is unclear: the tests disagree or neither decides, as happens with short, very persistent "
        "or broken series. Compare models with and without differencing."
    ),
    "untested": (
        f"was not tested: that needs {_LEAST_ROWS} rows without a gap that follow no exact rule."
    ),
}
SEASONAL = "It has a seasonal pattern, which the tests set aside. Use seasonal=True."


def classify(series: Array, seasons: Indices | None = None) -> dict[str, object]:
    """The verdict on `series` (rows,), the rows that it rests on, and the tests' results.

    `seasons` (rows,) is each row's place in the calendar's season, if it has one.
    """
    rows = _longest_stretch(series)[-_MOST_ROWS:]
    pattern = None if seasons is None else _pattern(series[rows], seasons[rows])
    stretch = series[rows] if pattern is None else series[rows] - pattern
    results = _run_tests(stretch) if len(stretch) >= _LEAST_ROWS and np.ptp(stretch) else None
    return {
        "verdict": "untested" if results is None else _verdict(*results),
        "rows": len(stretch),
        "seasonal": pattern is not None,
        **dict(zip(_COLUMNS, results or [np.nan] * len(_COLUMNS), strict=True)),
    }


def _pattern(series: Array, seasons: Indices) -> Array | None:
    """Each row's seasonal effect, if the changes clearly differ by season.

    Left in, it uses up ADF's lags and power. Taking it out keeps ADF's null distribution (Dickey,
    Bell and Miller 1986).
    """
    from scipy.stats import f_oneway

    changes = np.diff(series)
    groups = [changes[seasons[1:] == season] for season in range(seasons.max() + 1)]
    if len(groups) < 2 or min(map(len, groups)) < 2 or np.ptp(changes) <= 1e-9 * np.ptp(series):
        return None
    if not f_oneway(*groups).pvalue < _SEASON_LEVEL:
        return None
    means = np.array([group.mean() for group in groups])
    return np.asarray(np.cumsum(means - means.mean())[seasons])


def _verdict(adf: float, kpss: float, adf_trend: float, kpss_trend: float, slope: float) -> str:
    # KPSS rejects too often on persistent series, so it overrules ADF only at its 1% level.
    if adf_trend < 0.05 and abs(slope) > 3:
        return "trend-stationary" if kpss_trend > 0.01 else "unclear"
    if adf < 0.05:
        return "stationary" if kpss > 0.01 else "unclear"
    return "unit root" if adf_trend >= 0.05 and kpss_trend < 0.1 else "unclear"


def _run_tests(series: Array) -> list[float] | None:
    from statsmodels.tools.sm_exceptions import InterpolationWarning, SingularMatrixWarning
    from statsmodels.tsa.stattools import adfuller, kpss

    x = (series - series.mean()) / series.std()
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        # KPSS p-values stop at the ends of its table, which the printed result says.
        warnings.simplefilter("ignore", InterpolationWarning)
        warnings.simplefilter("ignore", SingularMatrixWarning)
        trend = adfuller(x, regression="ct", store=True, result_object=True)
        regression = trend.resstore.resols
        if not regression.ssr > 1e-18 * len(x):
            return None
        return [
            adfuller(x, regression="c", result_object=True).pvalue,
            kpss(x, regression="c", result_object=True).pvalue,
            trend.pvalue,
            kpss(x, regression="ct", result_object=True).pvalue,
            regression.tvalues[-1],
        ]


def _longest_stretch(series: Array) -> Indices:
    """The rows of the longest run without a gap. Closing gaps up would change the dynamics."""
    breaks = np.concatenate([[-1], np.flatnonzero(np.isnan(series)), [len(series)]])
    best = np.diff(breaks).argmax()
    return np.arange(breaks[best] + 1, breaks[best + 1])
