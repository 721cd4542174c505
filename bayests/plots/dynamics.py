"""Figures of roots, modes and autocorrelations."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bayests.maths.arrays import Array
from bayests.maths.dynamics import UNIT_TOLERANCE, Complex
from bayests.maths.moments import own
from bayests.models.dynamics import Dynamics
from bayests.models.forecast import check_levels
from bayests.models.modes import Modes
from bayests.models.process import Process
from bayests.models.schema import Names
from bayests.models.shocks import scaled_names
from bayests.plots.canvas import (
    COLORS,
    INK,
    MUTED,
    fan,
    literal,
    panels,
    series_positions,
    whole_ticks,
)
from bayests.plots.legends import Styles, legend_of_labels, legend_of_styles, styles

_STEPS = 40
_SHOWN_ROOTS = 20_000
_SHOWN = len(COLORS)


def unit_circle(ax: Axes, roots: Complex, size: float = 40, alpha: float = 1) -> None:
    """Draw `roots` in the complex plane, in another colour on and outside the unit circle."""
    turn = np.linspace(0, 2 * np.pi, 361)
    ax.plot(np.cos(turn), np.sin(turn), color=INK, linewidth=0.8)
    ax.axhline(0, color=MUTED, linewidth=0.5)
    ax.axvline(0, color=MUTED, linewidth=0.5)
    inside = abs(roots) < 1 - UNIT_TOLERANCE
    for chosen, color in ((roots[inside], COLORS[0]), (roots[~inside], COLORS[1])):
        ax.scatter(chosen.real, chosen.imag, size, color=color, alpha=alpha, lw=0, rasterized=True)
    ax.set(aspect="equal", title="Roots and the unit circle", xlabel="real", ylabel="imaginary")


def _histogram(ax: Axes, values: Array, low: float, high: float) -> None:
    # The margin leaves room for the bins where all draws agree, as unit and seasonal roots do.
    ax.hist(values, bins=40, range=(low - 0.005, high + 0.005), histtype="stepfilled")
    ax.locator_params(axis="x", nbins=5)
    ax.set_yticks([])


def _periods(ax: Axes, periods: Array, most: float) -> None:
    """A histogram up to `most`, on a log axis if the periods are of very different lengths."""
    if most < 20 * periods.min():
        _histogram(ax, periods, periods.min(), most)
        return
    ax.hist(periods, np.geomspace(periods.min(), most, 41).tolist(), histtype="stepfilled")
    ax.set(xscale="log", yticks=[])
    ax.xaxis.set_major_formatter("{x:,g}")


def draw_persistence(ax: Axes, result: Dynamics, most: float = np.inf) -> None:
    """A histogram of the largest modulus of a root, up to `most`."""
    moduli = result.draws["persistence"].to_numpy()
    _histogram(ax, moduli, moduli.min(), min(moduli.max(), most))
    ax.axvline(1, color=INK, linewidth=0.8)
    ax.set(title=f"Stationary: {result.prob_stationary:.1%}", xlabel="largest modulus")


def plot_process(process: Process) -> Figure:
    """Roots and responses; for a stationary process, also its ACF and spectrum."""
    figure, axes = panels(4 if process.is_stationary else 2, columns=2, size=(4.8, 3.4))
    style, n = styles(process.names), len(process.names)
    # A season must show, however long it is.
    steps = max(_STEPS, 2 * process.order)
    unit_circle(axes[0], process.eigenvalues)
    _lines(
        axes[1], np.arange(steps + 1.0), own(process.irf(steps, "unit").reshape(-1, n, n)), style
    )
    axes[1].axhline(0, color=MUTED, linewidth=0.5)
    axes[1].set(title="Response to its own unit shock", xlabel="steps after the shock")
    if process.is_stationary:
        _lines(axes[2], np.arange(steps + 1.0), process.acf(steps).reshape(-1, n), style)
        axes[2].axhline(0, color=MUTED, linewidth=0.5)
        axes[2].set(title="Autocorrelation", xlabel="lag")
        frequencies = np.linspace(0, 0.5, 501)
        density = own(process.spectrum(frequencies).real.reshape(-1, n, n))
        _lines(axes[3], frequencies, density, style)
        axes[3].set(title="Spectral density", xlabel="cycles per step")
        if len(positive := density[density > 0]):
            # Without the margin, the rounding error of a flat spectrum would fill the panel.
            axes[3].set(yscale="log", ylim=(positive.min() / 1.5, positive.max() * 1.5))
    if n > 1:
        legend_of_styles(figure, style)
    return figure


def _lines(ax: Axes, x: Array, values: Array, style: Styles) -> None:
    for line, look in zip(values.T, style.values(), strict=True):
        ax.plot(x, line, **look)


def plot_modes(modes: Modes) -> Figure:
    """A panel per series, with the slowest modes and the sum of all."""
    figure, axes = panels(len(modes.names), sharex=True, size=(8, 2.8))
    count, steps = modes.paths.shape[:2]
    paths, x = modes.paths.reshape(count, steps, len(modes.names)), np.arange(1, steps + 1)
    marker = "o" if steps == 1 else None
    total = "sum" + f" of all {count} modes" * (count > _SHOWN)
    for series, ax in enumerate(axes):
        for root, path in zip(modes.eigenvalues[:_SHOWN], paths, strict=False):
            label = f"{root.real:.3g}" + (f" ± {root.imag:.3g}i" if root.imag else "")
            ax.plot(x, path[:, series], marker=marker, label=f"root {label}")
        ax.plot(
            x, paths[..., series].sum(axis=0), color=INK, linestyle=":", marker=marker, label=total
        )
        ax.set_title(f"{literal(modes.names[series])}, from its fixed point")
    axes[0].legend(frameon=False)
    axes[-1].set_xlabel("step")
    whole_ticks(axes[-1])
    return figure


def plot_dynamics(result: Dynamics, probs: Sequence[float], series: Names = None) -> Figure:
    """Roots, persistence and any cycle, then the implied ACF of `series`, which may be empty."""
    names, levels = result.sample.design.table.names, check_levels(probs).tolist()
    columns = series_positions(series, names) if series is None or len(series) else []
    if not result.stationary.any():
        columns = []
    periods = result.draws["cycle_period"].dropna("draw").to_numpy()
    first = 3 if len(periods) else 2
    count = first + len(columns)
    figure, axes = panels(count, columns=2 if count == 4 else 3, size=(4.2, 3.2))
    roots = result.roots[:: 1 + result.roots.size // _SHOWN_ROOTS]
    unit_circle(axes[0], roots.ravel(), size=4, alpha=float(np.clip(60 / len(roots), 0.08, 1)))
    draw_persistence(axes[1], result)
    if len(periods):
        # A root that is nearly real has an endless period, which would flatten the histogram.
        _periods(axes[2], periods, np.quantile(periods, 0.98))
        title = f"Cycle, in {len(periods) / len(result.sample):.0%} of draws"
        axes[2].set(title=title, xlabel="period in steps")
    scaled = scaled_names(result.sample.design.transform, names)
    for column, ax in zip(columns, axes[first:], strict=True):
        acf = result.acf.to_numpy().reshape(len(result.sample), -1, len(names))
        ax.axhline(0, color=MUTED, linewidth=0.5)
        fan(ax, np.arange(result.lags + 1), acf[result.stationary, :, column], levels)
        ax.set(title=f"Implied ACF of {literal(scaled[column])}", xlabel="lag")
        whole_ticks(ax)
    if columns:
        legend_of_labels(figure, f"Stationary draws: {result.stationary.sum():,}")
    return figure
