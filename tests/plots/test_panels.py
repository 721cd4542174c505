import matplotlib.pyplot as plt
import numpy as np
import pytest

import bayests as bt

DATA = bt.datasets.macro()[["unemp", "infl", "tbilrate"]]


@pytest.fixture(scope="module")
def fit():
    yield bt.VAR(2).fit(DATA, draws=25, seed=0)
    plt.close("all")


def titles(figure):
    return [ax.get_title("left") or ax.get_title() for ax in figure.axes]


@pytest.mark.parametrize("series", [DATA.columns[1:], ["infl", "tbilrate", "infl"]])
def test_each_chosen_series_gets_one_panel(fit, series):
    assert titles(fit.forecast(2).plot(series=series)) == ["infl", "tbilrate"]


def test_the_dynamics_show_the_chosen_series_or_none(fit):
    result = fit.dynamics()
    figure = result.plot(series="infl")
    assert titles(figure)[3:] == ["Implied ACF of infl"]
    median = result.acf.sel(series="infl").median("draw")
    np.testing.assert_allclose(figure.axes[3].lines[-1].get_ydata(), median)
    assert len(result.plot(series=[]).axes) == 3


def test_one_parameter_needs_no_list_and_none_is_an_error(fit):
    agreement = fit.compare_exact()
    assert titles(agreement.plot("sigma[infl]")) == ["sigma[infl]"]
    with pytest.raises(bt.ModelError, match="empty"):
        agreement.plot([])
    with pytest.raises(bt.ModelError, match="empty"):
        fit.forecast(2).plot(series=[])


def test_the_log_axis_of_a_spectrum_keeps_to_its_values(fit):
    process = bt.Process(0.9 * np.eye(20)[None], np.eye(20) + 0.5)
    ax = process.plot().axes[3]
    assert ax.get_ylim()[0] > ax.lines[0].get_ydata().min() / 10


def test_roots_that_agree_to_rounding_error_have_a_histogram(fit):
    result = fit.dynamics()
    for name, value in (("persistence", 1), ("cycle_period", 12)):
        result.draws[name][:] = value * (1 + 2e-16 * (np.arange(100) % 3))
    assert len(result.plot().axes) == 6


def test_an_imputation_shows_the_series_with_gaps_or_the_chosen_ones():
    holed = DATA.copy()
    holed.iloc[[50, 60], [0, 2]] = np.nan
    imputation = bt.VAR(1).fit(holed, draws=25, seed=0).impute(seed=0)
    assert titles(imputation.plot()) == ["unemp", "tbilrate"]
    assert titles(imputation.plot(series=["tbilrate", "infl"])) == ["tbilrate", "infl"]
    with pytest.raises(bt.ModelError, match="unemp"):
        imputation.plot(series="gdp")
