"""The likelihood inside the sampler's PyMC model.

Gaussian shocks need only the QR factor of the complete rows, so a gradient costs the same at any
number of rows. Student-t shocks, and rows that a sampled gap touches, enter one by one.
"""

from typing import Any

import numpy as np

from bayests.data.design import Design
from bayests.data.unknowns import Unknowns
from bayests.priors.base import Piece, Tensor
from bayests.priors.charts import Inputs
from bayests.priors.operations import log_diagonal, squares, tails
from bayests.priors.scales import Scales

#: The Gamma prior of Student-t's degrees of freedom above 2 (shape, rate): Juárez and Steel 2010.
NU_PRIOR = (2.0, 0.1)


def likelihood_numbers(design: Design, student_t: bool, gaps: bool) -> dict[str, Any]:
    """The numbers for `add_likelihood`. Which are present decides what it builds."""
    rows = design.weighted(design.rows) if student_t else design.factor
    numbers: dict[str, Any] = {"rows": rows, "counts": np.full(design.n, float(len(design.rows)))}
    if student_t:
        numbers["width"] = float(design.n)
    if gaps:
        unknowns, broken = Unknowns(design), design.broken_rows
        known, plus, minus = unknowns.linear_form(broken)
        numbers["counts"] += len(broken)
        numbers |= {
            "known": known,
            "plus": plus,
            "minus": minus,
            "row_scale": design.scale_at(broken),
            "guess": unknowns.guess[unknowns.mask],
            "guess_sd": np.sqrt(Scales.of(design).shock_variances)[np.nonzero(unknowns.mask)[1]],
            "own_precision": unknowns.own_precision,
        }
    return numbers


def declare_nu() -> Tensor:
    """Declare Student-t's degrees of freedom, less the 2 that keep the variance finite."""
    import pymc as pm

    return pm.Gamma("nu_minus_2", *NU_PRIOR)


def declare_missing(guess: Tensor, precision: Tensor, **keywords: Any) -> Tensor:
    """Declare the unknown levels. Only those whose row has no equation need a prior."""
    import pymc as pm

    missing = pm.Flat("missing", **keywords)
    pm.Potential("missing_prior", -0.5 * (precision * (missing - guess) ** 2).sum())
    return missing


def fill(missing: Tensor, known: Tensor, plus: Tensor, minus: Tensor) -> Tensor:
    """`[X Y]` at the rows that gaps touch, from `Unknowns.linear_form`."""
    import pytensor.tensor as pt

    padded = pt.concatenate([pt.zeros(1), missing])
    return known + padded[plus] - padded[minus]


def add_likelihood(numbers: Inputs, z: Tensor, piece: Piece) -> Piece:
    """Add the likelihood to the model, and its unknowns, `nu` and `missing`, to `piece`."""
    import pymc as pm
    import pytensor.tensor as pt

    values, extras, stacked = dict(piece.values), list(piece.extras), piece.stacked
    student_t, blocks = "width" in numbers, [numbers["rows"] @ stacked]
    if student_t:
        excess = declare_nu()
        values[excess] = np.log(8.0) + 0.6 * z[0]
        extras.append(nu := 2 + excess)
    if "guess" in numbers:
        guess = numbers["guess"]
        missing = declare_missing(guess, numbers["own_precision"], shape=guess.shape)
        values[missing] = guess + numbers["guess_sd"] * z[int(student_t) :]
        extras.append(missing)
        broken = fill(missing, numbers["known"], numbers["plus"], numbers["minus"])
        blocks.append(broken / numbers["row_scale"][:, None] @ stacked)
    density = log_diagonal(numbers["counts"], stacked)
    if student_t:
        n = numbers["width"]
        per_row = pt.gammaln((nu + n) / 2) - pt.gammaln(nu / 2) - n / 2 * pt.log(nu)
        density += numbers["counts"][0] * per_row
        misfit = (nu + n) * sum(tails(shocks, nu) for shocks in blocks)
    else:
        misfit = sum(map(squares, blocks))
    pm.Potential("likelihood", density - 0.5 * misfit)
    return piece._replace(values=values, extras=tuple(extras))
