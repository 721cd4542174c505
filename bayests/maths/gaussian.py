"""The multivariate normal law and the operations that keep it normal.

The law is held as `mean + factor @ z` with standard normal `z`, so that no operation can leave a
negative variance. Rank is judged after dividing by the standard deviations, so units do not matter.
Source: Bishop (2006), Pattern Recognition and Machine Learning, section 2.3.
"""

from functools import cached_property
from itertools import combinations
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from bayests.errors import ModelError, require_count
from bayests.limits import require_room
from bayests.maths.arrays import Array, Indices
from bayests.maths.randomness import Seed, generator

#: A direction whose standard deviation is below this share of the whole is rounding error.
_NEGLIGIBLE = 1e-10
#: A point this many standard deviations from the support is on it.
_ON_SUPPORT = 1e-6


def finite_array(name: str, value: ArrayLike) -> Array:
    """A read-only float copy of `value`, or a `ModelError` unless it is real and finite."""
    try:
        if np.iscomplexobj(value):
            raise TypeError("it has complex entries")
        array = np.array(value, dtype=float)
    except (TypeError, ValueError) as error:
        raise ModelError(f"{name} must be a rectangular array of real numbers: {error}") from None
    if not np.isfinite(array).all():
        place = np.argwhere(~np.isfinite(np.atleast_1d(array)))[0].tolist()
        raise ModelError(f"{name} is missing or infinite at position {place}. Give finite numbers.")
    array.flags.writeable = False
    return array


def require_one_order(*inputs: object) -> None:
    """Refuse pandas inputs with the same labels in different orders: they are read by place."""
    axes = [list(map(str, axis)) for each in inputs for axis in getattr(each, "axes", ())]
    for first, second in combinations(axes, 2):
        if first != second and sorted(first) == sorted(second):
            raise ModelError(
                f"The inputs list the same labels as {first} and as {second}. Put them in one "
                "order, as with .loc[labels]."
            )


def covariance_matrix(cov: ArrayLike, size: int) -> Array:
    """`cov` as a (size, size) matrix, from a matrix, a vector of variances or one variance."""
    array = finite_array("cov", cov)
    if array.shape not in ((), (size,), (size, size)):
        raise ModelError(
            f"cov has shape {array.shape}, but there are {size} variables. Give a {size} by "
            f"{size} matrix, {size} variances, or one variance."
        )
    return array if array.ndim == 2 else finite_array("cov", np.eye(size) * array)


def _square_root(cov: Array) -> Array:
    """A matrix (k, rank) whose product with its transpose is `cov`, which is checked."""
    variances = cov.diagonal()
    if (variances < 0).any():
        raise ModelError(f"cov has a negative variance at position {variances.argmin()}.")
    sd = np.sqrt(variances)
    unit = np.where(sd > 0, sd, 1.0)
    corr = cov / unit / unit[:, None]
    if not np.allclose(corr, corr.T, rtol=0, atol=1e-8):
        raise ModelError("cov is not symmetric. Make cov[i, j] equal to cov[j, i].")
    values, vectors = np.linalg.eigh(corr)
    if values.min(initial=0) < -1e-8 or cov[sd == 0].any():
        raise ModelError(
            "cov is not positive semi-definite: some combination of the variables would have a "
            "negative variance. Make the covariances smaller or the variances larger."
        )
    kept = values > 4 * len(sd) * np.finfo(float).eps * values.max(initial=0)
    return np.asarray(sd[:, None] * vectors[:, kept] * np.sqrt(values[kept]))


def _without_rounding(factor: Array, scale: Array) -> Array:
    """Zero the rows of `factor` that are only what cancellation left of rows of size `scale`."""
    return factor * (np.linalg.norm(factor, axis=1) > _NEGLIGIBLE * scale)[:, None]


class Gaussian:
    """A multivariate normal law, whose covariance may be singular.

    Parameters
    ----------
    mean : (k,) or a number
    cov : (k, k), (k,) variances, or one variance

    Attributes
    ----------
    mean : (k,)
    factor : (k, r)
        A square root of the covariance: `cov = factor @ factor.T`.

    Examples
    --------
    >>> Gaussian([0, 0], [[1, 0.5], [0.5, 1]]).condition([1], [2]).mean
    array([1.])
    """

    mean: Array
    factor: Array

    def __init__(self, mean: ArrayLike, cov: ArrayLike) -> None:
        require_one_order(mean, cov)
        self.mean = np.atleast_1d(finite_array("mean", mean))
        if self.mean.ndim != 1:
            raise ModelError(f"mean must be a vector, not an array of shape {self.mean.shape}.")
        matrix = covariance_matrix(cov, len(self.mean))
        self.factor = _square_root(matrix)
        self.__dict__["cov"] = matrix

    @classmethod
    def from_factor(cls, mean: Array, factor: Array) -> Self:
        """The law of `mean + factor @ z`, for `mean` (k,), `factor` (k, r) and standard `z`."""
        law = cls.__new__(cls)
        law.mean, law.factor = finite_array("mean", mean), finite_array("factor", factor)
        return law

    @cached_property
    def cov(self) -> Array:
        """The covariance matrix (k, k)."""
        return finite_array("cov", self.factor @ self.factor.T)

    @property
    def sd(self) -> Array:
        """The standard deviations (k,)."""
        return np.asarray(np.linalg.norm(self.factor, axis=1))

    def __repr__(self) -> str:
        mean = np.array2string(self.mean, precision=4, prefix="Gaussian(mean=")
        # Four decimals hide rounding error, but would show a small variance as 0.
        plain = bool(np.all((self.sd == 0) | (self.sd >= 0.1)))
        cov = np.array2string(self.cov, precision=4, suppress_small=plain, prefix=" " * 13)
        return f"Gaussian(mean={mean},\n         cov={cov})"

    def logpdf(self, x: ArrayLike) -> Array:
        """The log density (...) at the points `x` (..., k); with one variable, also at (...).

        A singular law has a density only within the flat set that holds all its mass. That
        density is returned there, and `-inf` elsewhere.
        """
        points, k = finite_array("x", x), len(self.mean)
        if k == 1 and points.shape[-1:] != (1,):
            points = points[..., None]
        if points.shape[-1:] != (k,):
            raise ModelError(f"x has shape {points.shape}. Its last axis must have length {k}.")
        z, possible = self._standardise(points)
        unit, left, spread, _ = self._axes
        if len(spread) < k:
            unit = np.abs(np.linalg.qr(unit[:, None] * left, mode="r").diagonal())
        log_volume = np.log(spread).sum() + np.log(unit).sum()
        density = -0.5 * ((z**2).sum(axis=-1) + len(spread) * np.log(2 * np.pi)) - log_volume
        return np.where(possible, density, -np.inf)[()]

    def sample(self, size: int | None = None, seed: Seed = None) -> Array:
        """One draw (k,), or `size` draws (size, k)."""
        shape = () if size is None else (require_count("size", size),)
        require_room("The sample", max(self.factor.shape) * max(shape, default=1), "Lower size.")
        z = generator(seed, "sample").standard_normal((*shape, self.factor.shape[1]))
        return self.mean + z @ self.factor.T

    def marginal(self, indices: ArrayLike) -> Self:
        """The law of the variables at `indices`, in that order."""
        chosen = self._positions(indices)
        return self.from_factor(self.mean[chosen], self.factor[chosen])

    def condition(self, indices: ArrayLike, values: ArrayLike) -> Self:
        """The law of the other variables, in their order, given `values` at `indices`.

        With `b` given and `a` free, the mean is `m_a + S_ab S_bb^+ (values - m_b)` and the
        covariance `S_aa - S_ab S_bb^+ S_ba`, where `^+` is a generalised inverse.
        """
        chosen, seen = self._positions(indices), np.atleast_1d(finite_array("values", values))
        if seen.shape != chosen.shape:
            raise ModelError(f"values has shape {seen.shape}. Give {len(chosen)}, one per index.")
        given = self.marginal(chosen)
        z, possible = given._standardise(seen)
        if not possible:
            raise ModelError(
                f"The values {seen} are impossible: the covariance is singular, and they break an "
                "exact relation among those variables. Condition on fewer of them."
            )
        free, right = np.delete(np.arange(len(self.mean)), chosen), given._axes[3]
        loadings = self.factor[free] @ right.T
        factor = _without_rounding(self.factor[free] - loadings @ right, self.sd[free])
        return self.from_factor(self.mean[free] + loadings @ z, factor)

    def affine(self, A: ArrayLike, b: ArrayLike = 0) -> Self:
        """The law of `A x + b`: mean `A m + b` and covariance `A S A'`. `A` is (j, k) or (k,)."""
        matrix, shift = np.atleast_2d(finite_array("A", A)), finite_array("b", b)
        if matrix.shape[1:] != self.mean.shape:
            raise ModelError(f"A has shape {matrix.shape}. It needs {len(self.mean)} columns.")
        if shift.shape not in ((), matrix.shape[:1]):
            raise ModelError(f"b has shape {shift.shape}. Give {len(matrix)} numbers, or one.")
        factor = _without_rounding(matrix @ self.factor, np.abs(matrix) @ self.sd)
        return self.from_factor(matrix @ self.mean + shift, factor)

    @cached_property
    def _axes(self) -> tuple[Array, Array, Array, Array]:
        """The units, and the singular value decomposition of the factor in those units."""
        unit = np.where(self.sd > 0, self.sd, 1.0)
        left, spread, right = np.linalg.svd(self.factor / unit[:, None], full_matrices=False)
        kept = spread > _NEGLIGIBLE * spread.max(initial=0)
        return unit, left[:, kept], spread[kept], right[kept]

    def _standardise(self, points: Array) -> tuple[Array, Array]:
        """The standard normal coordinates of `points`, and whether each is on the support."""
        unit, left, spread, _ = self._axes
        scaled = (points - self.mean) / unit
        along = scaled @ left
        rounding = 1e-12 * ((np.abs(points) + np.abs(self.mean)) / unit).sum(axis=-1)
        outside = np.linalg.norm(scaled - along @ left.T, axis=-1)
        return along / spread, outside <= _ON_SUPPORT + rounding

    def _positions(self, indices: ArrayLike) -> Indices:
        chosen, k = np.atleast_1d(np.asarray(indices)), len(self.mean)
        if chosen.ndim != 1 or (chosen.size and chosen.dtype.kind not in "iu"):
            raise ModelError(f"indices must be a list of whole numbers, not {indices!r}.")
        if ((chosen < -k) | (chosen >= k)).any():
            raise ModelError(f"indices {chosen.tolist()} must lie between 0 and {k - 1}.")
        positions = chosen.astype(np.intp) % max(k, 1)
        if len(set(positions)) < len(positions):
            raise ModelError(f"indices {chosen.tolist()} name a variable twice. Give each once.")
        return positions
