"""What a fit finds."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Sequence
from typing import NamedTuple

from .._science import Axes, table_html, table_text
from ._data import Array, Data
from ._numbers import with_uncertainty
from ._plots import plot_curves


class Minimum(NamedTuple):
    """Where some of a search's starts ended."""

    chi_squared: float
    values: dict[str, float]
    starts: int


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Curve:
    """A fitted model at the points of one measurement."""

    model: str
    data: Data
    #: Every setting, fitted or not: `evaluate(model, q, **parameters)` gives the curve at any q.
    parameters: dict[str, float | str]
    intensity: Array
    #: (data - model) / error.
    residuals: Array
    #: It allows for correlations, if the data has them.
    chi_squared: float

    def __repr__(self) -> str:
        return f"<Curve: {self.model!r} at {len(self.data)} points, χ² {self.chi_squared:.6g}>"


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class _Summary:
    #: Those of the free parameters, and then of the tied ones.
    values: dict[str, float]
    #: One sigma. It is infinite if the data cannot determine the parameter.
    uncertainties: dict[str, float]
    units: dict[str, str]
    #: The free parameters, in the order of `correlation`.
    free: list[str]
    at_bound: list[str]
    correlation: Array
    chi_squared: float
    reduced_chi_squared: float
    degrees_of_freedom: int
    converged: bool
    iterations: int
    evaluations: int
    #: Those that a search found, with the lowest first.
    minima: list[Minimum]

    def _curves(self) -> Sequence[Curve]:
        raise NotImplementedError

    def _title(self) -> str:
        names = ", ".join(dict.fromkeys(curve.model for curve in self._curves()))
        return (
            f"{names}: reduced χ² {self.reduced_chi_squared:.4g} with "
            f"{self.degrees_of_freedom} degrees of freedom"
            + ("" if self.converged else ", NOT converged")
        )

    def _remark(self, name: str) -> str:
        if math.isinf(self.uncertainties[name]):
            return "the data cannot determine it"
        return "at a bound" if name in self.at_bound else "" if name in self.free else "tied"

    def _table(self) -> list[list[str]]:
        return [["parameter", "value", "unit", ""]] + [
            [
                name,
                with_uncertainty(value, self.uncertainties[name]),
                self.units[name],
                self._remark(name),
            ]
            for name, value in self.values.items()
        ]

    def __repr__(self) -> str:
        return table_text(self._title(), self._table())

    def _repr_html_(self) -> str:
        return table_html(self._title(), self._table())

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draws the data and the fit with Matplotlib: in `ax`, or above the residuals in a new figure."""
        curves = self._curves()
        return plot_curves([curve.data for curve in curves], curves, self._title(), ax)


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class FitResult(_Summary, Curve):
    """A fit to one measurement: its `values` and `uncertainties`, and all that a `Curve` has."""

    def _curves(self) -> Sequence[Curve]:
        return [self]


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class JointFitResult(_Summary):
    """A fit to several measurements. A value of one alone has its label: "background.2"."""

    curves: dict[str, Curve]

    def _curves(self) -> Sequence[Curve]:
        return list(self.curves.values())
