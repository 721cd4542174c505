"""`bayests describe`: how a file is read, and what its series are like."""

from pathlib import Path

import pandas as pd

import bayests
from bayests.cli import files
from bayests.cli.options import Reading
from bayests.cli.outputs import PLOTS, Outputs, write_plot
from bayests.cli.terminal import show
from bayests.cli.wording import as_options, speaking_of_options
from bayests.errors import ModelError


def describe(file: Path, lags: int | None, plot: Path | None, reading: Reading) -> None:
    """See `bayests describe --help`."""
    if reading.id_column and (plot or lags is not None):
        raise ModelError(
            "--plot and --lags do not go with --id-column, which lists a row a series."
        )
    Outputs([file]).claim("--plot", plot, PLOTS)
    with speaking_of_options():
        frame = files.read(file, reading)
        if reading.id_column:
            show([_by_series(frame)])
            return
        description = bayests.describe(frame, lags)
    show(as_options(part) if isinstance(part, str) else part for part in description.blocks())
    if plot:
        write_plot(description.plot, plot)


def _by_series(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.groupby("unique_id").agg(
        first=("ds", "min"),
        last=("ds", "max"),
        rows=("y", "count"),
        mean=("y", "mean"),
        sd=("y", "std"),
        min=("y", "min"),
        max=("y", "max"),
    )
