import numpy as np
import pytest

import bayests as bt
from tests.simulation import var

DATA = var(3, 40) + 20


@pytest.mark.parametrize(("value", "transform"), [(np.inf, None), ("n/a", None), (0, "log")])
def test_a_bad_value_is_named_by_column_and_date(value, transform):
    data = DATA.astype(object)
    data.loc["1981-04-01", "b"] = value
    with pytest.raises(bt.DataError, match=r"'b'.*1981-04-01"):
        bt.VAR(transform=transform).fit(data)


@pytest.mark.parametrize(
    "data",
    [
        DATA.assign(extra=3.0),
        DATA.assign(extra=np.nan),
        DATA.assign(extra=DATA.a),
        DATA.assign(extra=2 * DATA.a - DATA.c + 1),
        DATA.assign(extra=DATA.a).head(5),
        DATA.set_axis(["a", "extra", "extra"], axis=1),
    ],
)
def test_a_useless_column_is_named_alone(data):
    with pytest.raises(bt.DataError, match="'extra'") as caught:
        bt.VAR().fit(data)
    assert "'a'" not in str(caught.value)


@pytest.mark.parametrize(
    ("data", "message"),
    [([], "empty"), ("file.csv", "bayests.read"), (DATA, "one series"), ([1.0, 2.0], "at least 3")],
)
def test_other_unusable_input(data, message):
    with pytest.raises(bt.DataError, match=message):
        bt.AR(2).fit(data)


def test_too_few_rows_for_the_coefficients():
    data = np.random.default_rng(0).normal(size=(12, 4))
    with pytest.warns(bt.FitWarning, match="prior dominates"):
        fit = bt.VAR(6).fit(data, seed=0)
    assert np.isfinite(fit.forecast(4).paths).all()
    with pytest.raises(bt.DataError, match="at least 37 rows"):
        bt.VAR(6, bt.priors.Flat()).fit(data)


def test_a_plain_file_of_year_like_values_is_read(tmp_path):
    bt.datasets.nile().to_csv(tmp_path / "nile.csv")
    np.testing.assert_array_equal(bt.read(tmp_path / "nile.csv")["flow"], bt.datasets.nile())
