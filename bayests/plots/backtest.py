"""A backtest's scores by horizon, and its forecasts against the outcomes."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from bayests.errors import counted, require_choice, require_count
from bayests.models.schema import Names
from bayests.plots.canvas import (
    COLORS,
    INK,
    MUTED,
    band,
    literal,
    panels,
    series_panels,
    time_axis,
    whole_ticks,
)
from bayests.plots.compare import draw_differences
from bayests.plots.legends import LINES, legend_of_labels, legend_of_styles, styles
from bayests.workflow.comparing.backtest import Backtest
from bayests.workflow.comparing.baselines import BASELINES, NAIVE


def plot_backtest(backtest: Backtest) -> Figure:
    """See `Backtest.plot`."""
    table, names = backtest.table, backtest.forecasts.index.unique("model")
    style = styles(name for name in names if name not in BASELINES)
    # A baseline far behind would squeeze the models into a corner.
    worst = table.loc[[*style, NAIVE], "relative_crps"].max()
    shown = table[table["relative_crps"] <= 1.5 * worst]
    style |= {
        name: {"color": MUTED, "linestyle": line}
        for name, line in zip(BASELINES, LINES, strict=True)
        if name in shown.index
    }
    figure, (ranking, *axes) = panels(4, 2, (5, 3))
    draw_differences(ranking, shown["relative_crps"], shown["se"], style)
    ranking.set_title("Relative CRPS, ±2 se from the best", loc="left")
    titles = {
        "relative_crps": "Relative CRPS (lower is better)",
        "log_score": "Log score (higher is better)",
        "coverage": f"Coverage of {100 * backtest.prob:g}% intervals",
    }
    scores = backtest.summary("horizon")
    for ax, (score, title) in zip(axes, titles.items(), strict=True):
        for name, own in style.items():
            ax.plot(scores[score].xs(name), marker=".", **own)
        ax.set_title(title, loc="left")
        ax.set_xlabel("steps ahead")
        whole_ticks(ax)
    axes[-1].axhline(backtest.prob, color=INK, linewidth=0.8)
    axes[-1].yaxis.set_major_formatter(PercentFormatter(1))
    legend_of_styles(figure, style)
    return figure


def plot_track(backtest: Backtest, model: str, horizon: int, series: Names) -> Figure:
    """See `Backtest.plot_forecasts`."""
    index = backtest.forecasts.index
    require_choice("model", model, list(index.unique("model")))
    require_count("horizon", horizon, most=index.unique("horizon").max())
    names = list(index.unique("series"))
    rows = backtest.forecasts[index.isin([model], "model") & index.isin([horizon], "horizon")]
    figure, axes = series_panels(names, series)
    for column, ax in axes.items():
        own = rows[rows.index.isin([names[column]], "series")]
        x = time_axis(ax, pd.Index(own["time"]))
        actual, lower, median, upper = own[["actual", "lower", "median", "upper"]].to_numpy().T
        missed, label = (actual < lower) | (actual > upper), f"{100 * backtest.prob:g}%"
        marker = "o" if len(x) == 1 else None
        band(ax, x, lower, upper, color=COLORS[0], alpha=0.2, label=label)
        ax.plot(x, median, color=COLORS[0], marker=marker, label="median")
        ax.plot(x, actual, color=INK, linewidth=1.2, marker=marker, label="data")
        ax.plot(x[missed], actual[missed], ".", color=COLORS[1], label="outside")
    figure.suptitle(f"{literal(model)}, {counted(horizon, 'step')} ahead")
    legend_of_labels(figure)
    return figure
