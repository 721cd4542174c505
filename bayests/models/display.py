"""One description of a result, shown as text in a terminal and as HTML in a notebook."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from html import escape

import numpy as np
import pandas as pd

type Block = str | pd.DataFrame

_MAX_ROWS = 60


def format_number(value: float) -> str:
    """Four significant digits, without dropping any digit before the decimal point."""
    if 100 <= abs(value) < 1e12:
        return f"{value:.{2 if abs(value) < 1e4 else 0}f}"
    return f"{value:z.4g}"


def resolved(table: pd.DataFrame) -> pd.DataFrame:
    """`table` with more digits in each row whose `sd` is lost when its `mean` is rounded."""
    if "sd" not in table or "mean" not in table:
        return table
    sd, mean = table["sd"].to_numpy(dtype=float), table["mean"].to_numpy(dtype=float)
    # A still smaller sd is rounding error, as at a scenario's given values.
    rows = np.flatnonzero((sd < 1e-3 * np.abs(mean)) & (sd > 1e-10 * np.abs(mean)))
    lost = [row for row in rows if _hidden(sd[row], mean[row])]
    if not lost:
        return table
    cells = table.astype(object).to_numpy(copy=True)
    for row in lost:
        digits = 2 + _place(mean[row]) - _place(sd[row])
        for column, value in enumerate(cells[row]):
            if isinstance(value, float) and abs(value - mean[row]) < 100 * sd[row]:
                cells[row, column] = f"{value:#.{digits}g}"
    return pd.DataFrame(cells, table.index, table.columns)


def _place(value: float) -> int:
    """The power of ten of the leading digit."""
    return math.floor(math.log10(abs(value)))


def _hidden(change: float, value: float) -> bool:
    """Whether `change` is below the last digit that `format_number` shows of `value`."""
    leading = 10.0 ** _place(value)
    return format_number(leading) == format_number(leading + 10.0 ** _place(change))


def as_text(block: Block, max_rows: int | None = _MAX_ROWS) -> str:
    """A paragraph or a table as plain text."""
    if isinstance(block, str):
        return block
    return resolved(block).to_string(
        float_format=format_number, max_rows=max_rows, min_rows=max_rows
    )


def as_html(block: Block, max_rows: int | None = _MAX_ROWS) -> str:
    """A paragraph or a table as HTML in which users' text stays text."""
    if isinstance(block, str):
        return f"<p>{escape(block).replace('\n', '<br>')}</p>"
    return resolved(block).to_html(float_format=format_number, max_rows=max_rows, border=0)


class Displayed(ABC):
    """A result that prints as a few paragraphs and tables."""

    @abstractmethod
    def blocks(self) -> Sequence[Block]:
        """The paragraphs and tables that describe this result."""

    def __repr__(self) -> str:
        return "\n\n".join(as_text(block) for block in self.blocks())

    def _repr_html_(self) -> str:
        # The classes stop notebooks from typesetting a name such as "$x$".
        body = "".join(as_html(block) for block in self.blocks())
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'
