"""Text for a terminal or a pipe. It is never read as markup, and a pipe gets it uncut."""

import os
import re
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bayests.models.display import Block

#: A terminal would obey these in a column's name.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
#: A terminal shows the two ends of a longer table.
_ROWS = 200


def say(*lines: str) -> None:
    """Write messages to standard error."""
    for line in lines:
        print(_harmless(line), file=sys.stderr, flush=True)


def show(blocks: Iterable["Block"], title: str | None = None) -> None:
    """Write paragraphs and tables to standard output."""
    from bayests.models.display import as_text, format_number, resolved

    if not sys.stdout.isatty():
        parts = [f"{title}\n{'=' * len(title)}"] if title else []
        parts += [as_text(block, max_rows=None) for block in blocks]
        try:
            print(_harmless("\n\n".join(parts)), end="\n\n" if title else "\n", flush=True)
        except BrokenPipeError:
            # A reader such as `head` has seen enough, but the files are still wanted.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return

    from rich.console import Console
    from rich.text import Text

    console = Console()
    if title:
        console.rule(Text(title, "bold"), align="left", style="dim")
    for block in blocks:
        if isinstance(block, str):
            text = Text(_harmless(block))
            text.highlight_regex(r"(?m)^Passed\b", "bold green")
            text.highlight_regex(r"(?m)^(FAILED|Warning)\b", "bold red")
        else:
            # Rich's own tables drop digits to fit. Pandas moves the last columns below instead.
            table = resolved(block).to_string(
                float_format=format_number, max_rows=_ROWS, line_width=console.width
            )
            text = Text(_harmless(table))
        console.print(text, end="\n\n", soft_wrap=not isinstance(block, str))


def _harmless(text: str) -> str:
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", text)
