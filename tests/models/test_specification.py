import dataclasses
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import bayests as bt
from tests.simulation import ar, var


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"lags": -1}, "at least 0"),
        ({"lags": 1.5}, "whole number"),
        ({"lags": [1, 1]}, "twice"),
        ({"trend": "t"}, "'n', 'c', 'ct'"),
        ({"transform": "Log"}, "'logdiff'"),
        ({"transform": {"z": "log"}}, "not a series"),
        ({"prior": bt.priors.Flat}, "must be a prior"),
        ({"seasonal": 1}, "at least 2"),
        ({"seasonal": True}, "Give the period"),
        ({"innovations": "t"}, "'student_t'"),
    ],
)
def test_wrong_settings(settings, message):
    with pytest.raises(bt.ModelError, match=message):
        bt.AR(**settings).fit(ar([0.5], 30).to_numpy())


@pytest.mark.parametrize("options", [{"method": "mcmc"}, {"draws": 0}, {"seed": -1}])
def test_wrong_options(options):
    with pytest.raises(bt.ModelError, match=next(iter(options))):
        bt.AR().fit(ar([0.5], 30), **options)


def test_a_misspelt_keyword_is_an_error():
    with pytest.raises(TypeError, match="sead"):
        bt.AR().fit(ar([0.5], 30), sead=1)


def test_exact_needs_a_closed_form():
    with pytest.raises(bt.ModelError, match="no closed form"):
        bt.AR(prior=bt.priors.Independent()).fit(ar([0.5], 30), method="exact")


def test_fits_are_reproducible_and_share_no_state():
    model, y = bt.AR(2), ar([0.5], 50)
    original = y.copy()
    first = model.fit(y, seed=0)
    paths = first.forecast(2, seed=0).paths
    assert first.idata.identical(model.fit(y, seed=0).idata)
    assert not first.idata.identical(model.fit(y, seed=1).idata)
    pd.testing.assert_series_equal(y, original)
    y.iloc[-1] = 100
    np.testing.assert_array_equal(first.forecast(2, seed=0).paths, paths)
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(first)).forecast(2, seed=0).paths, paths
    )
    with pytest.raises(dataclasses.FrozenInstanceError):
        model.lags = 3


def test_the_intercept_is_not_the_mean():
    fit = bt.AR(1).fit(ar([0.8], 3000, intercept=2))
    assert abs(fit.exact.mean["intercept"] - 2) < 4 * fit.exact.sd["intercept"] < 0.5


def test_results_print_with_names_as_text():
    fit = bt.VAR(1).fit(var(2, 40).set_axis(["<b>", "$x^$"], axis=1), seed=0)
    assert repr(fit.model) == "VAR(prior=Minnesota())"
    for result in (fit, fit.exact, fit.compare_exact(), fit.forecast(2)):
        assert "<b>" in repr(result)
        assert "&lt;b&gt;" in result._repr_html_()
        assert "<b>" not in result._repr_html_()
    fit.forecast(2).plot().canvas.draw()


def test_an_exact_fit_loads_neither_pymc_nor_matplotlib():
    script = (
        "import sys, bayests as bt\n"
        "fit = bt.AR(2).fit(bt.datasets.nile())\n"
        "repr(fit), repr(fit.forecast(3))\n"
        "assert not {'pymc', 'pytensor', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_presample_and_volatility_take_pandas():
    data = bt.datasets.macro()[["unemp", "tbilrate"]]
    first, rest = data.iloc[:2], data.iloc[2:]
    volatility = 1 + rest["unemp"] / 10
    model = bt.VAR(2, presample=first.iloc[::-1, ::-1], volatility=volatility[::-1])
    design = model.problem(rest).design
    np.testing.assert_array_equal(design.levels, data)
    np.testing.assert_array_equal(design.volatility, volatility)
    with pytest.raises(bt.ModelError, match="a column for each of"):
        bt.VAR(2, presample=first.add_prefix("other ")).problem(rest)


@pytest.mark.parametrize("rows", [np.arange(40)[::-1], np.delete(np.arange(40), 9)])
def test_arrays_follow_the_rows_of_the_data_as_it_was_passed(rows):
    data = var(2, 40).iloc[rows]
    y, x, high = data["a"], data["b"], data["a"] > 2.5
    labelled = bt.AR(1).fit(y, x, "exact", draws=5, exclude=y.index[high])
    plain = bt.AR(1).fit(y, x.to_numpy(), "exact", draws=5, exclude=high.to_numpy())
    assert plain.log_evidence == labelled.log_evidence
    models, options = {"ar": bt.AR(1)}, {"start": 30, "draws": 50, "seed": 0}
    labelled = bt.compare(models, y, x, exclude=y.index[high], **options)
    plain = bt.compare(models, y, x.to_numpy(), exclude=high.to_numpy(), **options)
    pd.testing.assert_frame_equal(plain.pointwise, labelled.pointwise)


@pytest.mark.parametrize("kind", [bt.AR, bt.VAR, bt.AutoAR, bt.AutoVAR])
def test_data_in_place_of_a_setting_is_sent_to_fit(kind):
    with pytest.raises(bt.ModelError, match="data goes to fit"):
        kind(bt.datasets.nile() if kind.univariate else var(2, 10))
