"""The figure of `Fit.check`."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import ndtri

from bayests.engines.draws import Draws
from bayests.errors import counted
from bayests.maths.arrays import Array
from bayests.maths.dynamics import eigenvalues
from bayests.plots.canvas import COLORS, INK, MUTED, literal, panels, time_axis, whole_ticks
from bayests.plots.dynamics import unit_circle
from bayests.workflow.checking.check import Check
from bayests.workflow.checking.findings import outlying
from bayests.workflow.checking.residuals import Residuals

_POINTS = 4000


def plot_check(check: Check, series: int | None) -> Figure:
    """A panel for each check that has something to show. A flagged one has a coloured title."""
    names, residuals = check.fit.design.table.names, check.residuals
    drawn = [
        ("outliers and tails", "One-step errors", _errors),
        ("changing variance", "Size of the errors", _size),
        ("autocorrelation", "Autocorrelation", _autocorrelation),
        ("outliers and tails", "Tails", _quantiles),
        ("calibration", "Calibration", _pit),
    ]
    figure, axes = panels(1 if residuals is None else 6, columns=3, size=(3.9, 3))

    def entitle(ax: Axes, name: str, title: str) -> None:
        flagged = name in check.flagged
        ax.set_title(
            title + ": flagged" * flagged, color=COLORS[1] if flagged else INK, fontsize=11
        )

    if residuals is not None:
        for ax, (name, title, draw) in zip(axes, drawn, strict=False):
            shown = check.findings[name].series if series is None else series
            draw(ax, residuals, shown)
            own = name if shown == check.findings[name].series else ""
            entitle(ax, own, title + (f", {literal(names[shown])}" if len(names) > 1 else ""))
    few = _quick_to_solve(check.fit.draws)
    unit_circle(axes[-1], eigenvalues(few.coefs).ravel(), size=8, alpha=0.4)
    entitle(axes[-1], "explosive draws", f"Roots of {counted(len(few), 'draw')}")
    return figure


def _quick_to_solve(draws: Draws) -> Draws:
    """As many evenly spaced draws as have their roots found in a moment."""
    state = max(draws.design.n * draws.design.order, 1)
    return draws.thinned(max(1, min(300, 2000 // state, 10**7 // state**3)))


def _errors(ax: Axes, residuals: Residuals, series: int) -> None:
    x, scores = time_axis(ax, residuals.index), residuals.scores[:, series]
    far, step = outlying(residuals.scores)[:, series], 1 + len(scores) // _POINTS
    ax.axhspan(*ndtri([0.025, 0.975]), color=MUTED, alpha=0.15, linewidth=0)
    ax.plot(x[::step], scores[::step], ".", markersize=3)
    ax.plot(x[far], scores[far], "o", color=COLORS[1], markersize=5)
    ax.set_ylabel("sds (band: 95%)")


def _size(ax: Axes, residuals: Residuals, series: int) -> None:
    x, window = time_axis(ax, residuals.index), max(8, len(residuals.rows) // 12)
    sums = np.cumsum(np.concatenate([[0], np.abs(residuals.scores[:, series])]))
    size = (sums[window:] - sums[:-window]) / window * np.sqrt(np.pi / 2)
    reach, step = 1.96 * np.sqrt((np.pi / 2 - 1) / window), 1 + len(size) // _POINTS
    ax.axhspan(1 - reach, 1 + reach, color=MUTED, alpha=0.15, linewidth=0)
    ax.plot(x[window // 2 :][: len(size) : step], size[::step])
    ax.set(ylabel=f"sd over {window:,} rows", ylim=(0, None))


def _autocorrelation(ax: Axes, residuals: Residuals, series: int) -> None:
    reach = 1.96 / np.sqrt(len(residuals.rows))
    ax.axhspan(-reach, reach, color=MUTED, alpha=0.15, linewidth=0)
    ax.vlines(residuals.lags, 0, residuals.correlations[:, series], linewidth=3)
    ax.axhline(0, color=INK, linewidth=0.8)
    whole_ticks(ax)
    # A lag that was skipped would pass for one with no correlation.
    skipped = bool(np.any(np.diff(residuals.lags) > 1))
    ax.set_xlabel("lag" + " (only those tested)" * skipped)


def _quantiles(ax: Axes, residuals: Residuals, series: int) -> None:
    scores = np.sort(residuals.scores[:, series])
    expected = ndtri((np.arange(len(scores)) + 0.5) / len(scores))
    kept = np.unique(np.round(expected, 2), return_index=True)[1]
    ax.axline((0, 0), slope=1, color=MUTED, linewidth=0.8)
    ax.plot(expected[kept], scores[kept], ".", markersize=4)
    ax.set(xlabel="expected quantile", ylabel="error")


def _pit(ax: Axes, residuals: Residuals, series: int) -> None:
    draw_uniformity(ax, residuals.pit[:, series])
    ax.set(xlabel="PIT of the one-step prediction", ylabel="density")


def draw_uniformity(ax: Axes, values: Array) -> None:
    """A histogram on (0, 1), and the band that holds each bar 95% of the time if it is uniform."""
    reach = 1.96 * np.sqrt(9 / len(values))
    ax.hist(values, 10, range=(0, 1), density=True, rwidth=0.9)
    ax.axhspan(max(0, 1 - reach), 1 + reach, color=MUTED, alpha=0.25, linewidth=0)
