"""The bayests side of each task in run.py, which starts this file."""

import tracemalloc

import numpy as np
import pandas as pd
from measuring import DRAWS, QUICK, efficiency, load, serve, timed, typical

import bayests as bt
from bayests.maths.tightness import SCALE, SHAPE

PRIORS = {
    "conjugate": bt.priors.Minnesota(tightness=0.2),
    "default": None,
    "Independent": bt.priors.Independent(),
}
QUIET = {"seed": 1, "progressbar": False, "draws": DRAWS // 4}


def simulated(rows, n, root=0.98):
    """Persistent levels with a common shock."""
    from scipy.signal import lfilter

    rng = np.random.default_rng([rows, n])
    shocks = rng.standard_normal((rows, n)) + 0.7 * rng.standard_normal((rows, 1))
    levels = 500 + lfilter([1], np.convolve([1, -root], [1, -0.3]), shocks, axis=0)
    return pd.DataFrame(levels).add_prefix("y")


def write_data():
    macro = bt.datasets.macro()
    seven = ["realgdp", "cpi", "m1", "realcons", "realinv", "realgovt", "realdpi"]
    sets = {"sunspots": bt.datasets.sunspots(), "3": 100 * np.log(macro[seven[:3]])}
    sets |= {"7": 100 * np.log(macro[seven]), "20": simulated(len(macro), 20)}
    sets |= {"11": simulated(437, 11), "unseen": simulated(437, 1, root=0.8)}
    for name, data in sets.items():
        dates = pd.date_range("1900", periods=len(data), freq="QS", name="date")
        data.set_axis(dates).to_csv(f"{name}.csv")
    monthly = simulated(500, 1)["y0"] + 3 * np.sin(np.arange(500) * np.pi / 6)
    dates = pd.date_range("1980", periods=500, freq="MS", name="date")
    monthly.set_axis(dates).rename("value").to_csv("monthly.csv")


def parameters(fit):
    draws = fit.draws
    lower = draws.cov[:, *np.tril_indices(fit.design.n)]
    arrays = [draws.weights, lower, *draws.extras.values()]
    return [each.reshape(draws.chains, -1, *each.shape[1:]) for each in arrays]


def write_problem(problem, prior, path):
    """The centred regression and the prior's numbers (at a tightness of 0.2), for the peers."""
    k, rows = problem.design.k, problem.design.matrix()
    if prior == "Independent":
        bound = problem.prior
        offsets, mean, sd = bound.offsets, bound.mean, bound.sd
        noise = bound.noise.parameters["sigma"]
    else:
        law = problem.prior.family.at(0.2) if prior == "default" else problem.prior.prior
        offsets = law.factor[0, :k] / law.factor[0, 0] * (np.arange(k) > 0)
        centring = np.eye(k) + np.outer(np.eye(k)[0], offsets)
        mean, noise = centring @ law.mean, law.scale
        sd = np.linalg.norm(centring @ law.row_root, axis=1, keepdims=True)
    numbers = {"mean": mean, "sd": sd, "noise": noise, "gamma": (SHAPE, SCALE)}
    np.savez(path, x=rows[:, :k] - offsets, y=rows[:, k:], offsets=offsets, **numbers)


def nuts_fit(model, data, **more):
    fit = model.fit(data, method="nuts", **QUIET | more)
    return fit, fit.idata


def nuts(name, prior):
    model = bt.AR(9, PRIORS[prior]) if name == "sunspots" else bt.VAR(5, PRIORS[prior])
    data = load(name)
    write_problem(model.problem(data), prior, f"{name}-{prior}.npz")
    nuts_fit(model, data, draws=10, tune=10)
    return typical(
        lambda seed: nuts_fit(model, data, seed=seed)[0],
        lambda seconds, fit: efficiency(seconds, parameters(fit), fit.stats["diverging"]),
    )


def long_rows(rows):
    model, short, long = bt.AR(9), simulated(1000, 1), simulated(rows, 1)
    nuts_fit(model, short)
    seconds = [timed(lambda data=data: nuts_fit(model, data))[0] for data in (long, short)]
    matrix = model.problem(long).design.matrix()
    return {"seconds": [*seconds, timed(lambda: np.linalg.qr(matrix, mode="r"))[0]]}


def fit_and_forecast(data, lags=5, steps=12, **more):
    fit = bt.VAR(lags).fit(data, method="exact", **QUIET | more)
    return fit.idata, fit.forecast(steps, seed=1).draws


def exact(name, lags):
    data = load(name)
    return {"seconds": timed(lambda: fit_and_forecast(data, lags))[0]}


def after_fit(job, data):
    """Each repeat gets a new fit, so that none finds the last one's results cached."""
    job(bt.VAR(1).fit(data.iloc[:, :2], **QUIET | {"draws": 50}))
    return {"seconds": timed(job, lambda: [bt.VAR(5).fit(data, **QUIET)])[0]}


def responses(name):
    return after_fit(lambda fit: (fit.irf(20).draws, fit.fevd(20).draws), load(name))


def conditional(name):
    data = load(name)
    dates = pd.date_range(data.index[-1], periods=9, freq="QS")[1:]
    given = pd.DataFrame({data.columns[1]: data.iloc[-1, 1]}, dates)
    return after_fit(lambda fit: fit.forecast(20, given=given, seed=1).draws, data)


def backtest(name, origins):
    data, models = load(name), {"VAR": bt.VAR(5)}
    seconds, _ = timed(lambda: bt.backtest(models, data, 8, len(data) - origins, **QUIET).table)
    return {"seconds": seconds}


def tool(name, which):
    jobs = {
        "summary": lambda fit: fit.summary(),
        "check": lambda fit: str(fit.check()),
        "compare": lambda fit: bt.compare({"1": bt.VAR(1), "p": fit.model}, fit.data, **QUIET),
        "dynamics": lambda fit: str(fit.dynamics()),
        "save": lambda fit: fit.save("fit.nc"),
        "report": lambda fit: fit.report("fit.html", steps=12, seed=1),
    }
    return after_fit(jobs[which], load(name))


def scaled_job(what, size):
    data = simulated(size, 3) if what.startswith("rows") else load("7")
    if what == "rows with 1% gaps":
        data = data.mask(np.random.default_rng(1).random(data.shape) < 0.01)
        return lambda: bt.VAR(2).fit(data, **QUIET | {"draws": 50}).impute(seed=1).draws
    if what == "separate series":
        wide = simulated(120, size).rename_axis("ds").reset_index()
        frame = wide.melt("ds", var_name="unique_id", value_name="y")
        return lambda: bt.forecast_many(frame, bt.AutoAR(), 12, seed=1, progressbar=False)
    return {
        "rows": lambda: fit_and_forecast(data),
        "steps": lambda: fit_and_forecast(data, steps=size),
        "draws": lambda: fit_and_forecast(data, draws=size // 4),
        "NUTS draws": lambda: nuts_fit(bt.VAR(1), data, draws=size // 4),
    }[what]


def scaling(what, size):
    """The time and the peak of Python's and NumPy's allocations, at `size` and ten times that."""
    jobs = [scaled_job(what, size * times // (5 if QUICK else 1)) for times in (1, 10)]
    jobs[0]()
    seconds, allocated = [timed(job)[0] for job in jobs], []
    for job in jobs:
        tracemalloc.start()
        job()
        allocated.append(tracemalloc.get_traced_memory()[1] / 1e6)
        tracemalloc.stop()
    return {"seconds": seconds, "allocated": allocated}


if __name__ == "__main__":
    serve(globals())
