"""Quick local estimates for one series: its seasonal pattern, its past and its volatility."""

from collections.abc import Sequence

import numpy as np

from bayests.maths.arrays import Array, Mask

#: A residual's weight in the local volatility falls by this factor with each row of distance.
_DECAY = 0.6
#: The whole sample's volatility counts as this many rows in each local estimate.
_ANCHOR = 5
#: Residuals beyond this many mean absolute residuals (2.2 sd of a normal) are held there.
_OUTLIER = 2.75
#: Residuals beyond this many also spoil the next rows, whose lags they are.
_GROSS = 8
#: The share of its steps on which a series may stay put, and its moves not look like outliers.
_TIES = 0.4
#: A moving average loses a cycle of rows, which a series of so few cycles cannot spare.
_FEW_CYCLES = 3
#: In fewer cycles a pattern copies so much of the noise that forecast intervals are too narrow.
_FEWEST_CYCLES = 1.65


def seasonal_pattern(
    values: Array, periods: Sequence[int], at: Array | range, straight: int = 0
) -> Array:
    """The sum of the average patterns of `values` (n,), at the row numbers `at`.

    Each pattern is the mean, by season, of the deviations from the trend, shrunk by the share of
    its variance that noise would explain. The trend is a centred moving average, which takes over
    two cycles. In up to `straight` cycles it is a line, which takes fewer.
    """
    n, total = len(values), np.zeros(len(at))
    rows = np.arange(n)
    for period in sorted(periods):
        if _FEWEST_CYCLES * period <= n <= straight * period:
            slope = np.mean(values[period:] - values[:-period]) / period
            inner, deviations = rows, values - slope * rows
        elif 2 * period < n:
            window = np.full(period, 1 / period)
            window = window if period % 2 else np.convolve(window, [0.5, 0.5])
            inner = rows[period // 2 : -(period // 2)]
            deviations = values[inner] - np.convolve(values, window, "valid")
        else:
            continue
        season = inner % period
        pattern = np.bincount(season, deviations) / np.bincount(season)
        noise = np.sum((deviations - pattern[season]) ** 2) * period / len(inner)
        noise /= max(len(inner) - period, 1)
        pattern -= pattern.mean()
        signal = np.mean(pattern**2)
        pattern *= 1 - noise / signal if signal > noise else 0
        values = values - pattern[rows % period]
        total += pattern[np.asarray(at, dtype=int) % period]
    return total


def fill_gaps(values: Array, periods: Sequence[int]) -> Array:
    """`values` (n,) with NaNs replaced by straight lines plus the seasonal pattern."""
    rows, seen = np.arange(len(values)), ~np.isnan(values)
    if seen.all():
        return values
    filled = np.interp(rows, rows[seen], values[seen])
    # The first pattern is flattened by the straight lines; each round restores more of it.
    for _ in range(3):
        pattern = seasonal_pattern(filled, periods, range(len(values)))
        filled = np.interp(rows, rows[seen], (values - pattern)[seen]) + pattern
    return np.where(seen, values, filled)


def backcast(values: Array, periods: Sequence[int], steps: int) -> Array:
    """Plausible values (steps,) for the rows before `values` (n,), oldest first.

    They continue the average slope and seasonal pattern back from a smoothed first level. The
    smoothing is that of the local-level model with the series' first autocorrelation of changes.
    """
    n = len(values)
    shape = seasonal_pattern(values, periods, range(-steps, n), _FEW_CYCLES)
    adjusted = values - shape[steps:]
    shape += (adjusted[-1] - adjusted[0]) / n * np.arange(-steps, n)
    level = values - shape[steps:]
    changes = np.diff(level)
    power = changes @ changes
    rho = np.clip(changes[1:] @ changes[:-1] / power, -0.48, 0) if power else 0
    weights = (-2 * rho / (1 + np.sqrt(1 - 4 * rho**2))) ** np.arange(min(n, 200))
    return np.asarray(shape[:steps] + weights @ level[:200] / weights.sum())


def keeps_moving(values: Array) -> Mask:
    """Whether each of the series (rows, n) seldom stays put, unlike a policy rate or a price."""
    changes = np.diff(values, axis=0)
    return np.asarray((changes == 0).sum(axis=0) <= _TIES * np.isfinite(changes).sum(axis=0))


def local_volatility(residuals: Array) -> Array:
    """Each row's shock sd (n,) relative to that after the last row. NaN marks a row not seen.

    It is a two-sided exponential average of the absolute residuals, pulled towards their overall
    mean. An outlier's own sd is raised further, until it is no longer one, and a gross one's
    echoes in the rows after it.
    """
    seen = ~np.isnan(residuals)
    size = np.where(seen, np.abs(residuals), 0)
    if not size.any():
        return np.ones(len(size))
    # One wild value must not raise the estimate for its neighbours, or for the whole sample.
    held = np.minimum(size, 3 * np.sort(size[size > 0])[int(0.9 * np.count_nonzero(size))])
    reach = 25
    kernel = _DECAY ** np.abs(np.arange(-reach, reach + 1))
    total, count = (np.convolve(x, kernel)[reach:-reach] for x in (held, seen))
    local = (total + _ANCHOR * held[seen].mean()) / (count + _ANCHOR)
    echo = np.convolve(size * (size > _GROSS * local), kernel[reach:])[: len(size)]
    return np.asarray(np.maximum(local, np.maximum(size, echo) / _OUTLIER) / local[-1])
