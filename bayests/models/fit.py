"""The result of fitting a model. Its methods hand over to the module of their subject."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from bayests.data.calendar import show
from bayests.data.design import Design
from bayests.data.table import Data, Future
from bayests.engines.draws import Draws
from bayests.errors import ConvergenceWarning, FitWarning, ModelError, warn
from bayests.maths.randomness import Seed, generator
from bayests.maths.threads import one_thread
from bayests.models.agreement import Agreement, compare_exact
from bayests.models.display import Block, Displayed
from bayests.models.exact import Exact
from bayests.models.forecast import Forecast, forecast
from bayests.models.groups import build_idata, read_idata
from bayests.models.imputation import Imputation, impute
from bayests.models.problem import Problem, Sampling
from bayests.models.schema import Schema
from bayests.models.summaries import parameter_table
from bayests.models.wording import describe_model

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from bayests.models.decomposition import Decomposition
    from bayests.models.dynamics import Dynamics
    from bayests.models.granger import Granger
    from bayests.models.responses import Responses, VarianceShares
    from bayests.models.specification import Autoregression
    from bayests.workflow.checking.check import Check

#: The most coefficients that a fit lists when printed.
_PRINTED = 40


@dataclass(frozen=True, repr=False, eq=False)
class Fit(Displayed):
    """A posterior, by either engine.

    Attributes
    ----------
    method : "exact" or "nuts".
    draws : the draws as plain arrays. `idata` has them labelled.
    stats : the sampler's statistics, each (chain, draw).
    findings : what was wrong with the sampler's convergence, if anything.
    """

    problem: Problem
    sampling: Sampling
    method: str
    draws: Draws
    stats: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    findings: Sequence[str] = ()

    @classmethod
    def of(
        cls, problem: Problem, sampling: Sampling, seed: Seed, progressbar: bool = False
    ) -> "Fit":
        """Draw from a problem's posterior, without raising its cautions as warnings."""
        drawn = problem.sample(sampling, generator(seed, "fit"), progressbar)
        return cls(problem, sampling, problem.method(sampling), *drawn)

    @classmethod
    def from_idata(cls, problem: Problem, idata: xr.DataTree) -> "Fit":
        """Take over the draws of a PyMC sampler."""
        draws, stats, findings = read_idata(problem, idata)
        sampling = Sampling("nuts", len(draws) // draws.chains, draws.chains)
        return cls(problem, sampling, "nuts", draws, stats, findings)

    @property
    def model(self) -> "Autoregression":
        """The model that was fitted. For an automatic specification, the one that it chose."""
        return self.problem.model

    @property
    def design(self) -> Design:
        """The regression that the model made of the data."""
        return self.problem.design

    @property
    def schema(self) -> Schema:
        """The labels of the parameters."""
        return self.problem.schema

    @property
    def data(self) -> pd.DataFrame:
        """The data as it was fitted: sorted, with a row of NaN at each absent date."""
        return self.design.table.to_frame()

    @cached_property
    def idata(self) -> xr.DataTree:
        """The `posterior`, `observed_data` and any `sample_stats`, ready for ArviZ."""
        return build_idata(self.schema, self.draws, self.stats)

    @cached_property
    def exact(self) -> Exact:
        """The closed-form posterior. A `ModelError` says so if there is none."""
        return Exact(self.problem.posterior.law, self.schema)

    @property
    def log_evidence(self) -> float:
        """The log marginal likelihood of the complete rows, in the data's own units."""
        evidence = self.problem.posterior.log_evidence
        if evidence is None:
            raise ModelError("Flat() is improper and has no evidence. Use a proper prior.")
        return evidence

    @property
    def notes(self) -> list[str]:
        """What was done with gaps and excluded rows."""
        return self.problem.notes(sampled_gaps="missing" in self.draws.extras)

    @property
    def cautions(self) -> list[tuple[str, type[FitWarning]]]:
        """What `fit` warned of, each with its category."""
        cautions: list[tuple[str, type[FitWarning]]] = []
        if dominates := self.problem.prior_dominates:
            cautions.append((dominates, FitWarning))
        return cautions + [(finding, ConvergenceWarning) for finding in self.findings]

    def summary(self, prob: float = 0.9) -> pd.DataFrame:
        """ArviZ's summary of each parameter, with an equal-tailed `prob` interval.

        A NUTS fit also gets effective sample sizes, R-hat and Monte Carlo standard errors.
        """
        posterior = self.idata["posterior"].to_dataset().drop_vars("missing", errors="ignore")
        return parameter_table(posterior, prob, diagnostics=self.method == "nuts")

    def compare_exact(self) -> Agreement:
        """Test the draws against the closed form, in Monte Carlo standard errors."""
        return compare_exact(self)

    @one_thread()
    def forecast(
        self,
        steps: int,
        exog: Future | None = None,
        given: Future | None = None,
        seed: Seed = None,
        *,
        given_sd: Any = None,
    ) -> Forecast:
        """Joint paths of the next `steps` rows, with parameter uncertainty and future shocks.

        Parameters
        ----------
        exog : optional
            The regressors' future values, matched by date and name.
        given : DataFrame or dict by series, optional
            A scenario: future values in the data's own units, matched by date and name, NaN or
            absent where free. Each draw's path is conditioned on them exactly. In a dict, here or
            in `exog`, a series has one number, a list for the first steps, or values by date.
        given_sd : float, dict by series, or DataFrame like `given`, optional
            Treat the given values as readings with this sd, and not as certain.
        """
        return forecast(self, steps, exog, given, given_sd, seed)

    @one_thread()
    def impute(self, seed: Seed = None) -> Imputation:
        """The posterior of the values that are missing from the data."""
        return impute(self, seed)

    @one_thread()
    def dynamics(self, lags: int = 24, draws: int | None = None) -> "Dynamics":
        """The posterior of the roots, stationarity, persistence, cycle and long-run mean.

        The implied ACF runs to `lags`. By default, a large system uses a subsample of `draws`.
        """
        from bayests.models.dynamics import dynamics

        return dynamics(self, lags, draws)

    @one_thread()
    def irf(
        self,
        steps: int,
        kind: str = "cholesky",
        order: Sequence[str] | None = None,
        cumulative: bool = False,
    ) -> "Responses":
        """Impulse responses to "unit", "cholesky" (in `order`) or "generalised" shocks."""
        from bayests.models.responses import irf

        return irf(self, steps, kind, order, cumulative)

    @one_thread()
    def fevd(self, steps: int, order: Sequence[str] | None = None) -> "VarianceShares":
        """Each Cholesky shock's share of the forecast error variance."""
        from bayests.models.responses import fevd

        return fevd(self, steps, order)

    @one_thread()
    def decompose(
        self, order: Sequence[str] | None = None, draws: int | None = None, seed: Seed = None
    ) -> "Decomposition":
        """The historical decomposition of the data into Cholesky shocks."""
        from bayests.models.decomposition import decompose

        return decompose(self, order, draws, seed)

    @one_thread()
    def granger(self) -> "Granger":
        """Bayes factors for whether each series helps to predict each other."""
        from bayests.models.granger import granger

        return granger(self)

    @one_thread()
    def check(self) -> "Check":
        """Whether the fit can be trusted: a table, a figure and a verdict in plain words."""
        from bayests.workflow.checking.check import check

        return check(self)

    @one_thread()
    def add_groups(self, *groups: str, seed: Seed = None) -> xr.DataTree:
        """Add ArviZ groups to `idata`, and return it. With no names, all that the prior allows.

        They are "log_likelihood", "log_prior", "prior", "prior_predictive" and
        "posterior_predictive". Most are draws times rows in size, so none is made unasked.
        """
        from bayests.workflow.groups.adding import add_groups

        return add_groups(self, groups, seed)

    def plot_prior_posterior(
        self, parameters: Sequence[str] | None = None, seed: Seed = None
    ) -> "Figure":
        """Each parameter's prior against its posterior."""
        from bayests.plots.prior import plot_prior_posterior

        return plot_prior_posterior(self, parameters, seed)

    @one_thread()
    def update(
        self, new_rows: Data, exog: Data | None = None, seed: Seed = None, progressbar: bool = True
    ) -> "Fit":
        """A new fit on the old rows and `new_rows`, equal to fitting the model to all of them."""
        from bayests.workflow.update import update

        return update(self, new_rows, exog, seed, progressbar)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fit as one netCDF file, which `bayests.load` and ArviZ open."""
        from bayests.workflow.storage.saving import save

        save(self, path)

    @one_thread()
    def report(
        self,
        path: str | PathLike[str],
        steps: int | None = None,
        forecast: Forecast | None = None,
        seed: Seed = None,
    ) -> None:
        """Write one self-contained HTML page, with `forecast` or a new one of `steps` steps."""
        from bayests.report import write_report

        write_report(self, path, steps, forecast, seed)

    def blocks(self) -> Sequence[Block]:
        design, chains = self.design, self.draws.chains
        index, names = design.table.index, design.table.names
        engine = f"NUTS, {chains} chains of {len(self.draws) // chains:,} draws"
        if self.method == "exact":
            engine = f"the closed form, {len(self.draws):,} independent draws"
        elif not self.findings:
            engine += ", with no sign of poor convergence"
        lines = [
            describe_model(self.model, exog=design.exog is not None),
            f"Data: {', '.join(names)}; {len(index):,} rows, {show(index[0])} to {show(index[-1])}",
            f"Fitted by {engine}.",
            *self.notes,
            *(f"Warning: {message}" for message, _ in self.cautions),
        ]
        if np.prod(self.draws.weights.shape[1:]) > _PRINTED:
            shown = parameter_table(
                self.idata["posterior"].to_dataset()[["sigma"]], 0.9, self.method == "nuts"
            )
            return ["\n".join(lines), shown, "summary() lists all the parameters."]
        return ["\n".join(lines), self.summary()]


def warn_of_cautions(fit: Fit) -> None:
    """Raise each of the fit's cautions as a warning."""
    for message, category in fit.cautions:
        warn(message, category)
