"""The checks of `Fit.check`, each as a finding in plain words with what to try next."""

from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from bayests.data.calendar import show
from bayests.errors import ModelError
from bayests.maths import whiteness
from bayests.maths.arrays import Array, Mask
from bayests.maths.randomness import generator
from bayests.models.explosive import PAST_UNIT_ROOTS, radius_at_mean, share_beyond
from bayests.models.fit import Fit
from bayests.workflow.checking import conflict
from bayests.workflow.checking.residuals import Residuals
from bayests.workflow.groups.prior_draws import draw_prior

#: The false-alarm rate of each of the five tests, over all the series together.
LEVEL = 0.015
_DATES = 5


class Finding(NamedTuple):
    """One row of the table. `status` is "ok", "note", "flagged" or "skipped"."""

    status: str
    p_value: float
    finding: str
    advice: str = ""
    #: The series in which a test found the most.
    series: int = 0


def _strongest(*tests: Array) -> tuple[float, int, int]:
    """Bonferroni's p-value over all tests and series, and the test and series behind it."""
    table = np.nan_to_num(np.array(tests), nan=1)
    test, series = np.unravel_index(table.argmin(), table.shape)
    return min(1.0, float(table.min()) * table.size), int(test), int(series)


def _judged(p: float, finding: str, advice: str, series: int = 0) -> Finding:
    if p < LEVEL:
        return Finding("flagged", p, finding, advice, series)
    return Finding("ok", p, finding, series=series)


def _errors(fit: Fit, series: int) -> str:
    """How a finding refers to one series' errors."""
    return "the errors" + ("" if fit.design.n == 1 else f" of {fit.design.table.names[series]}")


def convergence(fit: Fit) -> Finding:
    """Divergences, R-hat and effective sample size."""
    if fit.method == "exact":
        return Finding("ok", np.nan, "The draws are exact and independent.")
    if fit.findings:
        advice = "Mend this first: the other checks rest on the draws."
        return Finding("flagged", np.nan, " ".join(fit.findings), advice)
    return Finding("ok", np.nan, "No divergences, and R-hat and ESS are within their limits.")


def autocorrelation(fit: Fit, residuals: Residuals) -> Finding:
    """Portmanteau tests of each series, and the largest lagged correlation between series."""
    design, lags = fit.design, residuals.lags
    full = whiteness.spaced(residuals.scores, residuals.rows)
    products = whiteness.lagged_products(full, lags, cross=True)
    own, fitted = products.diagonal(0, 1, 2), residuals.fitted
    # A missing lag is most often the next one, which a long window would dilute.
    windows = (slice(design.order + 2), slice(None))
    tests = [whiteness.portmanteau(own[each], fitted[each].sum(axis=0)).p for each in windows]
    others = np.abs(products * (1 - np.eye(design.n))).swapaxes(1, 2)
    if design.n > 1:
        tests.append(whiteness.largest(others.reshape(-1, design.n)).p)
    p, test, series = _strongest(*tests)
    if test == len(windows):
        at, source = np.unravel_index(others[..., series].argmax(), others.shape[:2])
        finding = (
            f"The strongest link is from {_errors(fit, int(source))} to {_errors(fit, series)}, "
            f"at lag {lags[at]} (z = {products[at, series, source]:.1f})."
        )
    else:
        at = np.abs(residuals.correlations[:, series]).argmax()
        finding = (
            f"The largest autocorrelation of {_errors(fit, series)} is "
            f"{residuals.correlations[at, series]:.2f}, at lag {lags[at]}."
        )
    lag, period = int(lags[at]), design.table.period
    if lag in design.lags:
        advice = "Add lags, or loosen the prior: the past still predicts the errors."
    else:
        advice = f"Add lags, at least to lag {lag}: the past still predicts the errors."
    if period and period > 1 and lag % period == 0 and not fit.model.seasonal:
        advice += " That lag is seasonal, so try seasonal=True too."
    return _judged(p, finding, advice, series)


def outlying(scores: Array) -> Mask:
    """The scores (rows, n) that a right model would hardly reach anywhere in the data."""
    return np.asarray(np.abs(scores) > -ndtri(LEVEL / (4 * scores.size)))


def tails(fit: Fit, residuals: Residuals) -> Finding:
    """The largest error, and the kurtosis."""
    scores = residuals.scores
    heavy = whiteness.kurtosis(scores)
    p, _, series = _strongest(whiteness.largest(scores).p, heavy.p)
    own, count = scores[:, series], int(outlying(scores)[:, series].sum())
    listed = np.argsort(-np.abs(own))[: min(count, _DATES) or (3 if p < LEVEL else 1)]
    dates = ", ".join(f"{show(residuals.index[row])} ({own[row]:+.1f} sd)" for row in listed)
    finding = f"The kurtosis of {_errors(fit, series)} is {heavy.value[series]:.1f} (normal: 3). "
    finding += f"Outliers: {dates}" if count else f"Largest: {dates}"
    finding += f" and {count - _DATES} more." if count > _DATES else "."
    advice = "Look at those dates, and pass any that are mistakes or one-off events as exclude."
    if not fit.problem.student_t:
        advice += ' If such shocks can recur, use innovations="student_t".'
    return _judged(p, finding, advice, series)


def variance(fit: Fit, residuals: Residuals) -> Finding:
    """A lasting change in the errors' size, and clusters of large errors. Both use ranks."""
    ranks = whiteness.size_ranks(residuals.scores)
    shift = whiteness.shift(ranks)
    products = whiteness.lagged_products(whiteness.spaced(ranks, residuals.rows), np.arange(1, 5))
    p, _, series = _strongest(shift.p, ndtr(-products.sum(axis=0) / np.sqrt(len(products))))
    # A lasting change makes clusters too, so it is the one to name when both are found.
    if p < LEVEL <= shift.p[series] * fit.design.n:
        finding = f"Among {_errors(fit, series)}, large ones come in clusters."
        advice = "Intervals are too narrow in rough spells and too wide in calm ones."
    else:
        row = int(shift.value[series])
        before, after = (
            np.abs(part).mean() for part in np.split(residuals.scores[:, series], [row])
        )
        finding = (
            f"From {show(residuals.index[row])} on, {_errors(fit, series)} are "
            f"{after / max(before, 1e-12):.2g} times their earlier size."
        )
        advice = "Fit the later rows only, if they are enough."
    return _judged(p, finding, f"{advice} {_on_volatility(fit)}{_or_logs(fit, series)}.", series)


def _on_volatility(fit: Fit) -> str:
    """What `volatility` can still do for this model."""
    if fit.design.volatility is None:
        return "To model the change, pass each row's relative sd as volatility"
    if fit.design.n > 1:
        return (
            "The model's one volatility serves all the series, so it cannot follow this one alone. "
            "Compare its forecasts with those of AutoAR() in a backtest"
        )
    return "The model's volatility does not follow this. Test its intervals in a backtest"


def _or_logs(fit: Fit, series: int) -> str:
    """The advice to take logs, where that is possible and not yet done."""
    design = fit.design
    values = design.table.values[:, series]
    untouched = np.array_equal(design.levels[design.pad :, series], values, equal_nan=True)
    if not untouched or np.nanmin(values) <= 0:
        return ""
    kind = "logdiff" if design.transform.differenced[series] else "log"
    return f'; if shocks grow with the level, use transform="{kind}"'


def calibration(fit: Fit, residuals: Residuals) -> Finding:
    """Whether the one-step predictions' probability integral transforms (PIT) are uniform."""
    parts = whiteness.smooth_components(residuals.pit)
    if fit.problem.requested is not fit.model and fit.design.volatility is not None:
        # The automatic model read each row's volatility from these errors, which evens their sizes.
        parts[1::2] = 0
    p, _, series = _strongest(whiteness.portmanteau(parts).p)
    central = np.abs(residuals.pit[:, series] - 0.5)
    finding = (
        f"The 50% and 90% one-step intervals hold {np.mean(central < 0.25):.0%} and "
        f"{np.mean(central < 0.45):.0%} of {_errors(fit, series)}."
    )
    location, spread, skew, peak = np.abs(parts[:, series])
    if location > max(spread, skew, peak):
        advice = (
            "The predictions are off centre. Add an intercept or a trend, or loosen their prior."
        )
    elif skew > max(spread, peak):
        advice = f"The errors are skewed, so trust medians more than tails{_or_logs(fit, series)}."
    else:
        advice = "Mend any heavy tails or changing variance first; then revisit the prior on sigma."
    return _judged(p, finding, advice, series)


def explosive(fit: Fit) -> Finding:
    """Roots outside the unit circle. Those within `2 / rows` of it pass for unit roots."""
    design = fit.problem.fitted_design
    if design.n > 1 and design.n * design.order > 400:
        return Finding("skipped", np.nan, "The model is too large. See fit.dynamics().")
    beyond = partial(share_beyond, fit.draws.thinned(1000), least=20)
    share = beyond(PAST_UNIT_ROOTS)
    finding = f"{share:.0%} of the draws are explosive."
    remedy = 'use transform="diff" or "logdiff", or the Stationary() prior.'
    limit = 1 + 2 / max(len(design.guide.rows), 1)
    # With many roots near 1, scatter alone puts one beyond the limit in nearly every draw.
    if share > 0.95 and beyond(limit) > 0.95 and radius_at_mean(fit.draws) > limit:
        advice = f"Forecasts grow without bound. Unless the series truly does, {remedy}"
        return Finding("flagged", np.nan, finding, advice)
    if share > 0.1:
        advice = f"That is usual near a unit root. If long forecasts matter, {remedy}"
        return Finding("note", np.nan, finding, advice)
    return Finding("ok", np.nan, finding)


def prior_conflict(fit: Fit) -> Finding:
    """Whether the prior overrules the data, or the data the prior."""
    pull = conflict.pull(fit.problem.as_fitted(fit.draws))
    p, _, series = _strongest(pull.p)
    share = pull.value[series]
    finding = f"Least squares would cut the squares of {_errors(fit, series)} by {share:.0%}."
    tests = [(2 * p, finding)]
    size = int(np.clip(4e6 // max(fit.draws.weights[0].size, 1), 100, 1000))
    # An improper or very vague prior has no draws, and no tail for the posterior to lie in.
    with suppress(ModelError):
        prior = draw_prior(fit.problem, size, generator(0, "check"))
        found = conflict.surprises(fit.schema, prior, fit.draws.thinned(200))
        worst = min(found)
        finding = (
            f"Farthest out in its prior is {worst.name}: the median moved from {worst.prior:.3g} "
            f"to {worst.posterior:.3g}."
        )
        tests.append((2 * len(found) * worst.p, finding))
    p, finding = min(tests)
    if p >= LEVEL and (dominates := fit.problem.prior_dominates):
        cause, _, advice = dominates.partition(". ")
        return Finding("note", min(p, 1), f"{cause}.", advice)
    if p >= LEVEL and (held := _held_own_lags(fit)):
        return held
    advice = (
        "The prior and the data disagree. Check the prior's units and centre, or loosen it; "
        "fit.plot_prior_posterior() shows both."
    )
    return _judged(min(p, 1), finding, advice, series)


def _held_own_lags(fit: Fit) -> Finding | None:
    """A note and no fault, because the forecasts' intervals keep their rate."""
    design = fit.design
    if design.n == 1 or not design.lags or len(design.rows) < design.fixed + 2 * len(design.lags):
        return None
    p, moves = conflict.held_own_lags(fit.draws)
    if p >= LEVEL:
        return None
    series = int(np.abs(moves).argmax())
    now = fit.draws.weights[:, design.fixed + series, series].mean()
    finding = (
        "The prior holds the series' own first lags away from the data. Freed, that of "
        f"{design.table.names[series]} would move from {now:.2f} to {now + moves[series]:.2f}."
    )
    advice = (
        "To read coefficients or impulse responses, and not only to forecast, loosen the prior, "
        "as with Minnesota(1.0)."
    )
    return Finding("note", p, finding, advice, series)
