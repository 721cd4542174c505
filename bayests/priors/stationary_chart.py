"""The `Stationary` prior in the sampler's coordinates.

Partial autocorrelations make poor coordinates near a unit root, where the posterior bends into a
funnel. One series is therefore charted by its coefficients, which are folded into the stationary
region only near its edge. That fold has poles near seasonal unit roots, so the partial
autocorrelations remain as the safer chart. Several series take their first lag from a Cayley
transform.
"""

from typing import Any

import numpy as np

from bayests.data.design import Design
from bayests.maths.arrays import Array
from bayests.maths.cayley import first_lag, first_lag_adjoint, halves, halves_adjoint
from bayests.maths.conjugate import invert_upper, triangle
from bayests.maths.lattice import (
    lattice,
    lattice_adjoint,
    sample_angles,
    step_down,
    step_down_adjoint,
)
from bayests.maths.long_run import long_run, long_run_adjoint
from bayests.priors.base import Form, Piece, Tensor
from bayests.priors.charts import Inputs
from bayests.priors.noise import Noise, build_noise
from bayests.priors.operations import log_diagonal

#: The angle of a partial correlation (0.96) past which a VAR's posterior is far from Gaussian.
_PERSISTENT = 2.0


def forward_errors(angles: Tensor, start: Tensor) -> Tensor:
    """`maths.lattice.lattice` as a PyTensor operation."""
    from bayests.priors.kernel import Kernel

    return Kernel(lattice, (3, 5), lattice_adjoint).on(angles, start)[0]


def stationary_form(
    design: Design, noise: Noise, shapes: Array, mean: Array, mean_sd: Array, windows: Array | None
) -> Form:
    """The form of a bound `Stationary`. `windows` are the first rows, if modelled."""
    n, p, count, fixed = design.n, design.order, len(design.rows), design.fixed
    # The lattice takes `y[t]` before its lags, and the design has it after them.
    factor = design.factor[:, np.roll(np.arange(fixed, design.k + n), n)]
    # One row of white noise keeps the moments of short or collinear data positive definite.
    white = np.diag(np.tile(np.sqrt(noise.variances), p + 1))
    moments = triangle(factor[fixed:], white) / np.sqrt(count + 1)
    regression = triangle(np.roll(moments, -n, axis=1))
    angles = sample_angles(regression, n)
    numbers: dict[str, Any]
    numbers, offset = noise.numbers(regression[-n:, -n:].T @ regression[-n:, -n:], count)

    modelled, root_count = float(windows is not None), design.factor[0, 0]
    rows = np.zeros((p + 1, (p + 1) * n))
    rows[:p], rows[p] = (
        0 if windows is None else windows,
        factor[0] - root_count * np.tile(mean, p + 1),
    )
    # A partial correlation at lag l shrinks the variance of l of the first rows.
    powers = 2 * shapes + modelled * np.arange(1, p + 1)[:, None, None]
    size = offset + p * n * n + fixed * n
    shift, mix, own = np.zeros(size), np.eye(size), slice(offset, offset + p * n * n)
    first = np.eye(n, (p + 1) * n)
    shift[own], mix[own, own] = angles.ravel(), np.diag((count + powers.ravel()) ** -0.5)
    safer = {}
    if n == 1 and p:
        safer = {"shift": shift.copy(), "mix": mix.copy(), "softness": np.empty(0)}
        last = lattice(angles, np.stack([first, first]))[0][-1, 0]
        shift[own] = -last[1:] / last[0]
        mix[own, own] = invert_upper(regression[:p, :p]) * regression[p, p] / np.sqrt(count + 1)
        towards = mix[own, own].sum(axis=0)
        numbers["fold"] = mix[own, own] @ towards / np.linalg.norm(towards)
        numbers["softness"] = 1 / np.cosh(angles.ravel()) / np.sqrt(count + 1)
    elif p:
        numbers |= _first_lag_numbers(moments, angles[1:], count + 1)
        numbers["power"] = np.array([powers[0, 0, -1] + 2 * (n - 1)])
        numbers["identities"] = np.stack([np.eye(n)] * 2)
        lead = slice(offset, offset + n * n)
        shift[lead], mix[lead, lead] = 0, np.eye(n * n)
        powers[0] = 0
    numbers |= {
        "shift": shift,
        "mix": mix,
        "edges": np.array([own.start, own.stop]),
        "start": np.stack([first, first]),
        "angle_powers": powers.ravel(),
        "first_rows": np.full(n, modelled * p),
        "windows": rows,
        "loads": np.append(np.full(p, modelled), root_count),
        "prior": np.stack([mean, mean_sd**-2.0]),
    }
    extras = (("long_run_mean", (n,)),) * fixed
    rough = count < 3 * design.k or (n > 1 and bool(np.any(np.abs(angles) > _PERSISTENT)))
    return Form(_build, (noise.option,), numbers, size, extras, rough, safer)


def _first_lag_numbers(moments: Array, later: Array, count: int) -> dict[str, Array]:
    """The numbers for `maths.cayley`, centred on the sample. `later` holds its other angles."""
    n = later.shape[1]
    (now, root), (before, other) = (np.linalg.qr(moments[:, i : i + n]) for i in (0, n))
    level = root.T * np.sign(np.diagonal(root))
    explained = root.T @ now.T @ before * np.sign(np.diagonal(other))
    # `G` is `total total'`, and `N` is `pencil`.
    total = (level + explained) / 2
    pencil = (level - explained) @ total.T / 2
    spread = np.linalg.cholesky(2 * (pencil + pencil.T))
    # In this basis `S` is the identity and `G` is diagonal, with the least persistent axis first.
    axes, lengths, _ = np.linalg.svd(np.linalg.solve(spread, total))
    axes, lengths = axes[:, ::-1], lengths[::-1]
    dual = spread @ axes
    basis = np.linalg.inv(dual).T
    modes = np.sqrt(2 + count / (1 + 2 * lengths**2))
    skew, gain = basis.T @ (pencil - pencil.T) @ basis / 2, 1 / (lengths**2 + 1 / 4)
    # What the shocks make of a constant in the forward errors, and in the backward ones.
    ahead, back = (
        lattice(later, np.multiply.outer(side, np.eye(n, len(moments))))[0][-1]
        .reshape(n, -1, n)
        .sum(axis=1)
        @ axes
        for side in np.eye(2)
    )
    fixed, turned = (ahead + back) / 2, 2 * (ahead - back) * (1 - gain / 4)
    reach = np.sqrt(count) * basis.T @ level
    aim = (fixed + turned @ skew) * gain @ reach
    scale = np.tri(n) / (lengths * modes)[:, None]
    typical = count * np.add.outer(gain, gain)[np.tril_indices(n, -1)]
    return {
        "guide": np.stack([np.diag(modes), scale, fixed, turned, reach, aim]),
        "vague": typical / 100**2,
        "bases": np.stack([basis, dual]),
    }


def _build(numbers: Inputs, z: Tensor, noise: tuple[str, tuple[str, ...]]) -> Piece:
    import pymc as pm
    import pytensor.tensor as pt

    from bayests.priors.kernel import Kernel

    z = numbers["shift"] + numbers["mix"] @ z
    whitener, values, log_jacobian = build_noise(numbers, z, noise)
    edges, start = numbers["edges"], numbers["start"]
    flat, n = z[edges[0] : edges[1]], start.shape[1]
    density = log_diagonal(numbers["first_rows"], whitener)
    if "softness" in numbers:
        folded, *_ = Kernel(step_down, (1, 2, 2), step_down_adjoint, 1).on(
            flat, numbers["softness"], numbers["fold"]
        )
        flat, density = folded[:-1], density + folded[-1]
        errors = forward_errors(flat[:, None, None], start)
        errors *= whitener / errors[-1, 0, 0]
    elif "guide" in numbers:
        free = flat.reshape((-1, n, n))
        both, of_both, *_ = Kernel(halves, (3, 1, 3, 2, 2), halves_adjoint, 1, 2).on(
            free[0].ravel(), numbers["guide"], numbers["vague"], numbers["power"]
        )
        lead = forward_errors(free[1:], numbers["identities"])[-1]
        begun, of_first, _ = Kernel(first_lag, (3, 1, 3), first_lag_adjoint, 3, 2).on(
            both, lead, whitener, numbers["bases"], numbers["power"], start[0]
        )
        errors = pt.concatenate([begun[:1], forward_errors(free[1:], begun[1:])])
        density += of_both[0] + of_first[0]
    else:
        errors = whitener.T[None]
    # Beta priors on the partial correlations are powers of the angles' cosh.
    density += (numbers["angle_powers"] * (flat - pt.softplus(2 * flat))).sum()
    stacked, of_mean, mean, *_ = Kernel(long_run, (2, 1, 1, 2, 2), long_run_adjoint, 2, 2).on(
        errors, z[edges[1] :], numbers["windows"], numbers["loads"], numbers["prior"]
    )
    pm.Potential("stationary", density + of_mean[0])
    return Piece(stacked, values, log_jacobian, (mean,))
