"""The log density of the prior at each posterior draw, term by term."""

import numpy as np
import xarray as xr

from bayests.errors import ModelError
from bayests.maths import densities
from bayests.maths.arrays import Array
from bayests.maths.known_noise import KnownNoise
from bayests.models.fit import Fit
from bayests.models.schema import SAMPLE_DIMS, by_chain
from bayests.priors.conjugate import ConjugateBound
from bayests.priors.hierarchical import HierarchicalBound
from bayests.priors.scales import Scales


def log_prior(fit: Fit) -> dict[str, Array]:
    """(size,) for each term of the joint density. A `ModelError` says if there is none to give."""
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
    if draws.nu is not None:
        from scipy.stats import gamma

        from bayests.engines.nuts.likelihood import NU_PRIOR

        terms["nu"] = gamma.logpdf(draws.nu, NU_PRIOR[0], loc=2, scale=1 / NU_PRIOR[1])
    return terms


def _through_pymc(fit: Fit) -> dict[str, Array]:
    import pymc as pm

    from bayests.models.pymc_model import build_model

    model, values = build_model(fit.problem), _free_values(fit)
    names = [rv.name for rv in model.free_RVs if rv.name not in ("missing", "nu_minus_2")]
    if absent := [name for name in names if name not in values]:
        raise ModelError(
            f"log_prior needs the prior's inner variables {absent}, which a fit does not keep. "
            "Sample model.to_pymc(data) and call pymc.stats.compute_log_prior, or vary the prior "
            "with bayests.sensitivity."
        )
    found = pm.stats.compute_log_prior(
        xr.DataTree.from_dict({"posterior": values}),
        var_names=names,
        model=model,
        extend_inferencedata=False,
        progressbar=False,
        # Compiling would take longer than evaluating does.
        compile_kwargs={"mode": "FAST_COMPILE"},
    )
    return {name: found[name].to_numpy().reshape(len(fit.draws), -1).sum(axis=1) for name in names}


def _free_values(fit: Fit) -> xr.Dataset:
    """The posterior, with the variables of the PyMC model that are plain functions of it."""
    draws, design = fit.draws, fit.design
    values = fit.schema.posterior(draws)
    if design.terms.has_intercept:
        shift = Scales.of(design).means[1 : design.k] @ draws.weights[:, 1:]
        shift = shift.reshape(values["intercept"].shape)
        values["centred_intercept"] = values["intercept"] + shift
    packed = by_chain(draws.root[:, *np.tril_indices(design.n)], draws.chains)
    values["cholesky"] = (*SAMPLE_DIMS, "packed"), packed
    if "nu" in values:
        values["nu_minus_2"] = values["nu"] - 2
    return values
