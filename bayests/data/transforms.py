"""Logs and differences, series by series."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayests.data.calendar import show
from bayests.errors import DataError, ModelError, require_choice
from bayests.maths.arrays import Array, Mask
from bayests.maths.recursion import CEILING

type TransformSpec = str | Mapping[str, str | None] | None

KINDS = (None, "log", "diff", "logdiff")


def check_transform(spec: TransformSpec) -> None:
    """Raise a `ModelError` unless `spec` names known transforms."""
    for kind in spec.values() if isinstance(spec, Mapping) else [spec]:
        require_choice("transform", kind, KINDS)


@dataclass(frozen=True, eq=False)
class Transform:
    """Which series are logged and which are differenced.

    Three scales are in use: the data's own *units*; *levels*, after any logs; and the *model's*
    scale, after any differences too.
    """

    logged: Mask
    differenced: Mask

    @classmethod
    def of(cls, spec: TransformSpec, names: tuple[str, ...]) -> "Transform":
        """Match a specification to the series."""
        by_name = dict(spec) if isinstance(spec, Mapping) else dict.fromkeys(names, spec)
        for name in by_name.keys() - set(names):
            raise ModelError(
                f"transform names {name!r}, which is not a series. The series are {list(names)}."
            )
        kinds = [by_name.get(name) or "" for name in names]
        return cls(*(np.array([part in kind for kind in kinds]) for part in ("log", "diff")))

    def to_levels(self, values: Array, names: tuple[str, ...], index: pd.Index) -> Array:
        """`values` (rows, n) after logs; the labels serve error messages."""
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
        """Undo the logs of `levels` (..., n)."""
        if not self.logged.any():
            return levels
        capped = np.minimum(levels, np.log(CEILING))
        return np.exp(capped, where=self.logged, out=levels.copy())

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
