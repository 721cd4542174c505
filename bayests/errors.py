"""The errors and warnings that users meet."""

import warnings
from collections.abc import Collection
from pathlib import Path
from typing import SupportsInt


class DataError(ValueError):
    """The data cannot be used. The message names the cause, the place and the remedy."""


class NamedDataError(DataError):
    """A `DataError` that carries the `name` at fault, for a caller that can work around it."""

    # Unpickling calls this with the message alone, and sets the name afterwards.
    def __init__(self, message: str, name: str = "") -> None:
        super().__init__(message)
        self.name = name


class ModelError(ValueError):
    """A model or a request is invalid. The message names the cause and the remedy."""


class FitWarning(UserWarning):
    """A fit succeeded, but something about it should be known before it is used."""


class ConvergenceWarning(FitWarning):
    """The sampler's draws may not represent the posterior."""


def counted(count: SupportsInt, noun: str) -> str:
    """Such as "1 row" or "1,200 rows", for a message."""
    return f"{int(count):,} {noun}{'s' * (int(count) != 1)}"


def warn(message: str, category: type[FitWarning] = FitWarning) -> None:
    """Warn, pointing at the user's line and not at ours."""
    warnings.warn(message, category, stacklevel=2, skip_file_prefixes=(str(Path(__file__).parent),))


def require_choice(name: str, value: object, choices: Collection[object]) -> None:
    """Raise a `ModelError` that lists the choices unless `value` is one of them."""
    if not (value is None or isinstance(value, str)) or value not in choices:
        listed = ", ".join(repr(choice) for choice in choices)
        raise ModelError(f"{name}={value!r} is not known. Choose one of {listed}.")


def require_count(name: str, value: object, least: int = 1, most: int | None = None) -> int:
    """Return `value` as an int, or raise a `ModelError` unless it is a whole number in range."""
    if isinstance(value, bool) or not hasattr(value, "__index__") or getattr(value, "ndim", False):
        raise ModelError(f"{name} must be a whole number, not {value!r}.")
    count = int(value.__index__())
    if count < least:
        raise ModelError(f"{name} must be at least {least}, not {count}.")
    if most is not None and count > most:
        raise ModelError(f"{name}={count:,} is past the limit of {most:,}. Use a smaller value.")
    return count


def require_number(
    name: str, value: object, above: float = 0, below: float = float("inf")
) -> float:
    """Return `value` as a float, or raise a `ModelError` unless `above < value < below`."""
    if isinstance(value, bool) or not hasattr(value, "__float__") or getattr(value, "ndim", False):
        raise ModelError(f"{name} must be a number, not {value!r}.")
    number = float(value)
    if not above < number < below:
        wanted = f"above {above:g}" if below == float("inf") else f"between {above:g} and {below:g}"
        raise ModelError(f"{name} must be {wanted}, not {value!r}.")
    return number
