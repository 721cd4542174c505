"""The user's choice of shocks: checked, turned into effects on impact, and put into words."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from bayests.data.transforms import WORDS, Transform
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
    chosen = cholesky_order(names, order)
    return impact(cov, kind, np.array([names.index(name) for name in chosen])), chosen


def cholesky_order(names: Sequence[str], order: Order) -> tuple[str, ...]:
    """The names in the user's `order`, which is checked; by default as they stand."""
    if order is None:
        return tuple(names)
    listed = isinstance(order, Iterable) and not isinstance(order, str | set | frozenset)
    chosen = tuple(str(name) for name in order) if listed else ()
    if sorted(chosen) != sorted(names):
        raise ModelError(
            f"order must list each of {list(names)} once, starting with the series that responds "
            f"to no other within a step. It is {order!r}."
        )
    return chosen


def check_cumulative(cumulative: object) -> None:
    """Refuse anything but True or False: any text would count as True."""
    if not isinstance(cumulative, bool | np.bool_):
        raise ModelError(f"cumulative must be True or False, not {cumulative!r}.")


def scale_note(transform: Transform, names: Sequence[str]) -> str:
    """A sentence that says on which scale a result stands; empty if it is the data's own."""
    kinds = [WORDS.get(kind) for kind in transform.kinds]
    if len(set(kinds)) == 1:
        return f"The scale is the model's: {kinds[0]}." if kinds[0] else ""
    listed = ", ".join(f"{name} in {kind}" for name, kind in zip(names, kinds, strict=True) if kind)
    return f"The scale is the model's: {listed}."


def scaled_names(transform: Transform, names: Sequence[str]) -> list[str]:
    """Each name with its model's scale, such as "gdp (logs)", for a figure that stands alone."""
    kinds = [WORDS.get(kind) for kind in transform.kinds]
    return [f"{name} ({kind})" if kind else name for name, kind in zip(names, kinds, strict=True)]


def order_note(order: Sequence[str]) -> str:
    """A sentence that states the assumption behind Cholesky shocks; empty for one series."""
    if len(order) == 1:
        return ""
    return (
        f"Cholesky order: {', '.join(order)}. Within a step, no series responds to the shocks of "
        "those after it; another order gives other results."
    )
