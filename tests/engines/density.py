"""Check that the sampler's density is the readable PyMC model's, in other coordinates."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from scipy.optimize import least_squares

from bayests.engines.nuts import Target
from bayests.models.groups import EXTRAS
from bayests.models.pymc_model import build_model


def _flat(weights, cov, extras):
    root = np.linalg.cholesky(cov)
    return np.concatenate(
        [weights.ravel(), root[np.tril_indices(len(cov))], *map(np.ravel, extras)]
    )


def _jacobian(function, point, step=1e-5):
    steps = step * np.eye(len(point))
    return np.transpose([(function(point + h) - function(point - h)) / (2 * step) for h in steps])


def _log_volume(jacobian):
    return np.log(np.abs(np.diagonal(np.linalg.qr(jacobian, mode="r")))).sum()


def interpreted(target, gradient=False):
    """The graph, uncompiled: from `z` to the log density, its gradient if asked, and the report."""
    inputs, logp, parts = target.graph()
    slopes = [pytensor.grad(logp, inputs[0])] if gradient else []
    outputs = [logp, *slopes, pt.concatenate([each.ravel() for each in parts])]
    function = pytensor.function(inputs, outputs, mode="FAST_COMPILE", on_unused_input="ignore")
    return lambda z: function(z, *target.numbers.values())


def density_gaps(problem, points=3, safer=False):
    """At random points, the two log densities' difference, each as a density of the parameters.

    Both Jacobians come from finite differences. Nothing is compiled, so this is quick. It suits
    models whose reported parameters determine all the unknowns.
    """
    target = Target.of(problem.prior, problem.design, problem.student_t, problem.samples_gaps)
    fast = interpreted(target.safer if safer else target)
    names = [name for name in EXTRAS if name in dict(target.extras)]

    def fast_parameters(z):
        draws = target.draws(fast(z)[-1][None, None])
        return _flat(draws.weights[0], draws.cov[0], [draws.extras[name] for name in names])

    model, schema = build_model(problem), problem.schema
    blocks = [name for name in ("intercept", "beta", "coefs") if name in model.named_vars]
    noise = model["sigma"].reshape((1, 1)) ** 2 if schema.univariate else model["cov"]
    outputs = [*(schema.as_rows(name, model[name]) for name in blocks), noise]
    outputs = model.replace_rvs_by_values(outputs + [model[name] for name in names])
    plain, plain_logp = (
        pytensor.function(model.value_vars, each, mode="FAST_COMPILE", on_unused_input="ignore")
        for each in (outputs, model.logp())
    )
    with pytensor.config.change_flags(mode="FAST_COMPILE"):
        start = model.initial_point()
    start = [start[value.name] for value in model.value_vars]
    edges = np.cumsum([value.size for value in start])[:-1]

    def split(u):
        return [
            part.reshape(like.shape) for part, like in zip(np.split(u, edges), start, strict=True)
        ]

    def plain_parameters(u):
        values = plain(*split(u))
        return _flat(
            np.vstack(values[: len(blocks)]), values[len(blocks)], values[len(blocks) + 1 :]
        )

    rng, gaps, u = np.random.default_rng(0), [], np.concatenate([value.ravel() for value in start])
    for _ in range(points):
        z = rng.standard_normal(target.size)
        wanted = fast_parameters(z)
        u = least_squares(
            lambda u, wanted=wanted: plain_parameters(u) - wanted,
            u,
            xtol=1e-13,
            ftol=None,
            gtol=1e-13,
        ).x
        np.testing.assert_allclose(plain_parameters(u), wanted, atol=1e-8)
        ours = fast(z)[0] - _log_volume(_jacobian(fast_parameters, z))
        theirs = plain_logp(*split(u)) - _log_volume(_jacobian(plain_parameters, u))
        gaps.append(ours - theirs)
    return np.array(gaps)
