"""The log density of the prior at each posterior draw, term by term."""

import numpy as np
import xarray as xr
from scipy.special import betaln

from bayests.errors import ModelError
from bayests.maths import densities
from bayests.maths.arrays import Array
from bayests.maths.known_noise import KnownNoise
from bayests.models.fit import Fit
from bayests.priors.conjugate import ConjugateBound
from bayests.priors.hierarchical import HierarchicalBound
from bayests.priors.noise import Noise
from bayests.priors.scales import Scales
from bayests.priors.stationary import StationaryBound

#: Variables of the PyMC model that are data, or whose density is found apart.
_APART = ("missing", "nu_minus_2", "partial_share", "correlation_root")
#: Those below the horseshoe's top level. They have no settings, and are not power-scaled.
_LOWER_LEVELS = ("coefs_standard", "coefs_local", "beta_standard", "beta_local")


def log_prior(fit: Fit) -> dict[str, Array]:
    """(size,) for each term of the density. A `ModelError` says if there is none to give."""
    prior, draws = fit.problem.prior, fit.draws
    if isinstance(prior, ConjugateBound):
        terms = densities.conjugate(prior.prior, draws.weights, draws.cov)
    elif isinstance(prior, HierarchicalBound) and "tightness" in draws.extras:
        terms = densities.shrinkage(
            prior.family, draws.weights, draws.cov, draws.extras["tightness"]
        )
    elif isinstance(law := prior.law, KnownNoise):
        terms = densities.known_noise(law, draws.weights)
    elif prior.has_pymc_form:
        terms = _through_pymc(fit)
    else:
        raise ModelError(
            "This prior is a mixture with point masses, so it has no log_prior. Compare it with "
            "other priors through bayests.compare."
        )
    if isinstance(noise := getattr(prior, "noise", None), Noise) and fit.design.n > 1:
        terms["cholesky"] = terms.pop("sigma") + _of_correlations(noise.eta, draws.cov)
    if isinstance(prior, StationaryBound) and fit.design.lags:
        terms["partial_autocorrelations"] = prior.partial_density(draws.coefs, draws.cov)
    if draws.nu is not None:
        from scipy.stats import gamma

        from bayests.engines.nuts.likelihood import NU_PRIOR

        terms["nu"] = gamma.logpdf(draws.nu, NU_PRIOR[0], loc=2, scale=1 / NU_PRIOR[1])
    return terms


def _through_pymc(fit: Fit) -> dict[str, Array]:
    """The density of each variable of the PyMC model. None may depend on another."""
    import pymc as pm
    import pytensor

    from bayests.models.pymc_model import build_model

    model, values, terms = build_model(fit.problem), _free_values(fit), {}
    variables = [rv for rv in model.free_RVs if rv.name not in _APART + _LOWER_LEVELS]
    if absent := [rv.name for rv in variables if rv.name not in values]:
        raise ModelError(
            f"log_prior needs the prior's variables {absent}, which this fit does not hold. If an "
            "earlier release saved it, fit again. Or vary the prior with bayests.sensitivity."
        )
    for rv in variables:
        value, drawn = rv.type(), values[rv.name].to_numpy()
        # Compiling would take longer than evaluating does.
        density = pytensor.function([value], pm.logp(rv, value).sum(), mode="FAST_COMPILE")
        terms[rv.name] = np.array([density(each) for chain in drawn for each in chain])
    return terms


def _free_values(fit: Fit) -> xr.Dataset:
    """The posterior, with the variables of the PyMC model that are plain functions of it."""
    draws, design = fit.draws, fit.design
    values = fit.schema.posterior(draws)
    if design.terms.has_intercept:
        shift = Scales.of(design).means[1 : design.k] @ draws.weights[:, 1:]
        shift = shift.reshape(values["intercept"].shape)
        values["centred_intercept"] = values["intercept"] + shift
    return values


def _of_correlations(eta: float, cov: Array) -> Array:
    """The density of a VAR's correlations.

    PyMC's is that of the Cholesky factor. Power-scaling would act on its Jacobian too, which
    depends on the order of the series.
    """
    n, sd = cov.shape[1], np.sqrt(np.diagonal(cov, axis1=1, axis2=2))
    log_det = np.linalg.slogdet(cov / sd[:, None] / sd[..., None]).logabsdet
    sizes = np.arange(1, n)
    constant = sizes @ betaln(0.5, eta + (sizes - 1) / 2)
    return np.asarray((eta - 1) * log_det - constant)
