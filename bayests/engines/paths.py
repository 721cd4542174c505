"""Posterior-predictive paths: the gaps in the data and the steps after it."""

from typing import NamedTuple

import numpy as np

from bayests.data.calendar import show
from bayests.data.unknowns import Unknowns
from bayests.engines.draws import Draws
from bayests.errors import DataError, ModelError
from bayests.maths.arrays import Array, Mask
from bayests.maths.recursion import recurse, recurse_from


class Conditions(NamedTuple):
    """Future levels (steps, n) to condition on, NaN where free, and their sds (0 for exact)."""

    levels: Array
    sd: Array


def forecast(
    draws: Draws, ahead: Array, rng: np.random.Generator, given: Conditions | None = None
) -> Array:
    """(size, steps, n) joint paths in the data's own units.

    `ahead` is `design.fixed_ahead(steps)`. The paths start after the table's last row and condition
    on all that was observed.
    """
    unknowns = Unknowns(draws.design)
    levels = _extend(draws, unknowns, _last_clean_row(unknowns), ahead, given, rng)[1]
    return draws.design.transform.to_units(levels[:, levels.shape[1] - len(ahead) :])


def impute(draws: Draws, rng: np.random.Generator) -> tuple[Mask, Array]:
    """Which cells of the table are gaps, and draws (size, gaps) of their levels."""
    design = draws.design
    unknowns = Unknowns(design)
    inner, blank = _extend(draws, unknowns, 0, np.empty((0, design.fixed)), None, rng)
    mask = np.ones(design.levels.shape, dtype=bool)
    mask[: unknowns.end] = unknowns.mask
    return mask[design.pad :], np.hstack(
        [inner, blank.reshape(len(draws), -1 if blank.size else 0)]
    )


def _last_clean_row(unknowns: Unknowns) -> int:
    """The start of the last `depth` complete rows, beyond which the past no longer matters."""
    depth, end = unknowns.design.depth, unknowns.end
    if not unknowns.design.has_gaps:
        return end - depth
    edges = np.concatenate([[-1], np.flatnonzero(unknowns.mask.any(axis=1)), [end]])
    clean = edges[1:][np.diff(edges) > depth]
    return int(clean[-1]) - depth if len(clean) else 0


def _extend(
    draws: Draws,
    unknowns: Unknowns,
    first: int,
    ahead: Array,
    given: Conditions | None,
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    """Draw the gaps from row `first` of the levels on, and every row after the last observed."""
    design, end = draws.design, unknowns.end
    coefs = design.transform.level_coefs(draws.coefs)
    blank = _blank_rows(unknowns)
    fixed, scale = np.vstack([blank, ahead]), np.ones(len(blank) + len(ahead))
    scale[: len(blank)] = design.scale_at(unknowns.blank_rows)
    # Conditioning is needed up to the last condition. From there on, the recursion suffices.
    held, sd = _held_rows(draws, given, len(blank))
    free = np.isnan(held)
    past = unknowns.guess[first:] if design.has_gaps else design.levels[first:]
    values = np.vstack([past, np.where(free, design.bridged.levels[end - 1], held)])
    inner = unknowns.mask[first:] if design.has_gaps else np.zeros(past.shape, dtype=bool)
    mask, count = np.vstack([inner, free | (sd > 0)]), int(inner.sum())

    if not mask.any():
        drawn = np.empty((len(draws), 0))
    elif "missing" in draws.extras and given is None:
        drawn = draws.extras["missing"][:, int(unknowns.mask.sum()) - count :]
    else:
        from bayests.maths.conditioning import draw_unknowns

        rows = np.maximum(np.arange(first, end) - design.pad, 0)
        regressors = np.vstack([np.nan_to_num(design.fixed_at(rows)), fixed[: len(held)]])
        precision = np.concatenate([unknowns.row_precision[first:], scale[: len(held)] ** -2.0])
        reading = np.where(free, np.inf, sd)[mask[len(past) :]] ** -2.0
        own = np.concatenate(
            [unknowns.own_precision[len(unknowns.own_precision) - count :], reading]
        )
        noise = rng.standard_normal((len(draws), len(own)))
        drawn = draw_unknowns(
            coefs, draws.root, draws.loadings, regressors, values, mask, precision, own, noise
        )

    start = len(past) - design.depth
    inputs = draws.shocks(len(fixed) - len(held), rng)
    if len(blank):
        inputs *= scale[len(held) :, None]
    inputs += draws.drift(fixed[len(held) :])
    if not mask.any() and not len(held):
        return drawn, recurse_from(coefs, values[start:], inputs)
    recent = np.repeat(values[None, start:], len(draws), axis=0)
    recent[:, mask[start:]] = drawn[:, int(mask[:start].sum()) :]
    rest = recurse(coefs, recent[:, len(held) :], inputs)
    return drawn[:, :count], np.hstack([recent[:, design.depth :], rest]) if len(held) else rest


def _held_rows(draws: Draws, given: Conditions | None, blank: int) -> Conditions:
    """The conditions from the first of the `blank` last rows up to the last given value."""
    if given is None:
        return Conditions(*np.empty((2, 0, draws.design.n)))
    if draws.nu is not None:
        raise ModelError(
            'Scenarios need Gaussian shocks. Fit with innovations="normal" to use given.'
        )
    last = np.flatnonzero(~np.isnan(given.levels).all(axis=1)).max(initial=-1) + 1
    return Conditions(
        *(np.pad(each[:last], ((blank, 0), (0, 0)), constant_values=np.nan) for each in given)
    )


def _blank_rows(unknowns: Unknowns) -> Array:
    """The terms and regressors at the table's last rows, where no series has a value."""
    design, rows = unknowns.design, unknowns.blank_rows
    fixed = design.fixed_at(rows)
    for row, column in np.argwhere(np.isnan(fixed))[:1]:
        raise DataError(
            f"The regressor {design.fixed_names[column]!r} has no value at "
            f"{show(design.table.index[rows[row]])}. Fill it in, or drop the empty last rows."
        )
    return fixed
