import numpy as np
import pytest

import bayests as bt
from bayests.priors import Dist, Independent, Minnesota
from bayests.workflow.comparing.sensitivity import _with

Y = bt.datasets.sunspots()[-80:]


def test_each_row_is_the_fit_at_that_value():
    values = [2.0, 0.01, 0.3]
    sweep = bt.sensitivity(bt.AR(2), Y, "tightness", np.array(values), steps=3, start=75, seed=1)
    assert list(sweep.table.index) == list(sweep.forecasts) == ["2", "0.01", "0.3"]
    estimates = sweep.estimates("coefs[2]").loc["coefs[2]"]
    for label, value in zip(sweep.values, values, strict=True):
        fit = bt.AR(2, Minnesota(value)).fit(Y)
        assert sweep.table.loc[label, "log_evidence"] == pytest.approx(fit.log_evidence)
        mean, sd = (each["coefs"].sel(lag=2).item() for each in (fit.exact.mean, fit.exact.sd))
        assert estimates.loc[label, "mean"] == pytest.approx(mean, abs=4 * sd / np.sqrt(4000))
    x, y = sweep.plot("sigma").axes[0].lines[0].get_data()
    evidence = sweep.table["log_evidence"]
    assert x.tolist() == sorted(values)
    np.testing.assert_allclose(y, (evidence - evidence.max())[["0.01", "0.3", "2"]])


def test_a_models_setting_may_change_which_parameters_exist():
    sweep = bt.sensitivity(bt.AR(), Y, "lags", [0, 1, [1, 3]], steps=0, start=77, draws=50)
    assert list(sweep.estimates().loc["coefs[3]"].index) == ["[1, 3]"]
    assert len(sweep.plot().axes) == 5
    assert "Posterior means" in repr(sweep)


def test_a_dot_reaches_inside_a_distribution():
    before, after = (bt.AR(2, Independent(coefs=Dist("Normal", mu=0, sigma=s))) for s in (1, 3))
    assert _with(before, ["coefs", "sigma"], 3) == after


@pytest.mark.parametrize(
    ("setting", "values", "options", "message"),
    [
        ("tightnes", [1, 2], {}, "Choose one of 'tightness'"),
        ("tightness", [1, -2], {}, "tightness must be above 0"),
        ("tightness", 1, {}, "at least two"),
        ("tightness", [1, 1.0], {}, "each once"),
        ("decay.sigma", [1, 2], {}, "has no 'sigma'"),
        ("decay", [1, 2], {"exog": np.sin(np.arange(80))}, "steps=0"),
    ],
)
def test_bad_input_is_named(setting, values, options, message):
    with pytest.raises((bt.DataError, bt.ModelError), match=message):
        bt.sensitivity(bt.AR(2), Y, setting, values, **options)
