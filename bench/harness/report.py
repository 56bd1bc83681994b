"""The Markdown table, and the same as JSON. A ratio is a column's time over the first column's."""

import math
import statistics
from collections.abc import Sequence

from harness.contenders import Contender
from harness.job import SUREFOOT
from harness.measure import Row

UNITS = {"ms": 1e3, "µs": 1e6, "MB": 1 / (1 << 20)}


def _figure(value: float) -> str:
    """Three significant digits, without an exponent."""
    return f"{value:.{max(0, 2 - math.floor(math.log10(value)))}f}" if value > 0 else "0"


def _line(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cells) + " |"


class Table:
    def __init__(self, contenders: Sequence[Contender], statistic: str, with_cpu: bool) -> None:
        self._contenders = contenders
        self._best = statistic == "best"
        self._with_cpu = with_cpu
        self.rows: list[Row] = []

    def _typical(self, figures: list[float]) -> float:
        return min(figures) if self._best else statistics.median(figures)

    def _value(self, row: Row, contender: Contender) -> float | None:
        cell = row.cells.get(contender)
        if cell is None or not cell.figures:
            return None
        return max(cell.figures) if row.job.kill else self._typical(cell.figures)

    def _ratio(self, row: Row, contender: Contender, base: Contender) -> float | None:
        value, unit = self._value(row, contender), self._value(row, base)
        return value / unit if value and unit and contender is not base else None

    def _cells(self, title: str, texts: Sequence[str], cpu: Sequence[str] = ()) -> str:
        cells = [title]
        for index, text in enumerate(texts):
            cells += [text, cpu[index] if cpu else ""] if self._with_cpu else [text]
        return _line(cells)

    def heading(self) -> str:
        count = len(self._contenders)
        titles = self._cells("ms", [each.label for each in self._contenders], ["CPU time"] * count)
        return titles + "\n" + self._cells("---", ["---:"] * count, ["---:"] * count)

    def add(self, row: Row) -> str:
        self.rows.append(row)
        job = row.job
        title = f"`{job.name}`: {job.title}" + ("" if job.unit == "ms" else f", {job.unit}")
        cpu = [row.cells[each].cpu if each in row.cells else [] for each in self._contenders]
        return self._cells(
            title,
            [self._text(row, each) for each in self._contenders],
            [_figure(self._typical(each) * UNITS[job.unit]) if each else "" for each in cpu],
        )

    def _text(self, row: Row, contender: Contender) -> str:
        value = self._value(row, contender)
        if value is None:
            return "failed" if contender in row.cells and row.cells[contender].failed else ""
        text = _figure(value * UNITS[row.job.unit])
        if kills := row.cells[contender].kills:
            return f"{text} (right after {kills} kill{'s' * (kills > 1)})"
        ratio = self._ratio(row, contender, self._contenders[0])
        return text if ratio is None else f"{text} ({_figure(ratio)}×)"

    def _counted(self) -> list[Row]:
        return [row for row in self.rows if row.job.in_mean and not row.job.kill]

    def _ratios(self, contender: Contender) -> dict[str, float] | None:
        """By job. None if it has failed one, since a mean over the rest would flatter it."""
        pair = (contender, self._contenders[0])
        rows = self._counted()
        if any(row.cells[each].failed for row in rows for each in pair if each in row.cells):
            return None
        return {row.job.name: ratio for row in rows if (ratio := self._ratio(row, *pair))}

    def summary(self) -> list[str]:
        """Rows for the typical ratio and for the extremes."""
        if len(self._counted()) < 2 or len(self._contenders) < 2:
            return []
        columns = [["", "", ""]]
        for ratios in map(self._ratios, self._contenders[1:]):
            if not ratios:
                columns.append(["failed" if ratios is None else "", "", ""])
                continue
            ranked = sorted(ratios, key=ratios.__getitem__)
            extremes = [f"{_figure(ratios[name])}× `{name}`" for name in (ranked[0], ranked[-1])]
            columns.append([f"{_figure(statistics.geometric_mean(ratios.values()))}×", *extremes])
        titles = ("**geometric mean**", "**lowest**", "**highest**")
        return list(map(self._cells, titles, zip(*columns, strict=True)))

    def worst(self) -> list[str]:
        """The job at which Surefoot does worst beside the best of its rivals."""
        ours = next((each for each in self._contenders if each.key == SUREFOOT), None)
        cases = [
            (ratio, row.job.name, rival.label)
            for row in self._counted()
            for rival in row.cells
            if ours and rival.key != SUREFOOT and not rival.optional
            if (ratio := self._ratio(row, ours, rival))
        ]
        if not cases:
            return []
        ratio, name, rival = max(cases)
        return [f"Surefoot's worst job is `{name}`: {_figure(ratio)}× the time of {rival}."]

    def notes(self) -> list[str]:
        return [
            f"- `{row.job.name}`, {contender.label}: {note}"
            for row in self.rows
            for contender, cell in row.cells.items()
            for note in cell.notes
        ]

    def as_data(self) -> list[dict[str, object]]:
        """Times are in seconds, and sizes in bytes."""
        return [
            {
                "job": row.job.name,
                "title": row.job.title,
                "contender": contender.key,
                "label": contender.label,
                "value": self._value(row, contender),
                "ratio": self._ratio(row, contender, self._contenders[0]),
                **vars(cell),
            }
            for row in self.rows
            for contender, cell in row.cells.items()
        ]
