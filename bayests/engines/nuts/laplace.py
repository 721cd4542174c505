"""Refit a chart's linear part to the mode and curvature of the compiled density."""

from dataclasses import replace
from typing import Any

import numpy as np

from bayests.engines.nuts.compiler import evaluate
from bayests.engines.nuts.target import Target
from bayests.maths.arrays import Array

_STEP = 1e-3
#: The least curvature that is believed: no direction is stretched more than tenfold.
_FLATTEST = 0.01


def recentred(target: Target) -> Target:
    """The same posterior, with a Laplace approximation of the prior's coordinates made standard.

    It serves the forms that begin with `z = numbers["shift"] + numbers["mix"] @ z`, and the targets
    that do the same to all their coordinates with "outer_shift" and "outer_mix".
    """
    scope = "outer_" if "outer_mix" in target.numbers else ""
    if f"{scope}mix" not in target.numbers:
        return target
    from scipy.optimize import minimize

    shift, mix = target.numbers[f"{scope}shift"], target.numbers[f"{scope}mix"]
    size = len(shift)
    others = np.zeros(target.size - size)

    def loss(z: Array) -> tuple[float, Array]:
        density, gradient, _ = evaluate(target, np.concatenate([z, others]))
        return -density if np.isfinite(density) else np.inf, -gradient[:size]

    options: Any = {"gtol": 0.02, "maxcor": 30, "maxiter": 500}
    mode = minimize(loss, np.zeros(size), jac=True, method="L-BFGS-B", options=options).x
    slope = loss(mode)[1]
    curvature = np.array([loss(mode + step)[1] - slope for step in _STEP * np.eye(size)]) / _STEP
    if not np.isfinite(curvature).all():
        return target
    values, axes = np.linalg.eigh((curvature + curvature.T) / 2)
    root = axes / np.sqrt(np.maximum(np.abs(values), _FLATTEST)) @ axes.T
    moved = {f"{scope}shift": shift + mix @ mode, f"{scope}mix": mix @ root}
    return replace(target, numbers=target.numbers | moved)
