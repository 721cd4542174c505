"""Judge NUTS draws against draws of the prior that are weighted by the likelihood."""

import numpy as np
from arviz_stats.base import array_stats


def errors_in_mcse(fit, prior_draws, log_likelihood):
    """For each variable in `prior_draws` (size, ...), the gaps between the two posterior means."""
    weights = np.exp(log_likelihood - log_likelihood.max())
    weights /= weights.sum()
    gaps = []
    for name, values in prior_draws.items():
        values = values.reshape(len(weights), -1)
        chains = fit.idata.posterior[name].to_numpy()
        chains = np.moveaxis(chains.reshape(*chains.shape[:2], -1), 2, 0)
        # A bounded map, since a scale with a Cauchy tail has no mean.
        for power in (1, 2):
            exact, sampled = np.arctan(values) ** power, np.arctan(chains) ** power
            mean = weights @ exact
            error = np.hypot(np.sqrt(weights**2 @ (exact - mean) ** 2), array_stats.mcse(sampled))
            gaps.extend((sampled.mean(axis=(1, 2)) - mean) / error)
    return np.abs(gaps)


def assert_converged(fit):
    assert not fit.idata.sample_stats["diverging"].any()
    assert not fit.cautions
