"""How often `fit.granger()` favours a link that is absent, and finds one that is present.

Run as `python benchmarks/granger.py`. A link counts as found from a Bayes factor of 3.
"""

import numpy as np
from scipy.signal import lfilter

import bayests as bt

ROWS, LAGS, EFFECT = 200, 5, 0.4
#: The fits at each number of series.
FITS = {2: 100, 3: 100, 7: 50, 20: 20}
#: Each case's lag polynomial, which all its series share, and its tightness.
CASES = {
    "AR(1) at 0.5": ([1, -0.5], None),
    "Levels with roots 0.98 and 0.3": ([1, -1.28, 0.294], None),
    "Random walks": ([1, -1], None),
    "Random walks, `Minnesota(0.2)`": ([1, -1], 0.2),
}


def simulate(polynomial: list[float], n: int, effect: float, seed: int) -> np.ndarray:
    """Series with a common shock, of which the second takes up the first one's last shock."""
    rng = np.random.default_rng([n, seed])
    shocks = rng.standard_normal((ROWS, n)) + 0.7 * rng.standard_normal((ROWS, 1))
    shocks[1:, 1] += effect * shocks[:-1, 0]
    return lfilter([1], polynomial, shocks, axis=0)


def shares(polynomial: list[float], tightness: float | None, n: int, fits: int) -> list[float]:
    """The share of absent links that is favoured, and of present ones."""
    model = bt.VAR(LAGS, bt.priors.Minnesota(tightness))

    def favoured(effect: float, seed: int) -> np.ndarray:
        fit = model.fit(simulate(polynomial, n, effect, seed), draws=1, chains=1, seed=seed)
        return fit.granger().log_bayes_factors.to_numpy() > np.log(3)

    absent = sum(favoured(0, seed).sum() for seed in range(fits)) / (n * (n - 1))
    return [absent / fits, sum(favoured(EFFECT, seed)[1, 0] for seed in range(fits)) / fits]


def main() -> None:
    print("| Series |", " | ".join(map(str, FITS)), "|\n" + "|---" * (1 + len(FITS)) + "|")
    for name, case in CASES.items():
        cells = ("{:.0%} / {:.0%}".format(*shares(*case, *size)) for size in FITS.items())
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
