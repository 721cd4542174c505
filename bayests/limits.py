"""The largest jobs that are accepted. Each is checked before anything is allocated."""

from bayests.errors import ModelError

ROWS = 20_000_000
SERIES = 200
LAGS = 2_000
STEPS = 100_000
REGRESSORS = 3_000
#: Numbers in any one array of draws, paths or lagged data: 4 GB of doubles.
CELLS = 500_000_000


def require_room(what: str, cells: int, remedy: str) -> None:
    """Raise a `ModelError` if an array of `cells` numbers would be past the limit."""
    if cells > CELLS:
        raise ModelError(
            f"{what} would take {cells * 8 / 1e9:,.1f} GB, past the limit of "
            f"{CELLS * 8 / 1e9:g} GB. {remedy}"
        )
