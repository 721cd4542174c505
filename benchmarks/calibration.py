"""Simulation-based calibration of every proper prior under every engine that takes it.

Run as `python benchmarks/calibration.py [--scale X] [--only TEXT ...]`. It exits with 1 if a right
posterior fails at the level that the number of cases allows, or a wrong one passes.
"""

import argparse
import sys
import time
from collections.abc import Iterator
from typing import Any

import bayests as bt
from bayests import priors
from bayests.workflow.checking.calibration import LEVEL

SIMULATIONS = {"exact": 1000, "nuts": 200}
_GROWTH = 100 * bt.datasets.macro()[["realgdp", "realcons"]].pct_change().iloc[1:51]
_BOTH, _NUTS = ("exact", "nuts"), ("nuts",)
_NORMAL = priors.Normal(0, 0.4, sigma=1)
_DUMMIES = priors.Minnesota(sum_of_coefficients=1, single_unit_root=1)
_MODELS = [
    (bt.AR(2, _NORMAL), _BOTH),
    (bt.VAR(1, _NORMAL), _BOTH),
    (bt.AR(2, priors.NormalInverseGamma(0, 0.4, 3, 2)), _BOTH),
    (bt.VAR(1, priors.NormalInverseWishart(0, 0.4)), _BOTH),
    (bt.VAR(2, priors.Minnesota(tightness=0.2)), _BOTH),
    (bt.AR(2), _BOTH),
    (bt.VAR(2), _BOTH),
    (bt.VAR(2, _DUMMIES), _BOTH),
    (bt.AR(2, priors.Independent()), _NUTS),
    (bt.VAR(1, priors.Independent()), _NUTS),
    (bt.AR(2, priors.Stationary()), _NUTS),
    (bt.VAR(2, priors.Stationary()), _NUTS),
    (bt.AR(4, priors.Horseshoe()), _NUTS),
    (bt.VAR(1, priors.Horseshoe()), _NUTS),
    (bt.AR(2, innovations="student_t"), _NUTS),
    (bt.VAR(1, innovations="student_t"), _NUTS),
    (bt.VAR(2, priors.Minnesota(sum_of_coefficients=1, dummies="scaled")), _BOTH),
]
#: Priors to fit under, while the data comes from `_NORMAL`.
_WRONG = [priors.Normal(0, 0.4, sigma=0.85), priors.Normal(0.2, 0.4, sigma=1)]


def cases() -> Iterator[tuple[str, Any, str, Any]]:
    """Each case's name, model, engine and wrong prior."""
    for model, methods in _MODELS:
        for method in methods:
            yield f"`{model!r}` | {method}", model, method, None
    for wrong in _WRONG:
        yield (
            f"Wrong on purpose: fitted under `{wrong!r}` | exact",
            bt.AR(2, _NORMAL),
            "exact",
            wrong,
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the simulations")
    parser.add_argument(
        "--only", nargs="+", default=[""], help="run the cases named by these texts"
    )
    options, listed, missed = parser.parse_args(), list(cases()), False
    print("| Model | Engine | Fits | 90% coverage | p | Divergent fits | Passed |")
    print("|---" * 7 + "|")
    for seed, (name, model, method, wrong) in enumerate(listed):
        if not any(text in name for text in options.only):
            continue
        data = _GROWTH["realgdp"] if model.univariate else _GROWTH
        count = round(SIMULATIONS[method] * options.scale)
        result = bt.calibrate(model, data, None, count, method, seed, False, fit_prior=wrong)
        coverage, p = result.table["coverage"], result.table["p_value"].min()
        print(
            f"| {name} | {count} | {coverage.min():.2f} to {coverage.max():.2f} | {p:.2g} "
            f"| {result.divergent} | {'yes' if result.passed else 'no'} |",
            flush=True,
        )
        missed |= result.passed if wrong else p < LEVEL / len(listed)
    print(f"\n{time.process_time():.0f} CPU-seconds")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
