"""Independent priors from any PyMC family, with LKJ correlations."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bayests.data.design import Design
from bayests.maths.arrays import Array
from bayests.maths.conjugate import invert_upper
from bayests.priors import charts
from bayests.priors.base import Bound, Form, Layout, Piece, Prior, Tensor
from bayests.priors.distribution import BOUNDED, LOCATION_SCALE, Dist, check_dist
from bayests.priors.likeness import KERNELS, Likeness
from bayests.priors.noise import Noise, build_noise, check_noise, times_whitener
from bayests.priors.operations import inverse, log_diagonal, uncentre
from bayests.priors.scales import Scales
from bayests.priors.settings import as_rows, parts


@dataclass(frozen=True, repr=False)
class Independent(Prior):
    """Independent priors, in the data's units. Each that is left out is weak and scaled to them.

    Parameters
    ----------
    coefs : Dist, optional
        For the lag coefficients. Default: normal around 0, with sd 1 for a series' own lags and
        the ratio of the two series' residual sds for another's.
    intercept : Dist, optional
        Default: normal, around the value that passes the regression through the data's means.
    sigma : Dist, optional
        For the sd of each series' shocks. Default: half-normal, with twice the series' sd.
    beta : Dist, optional
        For trend, seasons and exogenous regressors.
    eta : float
        The LKJ parameter of the shocks' correlations in a VAR. 1 is uniform.
    """

    coefs: Dist | None = None
    intercept: Dist | None = None
    sigma: Dist | None = None
    beta: Dist | None = None
    eta: float = 2.0

    def __post_init__(self) -> None:
        check_noise(self)
        for name in ("coefs", "intercept", "beta"):
            check_dist(name, getattr(self, name))

    def bind(self, design: Design) -> Bound:
        scales, k = Scales.of(design), design.k
        mean, sd = np.zeros((k, design.n)), scales.absolute_sds.copy()
        shocks = np.sqrt(scales.shock_variances)
        sd[design.fixed :] = shocks / np.tile(shocks, len(design.lags))[:, None]
        centred = design.terms.has_intercept and self.intercept is None
        if design.terms.has_intercept:
            mean[0] = scales.means[k:]
        blocks, weak, is_given = [], sd.copy(), False
        for part, span in parts(design).items():
            if (dist := getattr(self, part)) is None:
                parameters = {"mu": mean[span].copy(), "sigma": sd[span].copy()}
                blocks.append(_Block(part, "Normal", parameters))
                continue
            parameters = {
                name: as_rows(f"{name} of {part}", value, part, design)
                for name, value in dist.parameters.items()
            }
            blocks.append(_Block(part, dist.family, parameters))
            if part == "intercept":
                weak[0] = sd[0] = np.abs(mean[0]) + np.abs(scales.means[:k]) @ sd
            if moments := blocks[-1].location_and_scale:
                (mean[span], sd[span]), is_given = moments, True
        offsets = scales.means[:k] * (np.arange(k) > 0) if centred else None
        noise = Noise.of(self.sigma, self.eta, scales)
        return _Bound(tuple(blocks), noise, offsets, mean, sd, weak, is_given)


class _Block(NamedTuple):
    """The prior of some rows of `B`, with parameters shaped like those rows."""

    part: str
    family: str
    parameters: dict[str, Array]

    @property
    def location_and_scale(self) -> tuple[Array | float, Array] | None:
        """Those of a family with a kernel, where its scale or precision is given."""
        if self.family not in KERNELS:
            return None
        location, scale = LOCATION_SCALE.get(self.family, ("mu", "sigma"))
        for name, power in ((scale, 1.0), ("tau", -0.5), ("lam", -0.5)):
            if name in self.parameters:
                return self.parameters.get(location, 0.0), self.parameters[name] ** power
        return None

    def kernel(self, x: Array) -> Array:
        """The log density at `x` scales from the location. Other families count as normal."""
        return KERNELS[self.family if self.location_and_scale else "Normal"](x, self.parameters)


@dataclass(frozen=True, eq=False)
class _Bound(Bound):
    """`offsets` holds the regressors' means if the intercept's prior is on the centred regression.

    `mean` and `sd` are a Gaussian likeness of the prior, from which the chart is fitted, and `weak`
    holds the default sds. `is_given` says whether the likeness has any of the user's numbers.
    """

    blocks: tuple[_Block, ...]
    noise: Noise
    offsets: Array | None
    mean: Array
    sd: Array
    weak: Array
    is_given: bool

    def declare(self, layout: Layout) -> tuple[Tensor, Tensor]:
        import pytensor.tensor as pt

        rows = [pt.zeros((0, layout.design.n))]
        spans, units = parts(layout.design), np.minimum(self.sd, self.weak)
        for part, family, parameters in self.blocks:
            name = "centred_intercept" if part == "intercept" and self.offsets is not None else part
            unit = units[spans[part]] if family in LOCATION_SCALE else None
            rows.append(layout.block(name, family, parameters, part, unit))
        weights = pt.concatenate(rows)
        if self.offsets is not None:
            weights = weights[0].inc(-self.offsets @ weights)
        return weights, self.noise.declare(layout)

    def form(self, design: Design) -> Form:
        k, count, blocks = design.k, len(design.rows), self._merged()
        rough = count < 1.5 * k or any(block.family not in LOCATION_SCALE for block in blocks)
        offsets = np.zeros(k + design.n)
        if self.offsets is not None:
            offsets[:k] = self.offsets
        factor = design.factor - np.outer(design.factor[:, 0], offsets)
        findings: tuple[str, ...] = ()
        if self.is_given:
            (sd, cov, *_), findings = self._likeness(design).main_mode(factor, count, self.noise)
        else:
            sd = self.sd
            cov = charts.fit_noise(factor, count, self.mean, sd, self.noise.variances)

        chart, spread = charts.gaussian_numbers(factor, self.mean, sd, cov)
        numbers: dict[str, Any] = dict(chart)
        noise, noise_size = self.noise.numbers(cov, count)
        numbers |= noise | {"offsets": offsets, "sd": spread}
        may_follow = "right" in numbers and not rough and self.noise.family not in BOUNDED
        if may_follow and np.mean((spread / sd) ** 2) < 0.1:
            # Where data outweigh the prior, the spread of `B` follows the noise.
            numbers["right"] = numbers["right"] @ invert_upper(np.linalg.cholesky(cov).T)
            numbers["followers"] = np.full(design.n, float(k))
        for place, block in enumerate(blocks):
            numbers |= {f"{name}_of_{place}": value for name, value in block.parameters.items()}
        spans = parts(design)
        numbers["edges"] = np.array([*(spans[block.part].start for block in blocks), k])
        options = tuple((block.family, tuple(block.parameters)) for block in blocks)
        size = self.mean.size + noise_size
        return Form(
            _build, (options, self.noise.option), numbers, size, rough=rough, findings=findings
        )

    def _likeness(self, design: Design) -> Likeness:
        def kernel(x: Array) -> Array:
            return np.vstack([block.kernel(x[parts(design)[block.part]]) for block in self.blocks])

        return Likeness(self.mean, self.sd, self.sd + self.weak + np.abs(self.mean), kernel)

    def _merged(self) -> list[_Block]:
        """Neighbouring blocks of one family as one variable, which is faster to evaluate."""
        merged: list[_Block] = []
        for block in self.blocks:
            last = merged[-1] if merged else None
            if last and (last.family, set(last.parameters)) == (
                block.family,
                set(block.parameters),
            ):
                joined = {
                    name: np.vstack([value, block.parameters[name]])
                    for name, value in last.parameters.items()
                }
                merged[-1] = last._replace(parameters=joined)
            else:
                merged.append(block)
        return merged


def _build(
    numbers: charts.Inputs,
    z: Tensor,
    blocks: tuple[tuple[str, tuple[str, ...]], ...],
    noise: tuple[str, tuple[str, ...]],
) -> Piece:
    import pymc as pm
    import pytensor.tensor as pt

    whitener, values, log_jacobian = build_noise(numbers, z, noise)
    if not blocks:
        return Piece(whitener, values, log_jacobian)
    centre, edges = numbers["centre"], numbers["edges"]
    distance = charts.gaussian(numbers, z[-centre.size :])
    if "followers" in numbers:
        distance @= inverse(values[whitener])
        log_jacobian -= log_diagonal(numbers["followers"], values[whitener])
    rows = []
    for place, (family, names) in enumerate(blocks):
        span = slice(edges[place], edges[place + 1]) if len(blocks) > 1 else slice(None)
        parameters = {name: numbers[f"{name}_of_{place}"] for name in names}
        shape = {} if names else {"shape": centre[span].shape}
        variable = getattr(pm, family)(f"rows_{place}", **parameters, **shape)
        values[variable] = charts.unconstrained(
            variable, centre[span], distance[span], numbers["sd"][span]
        )
        rows.append(variable)
    unscaled = uncentre(pt.concatenate(rows), numbers["offsets"])
    return Piece(times_whitener(unscaled, whitener), values, log_jacobian)
