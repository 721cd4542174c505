"""How often `compare_exact` passes right samplers, and how often it fails slightly wrong ones."""

import sys
from dataclasses import replace

import numpy as np

import bayests as bt
from bayests.engines import nuts
from bayests.priors import Minnesota

RUNS = int(sys.argv[1]) if len(sys.argv) > 1 else 200
SUNSPOTS = bt.datasets.sunspots()
MACRO = 100 * np.log(bt.datasets.macro()[["realgdp", "cpi", "realcons"]])


def failures(model, data, sampled=None, extra_power=0):
    """The runs in which draws under `sampled` fail against the closed form of `model`."""
    fit, problem = model.fit(data), (sampled or model).problem(data)
    target = nuts.Target.of(problem.prior, problem.design, False, False)
    powers = target.numbers["powers"] + extra_power
    target = replace(target, numbers=target.numbers | {"powers": powers})
    count = 0
    for seed in range(RUNS):
        draws = nuts.sample(target, 1000, 4, None, None, np.random.default_rng(seed), False)[0]
        count += not replace(fit, method="nuts", draws=draws).compare_exact().passed
    return count


if __name__ == "__main__":
    fixed, looser = bt.AR(9, Minnesota(0.2)), bt.AR(9, Minnesota(0.21))
    cases = {
        "Right: AR(9), sunspots": (bt.AR(9), SUNSPOTS),
        "Right: AR(2), 20 rows": (bt.AR(2), SUNSPOTS[:20]),
        "Right: VAR(5), 3 series in levels": (bt.VAR(5), MACRO),
        "Tightness 0.21 in place of 0.2: AR(9), sunspots": (fixed, SUNSPOTS, looser),
        "The Jacobian of log sigma left out: AR(2), 20 rows": (bt.AR(2), SUNSPOTS[:20], None, 1),
        "The same: AR(2), 100 rows": (bt.AR(2), SUNSPOTS[:100], None, 1),
        "The same: AR(2), 309 rows": (bt.AR(2), SUNSPOTS, None, 1),
    }
    print(f"| Sampler | Failed, of {RUNS} runs |\n|---|---|")
    for name, case in cases.items():
        print(f"| {name} | {failures(*case)} |", flush=True)
