"""CPU time of `read` beside `pandas.read_csv`, which is told the date column.

Run with ``python benchmarks/reading.py``.
"""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import bayests as bt


def cpu_seconds(job, repeats):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return min(times)


def main():
    print("| Rows | `read`, s | `pandas.read_csv`, s |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data.csv"
        for rows, repeats in ((500, 10), (100_000, 2), (1_000_000, 1)):
            values = np.random.default_rng(0).normal(size=(rows, 2)).round(4)
            index = pd.date_range("2000", periods=rows, freq="min", name="date")
            pd.DataFrame(values, index, ["a", "b"]).to_csv(path)
            ours = cpu_seconds(partial(bt.read, path), repeats)
            theirs = cpu_seconds(partial(pd.read_csv, path, index_col=0, parse_dates=True), repeats)
            print(f"| {rows:,} | {ours:.3f} | {theirs:.3f} |")


if __name__ == "__main__":
    main()
