"""Logs, square roots and differences, series by series."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayests.data.calendar import show
from bayests.errors import DataError, ModelError, require_choice
from bayests.maths.arrays import Array, Indices, Mask
from bayests.maths.recursion import CEILING

type TransformSpec = str | Mapping[str, str | None] | None

#: Each transform, and the scale that it leads to in words.
WORDS = {
    "log": "logs",
    "sqrt": "square roots",
    "diff": "differences",
    "logdiff": "differences of logs",
}


def check_transform(spec: TransformSpec) -> None:
    """Raise a `ModelError` unless `spec` names known transforms."""
    for kind in spec.values() if isinstance(spec, Mapping) else [spec]:
        require_choice("transform", kind, (None, *WORDS))


@dataclass(frozen=True, eq=False)
class Transform:
    """Which series are logged, square-rooted and differenced.

    Three scales are in use: the data's own *units*; *levels*, after any logs or roots; and the
    *model's* scale, after any differences too.
    """

    logged: Mask
    differenced: Mask
    rooted: Mask

    @classmethod
    def of(cls, spec: TransformSpec, names: tuple[str, ...]) -> "Transform":
        """Match a specification to the series."""
        by_name = dict(spec) if isinstance(spec, Mapping) else dict.fromkeys(names, spec)
        for name in by_name.keys() - set(names):
            raise ModelError(
                f"transform names {name!r}, which is not a series. The series are {list(names)}."
            )
        kinds = [by_name.get(name) or "" for name in names]
        parts = ("log", "diff", "sqrt")
        return cls(*(np.array([part in kind for kind in kinds]) for part in parts))

    @property
    def kinds(self) -> list[str]:
        """The name of each series' transform; empty for none."""
        marks = zip(
            self.logged.tolist(), self.rooted.tolist(), self.differenced.tolist(), strict=True
        )
        return ["log" * log + "sqrt" * root + "diff" * diff for log, root, diff in marks]

    def take(self, series: Indices) -> "Transform":
        """The transform of these series, which may repeat."""
        return Transform(self.logged[series], self.differenced[series], self.rooted[series])

    def to_levels(self, values: Array, names: tuple[str, ...], index: pd.Index) -> Array:
        """`values` (rows, n) after logs and roots; the labels serve error messages."""
        if self.rooted.any():
            for row, column in np.argwhere((values < 0) & self.rooted)[:1]:
                raise DataError(
                    f"Column {names[column]!r} is {values[row, column]:g} at {show(index[row])}, "
                    "which has no square root. Correct the value, or choose another transform."
                )
            values = np.sqrt(values, where=self.rooted, out=values.copy())
        if not self.logged.any():
            return values
        for row, column in np.argwhere((values <= 0) & self.logged)[:1]:
            raise DataError(
                f"Column {names[column]!r} is {values[row, column]:g} at "
                f"{show(index[row])}, which has no log. Correct the value, or do not "
                "take logs of this series."
            )
        return np.log(values, where=self.logged, out=values.copy())

    def to_model(self, levels: Array) -> Array:
        """Difference `levels` (..., rows, n); differenced series start with NaN."""
        if not self.differenced.any():
            return levels
        return np.where(self.differenced, np.diff(levels, axis=-2, prepend=np.nan), levels)

    def to_units(self, levels: Array) -> Array:
        """Undo the logs and roots of `levels` (..., n). A negative root stands for zero."""
        if self.rooted.any():
            squares = np.clip(levels, 0, CEILING**0.5) ** 2
            levels = squares if self.rooted.all() else np.where(self.rooted, squares, levels)
        if not self.logged.any():
            return levels
        capped = np.minimum(levels, np.log(CEILING))
        return np.exp(capped, where=self.logged, out=levels.copy())

    def stretch(self, values: Array, zero: Array | float) -> Array:
        """How fast `values` (..., n) move with their levels. Under a root, 0 counts as `zero`."""
        roots = np.sqrt(np.where(values > 0, values, zero))
        return np.where(self.logged, values, np.where(self.rooted, 2 * roots, 1.0))

    def level_coefs(self, coefs: Array) -> Array:
        """The coefficients (..., p, n, n) of the same process written in levels.

        With `D` marking the differenced series, the lag polynomial `A(L)` becomes `A(L)(I - DL)`.
        """
        if not self.differenced.any():
            return coefs
        p, n = coefs.shape[-3], coefs.shape[-1]
        levels = np.zeros((*coefs.shape[:-3], p + 1, n, n))
        levels[..., :p, :, :] = coefs
        levels[..., 1:, :, :] -= coefs * self.differenced
        levels[..., 0, :, :] += np.diag(self.differenced)
        return levels
