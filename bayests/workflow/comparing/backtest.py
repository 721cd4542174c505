"""Forecasts from many past origins, scored against what came next."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayests import limits
from bayests.data.calendar import show
from bayests.data.table import Data
from bayests.data.transforms import Transform
from bayests.errors import (
    ConvergenceWarning,
    DataError,
    ModelError,
    counted,
    require_choice,
    require_count,
    require_number,
    warn,
)
from bayests.maths.arrays import Array
from bayests.maths.randomness import Seed, generator
from bayests.maths.threads import one_thread
from bayests.models.display import Block, Displayed
from bayests.models.problem import Problem, Sampling
from bayests.models.specification import Autoregression, Specification
from bayests.progress import progress
from bayests.workflow.comparing.baselines import BASELINES, NAIVE, baseline, rules
from bayests.workflow.comparing.compare import ruled_out, verdict
from bayests.workflow.comparing.contest import (
    Entry,
    Regressors,
    about,
    enter,
    first_origin,
    shared_seed,
)
from bayests.workflow.comparing.predictions import REPEATS, Prediction, predict

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: The CRPS is taken over these quantiles, so that a rare explosive path cannot decide it.
_CRPS_LEVELS = (np.arange(100) + 0.5) / 100
#: The 5% critical value of Newey and West's t statistic, as a cubic in the bandwidth over the
#: sample size (Kiefer and Vogelsang 2005). Unwidened, chance passes for skill up to 1 time in 4.
_FIXED_B = (-0.5324, 0.4160, 2.9694, 1.96)
_LEAST_DRAWS = 500
_COLUMNS = ["actual", "lower", "median", "upper", "crps", "log_score"]


@dataclass(frozen=True, repr=False, eq=False)
class Backtest(Displayed):
    """What `backtest` found.

    Attributes
    ----------
    forecasts : a row for each (model, origin, horizon, series) that was scored. The origin is the
        last date that the fit saw. The columns are the `time` forecast, the `actual` value, the
        `median`, the interval's `lower` and `upper` ends, `crps` and `log_score`.
    prob : the level of the equal-tailed intervals.
    window : the rows in each fit, or None if each used all the past.
    overlap : the number of origins that forecast the same date.
    """

    forecasts: pd.DataFrame
    prob: float
    window: int | None
    overlap: int

    @cached_property
    def _losses(self) -> pd.DataFrame:
        """Each forecast's share of each score."""
        each = self.forecasts
        usual = (
            each["crps"]
            .xs(NAIVE)
            .groupby(["horizon", "series"], sort=False, observed=True)
            .transform("mean")
        )
        columns = {
            "relative_crps": each["crps"] / np.tile(usual, len(each) // len(usual)),
            "crps": each["crps"],
            "log_score": each["log_score"],
            "rmse": (each["median"] - each["actual"]) ** 2,
            "coverage": each["actual"].between(each["lower"], each["upper"]),
        }
        return pd.DataFrame(columns)

    def summary(self, by: str | Sequence[str] = ("series", "horizon")) -> pd.DataFrame:
        """The mean scores of each model by "series", "horizon", "origin", or several of these.

        - `relative_crps`: the CRPS over the naive forecast's mean at that series and horizon.
        - `crps`, `rmse`: in the data's units; the RMSE is the median's. Lower is better.
        - `log_score`: the log predictive density of one series at one date. Higher is better.
        - `coverage`: the share of outcomes inside the `prob` interval.
        """
        keys = [by] if isinstance(by, str) else list(by)
        for key in keys:
            require_choice("by", key, ("series", "horizon", "origin"))
        means = self._losses.groupby(["model", *dict.fromkeys(keys)], observed=True).mean()
        return means.assign(rmse=np.sqrt(means["rmse"]))

    @cached_property
    def scores(self) -> pd.DataFrame:
        """`summary()`: the scores by model, series and horizon."""
        return self.summary()

    @cached_property
    def table(self) -> pd.DataFrame:
        """The scores over everything, a row for each model and baseline, best first.

        `se` is the standard error of `relative_crps` less the best model's. It allows for
        overlapping forecasts by Newey and West's estimator, widened where there are few origins.
        """
        table = self.summary(()).sort_values("relative_crps", kind="stable")
        table.index = pd.Index(table.index.tolist(), name="model")
        loss = self._losses["relative_crps"]
        best, kernel = loss.xs(table.index[0]), np.ones(2 * self.overlap - 1)
        errors = []
        for name in table.index:
            behind = loss.xs(name) - best
            sums = (behind - behind.mean()).groupby("origin").sum().to_numpy()
            spread = np.linalg.norm(np.convolve(sums, kernel)) / np.sqrt(len(kernel))
            spread *= np.polyval(_FIXED_B, len(kernel) / len(sums)) / _FIXED_B[-1]
            # Fewer origins than this hold no two independent stretches.
            errors.append(spread / len(behind) if len(sums) > 2 * len(kernel) else np.nan)
        table.insert(1, "se", errors)
        return table

    def plot(self) -> "Figure":
        """The ranking, then the relative CRPS, log score and coverage by horizon."""
        from bayests.plots.backtest import plot_backtest

        return plot_backtest(self)

    def plot_forecasts(
        self, model: str | None = None, horizon: int = 1, series: Sequence[str] | None = None
    ) -> "Figure":
        """The forecasts of one model (default: the best) at one horizon, against the outcomes."""
        from bayests.plots.backtest import plot_track

        return plot_track(self, self.table.index[0] if model is None else model, horizon, series)

    def blocks(self) -> Sequence[Block]:
        index, table = self.forecasts.index, self.table
        origins, steps = index.unique("origin"), index.unique("horizon").max()
        seen = "all the past" if self.window is None else f"the last {self.window:,} rows"
        head = (
            f"Forecasts up to {counted(steps, 'step')} ahead, each fitted to {seen}.\n"
            f"Origins: {len(origins):,}, from {show(origins[0])} to {show(origins[-1])}.\n"
            "relative_crps is 1 for the naive forecast, and lower is better. "
            f"Coverage is of {100 * self.prob:g}% intervals."
        )
        words = verdict(table["relative_crps"] - table["relative_crps"].iloc[0], table["se"])
        words = "\n".join([words, *ruled_out(table["log_score"])])
        if len(index.unique("series")) == 1:
            return [head, table, words]
        by_series = self.summary("series")["relative_crps"].unstack("model")[table.index]
        return [
            head,
            table.drop(columns=["crps", "rmse"]),
            words,
            "relative_crps by series:",
            by_series,
        ]


def backtest(
    models: Mapping[str, Specification],
    data: Data,
    steps: int,
    start: Any = None,
    *,
    exog: Regressors = None,
    window: int | None = None,
    every: int = 1,
    exclude: Any = None,
    prob: float = 0.9,
    method: str = "auto",
    draws: int = 1000,
    chains: int = 4,
    seed: Seed = None,
    progressbar: bool = True,
) -> Backtest:
    """Refit each model at many origins, and score its forecasts beside naive baselines.

    Nothing after an origin reaches its fit. Only the regressors' future is taken as known.

    Parameters
    ----------
    models : dict
        Unfitted models by name. Given several series, an AR is fitted to each alone.
    steps : int
        The longest horizon. Late origins are scored as far as the data goes.
    start : a date, or the number of rows before it, optional
        The first row to forecast. By default the later half is forecast, up to 200 rows.
    exog : optional
        Regressors for all the models, or a dict of them by model.
    window : int, optional
        Fit to only this many latest rows. By default the sample expands.
    every : int
        The rows from one origin to the next.
    exclude : optional
        Dates that are neither fitted nor scored, as in `fit`.
    prob : float
        The level of the intervals whose coverage is scored.
    method, draws, chains
        As in `fit`. The closed form gets its `chains * draws` predictive values from a quarter as
        many parameter draws, if that leaves at least 500.
    """
    sampling = Sampling(method, draws, chains)
    steps, every = require_count("steps", steps, most=limits.STEPS), require_count("every", every)
    window = None if window is None else require_count("window", window, least=2)
    prob = require_number("prob", prob, below=1)
    entries = enter(models, data, exog, exclude)
    table = entries[0].table
    if taken := [entry.name for entry in entries if entry.name in BASELINES]:
        raise ModelError(f"{taken[0]!r} is the name of a baseline. Give the model another name.")
    teams = {entry.name: _by_series(entry) for entry in entries}
    members = [member for team in teams.values() for member in team]
    first = first_origin(members, [member.whole() for member in members], start)
    origins, rows = range(first, len(table.values), every), len(table.values)
    if steps > rows - first:
        raise DataError(
            f"Only {rows - first:,} rows follow the first origin, so {steps:,} steps cannot be "
            "scored. Use fewer steps or an earlier start."
        )
    thumbs = rules(table.period, min(first, window or first))
    names, n = [*teams, *thumbs], len(table.names)
    shape = (len(names), len(origins), steps, n, len(_COLUMNS))
    limits.require_room("The scores", 4 * int(np.prod(shape)), "Raise every, or start later.")
    limits.require_room(
        "The paths", draws * chains * steps * n * (n + REPEATS), "Use fewer steps or draws."
    )

    run = _Run(sampling, shared_seed(seed), prob, {})
    results, excluded = np.full(shape, np.nan), entries[0].excluded
    outcomes = np.where(excluded[:, None], np.nan, table.values)
    with one_thread():
        for origin in progress(origins, len(origins), "Backtesting", progressbar):
            oldest, actual = max(0, origin - (window or origin)), outcomes[origin : origin + steps]
            if np.isnan(actual).all():
                continue
            past = table.values[oldest:origin], excluded[oldest:origin]
            predictions = [run.predict(team, oldest, origin, actual) for team in teams.values()]
            predictions += [baseline(rule, *past, actual, run.levels) for rule in thumbs.values()]
            results[:, (origin - first) // every, : len(actual)] = run.score(predictions, actual)
    for name, findings in run.findings.items():
        warn(f"Model {name!r}, in {len(findings)} fits: {findings[0]}", ConvergenceWarning)

    scored = ~np.isnan(results).any(axis=(0, -1))
    if not scored.any():
        raise DataError("No forecast has an outcome to be scored on. Use an earlier start.")
    places, horizons, series = (np.tile(each, len(names)) for each in np.nonzero(scored))
    seen = np.array(origins)[places] - 1
    labels = {
        "model": pd.Categorical.from_codes(
            np.arange(len(names)).repeat(scored.sum()), pd.Index(names)
        ),
        "origin": table.index[seen],
        "horizon": horizons + 1,
        "series": pd.Categorical.from_codes(series, pd.Index(table.names)),
    }
    index = pd.MultiIndex.from_frame(pd.DataFrame(labels))
    frame = pd.DataFrame(results[:, scored].reshape(len(index), -1), index, _COLUMNS)
    frame.insert(0, "time", table.index[seen + horizons + 1])
    return Backtest(frame, prob, window, math.ceil(steps / every))


def _by_series(entry: Entry) -> list[Entry]:
    """The entry itself, or a copy for each series if its model takes only one."""
    table, team = entry.table, []
    if not entry.model.univariate or len(table.names) == 1:
        return [entry]
    for column, name in enumerate(table.names):
        model, alone = entry.model, replace(table, values=table.values[:, [column]], names=(name,))
        if isinstance(model, Autoregression) and isinstance(model.transform, Mapping):
            Transform.of(model.transform, table.names)  # Refuses an unknown series.
            model = replace(model, transform=model.transform.get(name))
        team.append(replace(entry, model=model, table=alone))
    return team


@dataclass(frozen=True)
class _Run:
    """The settings that all origins share, and the samplers' findings by model."""

    sampling: Sampling
    seed: int
    prob: float
    findings: dict[str, list[str]]

    @cached_property
    def levels(self) -> Array:
        return np.concatenate([(1 + np.array([-1, 0, 1]) * self.prob) / 2, _CRPS_LEVELS])

    def predict(self, team: list[Entry], oldest: int, origin: int, actual: Array) -> Prediction:
        rng, parts = generator(self.seed, f"origin {origin}"), []
        for entry, own in zip(team, np.hsplit(actual, len(team)), strict=True):
            problem = entry.past(origin, oldest)
            # The data's own rows, since the calendar's future does not know the holidays.
            longer = entry.extend(problem.design, origin + len(actual), oldest)
            ahead = longer.fixed_at(origin - oldest + np.arange(len(actual)))
            with about(f"Model {entry.name!r}, fitted up to {show(entry.table.index[origin - 1])}"):
                draws, _, findings = problem.sample(self._sampling(problem), rng)
                parts.append(predict(draws, ahead, own, self.levels, rng))
            if findings:
                self.findings.setdefault(entry.name, []).append(findings[0])
        return Prediction(*(np.concatenate(each, axis=1) for each in zip(*parts, strict=True)))

    def _sampling(self, problem: Problem) -> Sampling:
        """Independent draws are cut to as few as still give the predictive values asked for."""
        total = self.sampling.draws * self.sampling.chains
        if problem.method(self.sampling) == "nuts":
            return self.sampling
        return Sampling("exact", min(total, max(_LEAST_DRAWS, total // REPEATS)), 1)

    def score(self, predictions: list[Prediction], actual: Array) -> Array:
        """(models, steps, n, columns) the values of `_COLUMNS`."""
        import scoringrules

        quantiles, log_density = (np.stack(each) for each in zip(*predictions, strict=True))
        outcome = np.broadcast_to(actual, log_density.shape)
        # Loading its compiled version would take longer than all the scoring.
        with scoringrules.config_context(numba=False):
            crps = scoringrules.crps_quantile(outcome, quantiles[..., 3:], _CRPS_LEVELS)
        return np.stack([outcome, *np.moveaxis(quantiles[..., :3], -1, 0), crps, log_density], -1)
