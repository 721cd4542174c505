"""What a report says. Whatever grows with the model is bounded, and the page says where."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from bayests.data.calendar import show
from bayests.errors import ModelError
from bayests.models.dynamics import dynamics
from bayests.models.fit import Fit
from bayests.models.forecast import Forecast
from bayests.models.summaries import parameter_table
from bayests.models.wording import describe_model, equation
from bayests.plots.agreement import worst_parameters
from bayests.plots.canvas import series_panels
from bayests.plots.forecast import draw_history
from bayests.report.svg import Chart, chart
from bayests.workflow.checking.check import Check

#: The most series that get a panel, and the most rows of a table.
PANELS = 6
ROWS = 120
#: Draws times the squared size of the companion matrix: a tenth of a second of roots.
_ROOT_BUDGET = 300_000


class Equation(NamedTuple):
    """An equation in the notation of `bayests.models.wording`."""

    text: str


class Note(NamedTuple):
    """Small print: how to read something, or what was left out."""

    text: str


type Part = str | Note | Equation | pd.DataFrame | Chart | Check


def forecast_parts(forecast: Forecast, fit: Fit) -> Iterator[Part]:
    """The fan charts, and a table of as many evenly spaced steps as fit."""
    names, steps = forecast.fit.design.table.names, len(forecast.index)
    yield from (block for block in forecast.blocks() if isinstance(block, str))
    if not np.array_equal(forecast.fit.draws.weights, fit.draws.weights):
        yield "This forecast does not come from the fit that the rest of the page describes."
    if regressors := forecast.fit.design.exog_names:
        yield f"It takes the future values of {', '.join(regressors)} as known."
    # The outer band is the table's interval.
    yield from _by_series(
        lambda: forecast.plot((0.5, 0.9), series=names[:PANELS]), names, "forecast"
    )
    count = min(steps, max(2, ROWS // len(names)))
    shown = np.linspace(0, steps - 1, count).round().astype(int)
    table = replace(forecast, paths=forecast.paths[:, shown], index=forecast.index[shown]).summary()
    if len(names) > 1:
        table = table.swaplevel().loc[list(names)]
    yield table
    if count < steps:
        yield Note(f"The table shows {count} of the {steps:,} steps. forecast.summary() has all.")
    if forecast.given is not None:
        yield from _given_parts(forecast.given)


def _given_parts(given: pd.DataFrame) -> Iterator[Part]:
    """A scenario's conditions, which may be on series or steps that nothing else shows."""
    values = pd.Series(given.T.stack()).dropna()
    if len(values):
        yield "The scenario's conditions:"
        yield values.head(ROWS).to_frame("given")
    if len(values) > ROWS:
        yield Note(f"These are {ROWS} of the {len(values):,}. forecast.given has all.")


def data_parts(fit: Fit) -> Iterator[Part]:
    """The series, and what was done with their gaps."""
    table, frame = fit.design.table, fit.data

    def draw() -> Figure:
        figure, axes = series_panels(table.names[:PANELS])
        for column, ax in axes.items():
            draw_history(ax, table, column, slice(None))
        return figure

    if fit.design.exog_names:
        yield f"Regressors: {', '.join(fit.design.exog_names)}."
    yield from fit.notes
    yield from _by_series(draw, table.names, "data")
    columns = {"missing": frame.isna().sum(), "mean": frame.mean(), "sd": frame.std()}
    columns |= {"min": frame.min(), "max": frame.max(), "latest": frame.ffill().iloc[-1]}
    yield pd.DataFrame(columns)


def model_parts(fit: Fit) -> Iterator[Part]:
    """The model in words and as an equation, and how it was fitted."""
    model, exog = fit.model, fit.design.exog is not None
    formula = equation(model, exog)
    words, _, prior = describe_model(model, exog).partition(f"\n{formula}\n")
    if fit.problem.requested is not model:
        yield f"{fit.problem.requested!r} chose this model from the data."
    yield f"{words}."
    yield Equation(formula)
    meanings = [
        f"y is {'the series' if model.univariate else 'the vector of the series'}"
        + " after the transform" * bool(model.transform),
        *["coefs holds the effect of each lag"] * bool(model.lag_list),
        *["x holds any trend, seasons and regressors"] * ("x[t]" in formula),
        "e is the unpredictable shock",
        *["volatility is its size in each row, relative to a future one's"]
        * ("volatility" in formula),
    ]
    yield Note(f"Here {'; '.join(meanings)}.")
    yield prior
    yield Note((model.prior.__doc__ or "").partition("\n")[0].replace("`", ""))
    draws, chains = len(fit.draws), fit.draws.chains
    if fit.method == "exact":
        yield f"The {draws:,} draws are independent, and come from the closed-form posterior."
    else:
        yield f"The draws come from NUTS, in {chains} chains of {draws // chains:,}."


def check_parts(check: Check) -> Iterator[Part]:
    """Each finding, and the figure behind them."""
    yield check
    yield from map(Note, check.notes)
    yield chart(check.plot, "third", "check")


def parameter_parts(fit: Fit) -> Iterator[Part]:
    """Every parameter; of a large model, the leading ones."""
    posterior = fit.schema.posterior(fit.draws).drop_vars("missing", errors="ignore")
    total = sum(each.size for each in posterior.data_vars.values()) // len(fit.draws)
    if total > ROWS:
        first = {dim: slice(ROWS // 3) for dim in ("lag", "regressor", "series")}
        posterior = posterior.isel(first, missing_dims="ignore")
    if total > ROWS and not fit.model.univariate:
        posterior = posterior.drop_dims(["regressor", "series_bis"], errors="ignore")
        if "coefs" in posterior:
            own = xr.Variable("series", np.arange(posterior.sizes["series"]))
            own_lag = posterior["coefs"].variable.isel(lag=0, series=own, source=own)
            posterior = posterior.drop_vars("coefs").assign(own_lag=own_lag)
    table = parameter_table(posterior, 0.9, diagnostics=fit.method == "nuts")
    yield "Posterior means and standard deviations, with 90% equal-tailed intervals."
    sizes = table.filter(like="ess_").map("{:.0f}".format, na_action="ignore")
    yield table.assign(**sizes).drop(columns=["mcse_mean", "mcse_sd"], errors="ignore")
    if "own_lag" in posterior:
        yield Note(f"own_lag is the effect of a series on itself at lag {fit.design.lags[0]}.")
    elif "source" in posterior.dims:
        yield Note("coefs[lag, series, source] is the effect of source on series.")
    if len(table) < total:
        yield Note(f"These are {len(table)} of the {total:,} parameters. fit.summary() has all.")


def dynamics_parts(fit: Fit) -> Iterator[Part]:
    """Stationarity, persistence, cycles and the implied autocorrelations."""
    design = fit.design
    if not design.order:
        yield "The model has no lags, so a shock has no effect on later values."
        return
    draws = np.clip(_ROOT_BUDGET // (design.n * design.order) ** 2, 20, 1000)
    result = dynamics(fit, draws=int(draws))
    head, *rest = result.blocks()
    yield head
    if design.n > PANELS and result.stationary.any():
        yield chart(lambda: result.plot(series=[]), "third", "dynamics")
        yield Note("The implied autocorrelations of so many series are in fit.dynamics().plot().")
    else:
        yield chart(result.plot, "third", "dynamics")
    yield from (Note(block) if isinstance(block, str) else block for block in rest)


def agreement_parts(fit: Fit) -> Iterator[Part]:
    """A NUTS fit against the closed form, or why there is nothing to compare."""
    if not fit.problem.has_closed_form:
        yield "This model has no closed form. The convergence check above judges the sampler."
        return
    try:
        agreement = fit.compare_exact()
    except ModelError as obstacle:
        yield str(obstacle)
        return
    yield from agreement.blocks()
    yield Note("Each z is an error in Monte Carlo standard errors.")
    worst = worst_parameters(agreement, PANELS)
    if len(agreement.table) > 4 * ROWS:
        yield Note("The model is large, so its densities are left to fit.compare_exact().plot().")
    elif worst:
        yield chart(lambda: agreement.plot(worst), "third", "agreement")
        yield Note(f"The panels show the {len(worst)} parameters with the largest errors.")


def extent(fit: Fit) -> str:
    """How much data there is."""
    table = fit.design.table
    span = f"{show(table.index[0])} to {show(table.index[-1])}"
    return f"{len(table.names)} series, {len(table.index):,} rows, {span}"


def _by_series(draw: Callable[[], Figure], names: tuple[str, ...], name: str) -> Iterator[Part]:
    """A figure with a panel for each series. A lone one also gets a version for wide screens."""
    if len(names) == 1:
        yield chart(draw, "wide", name)
    yield chart(draw, "half", name)
    if len(names) > PANELS:
        yield Note(f"The panels show the first {PANELS} of the {len(names)} series.")
