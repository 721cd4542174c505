"""Models side by side, on the same rows and in the data's own units."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from bayests.data.calendar import show
from bayests.data.table import Data, Future
from bayests.errors import ConvergenceWarning, DataError, ModelError, counted, require_choice, warn
from bayests.maths.arrays import Array
from bayests.maths.randomness import Seed
from bayests.maths.threads import one_thread
from bayests.models.display import Block, Displayed
from bayests.models.fit import Fit
from bayests.models.forecast import Forecast
from bayests.models.problem import Problem, Sampling
from bayests.models.specification import Specification
from bayests.priors.mixture import Smoothers
from bayests.progress import progress
from bayests.workflow.comparing.averaging import (
    AveragedForecast,
    average,
    future_exog,
    stacking_weights,
)
from bayests.workflow.comparing.contest import (
    Entry,
    Regressors,
    about,
    enter,
    first_origin,
    shared_seed,
)
from bayests.workflow.comparing.leave_future_out import Walk

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: Fewer draws than this have no tail to which a Pareto law could be fitted.
_LEAST_DRAWS = 100


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Displayed):
    """What `compare` found.

    Attributes
    ----------
    table : a row for each model, best `log_score` first.

        - `log_score`: the sum of the leave-future-out log densities. Higher is better.
        - `difference`, `se`: that less the best model's, and the difference's standard error.
        - `weight`: the model's share of the mixture with the best log score.
        - `log_evidence`, `probability`: the log marginal likelihood, and the posterior probability
          among the models that have one, from equal prior odds. NaN where there is none.
    pointwise : the log score of each model (a column) at each scored date.
    fits : each model's fit, in the order given. Those with an evidence use the same rows.
    notes : what was aligned, left out or approximated.
    """

    table: pd.DataFrame
    pointwise: pd.DataFrame
    fits: Mapping[str, Fit]
    notes: Sequence[str]

    @property
    def best(self) -> Fit:
        """The fit of the model with the best log score."""
        return self.fits[self.table.index[0]]

    def forecast(
        self,
        steps: int,
        exog: Regressors = None,
        given: Future | None = None,
        seed: Seed = None,
        *,
        given_sd: Any = None,
        weights: str = "stacking",
    ) -> AveragedForecast:
        """A forecast averaged over the models. See `Fit.forecast` for the shared parameters.

        Parameters
        ----------
        weights : "stacking" or "evidence"
            The table's `weight`, or its `probability`. A scenario does not change the weights.
        """
        require_choice("weights", weights, ("stacking", "evidence"))
        shares = self.table["weight" if weights == "stacking" else "probability"]
        if absent := list(shares.index[shares.isna()]):
            raise ModelError(f'Model {absent[0]!r} has no evidence. Use weights="stacking".')
        return average(
            self.fits, shares[list(self.fits)].to_numpy(), steps, exog, given, given_sd, seed
        )

    def forecasts(
        self, steps: int, exog: Regressors = None, seed: Seed = None
    ) -> dict[str, Forecast]:
        """Each model's own forecast."""
        futures, shared, forecasts = future_exog(self.fits, exog), shared_seed(seed), {}
        for name, fit in self.fits.items():
            with about(f"Model {name!r}"):
                forecasts[name] = fit.forecast(steps, futures[name], seed=shared)
        return forecasts

    def plot(self) -> "Figure":
        """Each model's log score against the best one's: in all, and as it built up over time."""
        from bayests.plots.compare import plot_scores

        return plot_scores(self)

    def plot_posteriors(self, parameters: Sequence[str] | None = None) -> "Figure":
        """The models' posteriors overlaid, for names such as `"sigma"` or `"coefs[1]"`."""
        from bayests.plots.compare import plot_posteriors

        return plot_posteriors(self.fits, parameters)

    def plot_forecasts(
        self,
        steps: int,
        exog: Regressors = None,
        prob: float = 0.9,
        series: Sequence[str] | None = None,
        seed: Seed = None,
    ) -> "Figure":
        """The models' medians and equal-tailed `prob` intervals overlaid."""
        from bayests.plots.compare import plot_forecasts

        return plot_forecasts(self.forecasts(steps, exog, seed), prob, series)

    def blocks(self) -> Sequence[Block]:
        dates = self.pointwise.index
        head = (
            "Ranked by the log score of one-step forecasts, each from the rows before it.\n"
            f"Rows scored: {len(dates):,}, from {show(dates[0])} to {show(dates[-1])}."
        )
        shown = self.table.dropna(axis=1, how="all").round({"weight": 3, "probability": 3})
        if self.table["probability"].count() == 1:
            # A model with no rival has probability 1, however bad it is.
            shown = shown.drop(columns="probability")
        words = verdict(self.table["difference"], self.table["se"])
        return [head, shown, "\n".join([words, *self.notes])]


def verdict(difference: "pd.Series[float]", se: "pd.Series[float]") -> str:
    """Who won, and whether by more than noise. Both columns have the best model first."""
    best, rest = difference.index[0], difference.index[1:]
    close = rest[(difference.abs() <= 2 * se).to_numpy()[1:]]
    if not len(rest):
        return f"{best!r} is the only model."
    if se.isna().all():
        return f"{best!r} scores best, on too few forecasts to tell whether by chance."
    if not len(close):
        return f"{best!r} scores best, by more than two standard errors."
    names = ", ".join(map(repr, close))
    return f"{best!r} scores best, but not by two standard errors over {names}."


def ruled_out(log_scores: "pd.Series[float]") -> list[str]:
    """A note for each model that gave an outcome no density at all."""
    names = log_scores.index[np.isneginf(log_scores)]
    return [f"{name!r} met a value that its transform rules out: it scores -inf." for name in names]


def compare(
    models: Mapping[str, Specification],
    data: Data,
    exog: Regressors = None,
    *,
    start: Any = None,
    exclude: Any = None,
    draws: int = 1000,
    chains: int = 4,
    seed: Seed = None,
    progressbar: bool = True,
) -> Comparison:
    """Rank models by how well they forecast one step ahead, and weigh them by their evidence.

    The models may differ in prior, lags, terms, transform, shocks and regressors. At each scored
    row, prior scales and automatic choices come from the earlier rows alone.

    Parameters
    ----------
    models : dict
        Unfitted models by name.
    exog : optional
        Regressors for all the models, or a dict of them by model.
    start : a date, or the number of rows before it, optional
        The first row to score. By default the later half is scored, up to 200 rows.
    exclude : optional
        Dates that are neither fitted nor scored, as in `fit`.
    draws, chains : int
        The size of each fit.
    """
    sampling = Sampling("auto", draws, chains)
    if draws * chains < _LEAST_DRAWS:
        raise ModelError(f"compare needs at least {_LEAST_DRAWS} draws in all. Raise draws.")
    entries, shared = enter(models, data, exog, exclude), shared_seed(seed)
    table = entries[0].table
    with one_thread():
        problems = [entry.whole() for entry in entries]
        origins = range(first_origin(entries, problems, start), len(table.values))
        for entry in entries:
            entry.past(origins[0])
        problems, notes = _aligned(entries, problems)
        evidence = np.array([_evidence(problem) for problem in problems])

        walks = {entry.name: Walk(entry, sampling, shared) for entry in entries}
        scores = {
            name: [
                walk.score(origin)
                for origin in progress(origins, len(origins), f"Scoring {name}", progressbar)
            ]
            for name, walk in walks.items()
        }
    pointwise = pd.DataFrame(scores, table.index[origins[0] :]).dropna()
    if pointwise.empty:
        raise DataError(
            f"From {show(table.index[origins[0]])} on, every row is excluded or touched by "
            "a gap. Use an earlier start, or backtest, which forecasts across gaps."
        )
    if skipped := len(origins) - len(pointwise):
        notes.append(f"Rows not scored, being excluded or touched by a gap: {skipped}.")

    fits = {}
    for (name, walk), problem in zip(walks.items(), problems, strict=True):
        with about(f"Model {name!r}"), one_thread():
            fits[name] = Fit.of(problem, sampling, shared)
        for message, category in fits[name].cautions:
            warn(f"Model {name!r}: {message}", category)
        if walk.findings:
            count = f"{len(walk.findings)} of {walk.refits} fits to the past"
            warn(f"Model {name!r}, in {count}: {walk.findings[0]}", ConvergenceWarning)
        notes += _notes(problem, walk)
    notes += ruled_out(pointwise.sum())
    return Comparison(_table(pointwise, evidence), pointwise, fits, notes)


def _is_tuned(problem: Problem) -> bool:
    """Whether the model was chosen on the data, which inflates its evidence."""
    return problem.requested is not problem.model or isinstance(problem.model.prior, Smoothers)


def _aligned(entries: list[Entry], problems: list[Problem]) -> tuple[list[Problem], list[str]]:
    """The problems, with those that have an evidence cut down to the rows that they all use."""
    used = np.zeros((len(problems), len(entries[0].excluded)), dtype=bool)
    for own, problem in zip(used, problems, strict=True):
        own[problem.design.rows] = True
    fixed = np.array([not np.isnan(_evidence(problem)) for problem in problems])
    shared = used[fixed].all(axis=0)
    # Rows that a gap touches stay in the model, since forecasts read the gaps from them.
    surplus = used & ~shared & fixed[:, None]
    if not surplus.any():
        return problems, []
    if not shared.any():
        raise DataError("Gaps leave no row that all the models can use. Use fewer lags.")
    aligned = [
        entry.whole(rows) if rows.any() else problem
        for entry, problem, rows in zip(entries, problems, surplus, strict=True)
    ]
    return aligned, [f"The models with an evidence are fitted to the same {shared.sum():,} rows."]


def _evidence(problem: Problem) -> float:
    if _is_tuned(problem) or not problem.has_closed_form:
        return np.nan
    evidence = problem.posterior.log_evidence
    return np.nan if evidence is None else evidence


def _notes(problem: Problem, walk: Walk) -> list[str]:
    name, notes = walk.entry.name, []
    if walk.refits:
        notes.append(
            f"{name!r} has no closed form, so no evidence. Its score is from "
            f"{counted(walk.refits, 'NUTS fit')} and importance sampling."
        )
    elif _is_tuned(problem):
        notes.append(f"{name!r} is tuned to the data, so its evidence is not comparable.")
    elif np.isnan(_evidence(problem)):
        notes.append(f"{name!r} has an improper prior, so no evidence.")
    return notes


def _table(pointwise: pd.DataFrame, evidence: Array) -> pd.DataFrame:
    total = pointwise.sum()
    behind = pointwise.sub(pointwise[total.idxmax()], axis=0)
    with np.errstate(invalid="ignore"):
        se = behind.std() * np.sqrt(len(behind))
    probability, known = np.full(len(evidence), np.nan), ~np.isnan(evidence)
    if known.any():
        probability[known] = softmax(evidence[known])
    columns = {
        "log_score": total,
        "difference": behind.sum(),
        "se": se,
        "weight": stacking_weights(pointwise.to_numpy()),
        "log_evidence": evidence,
        "probability": probability,
    }
    table = pd.DataFrame(columns).rename_axis("model")
    return table.sort_values("log_score", ascending=False, kind="stable")
