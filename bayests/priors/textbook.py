"""The textbook conjugate priors: normal-inverse-gamma and normal-inverse-Wishart."""

from dataclasses import KW_ONLY, dataclass

import numpy as np

from bayests.data.design import Design
from bayests.errors import ModelError, require_number
from bayests.maths.arrays import Array
from bayests.maths.conjugate import Conjugate, triangle
from bayests.priors.base import Bound, Prior
from bayests.priors.conjugate import ConjugateBound
from bayests.priors.scales import Scales
from bayests.priors.settings import (
    Numbers,
    coefficient_table,
    covariance,
    fit_shape,
    positive_definite,
    store,
    store_numbers,
)


@dataclass(frozen=True, repr=False)
class _Textbook(Prior):
    """The half that both share: `vec(B) | cov ~ N(vec(mean), cov ⊗ row_cov)`."""

    mean: Numbers = 0.0
    sd: Numbers = None
    _: KW_ONLY
    row_cov: Numbers = None
    intercept_mean: Numbers = None
    intercept_sd: Numbers = None
    beta_mean: Numbers = None
    beta_sd: Numbers = None

    def __post_init__(self) -> None:
        store(self, "mean", "intercept_mean", "beta_mean", "row_cov")
        store(self, "sd", "intercept_sd", "beta_sd", positive=True)
        if self.row_cov is not None and (self.sd, self.intercept_sd, self.beta_sd) != (None,) * 3:
            raise ModelError("Give row_cov or the sds, not both.")

    def _bind(self, design: Design, scale: Array, dof: float) -> Bound:
        k, n = design.k, design.n
        mean = coefficient_table(self, "mean", np.zeros((k, n)), design)
        if self.row_cov is not None:
            labels = [("series", design.table.names)] * 2 if k == n else []
            row_cov = positive_definite(
                "row_cov", fit_shape("row_cov", self.row_cov, (k, k), labels)
            )
            return ConjugateBound(Conjugate.from_moments(mean, row_cov, scale, dof))
        sd = coefficient_table(self, "sd", np.full((k, n), np.nan), design)
        if not np.allclose(sd, sd[:, :1], atol=0, equal_nan=True):
            raise ModelError(
                "A conjugate prior needs the same sd in every equation. "
                "Make it so, or use Independent()."
            )
        unset = np.isnan(sd[:, 0])
        rows = np.hstack([np.eye(k), mean]) / sd[:, :1]
        if unset.any():
            scales = Scales.of(design)
            rows[unset] = (np.hstack([np.eye(k), mean]) / scales.relative_sds[:, None])[unset]
            if design.terms.has_intercept and unset[0]:
                if self.intercept_mean is not None:
                    raise ModelError("intercept_mean needs intercept_sd too.")
                rows[0] = scales.weak_rows()[0]
        noise = np.hstack([np.zeros((n, k)), np.linalg.cholesky(scale).T])
        return ConjugateBound(Conjugate(triangle(rows, noise), k, dof))


@dataclass(frozen=True, repr=False)
class NormalInverseGamma(_Textbook):
    """For one series: `sigma² ~ InverseGamma(shape, scale)`, `b | sigma ~ N(mean, (sigma sd)²)`.

    Parameters
    ----------
    mean, sd : float or array
        One number serves every coefficient, the intercept too. An array has an entry for each lag,
        or for each coefficient in the order intercept, `beta`, lags. `sd` is in units of `sigma`;
        where it is not given, the prior is weak and scaled to the data.
    shape, scale : float
        By default, `scale` makes the residual variance of least squares the prior's typical value.
    row_cov : (k, k) array, optional
        In place of `sd`: the covariance of all coefficients, in units of `sigma²`.
    intercept_mean, intercept_sd, beta_mean, beta_sd : optional
        Override `mean` and `sd` for the intercept, and for trend, seasons and regressors.
    """

    shape: float = 1.5
    scale: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        store_numbers(self, "shape")
        store_numbers(self, "scale", optional=True)

    def bind(self, design: Design) -> Bound:
        if design.n > 1:
            raise ModelError("NormalInverseGamma is for one series. Use NormalInverseWishart.")
        scale = self.scale or max(self.shape - 1, 0.5) * Scales.of(design).shock_variances[0]
        return self._bind(design, np.array([[2 * scale]]), 2 * self.shape)


@dataclass(frozen=True, repr=False)
class NormalInverseWishart(_Textbook):
    """`cov ~ InverseWishart(scale, dof)`; equation `i` has `b | cov ~ N(mean, (sigma[i] sd)²)`.

    Parameters
    ----------
    mean, sd : float or array
        One number serves every coefficient, the intercept too. An array is shaped like `coefs`
        (lag, series, source), or like all of `B` (k, n). `sd` is in units of the equation's
        `sigma`, and must be the same in every equation; where it is not given, the prior is weak
        and scaled to the data.
    dof : float, optional
        Above `n - 1`. The default is `n + 2`.
    scale : matrix or its diagonal, optional
        By default it makes the series' own residual variances the prior's typical value.
    row_cov, intercept_mean, intercept_sd, beta_mean, beta_sd : optional
        As in `NormalInverseGamma`.
    """

    dof: float | None = None
    scale: Numbers = None

    def __post_init__(self) -> None:
        super().__post_init__()
        store(self, "scale")
        store_numbers(self, "dof", optional=True)

    def bind(self, design: Design) -> Bound:
        n = design.n
        dof = require_number(f"With {n} series, dof", self.dof or n + 2, above=n - 1)
        if self.scale is not None:
            return self._bind(design, covariance("scale", self.scale, design), dof)
        variances = Scales.of(design).shock_variances
        return self._bind(design, max(dof - n - 1, 1) * np.diag(variances), dof)
