"""What the processes started by run.py share, in the project's environment and in the peers'."""

import json
import os
import sys
import time
import warnings

import numpy as np
import pandas as pd

QUICK = "BENCHMARK_QUICK" in os.environ
clock = time.process_time if "BENCHMARK_CPU" in os.environ else time.perf_counter
DRAWS = 200 if QUICK else 4000


def load(name):
    """A data set that `run_ours.write_data` left in the working folder."""
    return pd.read_csv(f"{name}.csv", index_col=0, parse_dates=True).asfreq("QS")


def _again(times):
    return not times or (not QUICK and sum(times) < 2 and len(times) < 15)


def timed(job, setup=tuple):
    """The least time of `job(*setup())`, and its last result. Jobs over 2 s are not repeated."""
    times = []
    while _again(times):
        arguments = setup()
        start = clock()
        result = job(*arguments)
        times.append(clock() - start)
    return min(times), result


def typical(sample, read):
    """`read(seconds, sample(seed))` at the seed with the median ESS, in the least time of any."""
    times, runs = [], []
    while _again(times):
        start = clock()
        result = sample(len(times) + 1)
        times.append(clock() - start)
        runs.append(read(times[-1], result))
        # Kept, it would add to the next run's peak memory.
        del result
    for run in runs:
        if "rate" in run:
            run.update(seconds=min(times), rate=run["rate"] * run["seconds"] / min(times))
    runs.sort(key=lambda run: run.get("rate", 0))
    middle = runs[len(runs) // 2]
    worst = {key: max(run.get(key, 0) for run in runs) for key in ("rhat", "divergences")}
    return middle | worst


def efficiency(seconds, parameters, diverging):
    """A sampler's figures, from its `parameters`, each (chain, draw, ...)."""
    from arviz_stats.base import array_stats

    flat = np.dstack([np.reshape(each, (*each.shape[:2], -1)) for each in parameters])
    axes = {"chain_axis": 0, "draw_axis": 1}
    ess = array_stats.ess(flat, method="bulk", **axes)
    return {
        "seconds": seconds,
        "rate": ess.min() / seconds,
        "rhat": array_stats.rhat(flat, **axes).max(),
        "divergences": int(np.sum(diverging)),
        "mean": flat.mean(axis=(0, 1)).tolist(),
        "mcse": (flat.std(axis=(0, 1)) / np.sqrt(ess)).tolist(),
    }


def serve(tasks):
    """Run the task that the command line names, and print its result as the last line."""
    warnings.simplefilter("ignore")
    print("\n" + json.dumps(tasks[sys.argv[1]](*json.loads(sys.argv[2]))))
