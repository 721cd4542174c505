"""`bayests forecast`: from a data file or a saved fit to a table of quantiles."""

import sys
import tomllib
from dataclasses import fields, replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

import bayests
from bayests import limits
from bayests.cli import files, panels
from bayests.cli.outputs import PLOTS, TABLES, Outputs, write_plot, write_table, writing
from bayests.cli.terminal import say, show
from bayests.errors import ModelError, require_count, warn
from bayests.models.fit import Fit
from bayests.models.forecast import Forecast, check_levels
from bayests.models.problem import Sampling
from bayests.models.specification import Autoregression, Specification
from bayests.models.wording import describe_model
from bayests.workflow.specs.keys import READING
from bayests.workflow.specs.plan import check_horizon
from bayests.workflow.storage.serial import model_from_dict

#: With more columns than this, and none chosen, a file is a collection and not one system.
_LARGEST_SYSTEM = 20
_FITTING = ("lags", "prior", "trend", "seasonal", "transform", "method", "draws", "separately")
_NETCDF = b"\x89HDF"


def forecast(options: SimpleNamespace) -> None:
    """See `bayests forecast --help`."""
    outputs = Outputs([options.file])
    outputs.claim("--out", options.out, TABLES)
    outputs.claim("--plot", options.plot, PLOTS)
    outputs.claim("--report", options.report, (".html", ".htm"))
    outputs.claim("--save", options.save)
    with files.speaking_of_options():
        require_count("steps", options.steps, most=limits.STEPS)
        levels = list(dict.fromkeys(check_levels(_numbers("--quantiles", options.quantiles))))
        if _is_saved_fit(options.file):
            _refuse(options, (*_FITTING, "jobs", *READING), "a saved fit, whose model is fixed")
            fit = bayests.load(options.file)
            say(f"Loaded a fit of {', '.join(fit.design.table.names)} from {options.file}.")
        else:
            frame = files.read(options)
            wide = frame.shape[1] > _LARGEST_SYSTEM and not options.columns
            if options.id_column or options.separately or wide:
                _forecast_many(frame, levels, options)
                return
            _refuse(options, ["jobs"], "one model. Add --separately or --id-column")
            fit = _fit(frame, options)
        say(describe_model(fit.model), _engine(fit), *map(files.as_options, fit.notes))
        for message, category in fit.cautions:
            warn(files.as_options(message), category)
        _deliver(fit.forecast(options.steps, seed=options.seed), levels, options)


def _is_saved_fit(path: Path) -> bool:
    try:
        if path.suffix.lower() == ".nc" or not path.is_file():
            return path.is_file()
        with path.open("rb") as file:
            return file.read(len(_NETCDF)) == _NETCDF
    except OSError:
        return False  # The reader says what is wrong with the path.


def _refuse(options: SimpleNamespace, names: Any, reason: str) -> None:
    for name in names:
        if getattr(options, name) not in (None, False):
            raise ModelError(f"--{name.replace('_', '-')} does not go with {reason}.")


def _numbers(option: str, text: str) -> list[float]:
    try:
        numbers = [float(part) for part in text.split(",")]
    except ValueError:
        raise ModelError(f"{option} takes numbers with commas between, not {text!r}.") from None
    return [int(number) if number.is_integer() else number for number in numbers]


def _model(options: SimpleNamespace, frame: pd.DataFrame | None) -> Specification:
    """The model that the options spell out, for `frame` or else for each of many series."""
    settings: dict[str, Any] = {"trend": options.trend, "transform": options.transform}
    if options.prior is not None:
        settings["prior"] = _prior(options.prior)
    if options.seasonal in ("auto", "none"):
        settings["seasonal"] = options.seasonal == "auto" or "none"
    for name in ("lags", "seasonal"):
        if name not in settings and (text := getattr(options, name)) is not None:
            numbers = _numbers(f"--{name}", text)
            settings[name] = numbers if len(numbers) > 1 else numbers[0]
    given = {name: value for name, value in settings.items() if value is not None}
    kind = "AR" if frame is None or frame.shape[1] == 1 else "VAR"
    # The automatic models set their own prior, trend and differences, and need no sampler.
    automatic = {field.name for field in fields(getattr(bayests, f"Auto{kind}"))} - {"lags"}
    differenced = options.transform in ("diff", "logdiff")
    by_hand = given.keys() - automatic or differenced or options.method == "nuts"
    model: Specification = model_from_dict({"kind": kind if by_hand else f"Auto{kind}", **given})
    if not isinstance(model, Autoregression) or "lags" in given:
        return model
    if frame is None:
        raise ModelError("These options set the model for every series. Give its --lags too.")
    chosen = bayests.AutoVAR(transform=model.transform).problem(frame).model
    say("The lags are chosen by their evidence. Use --lags to set them.")
    return replace(model, lags=chosen.lags)


def _prior(text: str) -> dict[str, Any] | str:
    """`name` or `name(key=value, ...)`, whose settings are read as an inline TOML table."""
    name, _, settings = text.strip().removesuffix(")").partition("(")
    if not settings:
        return name
    try:
        return {**tomllib.loads(f"prior = {{{settings}}}")["prior"], "kind": name.strip()}
    except tomllib.TOMLDecodeError:
        raise ModelError(
            f"--prior {text!r} cannot be read. Write a name, or a name with settings as in "
            "'minnesota(tightness=0.2, own_lag=\"auto\")'."
        ) from None


def _sampling(options: SimpleNamespace) -> Sampling:
    given = {name: getattr(options, name) for name in ("method", "draws")}
    return Sampling(**{name: value for name, value in given.items() if value is not None})


def _fit(frame: pd.DataFrame, options: SimpleNamespace) -> Fit:
    model, sampling = _model(options, frame), _sampling(options)
    if frame.shape[1] > 1 and not options.columns:
        say("The series are modelled together. Use --columns to pick some, or --separately.")
    problem = model.problem(frame)
    check_horizon(problem, sampling, options.steps)
    if problem.model is not model:
        say(f"{model!r} chose:")
    return Fit.of(problem, sampling, options.seed, sys.stderr.isatty())


def _engine(fit: Fit) -> str:
    engine = "NUTS" if fit.method == "nuts" else "the closed form"
    return f"Fitted by {engine}, with {len(fit.draws):,} draws."


def _deliver(result: Forecast, levels: list[float], options: SimpleNamespace) -> None:
    say(*result.notes)
    # `summary` would load ArviZ, which takes longer than all the rest.
    table = result.quantiles(levels).set_axis([f"q{level:.12g}" for level in levels], axis=1)
    with np.errstate(over="ignore", invalid="ignore"):
        table.insert(0, "mean", result.paths.mean(axis=0).ravel())
    if options.save:
        with writing(options.save):
            result.fit.save(options.save)
    if options.out:
        write_table(table, options.out)
    if options.plot:
        write_plot(result.plot, options.plot)
    if options.report:
        with writing(options.report):
            result.fit.report(options.report, forecast=result, seed=options.seed)
    show([table])


def _forecast_many(frame: pd.DataFrame, levels: list[float], options: SimpleNamespace) -> None:
    _refuse(options, ("plot", "report", "save"), "many separate series. Pick some with --columns")
    model, sampling = _model(options, None), _sampling(options)
    if not options.id_column:
        columns = frame.rename_axis(index="ds", columns="unique_id")
        frame = columns.unstack().rename("y").reset_index()  # type: ignore[call-overload]
    say(f"Each series is forecast alone, by {model!r}.")
    table = bayests.forecast_many(
        frame,
        model,
        options.steps,
        levels,
        n_jobs=1 if options.jobs is None else options.jobs,
        seed=options.seed,
        draws=sampling.draws * (1 if options.draws is None else sampling.chains),
        method=sampling.method,
        progressbar=sys.stderr.isatty(),
    )
    table = panels.reported(table)
    if options.out:
        write_table(table, options.out)
    show([table])
