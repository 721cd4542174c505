"""The `bayests` command.

Results go to standard output and all else to standard error. The status is 0 for success, 2 for bad
input, 1 for a failure of the system, and 130 for an interrupt.
"""

import gc
import signal
import sys
import warnings
from collections.abc import Sequence

import typer

from bayests.cli.app import app
from bayests.cli.terminal import say
from bayests.errors import DataError, FitWarning, ModelError


def main() -> None:
    """The entry point."""
    # Leave by the same way as on Ctrl-C, which removes a file that is half written.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # A name that the terminal cannot show is no reason to lose the results.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # Searching the libraries' objects for cycles, as they load and again at exit, would take a
    # fifth of a short command's time.
    gc.set_threshold(50_000)
    status = execute(sys.argv[1:])
    gc.freeze()
    sys.exit(status)


def execute(arguments: Sequence[str]) -> int:
    """Run one command line and return its status."""
    with warnings.catch_warnings():
        warnings.simplefilter("default", FitWarning)
        # `forecast_many` points to `attrs` for its failures. The commands list them instead.
        warnings.filterwarnings("ignore", r'.*attrs\["', FitWarning)
        warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
        try:
            return int(app(list(arguments) or ["--help"], "bayests", standalone_mode=False) or 0)
        except typer.TyperException as error:
            return _fail(f"{error.format_message().rstrip('.')}. See --help.".replace("?.", "?"), 2)
        except (DataError, ModelError) as error:
            return _fail(str(error), 2)
        except OSError as error:
            return _fail(f"{error.strerror or error}.", 1)
        except MemoryError:
            return _fail("Out of memory. Use fewer draws, steps, lags or series.", 1)


def _fail(message: str, status: int) -> int:
    say(f"Error: {' '.join(message.splitlines())}")
    return status
