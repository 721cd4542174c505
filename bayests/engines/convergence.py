"""Find signs that a sampler's draws do not represent the posterior."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayests.engines.draws import Draws
from bayests.maths.arrays import Array, Indices

#: The limits of Vehtari et al. 2021, arXiv 1903.08008.
R_HAT = 1.01
ESS_PER_CHAIN = 100

_SUSPECTS = 6
#: How near to each limit, R-hat and ESS, the screen lets a parameter come unflagged.
_MARGINS = (0.7, 0.55)
_BLOCK = 64


def diagnose(draws: Draws, stats: Mapping[str, NDArray[Any]]) -> list[str]:
    """A sentence for each fault among divergences, R-hat and effective sample size."""
    findings = []
    if divergent := int(np.sum(stats.get("diverging", 0))):
        findings.append(
            f"{divergent} of {len(draws):,} draws diverged, so the posterior may be biased. "
            "Raise target_accept, or use a tighter prior."
        )
    if len(draws) < ESS_PER_CHAIN * draws.chains // 4:
        return [
            *findings,
            "There are too few draws to judge convergence (R-hat, ESS). Raise draws.",
        ]
    arrays = {"coefficients": draws.weights.mT, "shock covariance": draws.cov, **draws.extras}
    apart: list[tuple[str, Array]] = []
    slow: list[tuple[str, Array]] = []
    for name, array in arrays.items():
        chains = array.reshape(draws.chains, len(draws) // draws.chains, -1 if array.size else 0)
        for suspects, columns in zip((apart, slow), _screen(chains), strict=True):
            # ArviZ takes a spread under 1e-15 for a constant, whatever the units.
            suspects += [(name, chains[..., j] / chains[..., j].std()) for j in columns]
    if not apart and not slow:
        return findings

    from arviz_stats.base import array_stats

    r_hats = [(float(array_stats.rhat(each)), name) for name, each in apart if draws.chains > 1]
    r_hat, name = max(r_hats, default=(1.0, ""))
    if not r_hat <= R_HAT:
        findings.append(
            f"R-hat reaches {r_hat:.3f} ({name}), above {R_HAT}: the chains disagree. "
            "Raise tune and draws."
        )
    kinds: list[dict[str, Any]] = [{"method": "bulk"}, {"method": "tail", "prob": (0.05, 0.95)}]
    sizes = [(float(array_stats.ess(each, **kind)), name) for name, each in slow for kind in kinds]
    ess, name = min(sizes, default=(np.inf, ""))
    if ess < ESS_PER_CHAIN * draws.chains:
        findings.append(
            f"The effective sample size (ESS) falls to {ess:.0f} ({name}), below "
            f"{ESS_PER_CHAIN * draws.chains}. Raise draws."
        )
    return findings


def _screen(chains: Array) -> list[Indices]:
    """The columns of (chain, draw, column) that come near to failing R-hat, and ESS.

    ArviZ's diagnostics sort each parameter several times, which takes longer than the sampling.
    This stand-in replaces ranks by a bounded map and autocorrelations by batch means, and flags
    well inside the limits. ArviZ then judges the worst that it flags.
    """
    count, length, columns = chains.shape
    halves, batches = 2 * count, max(1, min(10, length // 20))
    size = length // (2 * batches)
    danger = np.zeros((2, columns))
    for start in range(0, columns, _BLOCK):
        block = chains[:, : 2 * batches * size, start : start + _BLOCK]
        low, middle, high = np.quantile(
            block[:, :: max(1, length // 32)], [0.25, 0.5, 0.75], axis=(0, 1)
        )
        moving = (high > low) | (block[:, ::size] != middle).any(axis=(0, 1))
        distance = ((block - middle) / np.where(high > low, high - low, 1)).astype(np.float32)
        bounded = distance / (1 + np.abs(distance))
        for series in (bounded, np.abs(bounded)):
            series = series.reshape(halves * batches, size, -1)
            means = np.ones(size, dtype=np.float32) @ series / size
            total = np.einsum("bsc,bsc->c", series, series) / (len(means) * size)
            total = np.maximum(total - means.mean(axis=0) ** 2, 1e-12)
            between = means.reshape(halves, batches, -1).mean(axis=1).var(axis=0, ddof=1) / total
            slowness = means.var(axis=0, ddof=1) / total / len(means) * ESS_PER_CHAIN * count
            # Independent draws leave the halves' means this far apart.
            between -= 1 / (batches * size)
            near = danger[:, start : start + _BLOCK]
            np.maximum(near, moving * [between / (R_HAT**2 - 1), slowness], out=near)
    worst = np.argsort(-danger)[:, :_SUSPECTS]
    return [
        order[each[order] > margin]
        for order, each, margin in zip(worst, danger, _MARGINS, strict=True)
    ]
