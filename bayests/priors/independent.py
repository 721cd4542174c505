"""Independent priors from any PyMC family, with LKJ correlations."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bayests.data.design import Design
from bayests.maths.arrays import Array
from bayests.maths.conjugate import invert_upper
from bayests.priors import charts
from bayests.priors.base import Bound, Form, Layout, Piece, Prior, Tensor
from bayests.priors.distribution import LOCATION_SCALE, Dist, check_dist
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
        blocks = []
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
                sd[0] = np.abs(mean[0]) + np.abs(scales.means[:k]) @ sd
            location, scale = LOCATION_SCALE.get(dist.family, ("", ""))
            if scale in parameters:
                mean[span], sd[span] = parameters.get(location, 0), parameters[scale]
        offsets = scales.means[:k] * (np.arange(k) > 0) if centred else None
        return _Bound(tuple(blocks), Noise.of(self.sigma, self.eta, scales), offsets, mean, sd)


class _Block(NamedTuple):
    """The prior of some rows of `B`, with parameters shaped like those rows."""

    part: str
    family: str
    parameters: dict[str, Array]


@dataclass(frozen=True, eq=False)
class _Bound(Bound):
    """`offsets` holds the regressors' means if the intercept's prior is on the centred regression.

    `mean` and `sd` are a Gaussian likeness of the prior, from which the chart is fitted.
    """

    blocks: tuple[_Block, ...]
    noise: Noise
    offsets: Array | None
    mean: Array
    sd: Array

    def declare(self, layout: Layout) -> tuple[Tensor, Tensor]:
        import pytensor.tensor as pt

        rows = [pt.zeros((0, layout.design.n))]
        for part, family, parameters in self.blocks:
            centred = part == "intercept" and self.offsets is not None
            rows.append(
                layout.block("centred_intercept" if centred else part, family, parameters, part)
            )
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
        cov = charts.fit_noise(factor, count, self.mean, self.sd, self.noise.variances)

        chart, spread = charts.gaussian_numbers(factor, self.mean, self.sd, cov)
        numbers: dict[str, Any] = dict(chart)
        noise, noise_size = self.noise.numbers(cov, count)
        numbers |= noise | {"offsets": offsets, "sd": spread}
        if "right" in numbers and not rough and np.mean((spread / self.sd) ** 2) < 0.1:
            # Where data outweigh the prior, the spread of `B` follows the noise.
            numbers["right"] = numbers["right"] @ invert_upper(np.linalg.cholesky(cov).T)
            numbers["followers"] = np.full(design.n, float(k))
        for place, block in enumerate(blocks):
            numbers |= {f"{name}_of_{place}": value for name, value in block.parameters.items()}
        spans = parts(design)
        numbers["edges"] = np.array([*(spans[block.part].start for block in blocks), k])
        options = tuple((block.family, tuple(block.parameters)) for block in blocks)
        size = self.mean.size + noise_size
        return Form(_build, (options, self.noise.option), numbers, size, rough=rough)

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
