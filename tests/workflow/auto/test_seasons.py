import numpy as np
import pandas as pd
import pytest

from bayests.data.table import as_table
from bayests.workflow.auto.seasons import lay_out, natural_periods


@pytest.mark.parametrize(
    ("freq", "rows", "periods"),
    [
        ("YS", 30, []),
        ("QS", 30, [4]),
        ("ME", 30, [12]),
        ("W", 200, [365.25 / 7]),
        ("2W", 60, [365.25 / 14]),
        ("2W", 40, []),
        ("SMS", 60, [24]),
        ("B", 900, [5]),
        ("D", 700, [7]),
        ("D", 800, [7, 365.25]),
        ("h", 300, [24]),
        ("h", 400, [24, 168]),
        ("h", 18_000, [24, 168, 8766]),
        ("30min", 700, [48, 336]),
    ],
)
def test_periods_follow_the_dates(freq, rows, periods):
    index = pd.date_range("2001", periods=rows, freq=freq)
    assert natural_periods(as_table(pd.Series(np.ones(rows), index))) == periods


@pytest.mark.parametrize(
    ("periods", "rows", "layout"),
    [
        ([], 20, (None, (), 22)),
        ([12], 12, (None, (), 14)),
        ([12], 300, (12, (12,), 79)),
        ([52.18], 120, ({52.18: 12}, (52,), 131)),
        ([4.35], 120, ({4.35: 2}, (), 60)),
        ([365.25, 7], 800, ({7: 3, 365.25: 12}, (7,), 60)),
        ([24, 168], 10**6, ({24: 12, 168: 12}, (24,), 141)),
    ],
)
def test_layouts(periods, rows, layout):
    assert lay_out(periods, rows) == layout
