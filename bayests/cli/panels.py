"""The forecasts of many separate series, as the commands show them."""

import pandas as pd

from bayests.cli.terminal import say
from bayests.cli.wording import as_options
from bayests.errors import DataError


def reported(forecasts: pd.DataFrame) -> pd.DataFrame:
    """The result of `forecast_many` by series and date, after a line for each series in doubt."""
    failures = forecasts.attrs["failures"]
    if forecasts.empty:
        name, cause = failures[0].values()
        raise DataError(f"No series could be forecast. The first is {name!r}: {cause}")
    for verdict, records in ((" is left out", failures), ("", forecasts.attrs["cautions"])):
        for record in records:
            say(f"Warning: {record['unique_id']!r}{verdict}: {as_options(record['cause'])}")
    return forecasts.set_index(["unique_id", "ds"])
