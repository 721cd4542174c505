"""What the user asked `read` for, and the notes and errors that go back."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from bayests.errors import DataError, NamedDataError

FREQUENCIES = ("annual", "semiannual", "quarterly", "monthly", "weekly", "daily")


class UnknownNameError(NamedDataError):
    """An option gives a `name` that the file lacks."""


@dataclass(frozen=True)
class Request:
    """The options of `read`, checked. Every step adds what it decided to `notes`."""

    columns: tuple[str, ...]
    id_column: tuple[str, ...]
    date_column: tuple[str, ...]
    dayfirst: bool | None
    date_format: str | None
    frequency: str | None
    decimal: str | None
    missing: tuple[str, ...]
    sheet: str | None
    separator: str | None
    encoding: str | None
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        allowed: dict[str, tuple[object, ...]] = {
            "dayfirst": (True, False),
            "frequency": FREQUENCIES,
            "decimal": (".", ","),
        }
        for name, choices in allowed.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise DataError(f"{name}={value!r} is not known. Set {either(name, choices)}.")
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise DataError(f"separator={self.separator!r} must be one character, such as ';'.")

    @property
    def undated(self) -> bool:
        """Whether the rows are to be numbered, whatever times the file holds."""
        return self.date_column == ("none",)


def as_texts(value: Any) -> tuple[str, ...]:
    """An option that takes one value or several, as distinct strings."""
    if value is None:
        return ()
    values = [value] if isinstance(value, str) or not isinstance(value, Iterable) else value
    return tuple(dict.fromkeys(str(item).strip() for item in values))


@contextmanager
def failing(what: str) -> Iterator[None]:
    """The libraries raise errors of every class on a damaged file, and warn about styles."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except DataError:
        raise
    except Exception as error:
        raise DataError(f"{what}: {str(error).rstrip('.')}. Check it, or save it again.") from error


def either(option: str, choices: Iterable[object]) -> str:
    """``sheet='a' or sheet='b'``, for a message."""
    return " or ".join(f"{option}={choice!r}" for choice in list(choices)[:12])


def some(items: Iterable[object], most: int = 8) -> str:
    """The first few distinct items, quoted, and a count of the rest."""
    texts = list(dict.fromkeys(map(str, items)))
    shown = ", ".join(repr(text if len(text) < 60 else f"{text[:57]}...") for text in texts[:most])
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most:,} more"
