"""Whether a fit can be trusted: one table, one figure and a verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bayests.errors import require_choice
from bayests.models.display import Block, Displayed
from bayests.models.fit import Fit
from bayests.workflow.checking import findings
from bayests.workflow.checking.findings import Finding
from bayests.workflow.checking.residuals import Residuals

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: With fewer complete rows, the tests of the errors have neither their size nor any power.
LEAST_ROWS = 20
_OF_ERRORS = {
    "autocorrelation": findings.autocorrelation,
    "outliers and tails": findings.tails,
    "changing variance": findings.variance,
    "calibration": findings.calibration,
}


@dataclass(frozen=True, repr=False, eq=False)
class Check(Displayed):
    """The result of `Fit.check`. A right model is flagged in fewer than 1 fit in 10.

    Attributes
    ----------
    findings : the rows of `table`, by name.
    residuals : the one-step errors, or None if they could not be tested.
    """

    fit: Fit
    findings: Mapping[str, Finding]
    residuals: Residuals | None

    @property
    def flagged(self) -> list[str]:
        """The names of the checks that found a fault."""
        return [name for name, each in self.findings.items() if each.status == "flagged"]

    @property
    def passed(self) -> bool:
        """Whether nothing was flagged."""
        return not self.flagged

    @property
    def table(self) -> pd.DataFrame:
        """Each check's `status`, `p_value`, `finding` and `advice`.

        The status is "ok", "note" (worth knowing, but no fault), "flagged" or "skipped".
        """
        index = pd.Index(list(self.findings), name="check")
        return pd.DataFrame(list(self.findings.values()), index).drop(columns="series")

    @property
    def verdict(self) -> str:
        """The outcome in a sentence or two."""
        skipped = [name for name, each in self.findings.items() if each.status == "skipped"]
        made = len(self.findings) - len(skipped)
        verdict = f"No fault was found in {made} checks."
        if self.flagged:
            verdict = f"Do not rely on this fit yet. Flagged: {', '.join(self.flagged)}."
        return verdict + (f" Not checked: {', '.join(skipped)}." if skipped else "")

    @property
    def outliers(self) -> pd.DataFrame:
        """The `time`, `series` and standardized error (`score`) of each outlier, largest first."""
        if self.residuals is None:
            return pd.DataFrame(columns=["time", "series", "score"])
        scores, names = self.residuals.scores, np.array(self.fit.design.table.names)
        rows, series = np.nonzero(findings.outlying(scores))
        table = pd.DataFrame(
            {
                "time": self.residuals.index[rows],
                "series": names[series],
                "score": scores[rows, series],
            }
        )
        return table.sort_values("score", key=abs, ascending=False, ignore_index=True)

    @property
    def notes(self) -> list[str]:
        """How to follow the advice, where the model was chosen automatically."""
        if self.passed or self.fit.problem.requested is self.fit.model:
            return []
        return ["The advice names settings of AR and VAR. fit.model has those that were chosen."]

    def plot(self, series: str | None = None) -> "Figure":
        """The errors, their autocorrelation, tails, size and PIT, and the roots.

        In a VAR each panel shows the series in which its check found the most, or else `series`.
        """
        from bayests.plots.check import plot_check

        names = self.fit.design.table.names
        require_choice("series", series, (None, *names))
        return plot_check(self, None if series is None else names.index(series))

    def blocks(self) -> Sequence[Block]:
        table = self.table[["status"]].rename_axis(None)
        table["p_value"] = [_show_p(each.p_value) for each in self.findings.values()]
        told = {name: each for name, each in self.findings.items() if each.status != "ok"}
        # Checks that were skipped for one reason give it once.
        paragraphs = dict.fromkeys(
            each.finding
            if each.status == "skipped"
            else f"{name.capitalize()}: {each.finding} {each.advice}"
            for name, each in told.items()
        )
        return [self.verdict, table, *paragraphs, *self.notes]


def _show_p(p: float) -> str:
    return "" if np.isnan(p) else "<0.001" if p < 0.001 else f"{p:.3f}"


def check(fit: Fit) -> Check:
    """See `Fit.check`. The same fit always gives the same result."""
    residuals = Residuals(fit.problem.as_fitted(fit.draws))
    rows, obstacle = len(residuals.rows), None
    if rows < LEAST_ROWS:
        obstacle = f"Testing the errors takes {LEAST_ROWS} complete rows, and there are {rows}."
    elif np.ptp(residuals.scores, axis=0).min() < 1e-6:
        obstacle = "The errors do not vary, so they cannot be tested."
    found = {"convergence": findings.convergence(fit)}
    for name, test in _OF_ERRORS.items():
        found[name] = Finding("skipped", np.nan, obstacle) if obstacle else test(fit, residuals)
    found["explosive draws"] = findings.explosive(fit)
    found["prior against data"] = findings.prior_conflict(fit)
    return Check(fit, found, None if obstacle else residuals)
