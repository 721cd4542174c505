"""The figure of `calibrate`."""

from matplotlib.figure import Figure

from bayests.plots.canvas import COLORS, INK, literal, panels
from bayests.plots.check import draw_uniformity
from bayests.workflow.checking.calibration import LEVEL, Calibration

_SHOWN = 12


def plot_calibration(result: Calibration) -> Figure:
    """A histogram of ranks for each quantity, with a coloured title where they are uneven."""
    table = result.table.sort_values("p_value", kind="stable").head(_SHOWN)
    figure, axes = panels(len(table), 4 if len(table) > 6 else 3, (3, 2.2))
    for ax, (name, row) in zip(axes, table.iterrows(), strict=True):
        draw_uniformity(ax, result.ranks[str(name)].to_numpy())
        failed = row["p_value"] < LEVEL
        title = literal(name) + f": {row['posterior']}" * failed
        ax.set_title(title, color=COLORS[1] if failed else INK, fontsize=10)
    figure.supxlabel("rank of the true value (band: 95% for each bar)", fontsize=10)
    return figure
