"""Figures of a prior: against the posterior, and the data that it implies."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bayests.maths.arrays import Array
from bayests.maths.randomness import Seed, generator
from bayests.models.fit import Fit
from bayests.models.forecast import check_levels
from bayests.models.schema import Names
from bayests.plots.canvas import (
    COLORS,
    MUTED,
    View,
    density_panels,
    fan,
    literal,
    panels,
    series_positions,
    time_axis,
)
from bayests.plots.dynamics import draw_persistence, unit_circle
from bayests.plots.forecast import draw_history
from bayests.plots.legends import legend_of_styles
from bayests.workflow.checking.prior_predictive import PriorPredictive
from bayests.workflow.comparing.parameters import parameter_draws
from bayests.workflow.groups.prior_draws import draw_prior

_STYLE = {"prior": {"color": MUTED}, "posterior": {"color": COLORS[0]}}
_PATHS, _SERIES = 8, 4


def plot_prior_posterior(fit: Fit, parameters: Sequence[str] | None, seed: Seed) -> Figure:
    """See `Fit.plot_prior_posterior`. Each density is scaled to its peak, so that both show."""
    drawn = draw_prior(fit.problem, len(fit.draws), generator(seed, "prior"))
    prior = replace(fit, draws=drawn, stats={})
    chosen = parameter_draws({"prior": prior, "posterior": fit}, parameters)
    figure, axes = density_panels(chosen)
    for ax, both in zip(axes, chosen.values(), strict=True):
        # A heavy-tailed prior would squeeze the posterior into one line.
        ends = [np.quantile(draws, [0.05, 0.95]) for draws in both.values()]
        shown = np.append(ends, both["posterior"])
        low, high = shown.min(), shown.max()
        margin = 0.25 * (high - low)
        for name, draws in both.items():
            _density(ax, draws[(draws >= low - margin) & (draws <= high + margin)], name)
        ax.set_ylim(0, 1.05)
    legend_of_styles(figure, _STYLE, "Densities, each scaled to its peak")
    return figure


def _density(ax: Axes, draws: Array, name: str) -> None:
    from arviz_stats.base import array_stats

    color = _STYLE[name]["color"]
    if np.ptp(draws) == 0:
        ax.axvline(draws[0], color=color)
        return
    grid, density = array_stats.kde(draws, bw=float(np.ptp(draws)) / 40)[:2]
    ax.fill_between(grid, density / density.max(), color=color, alpha=0.2, linewidth=0)
    ax.plot(grid, density / density.max(), color=color)


def _until_beyond(paths: Array, low: float, high: float) -> Array:
    """End each path (draw, row) once it has left the view. One that swings would ink it all."""
    beyond = (paths < low) | (paths > high)
    return np.where(beyond.cumsum(axis=1) > beyond, np.nan, paths)


def plot_prior_predictive(result: PriorPredictive, probs: Sequence[float], series: Names) -> Figure:
    """See `PriorPredictive.plot`."""
    table, levels = result.problem.design.table, check_levels(probs).tolist()
    columns = series_positions(table.names[:_SERIES] if series is None else series, table.names)
    count = len(columns) + 2
    figure, axes = panels(count, 2 if count == 4 else 3, (4, 3.2))
    for ax, column in zip(axes, columns, strict=False):
        paths, values = result.paths[:, :, column], table.values[:, column]
        x = time_axis(ax, table.index)
        view = View.beyond(values, 5)
        paths = view.drawable(paths)
        fan(ax, x, paths, levels)
        some = _until_beyond(paths[:_PATHS], *view)
        ax.plot(x, some.T, color=COLORS[0], linewidth=0.4, alpha=0.7)
        draw_history(ax, table, column, slice(None))
        view.hold(ax)
        ax.set_title(f"Prior paths of {literal(table.names[column])}")
    axes[0].legend(fontsize="small", loc="upper left")
    roots = result.roots[: 1 + 4000 // max(1, result.roots.shape[1])]
    edge = max(1.1, float(result.dynamics.draws["persistence"].quantile(0.95)))
    unit_circle(axes[-2], roots.ravel(), size=5, alpha=0.4)
    axes[-2].set(xlim=(-edge, edge), ylim=(-edge, edge))
    draw_persistence(axes[-1], result.dynamics, edge)
    return figure
