"""The progress bar of every long job."""

from collections.abc import Callable, Iterable, Iterator
from importlib.util import find_spec


def progress[T](
    items: Iterable[T],
    total: int,
    description: str,
    shown: bool,
    size: Callable[[T], int] = lambda _: 1,
) -> Iterator[T]:
    """`items`, with a bar on which each counts for its `size` out of `total`.

    The bar shows on a terminal, or in a notebook that has widgets, and goes when the job ends.
    """
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    if not (shown and (find_spec("ipywidgets") if console.is_jupyter else console.is_terminal)):
        yield from items
        return
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task(escape(description), total=total)
        for item in items:
            yield item
            bar.advance(task, size(item))
