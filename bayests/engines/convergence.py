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

_SUSPECTS = 20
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
    suspects = []
    for name, array in arrays.items():
        chains = array.reshape(draws.chains, len(draws) // draws.chains, -1 if array.size else 0)
        suspects += [(name, chains[:, :, column]) for column in _screen(chains)]
    if not suspects:
        return findings

    from arviz_stats.base import array_stats

    names, values = zip(*suspects, strict=True)
    stacked = np.stack([each / each.std() for each in values])
    r_hat = array_stats.rhat(stacked) if draws.chains > 1 else np.ones(1)
    bulk = array_stats.ess(stacked, method="bulk")
    ess = np.minimum(bulk, array_stats.ess(stacked, method="tail", prob=(0.05, 0.95)))
    if not r_hat.max() <= R_HAT:
        findings.append(
            f"R-hat reaches {r_hat.max():.3f} ({names[r_hat.argmax()]}), above {R_HAT}: the chains "
            "disagree. Raise tune and draws."
        )
    if ess.min() < ESS_PER_CHAIN * draws.chains:
        findings.append(
            f"The effective sample size (ESS) falls to {ess.min():.0f} ({names[ess.argmin()]}), "
            f"below {ESS_PER_CHAIN * draws.chains}. Raise draws."
        )
    return findings


def _screen(chains: Array) -> Indices:
    """The columns of (chain, draw, column) that come nearest to failing, if any come near.

    ArviZ's diagnostics sort each parameter several times, which takes longer than the sampling.
    This stand-in replaces ranks by a bounded map and autocorrelations by batch means, and flags
    at about twice the limits' strictness. ArviZ then judges what it flags.
    """
    count, length, columns = chains.shape
    halves, batches = 2 * count, max(1, min(10, length // 20))
    size = length // (2 * batches)
    danger = np.zeros(columns)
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
            worst = np.maximum(between / (R_HAT**2 - 1), slowness) * moving
            np.maximum(danger[start : start + _BLOCK], worst, out=danger[start : start + _BLOCK])
    order = np.argsort(-danger)[:_SUSPECTS]
    return order[danger[order] > 0.55]
