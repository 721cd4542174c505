"""Numbers such as -99.99 that stand for a missing value."""

import re

import numpy as np

from bayests.data.reading.request import Request, some
from bayests.maths.arrays import Array


def blank_codes(values: Array, names: list[str], request: Request) -> None:
    """Set codes for "missing" such as -99.99 to NaN in place, where they cannot be values."""
    if "none" in request.missing:
        return
    coded = np.zeros(values.shape, dtype=bool)
    for i, column in enumerate(values.T):
        rest = column[~np.isnan(column)]
        for extreme in (np.max, np.min) * 2:  # Some files have both -999 and -99.
            if rest.size and _is_code(value := float(extreme(rest)), rest):
                coded[:, i] |= column == value
                rest = rest[rest != value]
    if not coded.any():
        return
    # A count is -1 on the rows where the measurement beside it is coded as missing.
    negative = values < 0
    elsewhere = negative & ((values != -1) | ~coded.any(axis=1, keepdims=True))
    coded |= negative & ~elsewhere.any(axis=0)
    request.notes.append(
        f"Took {some(f'{value:g}' for value in np.unique(values[coded]))} as missing in "
        f"{some(np.array(names)[coded.any(axis=0)])}. To keep them, set missing='none'."
    )
    values[coded] = np.nan


def _is_code(value: float, column: Array) -> bool:
    """Whether a column's extreme is all nines and stands apart. A fall of 9.9% is no code."""
    if abs(value) >= 1e20:
        return bool(np.abs(column[column != value]).max(initial=0) < 1e15 < np.ptp(column))
    digits = f"{abs(value):.10g}".replace(".", "").lstrip("0")
    if not re.fullmatch("9{2,}", digits):
        return False
    rest = column[column != value]
    repeated = len(column) - len(rest) > 1
    if not rest.size:
        return value <= -99
    low, high = float(rest.min()), float(rest.max())
    if value > 0:
        return value > 99 and (repeated or value > 999) and value > 3 * max(high, -low)
    if value > -99:
        return repeated and (low >= 0 or value < -2 * max(high, -low))
    return low >= 0 or low - value > (high - low) * (0.1 if len(digits) > 3 else 0.5) > 0
