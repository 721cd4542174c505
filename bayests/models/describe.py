"""Sample statistics: a first look at the data, before any model."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import xarray as xr

from bayests import limits
from bayests.data.table import Data, Table, as_table
from bayests.errors import DataError, require_count, require_number
from bayests.maths import moments
from bayests.maths.arrays import Array
from bayests.models.display import Block, Displayed
from bayests.models.unit_roots import MEANINGS, SEASONAL, classify

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHOWN_LAGS = 12
_SHOWN_PAIRS = 6


@dataclass(frozen=True, repr=False, eq=False)
class Description(Displayed):
    """What `describe` found.

    Attributes
    ----------
    table : a row per series: rows observed, gaps, mean, sd, least and greatest value
    autocovariance, acf, pacf : a row per lag from 0, and a column per series
    band : per series, the half-width within which white noise keeps its ACF and PACF
    ccf : (lag, series, source), for negative and positive lags
        `Corr(series[t + lag], source[t])`: a peak at a positive lag means that `source` leads.
    ccf_band : (series, source)
        The half-width for independent series with these autocorrelations (Bartlett's formula).
    tests : a row per series: the verdict, any season, and the ADF and KPSS p-values
    prob : the probability that a band holds at any one lag
    """

    data: Table
    table: pd.DataFrame
    autocovariance: pd.DataFrame
    acf: pd.DataFrame
    pacf: pd.DataFrame
    band: "pd.Series[float]"
    ccf: xr.DataArray
    ccf_band: xr.DataArray
    tests: pd.DataFrame
    prob: float

    @property
    def mean(self) -> "pd.Series[float]":
        """Each series' sample mean."""
        return self.table["mean"]

    @property
    def pairs(self) -> pd.DataFrame:
        """Each pair's largest cross-correlation, those furthest outside their band first.

        This `band` holds at all the lags at once, by Bonferroni's rule, as the largest needs.
        """
        names, ccf = np.array(self.acf.columns), self.ccf.to_numpy()
        j, i = np.triu_indices(len(names), 1)
        peak = np.nan_to_num(np.abs(ccf[:, i, j])).argmax(axis=0)
        wider = _critical(self.prob, len(ccf)) / _critical(self.prob)
        columns = {
            "series": names[i],
            "source": names[j],
            "lag": self.ccf["lag"].to_numpy()[peak],
            "correlation": ccf[peak, i, j],
            "band": wider * self.ccf_band.to_numpy()[i, j],
        }
        order = np.argsort(-np.abs(columns["correlation"]) / columns["band"], kind="stable")
        return pd.DataFrame(columns).iloc[order].set_index(["series", "source"])

    def blocks(self) -> list[Block]:
        shown = slice(1, _SHOWN_LAGS + 1)
        correlations = {"acf": self.acf.iloc[shown], "pacf": self.pacf.iloc[shown]}
        bands = self.band.map("±{:.2g}".format)
        within = ", ".join(f"{band} for {name}" for name, band in bands.items())
        blocks: list[Block] = [
            self.table,
            f"White noise keeps {100 * self.prob:g}% of its autocorrelations (acf) and partial "
            f"autocorrelations (pacf) within {bands.iloc[0] if bands.nunique() == 1 else within}.",
            pd.concat(correlations, axis=1).round(2),
        ]
        if len(self.table) > 1:
            blocks += [
                "The strongest cross-correlations, of series[t + lag] with source[t]: at a "
                "positive lag, the source leads. An unrelated pair seldom passes the band, "
                "unless both series trend or have a season.",
                self.pairs.head(_SHOWN_PAIRS),
            ]
        return [
            *blocks,
            "A small ADF p-value speaks against a unit root, and a small KPSS p-value (known only "
            "from 0.01 to 0.1) against stationarity. The trend columns allow for a straight line.",
            self.tests.round(3),
            "\n".join(
                f"{name} {MEANINGS[row['verdict']]}" + f" {SEASONAL}" * row["seasonal"]
                for name, row in self.tests.iterrows()
            ),
        ]

    def plot(self) -> "Figure":
        """Each series with its ACF and PACF, and the strongest cross-correlations."""
        from bayests.plots.describe import plot_description

        return plot_description(self, _SHOWN_PAIRS)


def describe(data: Data, lags: int | None = None, prob: float = 0.95) -> Description:
    """Means, auto- and cross-correlations with bands, and a verdict on stationarity.

    Parameters
    ----------
    data : array, Series or DataFrame
        Gaps stay in place: each lag uses the pairs of rows that were both observed.
    lags : the largest lag; by default `10 log10(rows)` or two seasons, up to half the rows
    prob : the probability of the bands
    """
    prob, table = require_number("prob", prob, 0, 1), as_table(data)
    values, names = table.values, pd.Index(table.names, name="series")
    rows, counts = len(values), np.isfinite(values).sum(axis=0)
    if counts.min() < 3:
        raise DataError(
            f"{table.names[counts.argmin()]!r} has fewer than 3 values. Give more rows."
        )
    if lags is None:
        lags = min(max(int(10 * np.log10(rows)), 2 * (table.period or 0)), rows // 2, limits.LAGS)
    lags = require_count("lags", lags, 1, min(rows - 1, limits.LAGS))
    gamma, divisor = _autocovariance(values, lags)
    ccf = np.clip(moments.correlations(gamma), -1, 1)
    acf = moments.own(ccf)
    pacf = moments.partial_autocorrelation(acf)
    # With gaps the ACF need not be that of any process, and the PACF ends where that shows.
    pacf[np.logical_or.accumulate(np.abs(pacf) > 1)] = np.nan
    z, known = _critical(prob), np.nan_to_num(acf[1:])
    # Gaps leave fewer pairs than rows. The lag with the fewest sets the band.
    sizes = np.fmin.reduce(moments.two_sided(divisor))
    spread = np.maximum(1 + 2 * known.T @ known, 1 / rows) / sizes
    pair = {"series": list(names), "source": list(names)}
    seasons = table.calendar.phase(np.arange(rows), table.period) if table.period else None
    by_lag = pd.RangeIndex(lags + 1, name="lag")
    summary = {
        "rows": counts,
        "gaps": rows - counts,
        "mean": np.nanmean(values, axis=0),
        "sd": np.nanstd(values, axis=0, ddof=1),
        "min": np.nanmin(values, axis=0),
        "max": np.nanmax(values, axis=0),
    }
    return Description(
        data=table,
        table=pd.DataFrame(summary, index=names),
        autocovariance=pd.DataFrame(moments.own(gamma), by_lag, names),
        acf=pd.DataFrame(acf, by_lag, names),
        pacf=pd.DataFrame(pacf, by_lag, names),
        band=pd.Series(z / np.sqrt(moments.own(sizes)), names),
        ccf=xr.DataArray(moments.two_sided(ccf), {"lag": np.arange(-lags, lags + 1), **pair}),
        ccf_band=xr.DataArray(z * np.sqrt(spread), pair),
        tests=pd.DataFrame([classify(series, seasons) for series in values.T], index=names),
        prob=prob,
    )


def _critical(prob: float, count: int = 1) -> float:
    """The size that none of `count` standard normals passes, with probability at least `prob`."""
    return NormalDist().inv_cdf(1 - (1 - prob) / (2 * count))


def _autocovariance(values: Array, lags: int) -> tuple[Array, Array]:
    """`Cov(y_i[t + k], y_j[t])` as (lags + 1, n, n), and its divisor `observed pairs + k`.

    That is the usual divisor, the number of rows, when there are no gaps. statsmodels' `ccovf`
    takes one pair of series at a time and no gaps.
    """
    seen = np.isfinite(values)
    centred = np.where(seen, values - np.nanmean(values, axis=0), 0)

    def products(x: Array) -> Array:
        return np.stack([x[k:].T @ x[: len(x) - k] for k in range(lags + 1)])

    if seen.all():
        return products(centred) / len(values), np.full((1, *seen.shape[1:] * 2), float(len(seen)))
    pairs = products(seen.astype(float))
    divisor = np.where(pairs > 0, pairs + np.arange(lags + 1)[:, None, None], np.nan)
    return products(centred) / divisor, divisor
