"""The loops of `maths.stacked` as PyTensor operations, which import numba only when called."""

from typing import Any

from bayests.priors.base import Tensor


def _apply(name: str, ranks: tuple[int, ...], unknowns: int, results: int, *inputs: Any) -> Any:
    from bayests.maths import stacked
    from bayests.priors.kernel import Kernel

    forward, backward = getattr(stacked, name), getattr(stacked, f"{name}_adjoint")
    return Kernel(forward, ranks, backward, unknowns, results).on(*inputs)


def squares(matrix: Tensor) -> Tensor:
    """The sum of the entries' squares."""
    return _apply("squares", (0,), 1, 1, matrix)[0]


def log_diagonal(powers: Tensor, stacked: Tensor) -> Tensor:
    """`sum powers[j] log W[j, j]`, with `W` the square at the foot of `stacked`."""
    return _apply("log_diagonal", (0,), 1, 1, stacked, powers)[0]


def departure(stacked: Tensor, centre: Tensor, precision: Tensor) -> Tensor:
    """`sum precision[i] |(centre - B)[i] W|²` over the last rows of `B`."""
    return _apply("departure", (0, 2), 1, 1, stacked, centre, precision)[0]


def tails(shocks: Tensor, nu: Tensor) -> Tensor:
    """`sum log(1 + |shocks[t]|² / nu)` over the rows."""
    return _apply("tails", (0, 1), 2, 1, shocks, nu)[0]


def inverse(triangle: Tensor) -> Tensor:
    """The inverse of a triangular matrix."""
    return _apply("inverse", (2,), 1, 1, triangle)[0]


def uncentre(weights: Tensor, offsets: Tensor) -> Tensor:
    """`[-B; I]`, from the `weights` of a regression on columns less their `offsets` (k + n,)."""
    return _apply("uncentre", (2,), 1, 1, weights, offsets)[0]


def bartlett(z: Tensor, mode: Tensor, height: Tensor) -> list[Tensor]:
    """A (height, n) matrix of normals above Bartlett's triangle, and the log Jacobian."""
    return list(_apply("bartlett", (2, 0), 1, 2, z, mode, height))


def follow(standard: Tensor, tightness: Tensor, strength: Tensor, pull: Tensor) -> list[Tensor]:
    """`standard` with its shrunk rows moved to suit the tightness, and the log Jacobian."""
    return list(_apply("follow", (2, 0, 2), 2, 2, standard, tightness, strength, pull)[:2])
