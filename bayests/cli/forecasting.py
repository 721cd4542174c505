"""`bayests forecast`: from a data file or a saved fit to a table of quantiles."""

import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

import bayests
from bayests import limits
from bayests.cli import files, panels
from bayests.cli.modelling import model_of
from bayests.cli.options import Fitting, Reading, Wanted, flag, given, numbers
from bayests.cli.outputs import PLOTS, REPORTS, TABLES, Outputs, write_plot, write_table, writing
from bayests.cli.terminal import say, show
from bayests.cli.wording import as_options, speaking_of_options
from bayests.data.paths import expanded
from bayests.errors import ModelError, counted, require_count
from bayests.models.fit import Fit, warn_of_cautions
from bayests.models.forecast import Forecast
from bayests.models.problem import Sampling
from bayests.models.wording import describe_model
from bayests.workflow.many import quantile_columns
from bayests.workflow.specs.plan import check_horizon

#: With more columns than this, and none chosen, a file is a collection and not one system.
_LARGEST_SYSTEM = 20
_NETCDF = b"\x89HDF"


def forecast(file: Path, wanted: Wanted, fitting: Fitting, reading: Reading) -> None:
    """See `bayests forecast --help`."""
    outputs = Outputs([file])
    outputs.claim("--out", wanted.out, TABLES)
    outputs.claim("--plot", wanted.plot, PLOTS)
    outputs.claim("--report", wanted.report, REPORTS)
    outputs.claim("--save", wanted.save)
    with speaking_of_options():
        require_count("steps", wanted.steps, most=limits.STEPS)
        levels = quantile_columns(numbers("--quantiles", wanted.quantiles))
        if _is_saved_fit(expanded(file)):
            _refuse(given(fitting) | given(reading), "a saved fit, whose model is fixed")
            fit = bayests.load(file)
            say(f"Loaded a fit of {', '.join(fit.design.table.names)} from {file}.")
        else:
            frame = files.read(file, reading)
            wide = frame.shape[1] > _LARGEST_SYSTEM and not reading.columns
            if reading.id_column or fitting.separately or wide:
                _forecast_many(frame, levels, wanted, fitting, long=bool(reading.id_column))
                return
            fit = _fit(frame, wanted, fitting, picked=bool(reading.columns))
        say(describe_model(fit.model), _engine(fit), *map(as_options, fit.notes))
        warn_of_cautions(fit)
        _deliver(fit.forecast(wanted.steps, seed=wanted.seed), levels, wanted)


def _is_saved_fit(path: Path) -> bool:
    try:
        if path.suffix.lower() == ".nc" or not path.is_file():
            return path.is_file()
        with path.open("rb") as file:
            return file.read(len(_NETCDF)) == _NETCDF
    except OSError:
        return False  # The reader says what is wrong with the path.


def _refuse(names: Iterable[str], reason: str) -> None:
    for name in names:
        raise ModelError(f"{flag(name)} does not go with {reason}.")


def _sampling(fitting: Fitting) -> Sampling:
    return Sampling(
        **{key: value for key, value in given(fitting).items() if key in ("method", "draws")}
    )


def _fit(frame: pd.DataFrame, wanted: Wanted, fitting: Fitting, picked: bool) -> Fit:
    _refuse(given(fitting).keys() & {"jobs"}, "one model. Add --separately or --id-column")
    model, sampling = model_of(fitting, frame), _sampling(fitting)
    if frame.shape[1] > 1 and not picked:
        say("The series are modelled together. Use --columns to pick some, or --separately.")
    problem = model.problem(frame)
    if blank := int(frame.notna().any(axis=1).to_numpy()[::-1].argmax()):
        say(f"The file ends in {counted(blank, 'blank row')}. The forecast starts after the last.")
    check_horizon(problem, sampling, wanted.steps)
    if problem.model is not model:
        say(f"{model!r} chose:")
    return Fit.of(problem, sampling, wanted.seed, sys.stderr.isatty())


def _engine(fit: Fit) -> str:
    engine = "NUTS" if fit.method == "nuts" else "the closed form"
    return f"Fitted by {engine}, with {len(fit.draws):,} draws."


def _deliver(result: Forecast, levels: dict[str, float], wanted: Wanted) -> None:
    say(*result.notes)
    # `summary` would load ArviZ, which takes longer than all the rest.
    table = result.quantiles(list(levels.values())).set_axis(list(levels), axis=1)
    with np.errstate(over="ignore", invalid="ignore"):
        table.insert(0, "mean", result.paths.mean(axis=0).ravel())
    if wanted.save:
        with writing(wanted.save):
            result.fit.save(wanted.save)
    if wanted.out:
        write_table(table, wanted.out)
    if wanted.plot:
        write_plot(result.plot, wanted.plot)
    if wanted.report:
        with writing(wanted.report):
            result.fit.report(wanted.report, forecast=result, seed=wanted.seed)
    show([table])


def _long(frame: pd.DataFrame) -> pd.DataFrame:
    by_name = {name: column.to_frame("y") for name, column in frame.items()}
    return pd.concat(by_name, names=["unique_id", "ds"]).reset_index()


def _forecast_many(
    frame: pd.DataFrame, levels: dict[str, float], wanted: Wanted, fitting: Fitting, long: bool
) -> None:
    single = [name for name in ("plot", "report", "save") if getattr(wanted, name)]
    if long:
        _refuse(single, "--id-column. Give each series that you want a column of its own")
    _refuse(single, "many separate series. Pick some with --columns, without --separately")
    model, sampling = model_of(fitting, None), _sampling(fitting)
    say(f"Each series is forecast alone, by {model!r}.")
    table = bayests.forecast_many(
        frame if long else _long(frame),
        model,
        wanted.steps,
        list(levels.values()),
        n_jobs=1 if fitting.jobs is None else fitting.jobs,
        seed=wanted.seed,
        draws=sampling.draws * (1 if fitting.draws is None else sampling.chains),
        method=sampling.method,
    )
    table = panels.reported(table)
    if wanted.out:
        write_table(table, wanted.out)
    show([table])
