"""The conjugate regression `Y = X B + E`, whose rows of `E` are `N(0, cov)`.

    cov ~ InverseWishart(scale, dof),    vec(B) | cov ~ N(vec(mean), cov ⊗ row_cov)

With one column in `Y` this is the normal-inverse-gamma law, with shape `dof / 2` and scale
`scale / 2`. It is held in square-root form, so updating is one QR factorization and `X'X`, which
loses half the digits of series in levels, is never formed.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.lapack import dgeqrt, dtrtri
from scipy.special import gammaln

from bayests.errors import ModelError
from bayests.maths.arrays import Array, times
from bayests.maths.marginals import Marginal, StudentT, noise_marginals
from bayests.maths.posterior import Sample, Updatable, as_weights, upper_root
from bayests.maths.threads import in_blocks

_BLOCK_CELLS = 200_000


def triangle(*blocks: Array) -> Array:
    """The square upper-triangular `R`, with no negative diagonal, whose `R'R` is the blocks'."""
    rows = np.vstack(blocks) if len(blocks) > 1 else blocks[0]
    width, rank = rows.shape[1], min(rows.shape)
    factor = np.zeros((width, width))
    if rank:
        factor[:rank] = np.triu(dgeqrt(min(rank, 32), rows)[0][:rank])
    return factor * np.where(np.diagonal(factor) < 0, -1.0, 1.0)[:, None]


def invert_upper(factor: Array) -> Array:
    """The inverse of an upper-triangular matrix."""
    if not factor.size:
        return factor
    inverse, singular = dtrtri(factor)
    if singular:
        raise ModelError("The law is improper: it needs more rows, or a proper prior.")
    return np.asarray(inverse)


def dependent_column(factor: Array) -> int | None:
    """The first column of a QR factor that the earlier ones explain to rounding error, if any."""
    explained = np.diagonal(factor) <= 1e-11 * np.linalg.norm(factor, axis=0)
    return int(explained.argmax()) if explained.any() else None


def log_wishart_constant(dof: float, n: int) -> float:
    """`log Γ_n(dof / 2) + (dof n / 2) log π`, the part of the normaliser that `dof` sets.

    Terms that cancel between a prior and its posterior are left out.
    """
    return float(gammaln((dof - np.arange(n)) / 2).sum() - dof * n / 2 * np.log(np.pi))


def draw_regression(
    scale_root: Array,
    dof: float,
    size: int,
    origin: Array,
    basis: Array,
    rng: np.random.Generator,
    coordinates: Callable[[slice], tuple[Array, Array]] | None = None,
) -> tuple[Array, Array]:
    """Draw `cov` by Bartlett's decomposition, then `B = origin + basis @ theta` (size, k, n).

    `scale_root` is the lower Cholesky factor of the scale, shared or one for each draw. The rows
    of `theta` are independent `N(0, cov)`, unless `coordinates` gives their means (draws, k, n)
    and relative sds (draws, k) for each slice of the draws.
    """
    k, n = origin.shape
    scale_root = np.broadcast_to(scale_root, (size, n, n))
    weights, cov = np.empty((size, n, k)), np.empty((size, n, n))
    step = max(1, _BLOCK_CELLS // (n * (k + n)))
    streams = rng.spawn(-(-size // step)) if size > step else [rng]
    below, centre = np.tri(n, k=-1, dtype=bool), np.ascontiguousarray(origin.T)

    def draw(block: slice) -> None:
        count, stream = block.stop - block.start, streams[block.start // step]
        bartlett = np.zeros((count, n, n))
        bartlett[np.tile(below, (count, 1, 1))] = stream.standard_normal(count * below.sum())
        chi2 = stream.chisquare(dof - np.arange(n)[::-1], (count, n))
        bartlett[:, *np.diag_indices(n)] = np.sqrt(chi2)
        root = times(scale_root[block], invert_lower(bartlett))
        cov[block] = times(root, root.mT)
        theta = times(root, stream.standard_normal((count, n, k)))
        if coordinates:
            mean, sd = coordinates(block)
            theta *= sd[:, None, :]
            theta += mean.mT
        np.matmul(theta.reshape(count * n, k), basis.T, out=weights[block].reshape(count * n, k))
        weights[block] += centre

    in_blocks(draw, size, step)
    return weights.mT, cov


def invert_lower(lower: Array) -> Array:
    """Invert a stack of lower triangles row by row: LAPACK's call for each costs far more."""
    inverse = np.zeros_like(lower)
    for i in range(lower.shape[-1]):
        inverse[:, i, :i] = -(lower[:, i, None, :i] @ inverse[:, :i, :i])[:, 0]
        inverse[:, i, i] = 1
        inverse[:, i, : i + 1] /= lower[:, i, i, None]
    return inverse


@dataclass(frozen=True, eq=False)
class Conjugate(Updatable):
    """A normal-inverse-Wishart law of `B` (k, n) and `cov` (n, n): a prior or a posterior.

    Attributes
    ----------
    factor : (k + n, k + n) upper triangle `[[P, P mean], [0, S]]`, where `P'P` is the inverse of
        `row_cov` and `S'S` is `scale`.

    Examples
    --------
    >>> prior = Conjugate.from_moments(mean=[0.0], row_cov=[[1.0]], scale=2.0, dof=4)
    >>> posterior = prior.update([[1.0], [2.0]], [1.0, 2.5])
    >>> posterior.mean.round(6), posterior.dof
    (array([[1.]]), 6)
    """

    factor: Array
    k: int
    dof: float

    @classmethod
    def from_moments(
        cls, mean: ArrayLike, row_cov: ArrayLike, scale: ArrayLike, dof: float
    ) -> "Conjugate":
        """From `mean` (k, n), `row_cov` (k, k), `scale` (n, n) and the degrees of freedom."""
        scale_root = upper_root("scale", scale)
        precision_root = invert_upper(upper_root("row_cov", row_cov)).T
        k, n = len(precision_root), len(scale_root)
        centre = precision_root @ as_weights("mean", mean, k, n)
        rows = np.block([[precision_root, centre], [np.zeros((n, k)), scale_root]])
        return cls(triangle(rows), k, dof)

    @classmethod
    def flat(cls, k: int, n: int) -> "Conjugate":
        """Jeffreys' improper prior, `|cov|^(-(n + 1) / 2)`, whose posterior mean is OLS."""
        return cls(np.zeros((k + n, k + n)), k, -k)

    @property
    def n(self) -> int:
        """The number of columns of `Y`."""
        return len(self.factor) - self.k

    @property
    def shape(self) -> tuple[int, int]:
        return self.k, self.n

    @property
    def is_proper(self) -> bool:
        """Whether the law integrates to one."""
        return self.dof > self.n - 1 and bool(np.diagonal(self.factor).all())

    @cached_property
    def row_root(self) -> Array:
        """(k, k) a matrix with `row_root @ row_root.T == row_cov`."""
        return invert_upper(self.factor[: self.k, : self.k])

    @cached_property
    def mean(self) -> Array:
        """(k, n) the mean of `B`."""
        return self.row_root @ self.factor[: self.k, self.k :]

    @property
    def row_cov(self) -> Array:
        """(k, k) the covariance of a column of `B`, per unit of that equation's variance."""
        return self.row_root @ self.row_root.T

    @property
    def scale_root(self) -> Array:
        """(n, n) the lower Cholesky factor of `scale`."""
        return self.factor[self.k :, self.k :].T

    @property
    def scale(self) -> Array:
        """(n, n) the scale of the inverse Wishart."""
        return self.scale_root @ self.scale_root.T

    def absorb(self, rows: Array, count: int) -> "Conjugate":
        return Conjugate(triangle(self.factor, rows), self.k, self.dof + count)

    @property
    def log_normaliser(self) -> float:
        if not self.is_proper:
            raise ModelError("An improper prior has no evidence. Use a proper prior.")
        logs = np.log(np.diagonal(self.factor))
        spread = self.n * logs[: self.k].sum() + self.dof * logs[self.k :].sum()
        return log_wishart_constant(self.dof, self.n) - float(spread)

    def predictive(self, x: ArrayLike) -> Any:
        """The law of `y` at one row `x` (k,), as a frozen `scipy.stats.multivariate_t`."""
        from scipy.stats import multivariate_t

        row, dof = np.asarray(x, dtype=float), self.dof - self.n + 1
        inflation = 1 + np.sum((row @ self.row_root) ** 2)
        return multivariate_t(row @ self.mean, self.scale * inflation / dof, df=dof)  # type: ignore[call-overload]

    def marginals(self) -> dict[str, Marginal]:
        """The law of each entry of `weights` (`B`), `sigma` and `cov`."""
        dof, scale = self.dof - self.n + 1, self.scale
        spread = np.sqrt(np.outer(np.sum(self.row_root**2, axis=1), np.diagonal(scale)) / dof)
        return {"weights": StudentT(self.mean, spread, dof), **noise_marginals(scale, self.dof)}

    def draw(self, size: int, rng: np.random.Generator) -> Sample:
        """Independent draws."""
        weights, cov = draw_regression(
            self.scale_root, self.dof, size, self.mean, self.row_root, rng
        )
        return Sample(weights, cov, {})
