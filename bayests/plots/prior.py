"""Figures of a prior: against the posterior, and the data that it implies."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bayests.errors import require_choice
from bayests.maths.arrays import Array
from bayests.maths.randomness import Seed, generator
from bayests.models.fit import Fit
from bayests.models.forecast import check_levels
from bayests.plots.canvas import COLORS, INK, MUTED, fan, literal, panels, time_axis
from bayests.plots.compare import legend
from bayests.plots.dynamics import unit_circle
from bayests.plots.forecast import draw_history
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
    figure, axes = panels(len(chosen), 3, (3.4, 2.3))
    for ax, (parameter, both) in zip(axes, chosen.items(), strict=True):
        # A heavy-tailed prior would squeeze the posterior into one line.
        ends = [np.quantile(each, [0.05, 0.95]) for each in both.values()]
        low, high = (
            min(np.min(ends), both["posterior"].min()),
            max(np.max(ends), both["posterior"].max()),
        )
        margin = 0.25 * (high - low)
        for name, draws in both.items():
            _density(ax, draws[(draws >= low - margin) & (draws <= high + margin)], name)
        ax.set_title(literal(parameter), loc="left")
        ax.set(yticks=[], ylim=(0, 1.05))
        ax.locator_params(axis="x", nbins=5)
        ax.spines["left"].set_visible(False)
    legend(figure, _STYLE, "Densities, each scaled to its peak")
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


def plot_prior_predictive(
    result: PriorPredictive, probs: Sequence[float], series: Sequence[str] | None
) -> Figure:
    """See `PriorPredictive.plot`."""
    table, levels = result.problem.design.table, check_levels(probs).tolist()
    names = [series] if isinstance(series, str) else series or table.names[:_SERIES]
    for name in names:
        require_choice("series", name, table.names)
    count = len(names) + 2
    figure, axes = panels(count, 2 if count == 4 else 3, (4, 3.2))
    for ax, name in zip(axes, names, strict=False):
        column = table.names.index(name)
        paths, values = result.paths[:, :, column], table.values[:, column]
        x = time_axis(ax, table.index)
        # Explosive paths would flatten all else, so the view stays near the data.
        low, high = np.nanmin(values), np.nanmax(values)
        reach = 5 * (high - low or 1)
        paths = np.clip(paths, low - 100 * reach, high + 100 * reach)
        fan(ax, x, paths, levels)
        ax.plot(x, paths[:_PATHS].T, color=COLORS[0], linewidth=0.4, alpha=0.7)
        draw_history(ax, table, column, slice(None))
        bottom, top = ax.get_ylim()
        ax.set_ylim(max(bottom, low - reach), min(top, high + reach))
        ax.set_title(f"Prior paths of {literal(name)}")
    axes[0].legend(fontsize="small", loc="upper left")
    roots, radius = (
        result.roots[: 1 + 4000 // max(1, result.roots.shape[1])],
        result.dynamics.draws["persistence"],
    )
    edge = max(1.1, float(radius.quantile(0.95)))
    unit_circle(axes[-2], roots.ravel(), size=5, alpha=0.4)
    axes[-2].set(xlim=(-edge, edge), ylim=(-edge, edge))
    axes[-1].hist(radius, bins=40, range=(0, edge))
    axes[-1].axvline(1, color=INK, linewidth=0.8)
    axes[-1].set(
        title=f"Stationary: {result.prob_stationary:.1%}", xlabel="largest modulus", yticks=[]
    )
    return figure
