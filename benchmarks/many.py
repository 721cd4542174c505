"""Time and peak memory of `forecast_many` with AutoAR, and the gain from a second worker.

    python benchmarks/many.py [SERIES ...] [--workers-at SERIES]

The arguments `1000 100000 --workers-at 3000` give the figures of docs/performance.md.
The default takes about half a minute. The series are simulated: monthly, 60 to 140 rows, with
differing first dates; the forecasts are 18 steps of nine quantiles. Each measurement has a process
of its own, whose peak memory includes the input and the result. Run it on an idle machine.
"""

import argparse
import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from unittest import mock

import numpy as np
import pandas as pd
from joblib.externals.loky import get_reusable_executor

import bayests as bt
from bayests.workflow import many


def simulate(count: int) -> pd.DataFrame:
    """Positive series with a wandering level, a seasonal wave and noise."""
    rng = np.random.default_rng(1)
    lengths, months = rng.integers(60, 141, count), pd.date_range("1990", periods=400, freq="MS")
    ends = lengths.cumsum()
    values, dates = np.empty(ends[-1]), np.empty(ends[-1], months.dtype)
    for end, rows in zip(ends, lengths, strict=True):
        when = rng.integers(260) + np.arange(rows)
        level = rng.normal(0.002, 0.02, rows).cumsum() + rng.normal(0, 0.03, rows)
        values[end - rows : end] = 100 * np.exp(
            level + rng.uniform(0, 0.2) * np.sin(when * np.pi / 6)
        )
        dates[end - rows : end] = months.to_numpy()[when]
    ids = pd.Index([f"series {i}" for i in range(count)]).repeat(lengths)
    return pd.DataFrame({"unique_id": ids, "ds": dates, "y": values}, copy=False)


def seconds(frame: pd.DataFrame, n_jobs: int = 1) -> float:
    """The wall time of one call, in which no series may fail."""
    start = time.perf_counter()
    result = bt.forecast_many(frame, bt.AutoAR(), 18, n_jobs=n_jobs, seed=1, progressbar=False)
    assert not result.attrs["failures"]
    return time.perf_counter() - start


def cost(count: int) -> str:
    """Time and peak memory in this process."""
    seconds(simulate(2))
    took = seconds(simulate(count))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    return f"{count:,} series: {took:.1f} s, {1000 * took / count:.2f} ms each, peak {peak:.2f} GB"


def overhead(count: int) -> str:
    """The time outside the model: grouping, calendars, tasks and the result."""
    frame = simulate(count)
    nothing = np.zeros((18, 10)), []
    with mock.patch.object(many._Job, "forecast", return_value=nothing):
        seconds(simulate(2))
        return f"Outside the model: {1000 * seconds(frame) / count:.2f} ms for each series"


def speed_up(count: int) -> str:
    """One worker against two, with and without the start of their processes."""
    frame, few = simulate(count), simulate(16)
    seconds(few)
    one, cold, warm = seconds(frame), seconds(frame, 2), seconds(frame, 2)
    get_reusable_executor().shutdown()
    return (
        f"{count:,} series on two workers: {one / cold:.2f}x with their start ({one:.1f} s to "
        f"{cold:.1f} s), {one / warm:.2f}x once started"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("series", nargs="*", type=int, default=[100, 500], help="sizes to time")
    parser.add_argument("--workers-at", type=int, default=600, help="size for two workers, or 0")
    options = parser.parse_args()
    jobs = [(overhead, 1000), *((cost, count) for count in options.series)]
    for measure, count in jobs + [(speed_up, options.workers_at)] * bool(options.workers_at):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            print(pool.submit(measure, count).result(), flush=True)


if __name__ == "__main__":
    main()
