"""What a TOML spec asks for, and the order in which it is done."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import bayests
from bayests import limits
from bayests.engines.draws import Draws
from bayests.errors import ModelError, warn
from bayests.models.fit import Fit
from bayests.models.problem import Problem, Sampling
from bayests.models.specification import Specification
from bayests.workflow.specs.keys import ANALYSES

type Results = Iterator[tuple[str, Any]]

#: Analyses whose options, or whose fitness for the model, only the library itself can judge.
_REHEARSED = ("irf", "fevd", "decompose", "granger")


@dataclass(frozen=True, eq=False, repr=False)
class Spec:
    """A spec that `read_spec` has read and checked.

    Attributes
    ----------
    data : the series; with `many`, a long frame of `unique_id, ds, y`.
    models : the specifications by name. A lone `[model]` is named "model".
    tasks : the keys of each further section, such as `forecast` or `irf`.
    files : the spec's own path, and those of the files that it names.
    """

    data: pd.DataFrame
    models: Mapping[str, Specification]
    exog: pd.DataFrame | None
    exclude: Any
    sampling: Sampling
    seed: int | None
    tasks: Mapping[str, Mapping[str, Any]]
    many: bool
    files: tuple[Path, ...]

    def __repr__(self) -> str:
        return f"Spec({str(self.files[0])!r}, models={self.models}, tasks={list(self.tasks)})"

    @property
    def model(self) -> Specification:
        """The spec's only model."""
        if len(self.models) > 1:
            raise ModelError(f"The spec has several models: {', '.join(self.models)}. Use models.")
        return next(iter(self.models.values()))

    @property
    def prob(self) -> float:
        """The probability of the forecast's interval."""
        return float(self.tasks.get("forecast", {}).get("prob", 0.9))

    def run(self, progressbar: bool = True) -> dict[str, Any]:
        """Do all that the spec asks, and return each result under its section's name.

        There is always a "fit", and for NUTS on a model with a closed form a "compare_exact".
        Several models give a "compare", and the best of them is the one fitted.
        """
        return dict(self.results(progressbar))

    def results(self, progressbar: bool = True) -> Results:
        """The results of `run`, each as soon as it is ready."""
        if self.many:
            yield "forecast", self._forecast_many(progressbar)
            return
        problems = self._checked()
        best = next(iter(problems))
        for name, result in self._contests(progressbar):
            yield name, result
            if name == "compare":
                best = result.table.index[0]
        yield from self._of_prior(self.models[best], progressbar)
        yield from self._of_fit(Fit.of(problems[best], self.sampling, self.seed, progressbar))

    def comparison(self, progressbar: bool = True) -> Results:
        """The models side by side, any backtest, and any forecast averaged over the models."""
        if len(self.models) < 2:
            raise ModelError("There is one model to compare. Name two or more, as [models.NAME].")
        self._checked()
        results = {}
        for name, result in self._contests(progressbar):
            results[name] = result
            yield name, result
        if "forecast" in self.tasks:
            yield "forecast", self._forecast(results["compare"])

    def _contests(self, progressbar: bool) -> Results:
        shared = self._shared(progressbar)
        if len(self.models) > 1:
            keys = self.tasks.get("compare", {})
            yield "compare", bayests.compare(self.models, self.data, **keys, **shared)
        if "backtest" in self.tasks:
            keys = {"method": self.sampling.method, **self.tasks["backtest"]}
            yield "backtest", bayests.backtest(self.models, self.data, **keys, **shared)

    def _of_prior(self, model: Specification, progressbar: bool) -> Results:
        if (keys := self.tasks.get("prior_predictive")) is not None:
            implied = model.prior_predictive(self.data, self.exog, seed=self.seed, **keys)
            yield "prior_predictive", implied
        if (keys := self.tasks.get("calibrate")) is not None:
            keys = {**keys, "method": self.sampling.method, "progressbar": progressbar}
            ranks = bayests.calibrate(model, self.data, self.exog, seed=self.seed, **keys)
            yield "calibrate", ranks
        if (keys := self.tasks.get("sensitivity")) is not None:
            shared = self._shared(progressbar)
            yield "sensitivity", bayests.sensitivity(model, self.data, **keys, **shared)

    def _of_fit(self, fit: Fit) -> Results:
        for caution in fit.cautions:
            warn(*caution)
        yield "fit", fit
        comparable = fit.problem.has_closed_form and "missing" not in fit.draws.extras
        if fit.method == "nuts" and comparable:
            try:
                agreement = fit.compare_exact()
            except ModelError as error:
                warn(f"NUTS was not compared with the closed form. {error}")
            else:
                yield "compare_exact", agreement
        for name in ANALYSES:
            if name in self.tasks:
                seed = {"seed": self.seed} if name == "impute" else {}
                yield name, getattr(fit, name)(**self.tasks[name], **seed)
        if "forecast" in self.tasks:
            yield "forecast", self._forecast(fit)

    def _shared(self, progressbar: bool) -> dict[str, Any]:
        """The arguments of every function that makes its own fits."""
        return {
            "exog": self.exog,
            "exclude": self.exclude,
            "draws": self.sampling.draws,
            "chains": self.sampling.chains,
            "seed": self.seed,
            "progressbar": progressbar,
        }

    def _forecast(self, source: Any) -> Any:
        keys = {key: value for key, value in self.tasks["forecast"].items() if key != "prob"}
        return source.forecast(**keys, seed=self.seed)

    def _forecast_many(self, progressbar: bool) -> pd.DataFrame:
        return bayests.forecast_many(
            self.data,
            self.model,
            self.tasks["forecast"]["steps"],
            ((1 - self.prob) / 2, 0.5, (1 + self.prob) / 2),
            seed=self.seed,
            draws=self.sampling.draws,
            method=self.sampling.method,
            progressbar=progressbar,
        )

    def _checked(self) -> dict[str, Problem]:
        """Each model on the data, after a rehearsal that finds wrong options before sampling."""
        problems = {}
        for name, model in self.models.items():
            problems[name] = model.problem(self.data, self.exog, self.exclude)
            fit = _stand_in(problems[name], self.sampling)
            if "forecast" in self.tasks:
                check_horizon(problems[name], self.sampling, self.tasks["forecast"]["steps"])
                self._forecast(fit)
            for task in _REHEARSED:
                if task in self.tasks:
                    getattr(fit, task)(**self.tasks[task])
        return problems


def check_horizon(problem: Problem, sampling: Sampling, steps: int) -> None:
    """Refuse, before sampling, a forecast too large to hold or past the calendar's end."""
    design, size = problem.design, sampling.chains * sampling.draws
    cells = size * (steps + design.depth) * design.n
    limits.require_room(f"{size:,} paths of {steps:,} steps", cells, "Use fewer steps or draws.")
    design.table.calendar.future(steps)


def _stand_in(problem: Problem, sampling: Sampling) -> Fit:
    """A fit with two made-up draws of white noise, on which to try requests at no cost."""
    design = problem.design
    draws = Draws(design, np.zeros((2, design.k, design.n)), np.tile(np.eye(design.n), (2, 1, 1)))
    return Fit(problem, sampling, problem.method(sampling), draws)
