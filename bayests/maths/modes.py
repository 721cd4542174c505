"""The fixed point and eigenmodes of one noise-free recursion, and the time scales of a root."""

import numpy as np

from bayests.errors import ModelError
from bayests.maths.arrays import Array
from bayests.maths.dynamics import UNIT_TOLERANCE, Complex, root_order, spectral_radius

_SAME_MODULUS = 1e-8
#: A smaller real or imaginary part is rounding error, whose sign would read as a motion.
_ZERO = 1e-13


def half_life(modulus: Array) -> Array:
    """The steps in which `modulus ** t` halves: infinite on and outside the unit circle."""
    with np.errstate(divide="ignore"):
        return np.where(modulus < 1 - UNIT_TOLERANCE, np.log(0.5) / np.log(modulus), np.inf)


def period(roots: Complex) -> Array:
    """The steps in one turn, `2 pi / |angle|`: 2 for a negative root, NaN for a positive one."""
    angle = np.abs(np.angle(np.where(roots == 0, 1, roots)))
    return np.asarray(2 * np.pi / np.where(angle > 0, angle, np.nan))


def main_cycle(roots: Complex) -> Complex:
    """The largest complex root (...) among `roots` (..., k), or 0 where all are real.

    The harmonics of a season share one modulus. The slowest stands for them, not rounding's choice.
    """
    turning = np.where(roots.imag > 0, roots, 0)
    modulus = spectral_radius(turning)
    largest = (roots.imag > 0) & (np.abs(roots) >= (1 - _SAME_MODULUS) * modulus[..., None])
    angle = np.min(np.angle(roots), axis=-1, where=largest, initial=np.pi)
    return np.asarray(modulus * np.exp(1j * angle))


def fixed_point(coefs: Array, intercept: Array) -> Array:
    """A solution (n,) of `(I - sum(coefs)) y = intercept`; the shortest if there are many."""
    from scipy.linalg import matrix_balance

    # Balancing takes the series' units out of the judgement of rank.
    total, (scale, _) = matrix_balance(coefs.sum(axis=0), permute=False, separate=True)
    gap, target = np.eye(len(total)) - total, intercept / scale
    if np.abs(np.linalg.eigvals(gap)).min() > 1e-4:
        return np.asarray(scale * np.linalg.solve(gap, target))
    left, spread, right = np.linalg.svd(gap)
    kept = spread > UNIT_TOLERANCE
    # A drift is judged against the intercepts that make it up, not against another series' size.
    slack = 1e-8 * np.abs(target) @ np.abs(left) + 1e-13 * np.linalg.norm(target)
    if (np.abs(target @ left) > slack)[~kept].any():
        raise ModelError(
            "There is no fixed point: the intercept is not in the range of I - sum(coefs), so the "
            "noise-free path drifts for ever. Set the intercept to 0, or use path()."
        )
    point = scale * ((target @ left[:, kept] / spread[kept]) @ right[kept])
    free, _ = np.linalg.qr((scale * right[~kept]).T)
    return np.asarray(point - free @ (point @ free))


def eigensystem(matrix: Array) -> tuple[Complex, Complex | None]:
    """Eigenvalues, largest first, and eigenvectors in columns, or None if they are too few.

    Rounding splits a root that is repeated m times by about `1e-16 ** (1 / m)`, which would read
    as growth or rotation. Roots that agree within their own error bounds are given their mean,
    which is accurate (Wilkinson 1965, The Algebraic Eigenvalue Problem, chapter 2).
    """
    from scipy.linalg import eig, matrix_balance

    if not matrix.size:
        return np.zeros(0, dtype=complex), np.zeros((0, 0), dtype=complex)
    balanced, (scale, _) = matrix_balance(matrix, permute=False, separate=True)
    roots, left, right = eig(balanced, left=True)
    condition = 1 / np.maximum(np.abs(np.vecdot(left.T, right.T)), 1e-100)
    error = np.minimum(20 * np.finfo(float).eps * np.linalg.norm(balanced) * condition, 0.02)
    tied = np.abs(roots[:, None] - roots) <= np.minimum.outer(error, error)
    repeats = tied.sum(axis=1)
    roots = tied @ roots / repeats
    for part in (roots.real, roots.imag):
        part[np.abs(part) < _ZERO] = 0
    order = root_order(roots)
    defective = ((repeats > 1) & (condition > 1e6)).any()
    return roots[order], None if defective else (scale[:, None] * right)[:, order].astype(complex)


def mode_paths(matrix: Array, state: Array, steps: int, n: int) -> tuple[Complex, Array]:
    """Split the first `n` entries of `matrix ** t @ state`, t = 1..steps, among the roots.

    With `state = sum_k c[k] v[k]`, mode k is `c[k] root[k] ** t v[k]`. A conjugate pair makes one
    real mode, listed under its upper member.

    Returns
    -------
    roots : (modes,)
    paths : (modes, steps, n)
    """
    roots, vectors = eigensystem(matrix)
    if vectors is None:
        raise ModelError(
            "The companion matrix is defective: a repeated eigenvalue has too few eigenvectors, so "
            "the path has terms like t * root ** t and is no sum of eigenmodes. Use path(), drop "
            "trailing zero coefficients, or move a coefficient slightly."
        )
    parts = vectors[:n] * np.linalg.solve(vectors, state) * np.where(roots.imag > 0, 2, 1)
    upper = roots.imag >= 0
    with np.errstate(over="ignore", invalid="ignore"):
        powers = roots[upper, None] ** np.arange(1, steps + 1)
        return roots[upper], (powers[:, :, None] * parts.T[upper, None]).real
