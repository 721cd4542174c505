"""`bayests run` and `bayests compare`: print a spec's results, and write them to a folder."""

import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from bayests.cli import panels
from bayests.cli.outputs import REPORTS, Outputs, write_plot, write_table, writing
from bayests.cli.terminal import say, show
from bayests.errors import DataError, ModelError
from bayests.models.display import Block, Displayed
from bayests.models.forecast import Forecast
from bayests.workflow.specs.plan import Results, Spec
from bayests.workflow.specs.reading import read_spec

_TITLES = {
    "backtest": "Backtest",
    "compare": "Models compared",
    "prior_predictive": "What the prior implies",
    "calibrate": "Simulation-based calibration",
    "sensitivity": "Sensitivity",
    "fit": "Fit",
    "compare_exact": "NUTS against the closed form",
    "check": "Checks",
    "dynamics": "Dynamics",
    "irf": "Impulse responses",
    "fevd": "Variance decomposition",
    "decompose": "Historical decomposition",
    "granger": "Granger causality",
    "impute": "Missing values",
    "forecast": "Forecast",
}


def run(
    path: Path, out: Path | None, report: Path | None, save: Path | None, seed: int | None
) -> None:
    """See `bayests run --help`."""
    spec, outputs = _prepare(path, out, seed)
    if spec.many and (report or save):
        raise ModelError("--report and --save need one fit, and id_column makes many. Remove them.")
    outputs.claim("--report", report, REPORTS)
    outputs.claim("--save", save)
    results = _show_all(spec, spec.results(sys.stderr.isatty()))
    if save:
        with writing(save):
            results["fit"].save(save)
    _write_all(spec, results, out)
    if report:
        with writing(report):
            results["fit"].report(report, forecast=results.get("forecast"), seed=spec.seed)


def compare(path: Path, out: Path | None, seed: int | None) -> None:
    """See `bayests compare --help`."""
    spec, _ = _prepare(path, out, seed)
    _write_all(spec, _show_all(spec, spec.comparison(sys.stderr.isatty())), out)


def _prepare(path: Path, out: Path | None, seed: int | None) -> tuple[Spec, Outputs]:
    spec = read_spec(path)
    outputs = Outputs(spec.files)
    if out:
        for name in dict.fromkeys(["fit", "compare_exact", "compare", *spec.tasks]):
            outputs.claim("--out", out / f"{name}.csv")
            outputs.claim("--out", out / f"{name}.png")
    say(*spec.data.attrs.get("notes", ()))
    return (spec if seed is None else replace(spec, seed=seed)), outputs


def _show_all(spec: Spec, results: Results) -> dict[str, Any]:
    shown = {}
    for name, result in results:
        shown[name] = panels.reported(result) if spec.many else result
        show([shown[name]] if spec.many else _blocks(spec, result), _TITLES[name])
    return shown


def _blocks(spec: Spec, result: Displayed) -> Sequence[Block]:
    """The result as it prints in Python, but for the spec's interval and the way to see more."""
    if isinstance(result, Forecast):
        return result.blocks(spec.prob)
    return [
        re.sub(r"\bsummary\(\) (lists|has)", "--out DIR writes", part)
        if isinstance(part, str)
        else part
        for part in result.blocks()
    ]


def _table(spec: Spec, result: Any) -> Any:
    """A result's numbers in full, where printing may show only some of them."""
    if isinstance(result, Forecast):
        return result.summary(spec.prob)
    return result.summary() if hasattr(result, "summary") else result.table


def _write_all(spec: Spec, results: dict[str, Any], out: Path | None) -> None:
    if out is None:
        return
    for name, result in results.items():
        write_table(result if spec.many else _table(spec, result), out / f"{name}.csv")
        if hasattr(result, "plot") and not spec.many:
            try:
                write_plot(result.plot, out / f"{name}.png")
            except (DataError, ModelError) as error:
                say(f"No {name}.png: {error}")
