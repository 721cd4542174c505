"""The size and power of `fit.check()`: the share of simulated fits that it flags.

Run as `python benchmarks/checks.py [--fits N] [--only TEXT]`. It exits with 1 if a right model is
flagged in more than 1 fit in 10, or a fault is named in fewer than 9 in 10.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

import bayests as bt
from bayests.maths.recursion import recurse

_BURN = 100
_VAR = [[[0.5, 0.2, 0], [0, 0.7, 0.1], [0.1, 0, 0.3]], np.eye(3) * 0.2]
_CROSSED = [np.eye(2) * 0.5, np.zeros((2, 2)), [[0, 0.45], [0, 0]]]


def normal(rng: np.random.Generator, shape: tuple[int, int]) -> Any:
    return rng.standard_normal(shape)


def student(nu: float) -> Callable[..., Any]:
    return lambda rng, shape: rng.standard_t(nu, shape)


def tripled(rng: np.random.Generator, shape: tuple[int, int]) -> Any:
    return (
        normal(rng, shape) * np.where(np.arange(shape[0]) < (shape[0] + _BURN) // 2, 1, 3)[:, None]
    )


def spiked(rng: np.random.Generator, shape: tuple[int, int]) -> Any:
    shocks = normal(rng, shape)
    shocks[-100] = 6
    return shocks


@dataclass(frozen=True)
class Case:
    """A process, the model fitted to it, and the check that should object, if any."""

    model: Any
    coefs: Any
    rows: int = 300
    shocks: Callable[..., Any] = normal
    fault: str | None = None
    gaps: int = 0
    #: The share of the fits to run, for a slow case.
    share: float = 1

    def checks(self, fits: int, seed: int = 0) -> list[list[str]]:
        """What was flagged in each fit."""
        coefs, rng, found = np.array(self.coefs, dtype=float), np.random.default_rng(seed), []
        coefs = coefs[:, None, None] if coefs.ndim == 1 else coefs
        order, n, _ = coefs.shape
        root = np.linalg.cholesky(0.6 * np.eye(n) + 0.4)
        for _ in range(round(fits * self.share)):
            shocks = self.shocks(rng, (_BURN + self.rows, n)) @ root.T
            y = recurse(coefs, np.zeros((order, n)), shocks)[_BURN:]
            y[rng.choice(self.rows, self.gaps, replace=False)] = np.nan
            found.append(self.model.fit(y, draws=500, seed=rng, progressbar=False).check().flagged)
        return found


CASES = {
    "AR(1) at 0.6": Case(bt.AR(1), [0.6]),
    "AR(1) at 0.6, 40 rows": Case(bt.AR(1), [0.6], 40),
    "AR(1) at 0.6, 3,000 rows": Case(bt.AR(1), [0.6], 3000),
    "AR(2) at 0.5, 0.3": Case(bt.AR(2), [0.5, 0.3]),
    "AR(2) at 1.4, -0.7": Case(bt.AR(2), [1.4, -0.7]),
    "AR(2) with 8 gaps": Case(bt.AR(2), [0.5, 0.3], gaps=8),
    "AR(12) fitted to white noise": Case(bt.AR(12), [0.0]),
    "AR(12) under Flat(), 100 rows": Case(bt.AR(12, bt.priors.Flat()), [0.5, 0.3], 100),
    "Random walk": Case(bt.AR(1), [1.0]),
    "AutoAR() fitted to an AR(1)": Case(bt.AutoAR(), [0.6], share=0.5),
    "AR(1) with Student-t shocks, by NUTS": Case(
        bt.AR(1, innovations="student_t"), [0.6], shocks=student(4), share=0.2
    ),
    "VAR(2), 3 series": Case(bt.VAR(2), _VAR),
    "VAR(5), 20 random walks, 200 rows": Case(bt.VAR(5), [np.eye(20)], 200, share=0.5),
    "AR(1) fitted to an AR(2) at 0.5, 0.3": Case(bt.AR(1), [0.5, 0.3], fault="autocorrelation"),
    "t(3) shocks": Case(bt.AR(1), [0.6], shocks=student(3), fault="outliers and tails"),
    "The sd triples half-way": Case(bt.AR(1), [0.6], shocks=tripled, fault="changing variance"),
    "One shock of 6 sd": Case(bt.AR(1), [0.6], shocks=spiked, fault="outliers and tails"),
    "VAR(1) that omits another series' lag 3": Case(bt.VAR(1), _CROSSED, fault="autocorrelation"),
    "A known sigma of 1.5, truly 1": Case(
        bt.AR(1, bt.priors.Normal(0, 1, sigma=1.5)), [0.6], fault="calibration"
    ),
    "AR(1) at 1.03": Case(bt.AR(1), [1.03], fault="explosive draws"),
    "A prior of 0 ± 0.1 on a true 0.8": Case(
        bt.AR(1, bt.priors.Normal(0, 0.1, sigma=1)), [0.8], fault="prior against data"
    ),
    "A prior of 0 ± 0.01 on a true 0.8": Case(
        bt.AR(1, bt.priors.Normal(0, 0.01, sigma=1)), [0.8], fault="prior against data"
    ),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fits", type=int, default=300)
    parser.add_argument("--only", default="", help="run the cases whose name holds this text")
    options, missed = parser.parse_args(), False
    print("| Case | Fits | Flagged | By check |\n|---|---|---|---|")
    for seed, (name, case) in enumerate(CASES.items()):
        if options.only not in name:
            continue
        found = case.checks(options.fits, seed)
        counts, flagged = Counter(chain(*found)), np.mean([bool(each) for each in found])
        shares = ", ".join(f"{key} {count / len(found):.1%}" for key, count in counts.most_common())
        print(f"| {name} | {len(found)} | {flagged:.1%} | {shares} |", flush=True)
        missed |= counts[case.fault] < 0.9 * len(found) if case.fault else flagged > 0.1
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
