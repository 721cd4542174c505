"""What a reader takes from a figure is what the numbers are."""

from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.dates import date2num

import bayests as bt

DATA = bt.datasets.macro()[["realgdp", "unemp"]]
FEW = {"draws": 50, "seed": 0}


@pytest.fixture(autouse=True)
def _close():
    yield
    plt.close("all")


def test_the_models_scale_is_named():
    fit = bt.VAR(transform={"realgdp": "log"}).fit(DATA, **FEW)
    assert [ax.get_ylabel() for ax in fit.irf(2).plot().axes[::2]] == ["realgdp (logs)", "unemp"]
    assert "realgdp (logs)" in fit.decompose().plot().axes[0].get_title()
    assert "realgdp (logs)" in fit.dynamics().plot(series="realgdp").axes[-1].get_title()


def test_posteriors_on_different_scales_say_so():
    models = {"levels": bt.AR(), "logs": bt.AR(transform="log")}
    figure = bt.compare(models, DATA.unemp, **FEW).plot_posteriors()
    assert "transforms" in figure.legends[0].get_title().get_text()


def test_explosive_draws_do_not_flatten_the_rest():
    fit = bt.AR().fit([3, 4, 6, 5, 7, 9, 8, 11], **FEW)
    forecast, responses = fit.forecast(200, seed=0), fit.irf(200)
    for result in (forecast, responses):
        table, (bottom, top) = result.summary(), result.plot().axes[0].get_ylim()
        assert bottom < table["median"].min() < table["median"].max() < top < 1e4
        assert table["eti90_ub"].max() > 1e9


def test_ordinary_bands_are_whole_and_have_the_colours_of_the_legend():
    forecast = bt.AR().fit(bt.datasets.nile(), **FEW).forecast(20, seed=0)
    figure = forecast.plot(probs=(0.5, 0.99), history=0)
    ax, edges = figure.axes[0], forecast.quantiles([0.005, 0.6, 0.995])
    assert ax.get_ylim()[0] < edges.min(axis=None) < edges.max(axis=None) < ax.get_ylim()[1]
    figure.canvas.draw()
    x, y = ax.transData.transform((date2num(forecast.index[10]), edges.iloc[10, 1])).astype(int)
    pixel = np.asarray(figure.canvas.buffer_rgba())[-y, x] / 255
    np.testing.assert_allclose(
        pixel, figure.legends[0].get_patches()[-1].get_facecolor(), atol=0.01
    )


def test_time_runs_on_when_the_clock_goes_back():
    index = pd.date_range("2021-10-30", periods=40, freq="h", tz="Europe/Berlin")
    ax = bt.describe(pd.Series(np.sin(np.arange(40) ** 2), index)).plot().axes[0]
    np.testing.assert_allclose(np.diff(ax.lines[0].get_xydata()[:, 0]), 1 / 24)
    assert "06:00" in ax.xaxis.get_major_formatter().format_ticks(date2num(index[5:8]))[1]


def test_long_names_stay_apart_and_on_the_page():
    names = ["Real gross domestic product, chained 2017 dollars", "Unemployment rate, 16 and over"]
    fit = bt.VAR().fit(DATA.set_axis(names, axis=1), **FEW)
    for figure in (fit.irf(2).plot(), fit.compare_exact().plot(), fit.decompose().plot()):
        figure.draw_without_rendering()
        texts = [text for ax in figure.axes for text in (ax.title, ax.yaxis.label)]
        boxes = [text.get_window_extent() for text in texts if text.get_text()]
        assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
        assert all(box.x0 >= 0 and box.x1 <= figure.bbox.x1 for box in boxes)


def test_a_process_shows_a_long_season_and_a_flat_spectrum():
    seasonal = bt.Process([0] * 51 + [0.8], 1).plot()
    assert seasonal.axes[2].lines[0].get_ydata()[52] == pytest.approx(0.8)
    bottom, top = bt.Process([[0, 1], [0, 0]], [0, 1]).plot().axes[3].get_ylim()
    assert top > 2 * bottom


def test_bent_arrows_stay_on_the_page():
    figure = bt.Process([0.1] * 4, 1).graph(5).plot()
    figure.draw_without_rendering()
    assert min(arrow.get_window_extent().y0 for arrow in figure.axes[0].patches) > 0
