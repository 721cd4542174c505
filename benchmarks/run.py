"""Time each feature of bayests beside its best peer, and print the results as Markdown tables.

    uv run python benchmarks/run.py [GROUP ...] [--quick] [--cpu]

With no group, all the speed groups run, in about 15 minutes on two idle cores; the peers install
themselves on first use. Any other script in this folder runs by its name, such as `checks`. Each
measurement has a process of its own, with no thread variables set; MB is that process's peak
resident memory. Within a process, a job that takes under 2 s is repeated and its least time kept;
a sampler is repeated with new seeds, and its median ESS and worst diagnostics are kept.
The exit status is 1 if a target is missed or a task fails.
"""

# Only the standard library is imported, because a child's peak memory starts from its parent's.
import argparse
import json
import math
import os
import platform
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import chdir, contextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path

from peers import python_for

HERE = Path(__file__).resolve().parent
PRIORS = ("conjugate", "default", "Independent")
DATA = {"sunspots": "AR(9)", "3": "VAR(5), 3 series", "7": "VAR(5), 7 series"}
#: Seconds after which a process is taken to hang.
LIMIT = 300

OUR_SCRIPT = """
import sys, pandas as pd, bayests as bt
y = pd.read_csv(sys.argv[1]).iloc[:, 1]
print(bt.AR(int(sys.argv[2])).fit(y, method="nuts", seed=1).idata.posterior["coefs"].mean())
"""
PYMC_SCRIPT = """
import sys, pandas as pd, pymc as pm
y, lags = pd.read_csv(sys.argv[1]).iloc[:, 1].to_numpy(), int(sys.argv[2])
with pm.Model():
    rho, sigma = pm.Normal("rho", 0, [y.std()] + [1] * lags), pm.HalfNormal("sigma", y.std())
    first = pm.Normal.dist(0, y.std())
    pm.AR("y", rho, sigma, constant=True, init_dist=first, observed=y - y.mean())
    print(pm.sample(chains=4, random_seed=1, progressbar=False).posterior["rho"].mean())
"""
ARIMA_SCRIPT = """
import pandas as pd
from statsforecast.models import AutoARIMA
y = pd.read_csv("monthly.csv")["value"].to_numpy()
print(AutoARIMA(season_length={}, approximation=True).forecast(y, 12, level=[90]))
"""

failures = []


def process(*command, **variables):
    """Run a command; return its time, its peak memory and its output."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=out, stderr=err, env=os.environ | variables)
        watchdog = threading.Timer(LIMIT, child.kill)
        watchdog.daemon = True
        watchdog.start()
        _, status, usage = os.wait4(child.pid, 0)
        seconds, child.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        watchdog.cancel()
        out.seek(0)
        err.seek(0)
        output, errors = out.read(), err.read()
    if child.returncode and seconds >= LIMIT:
        raise RuntimeError(f"stopped after {LIMIT} s")
    if child.returncode:
        print(errors[-2000:], file=sys.stderr)
        raise RuntimeError(f"status {child.returncode}: " + errors.strip().rpartition("\n")[2])
    return {
        "seconds": usage.ru_utime + usage.ru_stime if "BENCHMARK_CPU" in os.environ else seconds,
        "MB": usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3),
        "output": output,
        "errors": errors,
    }


def task(python, file, name, *arguments):
    run = process(python, HERE / file, name, json.dumps(arguments))
    return {"MB": run["MB"]} | (json.loads(run["output"].splitlines()[-1]) or {})


@cache
def ours(name, *arguments):
    return task(sys.executable, "run_ours.py", name, *arguments)


def fastest(name, peers, *arguments):
    """The best of `peers` at a task, and a note of all their times."""
    runs = {
        peer: task(python_for("bvar"), "run_peers.py", name, peer, *arguments) for peer in peers
    }
    note = "; ".join(f"{peer} {figure(run['seconds'])} s" for peer, run in runs.items())
    return min(runs.values(), key=lambda run: run["seconds"]), note


def figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def shown(run):
    speed = f"{figure(run['rate'])} ESS/s" if "rate" in run else f"{figure(run['seconds'])} s"
    return speed + (f", {run['MB']:,.0f} MB" if "MB" in run else "")


def line(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def table(title, about, second="Peer"):
    print(f"\n## {title}\n\n{about}\n")
    line("Task", "Ours", second, "Ratio", "Target", "Result", "Notes")
    line(*["---"] * 7)


@contextmanager
def row(name):
    """Gives a function that prints the row. A task that fails gets a row, and the rest go on."""

    def report(first, second, *, least=None, most=None, ratio=None, holds=True, note=""):
        """Against `least` the ratio is our gain in speed; against `most`, our cost."""
        ratio = ratio or (first["seconds"] / second["seconds"]) ** (1 if most else -1)
        target = f"≥ {least}x" if least else f"≤ {most}x" if most else "none"
        met = holds and (least or 0) <= ratio <= (most or math.inf)
        result = ("met" if least or most else "") if met else "MISSED"
        line(name, shown(first), shown(second), f"{figure(ratio)}x", target, result, note)
        failures.extend([] if met else [name])

    try:
        yield report
    except Exception as error:
        line(name, "", "", "", "", "FAILED", str(error)[:200].replace("|", "/"))
        failures.append(name)


def quick():
    return "BENCHMARK_QUICK" in os.environ


def race(report, peer, name, prior, least=None, about=""):
    """Our NUTS against the best setting of a peer from run_pymc.py."""
    mine = ours("nuts", name, prior)
    python = sys.executable if peer == "pymc" else python_for("bvar")
    chains, caps = 2 if name == "7" else 4, {"low_rank": 20, "diag": 3}
    runs = task(python, "run_pymc.py", peer, name, prior, chains, caps)
    memory, notes = runs.pop("MB"), [about] if about else []
    for setting, run in runs.items():
        notes.append(
            f"{setting} {figure(run['rate'])} ESS/s in {figure(run['seconds'])} s"
            if "rate" in run
            else f"{setting} stopped at {run['done']:.0%} after {run['seconds']:.0f} s"
        )
    best = max(runs.values(), key=lambda run: run.get("rate", 0))
    if "rate" not in best:
        # Grant the peer all its draws, each independent, in the time at which it was stopped.
        bound = {"rate": chains * 1000 / runs["low_rank"]["seconds"]}
        note = "; ".join([*notes, "the peer's rate is an upper bound"])
        ratio, holds = mine["rate"] / bound["rate"], not mine["divergences"]
        report(mine, bound, least=least, ratio=ratio, holds=holds, note=note)
        return
    notes.append(f"divergences {mine['divergences']} and {best['divergences']}")
    holds = not mine["divergences"]
    if peer != "extras":
        columns = zip(mine["mean"], best["mean"], mine["mcse"], best["mcse"], strict=True)
        gap = max(abs(a - b) / math.hypot(*errors) for a, b, *errors in columns)
        notes.append(f"means {'agree within' if gap < 4.5 else 'DIFFER by'} {gap:.1f} MCSE")
        holds = holds and gap < 4.5
    ratio, note = mine["rate"] / best["rate"], "; ".join(notes)
    report(mine, best | {"MB": memory}, least=least, ratio=ratio, holds=holds, note=note)


def nuts():
    table(
        "NUTS, repeat fit",
        "The smallest bulk ESS over the parameters, per second. Ours is the whole `fit` call and "
        "`.idata`, 4 chains of 1,000 draws. The peer is the same posterior in plain PyMC with "
        "centred regressors, started at least squares, compilation excluded, under the better of "
        "nutpie's `low_rank` and `diag`; `diag` is stopped after 3 s. At 7 series it has 2 chains, "
        "one for each core. The data are sunspots, and 100 times the logs of US macro levels. "
        "`conjugate` is `Minnesota(tightness=0.2)`; the default learns the tightness. A row also "
        "needs no divergences of ours, and all posterior means within 4.5 combined MCSE.",
    )
    for name in list(DATA)[: 2 if quick() else None]:
        for prior in PRIORS:
            with row(f"{DATA[name]}, {prior}") as report:
                race(report, "pymc", name, prior, 25 if name == "sunspots" else 50)


def samplers():
    table("NUTS, other samplers", "As above, for the AR(9) under `Independent()`.")
    with row("NumPyro") as report:
        race(report, "numpyro", "sunspots", "Independent", 2, about="the same posterior")
    with row("pymc-extras") as report:
        about = "`BayesianSARIMAX` with nutpie, which also models the first rows as stationary"
        race(report, "extras", "sunspots", "Independent", 2, about=about)


def scripts():
    table(
        "NUTS, a whole script in a new process",
        "4 chains of 1,000 draws. The peer is `pm.AR` on centred data with `pm.sample` (nutpie), "
        "under normal and half-normal priors; ours has the default prior, and a progress bar. "
        "Each starts with empty caches of its own.",
    )
    for name, file, lags, least in (
        ("First run on a machine: AR(9), 309 rows", "sunspots.csv", "9", 1),
        ("Warm cache, unseen shape: AR(6), 437 rows", "unseen.csv", "6", 2),
        ("Warm cache, the first data again", "sunspots.csv", "9", None),
    ):
        with row(name) as report:
            runs = []
            for side, script in (("ours", OUR_SCRIPT), ("peer", PYMC_SCRIPT)):
                home = Path(side).resolve()
                caches = {
                    "BAYESTS_CACHE_DIR": str(home / "bayests"),
                    "NUMBA_CACHE_DIR": str(home / "numba"),
                    "PYTENSOR_FLAGS": f"base_compiledir={home / 'pytensor'}",
                }
                runs.append(process(sys.executable, "-c", script, file, lags, **caches))
            says = "compiling" in runs[0]["errors"].lower()
            note = "says that it is compiling" if says else ""
            report(*runs, least=least, holds=says or least != 1, note=note)


def wide():
    table(
        "NUTS, 20 series at 5 lags",
        "Simulated persistent levels, 203 rows. A row also needs R-hat < 1.01 for all parameters, "
        "and no divergences.",
        "7 series",
    )
    for prior in PRIORS:
        with row(prior) as report:
            large, small = (ours("nuts", name, prior) for name in ("20", "7"))
            note = f"R-hat {large['rhat']:.4f}; divergences {large['divergences']}; {shown(large)}"
            holds = large["rhat"] < 1.01 and not large["divergences"]
            times = ({"seconds": run["seconds"], "MB": run["MB"]} for run in (large, small))
            report(*times, most=10, holds=holds, note=note)


def exact():
    table(
        "Exact: learned tightness, 4,000 draws and a 12-step forecast",
        "Against the fastest peer. bvar fixes tightness and lag decay at their mode, without its "
        "dummy priors; impulso samples the tightness by Metropolis; ours integrates over it. The "
        "11 and 20 series are simulated.",
    )
    for name, lags, rows in (("3", 5, 203), ("7", 5, 203), ("20", 5, 203), ("11", 3, 437)):
        with row(f"VAR({lags}), {name} series, {rows} rows") as report:
            peer, note = fastest("exact", ("bvar", "bvar (JAX)", "impulso"), name, lags)
            report(ours("exact", name, lags), peer, least=10, note=note)


def analysis():
    table(
        "Responses, scenarios and backtests",
        "A VAR(5) of 7 series with learned tightness and 4,000 draws, against the fastest peer.",
    )
    with row("IRF and FEVD, 20 steps") as report:
        peer, note = fastest("responses", ("bvar", "impulso"), "7")
        note += " (bvar gives generalised responses only, and no FEVD)"
        report(ours("responses", "7"), peer, least=5, note=note)
    with row("Conditional forecast, 20 steps, one series given for 8") as report:
        peer, note = fastest("conditional", ("bvar", "impulso"), "7")
        note += " (bvar loops over draws, and is scaled from a tenth of them)"
        report(ours("conditional", "7"), peer, least=5, note=note)
    origins, subset = (10, 2) if quick() else (130, 5)
    with row(f"Backtest, {origins} origins, 8 steps") as report:
        peer, _ = fastest("backtest", ("bvar",), "7", origins, subset)
        note = (
            f"a loop over bvar, scaled from {subset} evenly spaced origins. Both make 1,000 "
            "parameter draws at each; only ours scores the forecasts"
        )
        report(ours("backtest", "7", origins), peer, least=10, note=note)


def command():
    table(
        "The command line, whole process",
        "`bayests forecast` on 500 simulated monthly rows, the better of two runs, against a "
        "script with statsforecast's AutoARIMA under its faster approximate search. Ours averages "
        "autoregressions, and finds the season itself.",
    )
    program = Path(sys.executable).with_name("bayests")
    for name, season, least in (("season of 12", 12, 2), ("told of no season", 1, None)):
        with row(f"AutoARIMA, {name}") as report:
            peer = process(python_for("statsforecast"), "-c", ARIMA_SCRIPT.format(season))
            runs = [process(program, "forecast", "monthly.csv") for _ in range(2)]
            if peer["seconds"] < 10:
                again = process(python_for("statsforecast"), "-c", ARIMA_SCRIPT.format(season))
                peer["seconds"] = min(peer["seconds"], again["seconds"])
            report(min(runs, key=lambda run: run["seconds"]), peer, least=least)


def tools():
    table(
        "Tools at 20 series",
        "Each on a new exact fit of a VAR(5), imports aside. `compare` sets it beside a VAR(1).",
        "Exact fit and forecast",
    )
    name = "3" if quick() else "20"
    for which in ("summary", "check", "compare", "dynamics", "save", "report"):
        with row(which) as report:
            report(ours("tool", name, which), ours("exact", name, 5), most=10)


def scaling():
    table(
        "Scaling",
        "Ten times the size. Here MB is the peak that the job allocates through Python and NumPy, "
        "and the ratio is the worse of time and memory. Rows: an exact fit and forecast of 3 "
        "series, or with gaps a fit and `impute`. Steps and draws: 7 series. Separate series: "
        "`forecast_many` with `AutoAR`.",
        "At the smaller size",
    )
    sizes = {"rows": 50_000, "rows with 1% gaps": 2000, "steps": 24, "draws": 4000}
    for what, size in (sizes | {"NUTS draws": 4000, "separate series": 20}).items():
        with row(f"{size:,} to {10 * size:,} {what}") as report:
            run = ours("scaling", what, size)
            pairs = zip(run["seconds"], run["allocated"], strict=True)
            small, large = ({"seconds": seconds, "MB": peak} for seconds, peak in pairs)
            report(large, small, most=12, ratio=max(large[key] / small[key] for key in small))
    rows = 10**4 if quick() else 10**6
    with row(f"NUTS, AR(9), {rows:,} rows") as report:
        run = ours("long_rows", rows)
        long, short, qr = run["seconds"]
        note = f"against twice the {figure(short)} s for 1,000 rows, plus {figure(qr)} s for a QR"
        report({"seconds": long}, {"seconds": 2 * short + qr}, most=1, note=note)


GROUPS = {
    group.__name__: group
    for group in (nuts, samplers, scripts, wide, exact, analysis, command, tools, scaling)
}


def main():
    helpers = ("run*.py", "*_peer.py", "peers.py", "measuring.py")
    others = {file.stem: file for file in HERE.glob("*.py") if not any(map(file.match, helpers))}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("groups", nargs="*", choices=[*GROUPS, *sorted(others)])
    parser.add_argument("--quick", action="store_true", help="small sizes, only to try the code")
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    options = parser.parse_args()
    for name in [name for name in os.environ if name.endswith(("_NUM_THREADS", "_MAX_THREADS"))]:
        del os.environ[name]
    if options.quick:
        os.environ["BENCHMARK_QUICK"] = "1"
        print("Quick run: sizes are smaller than the tables state, and the results mean nothing.\n")
    if options.cpu:
        # Idle BLAS threads spin, which would count as work.
        os.environ.update(BENCHMARK_CPU="1", OPENBLAS_NUM_THREADS="1")
    libraries = ", ".join(f"{name} {version(name)}" for name in ("bayests", "pymc", "nutpie"))
    print(
        f"{platform.system()} on {platform.machine()}, {os.cpu_count()} cores, Python "
        f"{platform.python_version()}, {libraries}. {'CPU' if options.cpu else 'Wall-clock'} time."
    )
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        ours("write_data")
        for name in options.groups or GROUPS:
            start = time.perf_counter()
            if name in GROUPS:
                GROUPS[name]()
            else:
                print(f"\n## {name}\n", flush=True)
                if subprocess.run([sys.executable, others[name]], check=False).returncode:
                    failures.append(name)
            print(f"({name} took {time.perf_counter() - start:.0f} s)", file=sys.stderr)
    print(f"\nMissed or failed: {'; '.join(failures) or 'none'}.")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
