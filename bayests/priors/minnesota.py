"""The Minnesota prior of Litterman, in the conjugate form of Giannone, Lenza and Primiceri 2015."""

from dataclasses import dataclass

import numpy as np

from bayests.data.design import Design
from bayests.errors import require_choice
from bayests.maths.arrays import Array
from bayests.maths.conjugate import Conjugate, triangle
from bayests.maths.tightness import Shrinkage
from bayests.priors.base import Bound, Prior
from bayests.priors.conjugate import ConjugateBound
from bayests.priors.hierarchical import HierarchicalBound
from bayests.priors.scales import Scales
from bayests.priors.settings import Numbers, by_series, store, store_decay, store_numbers


@dataclass(frozen=True, repr=False)
class Minnesota(Prior):
    """Shrink each series toward a random walk or white noise, and distant lags the hardest.

    `cov ~ InverseWishart(diag(scale), n + 2)`. The effect of series `j` at lag `l` on series `i`
    has sd `tightness * sigma[i] / (l**decay * sqrt(scale[j]))`.

    Parameters
    ----------
    tightness : float, optional
        By default it is learned, under a Gamma prior with mode 0.2 and sd 0.4.
    own_lag : "auto", float, or one for each series
        The prior mean of each series' own first lag. "auto" is 1 for a series that its first lag
        predicts better than its mean does, and 0 otherwise.
    decay : float
        The power of the lag by which the sd falls.
    scale : float or one for each series, optional
        The prior mean of the shock variances. By default, the residual variance of each series'
        own autoregression.
    intercept_variance : float, optional
        The intercept's prior variance around 0, in units of the shock variance. By default the
        prior is weak and centred on the data, so that the data's origin does not matter.
    sum_of_coefficients, single_unit_root : float, optional
        The looseness of the two dummy priors; 1 is usual, and smaller is stronger. The first pulls
        each series toward a unit root of its own, the second toward a shared one.
    dummies : "classic" or "scaled"
        The classic dummies count as rows of data, and the first is as strong as a series is far
        from zero. Scaled ones add no degrees of freedom, and do not depend on the data's origin:
        a series' own coefficients sum to 1 with sd `sum_of_coefficients * scale / variance`, and
        the sum is free where `own_lag` is 0.
    """

    tightness: float | None = None
    own_lag: Numbers = "auto"
    decay: float = 1
    scale: Numbers = None
    intercept_variance: float | None = None
    sum_of_coefficients: float | None = None
    single_unit_root: float | None = None
    dummies: str = "classic"

    def __post_init__(self) -> None:
        names = ("tightness", "intercept_variance", "sum_of_coefficients", "single_unit_root")
        store_numbers(self, *names, optional=True)
        store_decay(self, most=10)
        require_choice("dummies", self.dummies, ("classic", "scaled"))
        store(self, "scale", positive=True)
        if not (isinstance(self.own_lag, str) and self.own_lag == "auto"):
            store(self, "own_lag")

    def bind(self, design: Design) -> Bound:
        family = self.family(design)
        if not design.lags:
            return ConjugateBound(family.base)
        if self.tightness is None:
            has_dummies = bool(self.sum_of_coefficients or self.single_unit_root)
            return HierarchicalBound(family, has_dummies)
        return ConjugateBound(family.at(self.tightness))

    def family(self, design: Design) -> Shrinkage:
        """The prior at every tightness."""
        scales, n, k = Scales.of(design), design.n, design.k
        psi, own = scales.shock_variances, scales.persistent
        if self.scale is not None:
            psi = by_series("scale", self.scale, design)
        if self.own_lag != "auto":
            own = by_series("own_lag", self.own_lag, design)
        terms = scales.weak_rows()[: design.fixed]
        if self.intercept_variance is not None and design.terms.has_intercept:
            terms[0] = np.eye(1, k + n) / np.sqrt(self.intercept_variance)
        noise = np.hstack([np.zeros((n, k)), np.diag(np.sqrt(psi))])
        classic = self.dummies == "classic"
        sizes = None if classic else (own != 0) * scales.sds[k:] ** 2 / np.sqrt(psi)
        dummies = self._dummies(design, sizes)
        base = Conjugate(triangle(terms, noise, dummies), k, n + 2 + classic * len(dummies))
        spread = 1 / np.outer(np.array(design.lags, dtype=float) ** self.decay, np.sqrt(psi))
        return Shrinkage(base, np.eye(k - design.fixed, n) * own, spread.ravel())

    def _dummies(self, design: Design, sizes: Array | None) -> Array:
        """Rows of `[X Y]` in which the series rest at their first rows' mean, or at `sizes`."""
        rows = [np.empty((0, design.k + design.n))]
        if not design.lags or (self.sum_of_coefficients is None and self.single_unit_root is None):
            return rows[0]
        end = design.start + design.pad
        rest = design.bridged.values[end - design.order : end].mean(axis=0)
        copies = len(design.lags) + 1
        if self.sum_of_coefficients is not None:
            alone = np.diag(rest if sizes is None else sizes)
            own = np.tile(alone, copies) / self.sum_of_coefficients
            rows.append(np.hstack([np.zeros((design.n, design.fixed)), own]))
        if self.single_unit_root is not None:
            terms = np.zeros(design.fixed)
            terms[: design.terms.has_intercept] = 1
            terms[len(design.terms.names) :] = design.exog_values[design.active.argmax()]
            rows.append(
                np.concatenate([terms, np.tile(rest, copies)])[None] / self.single_unit_root
            )
        return np.vstack(rows)
