"""The user's choice of shocks, checked and turned into their effects on impact."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from bayests.errors import ModelError, require_choice
from bayests.maths.arrays import Array
from bayests.maths.responses import KINDS, impact

type Order = Iterable[Hashable] | None


def identify(
    cov: Array, names: Sequence[str], kind: str, order: Order
) -> tuple[Array, tuple[str, ...]]:
    """The impact matrices (..., series, shock), and the names in their Cholesky order."""
    require_choice("kind", kind, KINDS)
    if order is not None and kind != "cholesky":
        raise ModelError(f'order has no effect on kind="{kind}". Drop it, or use kind="cholesky".')
    if order is None:
        order = names
    listed = isinstance(order, Iterable) and not isinstance(order, str | set | frozenset)
    chosen = tuple(str(name) for name in order) if listed else ()
    if sorted(chosen) != sorted(names):
        raise ModelError(
            f"order must list each of {list(names)} once, starting with the series that responds "
            f"to no other within a step. It is {order!r}."
        )
    return impact(cov, kind, np.array([names.index(name) for name in chosen])), chosen
