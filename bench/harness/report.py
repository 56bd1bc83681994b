"""The Markdown table. A ratio is a contender's time over the first's: above 1, the first wins."""

import math
import statistics

from contenders import Contender
from measure import Row

UNITS = {"ms": 1e3, "µs": 1e6}


def _figure(value: float) -> str:
    """Three significant digits, without an exponent."""
    return f"{value:.{max(0, 2 - math.floor(math.log10(value)))}f}" if value > 0 else "0"


def _line(cells: list[str]) -> str:
    return "| " + " | ".join(cells) + " |"


class Table:
    def __init__(self, contenders: list[Contender], with_cpu: bool) -> None:
        self._contenders = contenders
        self._first = contenders[0]
        self._with_cpu = with_cpu

    def heading(self) -> str:
        titles = ["ms"]
        for contender in self._contenders:
            titles += [contender.label, "CPU time"] if self._with_cpu else [contender.label]
        return _line(titles) + "\n" + _line(["---"] + ["---:"] * (len(titles) - 1))

    def line(self, row: Row, unit: str = "ms") -> str:
        cells = [row.title if unit == "ms" else f"{row.title}, {unit}"]
        for contender in self._contenders:
            cells.append(self._time(row, contender, UNITS[unit]))
            if self._with_cpu:
                cpu = row.cpu.get(contender)
                cells.append("" if cpu is None else _figure(cpu * UNITS[unit]))
        return _line(cells)

    def _time(self, row: Row, contender: Contender, factor: float) -> str:
        if contender not in row.wall:
            return "" if contender in row.absent else "failed"
        text = _figure(row.wall[contender] * factor)
        if contender is self._first or self._first not in row.wall:
            return text
        return f"{text} ({_figure(row.wall[contender] / row.wall[self._first])}×)"

    def worst(self, kernels: list[Row]) -> str | None:
        """The kernel on which the first contender does worst beside the best of the others."""
        cases = [
            (seconds / row.wall[self._first], row.title, contender.label)
            for row in kernels
            for contender, seconds in row.wall.items()
            if contender is not self._first and self._first in row.wall
        ]
        if not cases:
            return None
        ratio, title, rival = min(cases)
        return f"Worst kernel: {title}, at {_figure(ratio)}× the speed of the best peer ({rival})."


def geometric_mean(kernels: list[Row]) -> Row:
    """Only a contender that got every kernel right has one."""
    mean = Row("**geometric mean**")
    for contender in kernels[0].wall:
        if all(contender in row.wall for row in kernels):
            mean.wall[contender] = statistics.geometric_mean(r.wall[contender] for r in kernels)
        if all(row.cpu.get(contender, 0) > 0 for row in kernels):
            mean.cpu[contender] = statistics.geometric_mean(r.cpu[contender] for r in kernels)
    return mean
