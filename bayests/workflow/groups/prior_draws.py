"""Draws from a problem's prior: from its own law where it has one, or else through PyMC."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import xarray as xr

from bayests import limits
from bayests.engines.draws import Draws
from bayests.errors import ModelError
from bayests.models.groups import EXTRAS
from bayests.models.problem import Problem
from bayests.models.schema import SAMPLE_DIMS

_IMPROPER = (
    "The prior {!r} is improper, so nothing can be drawn from it. Use a proper prior such as "
    "Minnesota()."
)


@contextmanager
def within_floats() -> Iterator[None]:
    """Refuse a prior whose draws overflow, or lose so many digits that a matrix is singular."""
    try:
        with np.errstate(over="raise", divide="raise", invalid="raise"):
            yield
    except (ArithmeticError, np.linalg.LinAlgError) as error:
        raise ModelError(
            "The prior is so vague that floating point cannot hold some of its draws, whose "
            "variance is near infinity or whose correlations are near 1. Fits are not affected. To "
            "draw from it, raise its shape, dof, eta, concentration, decay or slab_df."
        ) from error


def draw_prior(problem: Problem, size: int, rng: np.random.Generator) -> Draws:
    """`size` independent draws of the parameters. A `ModelError` says if there are none."""
    design, law = problem.design, problem.prior.law
    cells = size * design.n * (design.fixed + (design.order + 1) * design.n)
    limits.require_room(f"{size:,} draws from the prior", cells, "Use fewer draws.")
    if law is None and problem.prior.has_closed_form:
        raise ModelError(_IMPROPER.format(problem.model.prior))
    with within_floats():
        if law is None:
            draws = _through_pymc(problem, size, rng)
        else:
            draws = Draws(design, *law.draw(size, rng))
        if not (np.isfinite(draws.root).all() and np.isfinite(draws.weights).all()):
            raise OverflowError
    if problem.student_t:
        from bayests.engines.nuts.likelihood import NU_PRIOR

        draws.extras["nu"] = 2 + rng.gamma(NU_PRIOR[0], 1 / NU_PRIOR[1], size)
    return draws


def _through_pymc(problem: Problem, size: int, rng: np.random.Generator) -> Draws:
    import pymc as pm
    import pytensor

    from bayests.models.pymc_model import build_model

    model, schema = build_model(problem), problem.schema
    extras = tuple(name for name in EXTRAS if name not in ("missing", "nu"))
    wanted = ("intercept", "coefs", "beta", "sigma", "cov", *extras)
    names = [name for name in wanted if name in model.named_vars]
    try:
        # Compiling would take longer than these draws do. Inner loops would still call C++.
        with pytensor.config.change_flags(cxx=""):
            values = pm.draw([model[name] for name in names], size + 1, rng, mode="FAST_COMPILE")
    except NotImplementedError as error:
        raise ModelError(_IMPROPER.format(problem.model.prior)) from error
    variables = {
        name: ((*SAMPLE_DIMS, *schema.dims(name)), value[None, :size])
        for name, value in zip(names, values, strict=True)
    }
    return schema.draws(xr.Dataset(variables, schema.coords), extras)
