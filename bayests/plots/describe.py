"""The figure of `describe`."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bayests.models.describe import Description
from bayests.plots.canvas import COLORS, MUTED, literal, panels, whole_ticks
from bayests.plots.forecast import draw_history


def plot_description(found: Description, most_pairs: int) -> Figure:
    """A row per series, then the strongest pairs."""
    names, pairs = list(found.acf.columns), found.pairs.head(most_pairs)
    figure, axes = panels(3 * len(names) + len(pairs), columns=3, size=(4, 2.3))
    for column, name in enumerate(names):
        path, acf, pacf = axes[3 * column : 3 * column + 3]
        draw_history(path, found.data, column, slice(None), COLORS[0])
        path.set_title(f"{literal(name)}: {found.tests['verdict'][name]}")
        for ax, frame, title in ((acf, found.acf, "ACF"), (pacf, found.pacf, "PACF")):
            _stems(ax, frame.index[1:], frame[name].iloc[1:], found.band[name])
            ax.set_title(f"{title}, with the {100 * found.prob:g}% band of white noise", size=10)
    for ax, (series, source) in zip(axes[3 * len(names) :], pairs.index, strict=True):
        pair = {"series": series, "source": source}
        _stems(ax, found.ccf["lag"], found.ccf.sel(pair), float(found.ccf_band.sel(pair)))
        ax.set_title(f"Corr({literal(series)}[t + lag], {literal(source)}[t])", size=10)
        ax.set_xlabel(f"lag (positive: {literal(source)} leads)")
    return figure


def _stems(ax: Axes, lags: Any, values: Any, band: float) -> None:
    ax.axhspan(-band, band, color=MUTED, alpha=0.2, linewidth=0)
    ax.axhline(0, color=MUTED, linewidth=0.8)
    ax.vlines(lags, 0, values, color=COLORS[0], linewidth=2)
    whole_ticks(ax)
    ax.set(xlabel="lag", ylim=(-1.05, 1.05))
