"""Granger causality as Bayes factors: does one series' past help to predict another?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import expit

from bayests.errors import ModelError
from bayests.maths.arrays import Array
from bayests.maths.conjugate import Conjugate
from bayests.maths.known_noise import KnownNoise
from bayests.maths.restrictions import log_bayes_factors, log_bayes_factors_learned
from bayests.maths.tightness import LearnedTightness
from bayests.models.display import Block, Displayed
from bayests.models.shocks import scale_note

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from bayests.models.fit import Fit

#: Kass and Raftery (1995), "Bayes factors", Journal of the American Statistical Association 90.
_GRADES = {150: "very strong", 20: "strong", 3: "positive"}


@dataclass(frozen=True, repr=False, eq=False)
class Granger(Displayed):
    """The evidence that each `source`'s lags belong in each other `series`' equation.

    Attributes
    ----------
    log_bayes_factors : (series, source) natural logs, positive for a link; NaN on the diagonal.
    """

    fit: "Fit"
    log_bayes_factors: pd.DataFrame

    @property
    def table(self) -> pd.DataFrame:
        """A row per link, strongest first. `probability` starts from even odds."""
        stacked = pd.Series(self.log_bayes_factors.T.stack()).dropna()
        logs = stacked.sort_values(ascending=False, kind="stable")
        columns = {
            "log_bayes_factor": logs,
            "probability": expit(logs),
            "evidence": logs.map(_grade),
        }
        return pd.DataFrame(columns)

    def plot(self) -> "Figure":
        """The log Bayes factors as a coloured grid."""
        from bayests.plots.responses import plot_granger

        return plot_granger(self.log_bayes_factors)

    def blocks(self) -> Sequence[Block]:
        design = self.fit.design
        lines = [
            "Does the source's past help to predict the series one step ahead, given all the rest?",
            scale_note(design.transform, design.table.names),
            f"The evidence is that of the {len(design.rows):,} complete rows."
            * bool(len(design.broken_rows)),
        ]
        caution = (
            "Bayes factors depend on the prior: a looser one favours no link, and a very tight "
            "one leaves every link inconclusive. A link is about prediction, not about cause."
        )
        return ["\n".join(filter(None, lines)), self.table, caution]


def granger(fit: "Fit") -> Granger:
    """Exact Bayes factors for the full model against each model that lacks one link.

    Without a link, all of the source's lags are zero in the series' equation, and the other
    coefficients have the fit's prior given those zeros. The noise and a learned tightness keep
    their priors in both models.
    """
    design = fit.design
    if design.n < 2 or not design.lags:
        raise ModelError("Granger causality needs two series and a lag. Fit a VAR with lags.")
    logs = _log_bayes_factors(fit).T
    np.fill_diagonal(logs, np.nan)
    series, source = (pd.Index(design.table.names, name=name) for name in ("series", "source"))
    return Granger(fit, pd.DataFrame(logs, series, source))


def _log_bayes_factors(fit: "Fit") -> Array:
    """(source, series), the own lags included."""
    design, problem = fit.design, fit.problem
    groups = np.arange(design.fixed, design.k).reshape(-1, design.n).T
    if problem.has_closed_form:
        law = problem.posterior.law
        if isinstance(law, LearnedTightness):
            return log_bayes_factors_learned(law, groups)
        prior = problem.prior.law
        if isinstance(law, Conjugate) and isinstance(prior, Conjugate):
            return log_bayes_factors(prior, law, groups)
        if isinstance(law, KnownNoise) and isinstance(prior, KnownNoise):
            return log_bayes_factors(prior, law, groups)
    what = 'innovations="student_t"' if problem.student_t else repr(fit.model.prior)
    raise ModelError(
        f"Bayes factors need a proper prior with a closed form, which {what} does not give. Fit "
        "with Gaussian shocks under Minnesota(), NormalInverseWishart() or Normal(), or read the "
        'intervals of irf(kind="unit").'
    )


def _grade(log_factor: float) -> str:
    for least, word in _GRADES.items():
        if abs(log_factor) > np.log(least):
            return f"{word}, {'for' if log_factor > 0 else 'against'}"
    return "inconclusive"
