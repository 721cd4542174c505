"""Jeffreys' prior."""

from dataclasses import dataclass

from bayests.data.design import Design
from bayests.errors import DataError
from bayests.maths.conjugate import Conjugate, dependent_column
from bayests.priors.base import Bound, Prior
from bayests.priors.conjugate import ConjugateBound


@dataclass(frozen=True, repr=False)
class Flat(Prior):
    """The improper prior `|cov|^(-(n + 1) / 2)`, flat in the coefficients.

    The posterior mean is least squares. There is no evidence and no prior predictive.
    """

    def bind(self, design: Design) -> Bound:
        # With fewer rows the coefficients have no posterior variance.
        needed, have = design.k + design.n + 2, len(design.rows)
        if have < needed:
            total = len(design.table.values)
            raise DataError(
                f"Flat() needs at least {total + needed - have} rows for this model ({needed} "
                f"complete ones after the lags), and the data has {total}. Use fewer lags, more "
                "rows, or a proper prior such as Minnesota()."
            )
        if (column := dependent_column(design.factor)) is not None:
            raise DataError(
                f"Under Flat(), {design.column_names[column]!r} is an exact combination of other "
                "regressors, so there is no posterior. Remove terms or lags, or use a proper "
                "prior such as Minnesota()."
            )
        return ConjugateBound(Conjugate.flat(design.k, design.n))
