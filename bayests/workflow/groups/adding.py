"""The ArviZ groups that a fit gains on request."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np
import xarray as xr

from bayests.engines.draws import Draws
from bayests.errors import ModelError, require_choice
from bayests.maths.arrays import Array
from bayests.maths.randomness import Seed, generator
from bayests.models.fit import Fit
from bayests.models.groups import observed
from bayests.models.schema import SAMPLE_DIMS, by_chain
from bayests.workflow.groups import replicates
from bayests.workflow.groups.likelihood import by_series
from bayests.workflow.groups.log_prior import log_prior
from bayests.workflow.groups.prior_draws import draw_prior


def add_groups(fit: Fit, groups: Sequence[str], seed: Seed) -> xr.DataTree:
    """See `Fit.add_groups`. If a named group cannot be made, none is added."""
    maker = _Groups(fit, seed)
    of_data = {
        "log_likelihood": maker.log_likelihood,
        "posterior_predictive": maker.posterior_predictive,
    }
    of_prior = {
        "log_prior": maker.log_prior,
        "prior": maker.prior,
        "prior_predictive": maker.prior_predictive,
    }
    makers = of_data | of_prior
    for name in groups:
        require_choice("group", name, makers)
    made = {name: makers[name]() for name in groups or of_data}
    if not groups:
        for name, make in of_prior.items():
            with suppress(ModelError):
                made[name] = make()
    # `prior_predictive` holds what the draws in `prior` predict, so the two change together.
    if "prior_predictive" in made:
        made["prior"] = maker.prior()
    elif "prior" in made and "prior_predictive" in fit.idata.children:
        made["prior_predictive"] = maker.prior_predictive()
    for name, group in made.items():
        fit.idata[name] = xr.DataTree(group.assign_attrs(sample_dims=list(SAMPLE_DIMS)))
    return fit.idata


class _Groups:
    """A method for each group. Each has its own random stream, whatever else is asked for."""

    def __init__(self, fit: Fit, seed: Seed) -> None:
        self.fit, self.seed = fit, seed

    def log_likelihood(self) -> xr.Dataset:
        draws = self.fit.problem.as_fitted(self.fit.draws)
        replicates.require_room("The pointwise log likelihood", draws)
        return self._labelled({"y": by_series(draws, draws.design.rows)}, draws, ("time", "series"))

    def log_prior(self) -> xr.Dataset:
        return self._labelled(log_prior(self.fit), self.fit.draws, ())

    def prior(self) -> xr.Dataset:
        return self.fit.schema.posterior(self._prior_draws)

    def prior_predictive(self) -> xr.Dataset:
        draws, rng = self._prior_draws, generator(self.seed, "prior_predictive")
        return self._series({"y": self._one_step(draws, rng)}, draws)

    def posterior_predictive(self) -> xr.Dataset:
        draws, rng = self.fit.draws, generator(self.seed, "posterior_predictive")
        levels = {"y": self._one_step(draws, rng)}
        paths = replicates.whole_paths(self.fit.problem.prior, draws, rng)
        levels["y_path"] = paths[:, self.fit.schema.rows]
        return self._series(levels, draws)

    @cached_property
    def _prior_draws(self) -> Draws:
        return draw_prior(self.fit.problem, len(self.fit.draws), generator(self.seed, "prior"))

    def _one_step(self, draws: Draws, rng: np.random.Generator) -> Array:
        return replicates.one_step(self.fit.problem.as_fitted(draws), rng)

    def _series(self, levels: Mapping[str, Array], draws: Draws) -> xr.Dataset:
        values = {name: draws.design.transform.to_units(each) for name, each in levels.items()}
        return self._labelled(values, draws, ("time", "series"))

    def _labelled(
        self, arrays: Mapping[str, Array], draws: Draws, dims: tuple[str, ...]
    ) -> xr.Dataset:
        schema = self.fit.schema
        coords = {"time": observed(schema).get_index("time")}
        return xr.Dataset(
            {
                name: schema.series_array(
                    by_chain(np.asarray(each), draws.chains), (*SAMPLE_DIMS, *dims), coords
                )
                for name, each in arrays.items()
            }
        )
