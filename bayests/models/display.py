"""One description of a result, shown as text in a terminal and as HTML in a notebook."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from html import escape

import pandas as pd

type Block = str | pd.DataFrame

_MAX_ROWS = 60


def format_number(value: float) -> str:
    """Four significant digits, without dropping any digit before the decimal point."""
    if 100 <= abs(value) < 1e12:
        return f"{value:.{2 if abs(value) < 1e4 else 0}f}"
    return f"{value:z.4g}"


def as_text(block: Block, max_rows: int | None = _MAX_ROWS) -> str:
    """A paragraph or a table as plain text."""
    if isinstance(block, str):
        return block
    return block.to_string(float_format=format_number, max_rows=max_rows, min_rows=max_rows)


def as_html(block: Block, max_rows: int | None = _MAX_ROWS) -> str:
    """A paragraph or a table as HTML in which users' text stays text."""
    if isinstance(block, str):
        return f"<p>{escape(block).replace('\n', '<br>')}</p>"
    return block.to_html(float_format=format_number, max_rows=max_rows, border=0)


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
