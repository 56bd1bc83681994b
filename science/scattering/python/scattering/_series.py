"""The table of a series of fits."""

from __future__ import annotations

import csv
import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import InputError
from .._science import Axes, Path, table_html, table_text
from ._data import Array
from ._numbers import with_uncertainty
from ._plots import plot_series

_ROWS_AT_EACH_END = 5


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class SeriesResult:
    """An array for each free or tied parameter, with an element for each measurement."""

    model: str
    #: As it was given, or else the measurements' indices.
    x: NDArray[Any]
    #: NaN where a measurement could not be fitted.
    values: dict[str, Array]
    uncertainties: dict[str, Array]
    units: dict[str, str]
    reduced_chi_squared: Array
    converged: NDArray[np.bool_]
    #: Why a measurement could not be fitted, by its index.
    errors: dict[int, str]

    def __len__(self) -> int:
        return len(self.x)

    def columns(self) -> dict[str, NDArray[Any]]:
        """The whole table, as `pandas.DataFrame` takes it."""
        table = {"x": self.x}
        for name, values in self.values.items():
            table |= {name: values, f"{name}_uncertainty": self.uncertainties[name]}
        return table | {
            "reduced_chi_squared": self.reduced_chi_squared,
            "converged": self.converged,
        }

    def save(self, path: Path) -> None:
        """Writes the table as CSV."""

        def cell(value: Any) -> Any:
            is_formula = isinstance(value, str) and value.startswith(
                ("=", "+", "-", "@", "\t", "\r")
            )
            return f"'{value}" if is_formula else int(value) if isinstance(value, bool) else value

        table = self.columns()
        with open(path, "w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(table)
            writer.writerows(
                zip(*(map(cell, each.tolist()) for each in table.values()), strict=True)
            )

    def plot(self, name: str, ax: Axes | None = None, *, xlabel: str = "") -> Axes:
        """Draws one parameter against `x` with Matplotlib, where its fits have converged."""
        if name not in self.values:
            raise InputError(f"{name!r} was not fitted; the choices are {', '.join(self.values)}")
        return plot_series(self, name, xlabel, ax)

    def _title(self) -> str:
        return f"{self.model}: {self.converged.sum()} of {len(self)} fits converged"

    def _table(self) -> list[list[str]]:
        def row(i: int) -> list[str]:
            cells = [
                with_uncertainty(self.values[name][i], self.uncertainties[name][i])
                for name in self.values
            ]
            remark = self.errors.get(i, "" if self.converged[i] else "NOT converged")
            return [str(self.x[i]), *cells, f"{self.reduced_chi_squared[i]:.4g}", remark]

        head = ["x", *self.values, "reduced χ²", ""]
        if len(self) <= 4 * _ROWS_AT_EACH_END:
            return [head, *map(row, range(len(self)))]
        first, last = range(_ROWS_AT_EACH_END), range(len(self) - _ROWS_AT_EACH_END, len(self))
        return [head, *map(row, first), ["..."] * (len(head) - 1) + [""], *map(row, last)]

    def __repr__(self) -> str:
        return table_text(self._title(), self._table())

    def _repr_html_(self) -> str:
        return table_html(self._title(), self._table())
