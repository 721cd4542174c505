"""Public-domain example data, as shipped with statsmodels."""

from importlib.util import find_spec
from pathlib import Path

import pandas as pd

__all__ = ["co2", "macro", "nile", "sunspots"]


def _table(name: str) -> pd.DataFrame:
    # Importing statsmodels.datasets takes longer than most fits, so read its file directly.
    package = find_spec("statsmodels")
    assert package is not None
    assert package.origin is not None
    return pd.read_csv(Path(package.origin).parent / "datasets" / name / f"{name}.csv")


def _dates(start: str, rows: int, freq: str) -> pd.DatetimeIndex:
    return pd.date_range(start, periods=rows, freq=freq, name="date")


def sunspots() -> "pd.Series[float]":
    """Yearly sunspot numbers, 1700 to 2008 (US National Geophysical Data Center)."""
    values = _table("sunspots")["SUNACTIVITY"].to_numpy(float)
    return pd.Series(values, _dates("1700", len(values), "YS"), name="sunspots")


def nile() -> "pd.Series[float]":
    """Yearly flow of the Nile at Aswan in 10^8 m³, 1871 to 1970 (Cobb 1978)."""
    values = _table("nile")["volume"].to_numpy(float)
    return pd.Series(values, _dates("1871", len(values), "YS"), name="flow")


def co2() -> "pd.Series[float]":
    """Monthly CO2 at Mauna Loa in ppm, 1958 to 2001, with five gaps (Keeling and Whorf 2004)."""
    table = _table("co2")
    dates = pd.to_datetime(table["date"].astype(str), format="%Y%m%d")
    return table["co2"].set_axis(pd.Index(dates)).resample("MS").mean()


def macro() -> pd.DataFrame:
    """Twelve quarterly US series, 1959Q1 to 2009Q3 (FRED and the Bureau of Labor Statistics).

    `realgdp`, `realcons`, `realinv`, `realgovt` and `realdpi` are in billions of 2005 dollars;
    `tbilrate`, `unemp`, `infl` and `realint` in percent; `cpi`, `m1` and `pop` are levels.
    """
    table = _table("macrodata").drop(columns=["year", "quarter"]).astype(float)
    return table.set_axis(_dates("1959", len(table), "QS"))
