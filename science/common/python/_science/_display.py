"""Tables for terminals and notebooks, and Matplotlib where it is installed."""

import html
import importlib
from collections.abc import Sequence
from typing import Any, TypeAlias

Axes: TypeAlias = Any
"""A `matplotlib.axes.Axes`. Matplotlib is optional, so its types are too."""


def new_axes(ax: Axes | None) -> Axes:
    """The axes that a `plot()` was given, or those of a new figure."""
    if ax is not None:
        return ax
    try:
        pyplot = importlib.import_module("matplotlib.pyplot")
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError("plot() needs Matplotlib: pip install matplotlib") from error
    return pyplot.subplots(layout="constrained")[1]


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def table_text(title: str, rows: Sequence[Sequence[str]]) -> str:
    """For `__repr__`. The first row is the heading."""
    cells = [[_printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
    return "\n".join([_printable(title), *lines])


def table_html(title: str, rows: Sequence[Sequence[str]]) -> str:
    """The same for `_repr_html_`."""

    def line(tag: str, row: Sequence[str]) -> str:
        cells = (f"<{tag}>{html.escape(_printable(cell))}</{tag}>" for cell in row)
        return f"<tr>{''.join(cells)}</tr>"

    body = "".join(line("td", row) for row in rows[1:])
    caption = f"<caption>{html.escape(_printable(title))}</caption>"
    return f"<table>{caption}<thead>{line('th', rows[0])}</thead><tbody>{body}</tbody></table>"
