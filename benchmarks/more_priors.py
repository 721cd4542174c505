"""Effective draws per second under Stationary, Horseshoe and Student-t shocks.

    python benchmarks/more_priors.py [word ...]

Ours is a whole `fit`, with default settings. The peer is the same model from `to_pymc`, sampled
by nutpie at the better of its two adaptations. Neither is charged for compiling. The ESS is the
least bulk ESS among the reported parameters. Words pick the cases whose names contain them all.
"""

import sys
import warnings
from itertools import product

import numpy as np
from measuring import DRAWS, efficiency, typical
from run_pymc import by_nutpie

import bayests as bt

#: A run of the peer is stopped after so many seconds, or so many times ours if that is longer.
CAP, TIMES = 6, 15
CHAINS = 4

MACRO = bt.datasets.macro()
LEVELS = (100 * np.log(MACRO[["realgdp", "cpi"]])).join(MACRO["tbilrate"])
GROWTH = 100 * np.log(MACRO[["realgdp", "realcons", "realinv"]]).diff().dropna()
DATA = {
    "sunspots AR(9)": (bt.AR, 9, bt.datasets.sunspots()),
    "growth VAR(4)": (bt.VAR, 4, GROWTH),
    "levels VAR(4)": (bt.VAR, 4, LEVELS),
}
MODELS = {
    "Stationary": {"prior": bt.priors.Stationary()},
    "Horseshoe": {"prior": bt.priors.Horseshoe()},
    "Student-t": {"innovations": "student_t"},
}


def measure(model, data):
    """The table's cells for one model."""
    posterior = model.fit(data, draws=10, progressbar=False).idata.posterior

    def figures(seconds, drawn, diverging):
        parameters = [np.asarray(drawn[name]) for name in posterior.data_vars]
        return efficiency(seconds, parameters, diverging)

    def cells(run):
        return f"{run['rate']:,.0f} | {run['rhat']:.3f} | {run['divergences']}"

    def rate(run):
        # A stopped run is granted an independent draw for each step of its share of the work.
        return run.get("rate", DRAWS * run.get("done", 0) / run["seconds"])

    ours = typical(
        lambda seed: model.fit(data, seed=seed, progressbar=False).idata,
        lambda seconds, idata: figures(seconds, idata.posterior, idata.sample_stats["diverging"]),
    )
    plain = model.to_pymc(data)
    if "coefs_standard" in plain.named_vars:
        # At 0 the scales have no gradient, and nutpie refuses to start there.
        plain.set_initval(plain["coefs_standard"], np.full(posterior["coefs"].shape[2:], 0.5))
    cap = max(CAP, TIMES * ours["seconds"])
    runs = by_nutpie(plain, CHAINS, {"diag": cap, "low_rank": cap}, figures)
    finished = {name: run for name, run in runs.items() if "rate" in run}
    name, peer = max((finished or runs).items(), key=lambda each: rate(each[1]))
    ratio = ours["rate"] / rate(peer)
    if not finished:
        return f"{cells(ours)} | {name}, stopped | under {rate(peer):,.0f} | | | over {ratio:.1f} |"
    gaps = np.subtract(ours["mean"], peer["mean"]) / np.hypot(ours["mcse"], peer["mcse"])
    name += "" if len(finished) == len(runs) else " (the other stopped)"
    return f"{cells(ours)} | {name} | {cells(peer)} | {ratio:.1f} | {np.abs(gaps).max():.1f}"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    sampler = "ESS/s | R-hat | divergences"
    print(f"| Model | {sampler} | Peer | {sampler} | Ratio | Largest gap in means (MCSE) |")
    print("|---" * 10 + "|")
    for (label, settings), (case, (kind, lags, data)) in product(MODELS.items(), DATA.items()):
        if all(word in f"{label} {case}" for word in sys.argv[1:]):
            print(f"| {label}, {case} | {measure(kind(lags, **settings), data)} |", flush=True)
