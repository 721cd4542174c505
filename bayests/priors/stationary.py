"""A prior under which every draw is stationary, through partial autocorrelations."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaln

from bayests.data.calendar import show
from bayests.data.design import Design
from bayests.errors import DataError, ModelError, require_choice
from bayests.maths.arrays import Array
from bayests.maths.moments import autocovariance, stretch_covariance
from bayests.priors.base import Bound, Form, Layout, Prior, Tensor
from bayests.priors.distribution import Dist
from bayests.priors.noise import Noise, check_noise
from bayests.priors.scales import SLOPE_SD, Scales
from bayests.priors.settings import Numbers, by_series, store, store_decay, store_numbers

#: The most coefficients, over all equations. The sampler's chart is a dense matrix of this order.
COEFFICIENTS = 1_000


@dataclass(frozen=True, repr=False)
class Stationary(Prior):
    """Stationary in every draw, with a prior on the long-run mean in place of the intercept.

    Stationary coefficients correspond one to one to partial autocorrelation matrices `P[l]` with
    singular values below 1 (Heaps, arXiv 2004.09455). These are independent, with the density
    `det(I - P P')**(concentration * l**decay - 1)`, which favours no order of the series.

    Parameters
    ----------
    concentration : float
        1 makes the first partial autocorrelation uniform. More draws it towards 0.
    decay : float
        How much more the later ones are drawn towards 0. With 0, all lags are alike.
    mean, mean_sd : number, array or dict by series, optional
        The normal prior of the long-run mean. Default: each series' mean, and 3 times its sd.
    sigma, eta
        The prior of the shocks, as in `Independent`.
    first_rows : "stationary" or "given"
        Whether the rows before the first equation are drawn from the stationary law, or are
        conditioned on, as under the other priors.
    """

    concentration: float = 1.0
    decay: float = 1.0
    mean: Numbers = None
    mean_sd: Numbers = None
    sigma: Dist | None = None
    eta: float = 2.0
    first_rows: str = "stationary"

    def __post_init__(self) -> None:
        store_numbers(self, "concentration", below=1e6)
        store_decay(self, most=4)
        store(self, "mean")
        store(self, "mean_sd", positive=True)
        check_noise(self)
        require_choice("first_rows", self.first_rows, ("stationary", "given"))

    def bind(self, design: Design) -> Bound:
        self._check(design)
        scales, k, n = Scales.of(design), design.k, design.n
        mean, sd = scales.means[k:], SLOPE_SD * scales.sds[k:]
        if self.mean is not None:
            mean = by_series("mean", self.mean, design)
        if self.mean_sd is not None:
            sd = by_series("mean_sd", self.mean_sd, design)
        lag, series, source = np.indices((design.order, n, n))
        # As with LKJ, the matrices' density makes the scalar partial correlations independent.
        shapes = self.concentration * (lag + 1.0) ** self.decay + (series + n - 1 - source) / 2
        noise = Noise.of(self.sigma, self.eta, scales)
        modelled = self.first_rows == "stationary"
        bound = StationaryBound(noise, shapes, mean.copy(), sd.copy(), modelled)
        if bound.models_first_rows:
            bound.windows(design)
        return bound

    def _check(self, design: Design) -> None:
        if len(design.lags) < design.order:
            raise ModelError(
                f"Stationary needs every lag up to the longest, not {list(design.lags)}. "
                f"Use lags={design.order}, or another prior."
            )
        if others := design.fixed_names[design.terms.has_intercept :]:
            raise ModelError(
                f"Stationary needs a constant mean, but the model has the regressor {others[0]!r}. "
                "Drop the trend, seasons and exog, or use another prior."
            )
        if not design.terms.has_intercept and (self.mean, self.mean_sd) != (None, None):
            raise ModelError('trend="n" fixes the long-run mean at 0. Drop mean and mean_sd.')
        if (count := design.order * design.n**2) > COEFFICIENTS:
            raise ModelError(
                f"Stationary takes at most {COEFFICIENTS:,} coefficients, not {count:,}. "
                "Use fewer lags or series, or Minnesota()."
            )


@dataclass(frozen=True, eq=False)
class StationaryBound(Bound):
    """`shapes` (p, n, n) are those of the partial correlations' symmetric Beta priors."""

    noise: Noise
    shapes: Array
    mean: Array
    mean_sd: Array
    models_first_rows: bool = True

    def windows(self, design: Design) -> Array:
        """(p, (p + 1) n) `[y[t], y[t-1], ...]` less `mean` at each first row, padded with zeros."""
        p, n, remedy = design.order, design.n, 'or use Stationary(first_rows="given").'
        windows = np.zeros((p, (p + 1) * n))
        for name in ("volatility", "presample"):
            if getattr(design, name) is not None:
                raise ModelError(
                    f"With {name}, the first rows are not stationary. Drop it, {remedy}"
                )
        rows = np.arange(design.start - p, design.start)
        unusable = np.isnan(design.values[rows]).any(axis=1)
        if design.excluded is not None:
            unusable |= design.excluded[rows]
        for row in rows[unusable][:1]:
            raise DataError(
                f"Stationary models the first {p} rows, but {show(design.table.index[row])} is "
                f"missing or excluded. Start the data later, {remedy}"
            )
        for place, row in enumerate(rows):
            recent = design.values[rows[0] : row + 1][::-1] - self.mean
            windows[place, : recent.size] = recent.ravel()
        return windows

    def partial_density(self, coefs: Array, cov: Array) -> Array:
        """(size,) the log density of the matrices `P` of draws `coefs` (size, p, n, n) and `cov`.

        `det(I - P P')` is the share of the forecast errors' generalized variance that remains when
        its lag is added. Unlike the scalars' Beta densities, it is free of the series' order.
        """
        p, n = coefs.shape[1:3]
        log_dets = np.empty((len(coefs), p + 1))
        try:
            for log_det, gamma in zip(log_dets, autocovariance(coefs, cov, p), strict=True):
                sds = np.diagonal(np.linalg.cholesky(stretch_covariance(gamma)))
                log_det[:] = 2 * np.log(sds).reshape(p + 1, n).sum(axis=1)
        except np.linalg.LinAlgError as error:
            raise ModelError(
                "A draw is within rounding of a unit root, where Stationary has no log_prior. "
                "Difference the series, or use another prior."
            ) from error
        powers = self.shapes[:, 0, -1] - 1
        return np.asarray(np.diff(log_dets) @ powers - betaln(0.5, self.shapes).sum())

    def declare(self, layout: Layout) -> tuple[Tensor, Tensor]:
        import pymc as pm
        import pytensor.tensor as pt

        from bayests.priors.stationary_chart import forward_errors

        design, n, p = layout.design, layout.design.n, layout.design.order
        angles = pt.zeros((0, n, n))
        if p:
            shapes = dict.fromkeys(("alpha", "beta"), self.shapes.mT.reshape(-1, n))
            share = layout.block("partial_share", "Beta", shapes, "coefs")
            angles = pm.math.logit(share).reshape((p, n, n)).mT / 2
        root = self.noise.declare(layout)
        # The recursion runs on series of unit covariance, which are then mixed to fit the shocks.
        errors = forward_errors(angles, np.stack([np.eye(n, (p + 1) * n)] * 2))
        mixing = pt.linalg.inv(root @ errors[-1, :, :n])
        errors = (errors.reshape((-1, n)) @ mixing).reshape((p + 1, n, (p + 1) * n))
        weights, shift = -(root @ errors[-1, :, n:]).T, pt.zeros(n)
        if design.terms.has_intercept:
            parameters = {"mu": self.mean[None], "sigma": self.mean_sd[None]}
            mean = layout.block("long_run_mean", "Normal", parameters, "intercept")
            weights = pt.concatenate([mean - pt.tile(mean, (1, p)) @ weights, weights])
            shift = mean[0] - self.mean
        if self.models_first_rows and p:
            shocks = (errors[:-1] * (self.windows(design)[:, None] - pt.tile(shift, p + 1))).sum(-1)
            log_det = pt.log(pt.diagonal(errors[:-1, :, :n], axis1=1, axis2=2)).sum()
            pm.Potential("first_rows", pm.logp(pm.Normal.dist(), shocks).sum() + log_det)
        return weights, root

    def form(self, design: Design) -> Form:
        # The chart's loops import numba, which only a fit by NUTS should wait for.
        from bayests.priors.stationary_chart import stationary_form

        windows = self.windows(design) if self.models_first_rows else None
        return stationary_form(design, self.noise, self.shapes, self.mean, self.mean_sd, windows)
