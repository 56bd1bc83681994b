"""Fits to one measurement, to several together, and to a series."""

from __future__ import annotations

import array
import contextlib
import math
import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._errors import InputError
from .._science import Path, Progress
from .._science._native import scattering as native
from ._calculators import Loan
from ._data import Data, DataLike, as_data, read_each
from ._model import Model, ModelLike, as_model, take_options
from ._results import Curve, FitResult, JointFitResult, Minimum
from ._series import SeriesResult

Bounds = tuple[float | None, float | None]
Free = str | Iterable[str] | Mapping[str, Bounds | None]
Ties = Mapping[str, str | float]


def _unknowns(free: Free, each: bool) -> list[tuple[str, float, float, bool]]:
    bounds = (
        free
        if isinstance(free, Mapping)
        else dict.fromkeys([free] if isinstance(free, str) else free)
    )
    unknowns = []
    for name, pair in bounds.items():
        if not isinstance(name, str) or (pair is not None and np.array(pair, object).shape != (2,)):
            raise TypeError(
                'free is like ["scale", "radius"] or {"scale": None, "radius": (10, 90)}'
            )
        lower, upper = (None, None) if pair is None else pair
        unknowns.append(
            (
                name,
                -math.inf if lower is None else lower,
                math.inf if upper is None else upper,
                each,
            )
        )
    return unknowns


def _options(
    free: Free, each: Free, ties: Ties | None, starts: int, iterations: int
) -> native.FitOptions:
    formulas = [(name, str(formula)) for name, formula in (ties or {}).items()]
    if starts < 1 or iterations < 0:
        raise InputError("starts must be at least 1, and max_iterations at least 0")
    return native.FitOptions(
        _unknowns(free, False) + _unknowns(each, True), formulas, starts, iterations
    )


def _fit(
    parts: Mapping[str, tuple[Model, Data, Mapping[str, Any]]],
    options: native.FitOptions,
    bar: Progress,
) -> tuple[dict[str, Any], dict[str, Curve]]:
    with contextlib.ExitStack() as stack:
        measurements = [
            (stack.enter_context(Loan(model._recipe)), data, {**model.settings, **start}, label)
            for label, (model, data, start) in parts.items()
        ]
        summary, curves = native.fit(measurements, options, stack.enter_context(bar).update)
    summary["correlation"] = np.array(summary["correlation"])
    summary["minima"] = [
        Minimum(chi_squared, dict(zip(summary["free"], values, strict=True)), starts)
        for chi_squared, values, starts in summary["minima"]
    ]
    notes = [
        f"the average over orientations is off by about {error:.2g} of its value: the model's "
        "diameter() must be at least the largest distance within it"
        for (model, _, _), (*_, error) in zip(parts.values(), curves, strict=True)
        if error > (1e-6 if model._recipe.precision == "double" else 3e-3)
    ]
    if not summary["converged"]:
        notes.append("the fit has not converged: try other starts, or a larger max_iterations")
    for note in notes:
        warnings.warn(note, RuntimeWarning, stacklevel=3)
    return summary, {
        label: Curve(model.name, data, *curve[:-1])
        for (label, (model, data, _)), curve in zip(parts.items(), curves, strict=True)
    }


def fit(
    model: ModelLike,
    data: DataLike,
    /,
    free: Free,
    *,
    ties: Ties | None = None,
    starts: int = 1,
    max_iterations: int = 500,
    progress: bool = True,
    **start: float | str,
) -> FitResult:
    """Fits a model to a file, an integrated pattern or `Data`, smeared by its resolution.

    `free` lists the parameters to vary, or maps each to its bounds or None. The keywords give
    starting values and fixed ones. `ties` maps parameters to formulas of others. The fit ends in
    the minimum that lies downhill of the start; with more `starts` it searches for the lowest,
    within the bounds, or where there are none from a quarter of the start to four times it.
    `device` and `precision` are as for `Model`.

    >>> fit("cylinder", data, free={"scale": None, "radius": (5, 100)},
    ...     ties={"length": "4 * radius"}, starts=20, radius_pd=0.1)
    """
    options = _options(free, (), ties, starts, max_iterations)
    summary, curves = _fit(
        {"1": (as_model(model, take_options(start)), as_data(data), start)},
        options,
        Progress("starts", starts, progress),
    )
    return FitResult(**vars(curves["1"]) | summary)


def _labelled(what: str, given: Any, labels: Sequence[str]) -> dict[str, Any]:
    """One thing for all measurements, a list with one for each, or a dict for some."""
    if isinstance(given, Mapping):
        for label in map(str, given):
            if label not in labels:
                raise InputError(f"{what}: {label!r} is not among the labels {', '.join(labels)}")
        return {str(label): value for label, value in given.items()}
    if not isinstance(given, list | tuple) and np.ndim(given) == 0:
        return dict.fromkeys(labels, given)
    if len(given) != len(labels):
        raise InputError(f"{what} has {len(given)} values for {len(labels)} measurements")
    return dict(zip(labels, given, strict=True))


def fit_together(
    model: ModelLike | Sequence[ModelLike] | Mapping[str, ModelLike],
    data: Sequence[DataLike] | Mapping[str, DataLike],
    /,
    free: Free = (),
    *,
    free_each: Free = (),
    ties: Ties | None = None,
    starts: int = 1,
    max_iterations: int = 500,
    progress: bool = True,
    **start: Any,
) -> JointFitResult:
    """Fits several measurements at once, as in contrast variation. It is like `fit` otherwise.

    They are labelled by their keys, or in a list by their numbers from 1. The model, and each
    keyword, is one for all, a list with one for each, or a dict by label. A name in `free` is one
    value for all that have it, and one in `free_each` a value for each. There and in `ties`,
    "radius.d2o" is the radius of one measurement.

    >>> fit_together("core_shell_sphere", {"h2o": "h.xml", "d2o": "d.xml"},
    ...              free=["radius", "thickness"], free_each=["background"], sld_solvent=[-0.56, 6.36])
    """
    if isinstance(data, str | Data | os.PathLike):
        raise TypeError(
            "give a list or a dict of measurements; read_data_sets has those of one file"
        )
    sources = data.items() if isinstance(data, Mapping) else enumerate(data, 1)
    measured = {str(label): as_data(source) for label, source in sources}
    labels = list(measured)
    given = _labelled("the model", model, labels)
    if len(given) != len(labels):
        raise InputError("each measurement needs a model")
    shared = take_options(start)
    chosen = {label: as_model(each, shared) for label, each in given.items()}
    settings: dict[str, dict[str, Any]] = {label: {} for label in labels}
    for name, values in start.items():
        by_label = _labelled(name, values, labels)
        owners = [label for label in by_label if chosen[label]._recipe.model.has(name)]
        for label in owners or by_label:
            settings[label][name] = by_label[label]
    parts = {label: (chosen[label], measured[label], settings[label]) for label in labels}
    summary, curves = _fit(
        parts,
        _options(free, free_each, ties, starts, max_iterations),
        Progress("starts", starts, progress),
    )
    return JointFitResult(**summary, curves=curves)


class _Rows:
    """Fits what it is given, and keeps a few numbers of each."""

    def __init__(self, begin: Callable[[Data], native.Series], bar: Progress) -> None:
        self._begin = begin
        self._bar = bar
        self.series: native.Series | None = None
        self.cells = array.array("d")
        self.errors: dict[int, str] = {}
        self.count = 0
        self._is_fatal = False

    def add(self, source: DataLike) -> None:
        try:
            if isinstance(source, str | os.PathLike):
                read_each(source, {}, self._add_row)
            else:
                self._add_row(as_data(source))
        except InputError as error:
            if self._is_fatal:
                raise
            self._add_row(error)

    def _add_row(self, data: Data | Exception) -> None:
        if self.series is None and isinstance(data, Data):
            # What fails here is the fault of the settings, and would fail for all.
            self._is_fatal = True
            self.series = self._begin(data)
            self._is_fatal = False
        if self.series is not None and isinstance(data, Data):
            try:
                self.cells.extend(self.series.fit(data))
            except InputError as error:
                data = error
        if isinstance(data, Exception):
            self.errors[self.count] = str(data)
        self.count += 1
        self._bar.update(self.count)


def fit_series(
    model: ModelLike,
    data: Iterable[DataLike] | Path,
    /,
    free: Free,
    *,
    x: ArrayLike | None = None,
    ties: Ties | None = None,
    starts: int = 1,
    max_iterations: int = 500,
    progress: bool = True,
    **start: float | str,
) -> SeriesResult:
    """Fits measurements one after the other into a table. It is like `fit` otherwise.

    `data` may be a generator, and only the table is kept. A file stands for all of its data sets.
    `x` has a value for each measurement, such as its time. Each fit starts from the keywords or
    from the last result, whichever matches better. A measurement that cannot be fitted gets a row
    of NaN and a warning, and its cause is in the result's `errors`.

    >>> table = fit_series("sphere", map(integrator, frames), free=["scale", "radius"], x=times)
    >>> table.plot("radius", xlabel="time (s)")
    """
    chosen = as_model(model, take_options(start))
    options = _options(free, (), ties, starts, max_iterations)
    settings = {**chosen.settings, **start}
    sources = [data] if isinstance(data, str | os.PathLike) else data
    total = (
        np.size(x)
        if x is not None
        else len(data)
        if data is sources and isinstance(data, Sized)
        else 0
    )
    with Loan(chosen._recipe) as calculator, Progress("fits", total, progress) as bar:
        rows = _Rows(lambda first: native.Series(calculator, first, settings, options), bar)
        for source in sources:
            rows.add(source)
    if rows.series is None or not rows.cells:
        raise InputError(rows.errors.get(0, "the series has no measurements"))
    return _table(chosen, rows.series.units, rows.cells, rows.errors, x)


def _table(
    model: Model,
    units: dict[str, str],
    cells: Sequence[float],
    errors: dict[int, str],
    x: ArrayLike | None,
) -> SeriesResult:
    """A row of `cells` is each value and uncertainty, the reduced chi-squared, and 1 if it converged."""
    rows = np.asarray(cells).reshape(-1, 2 * len(units) + 2)
    count = len(rows) + len(errors)
    table = np.full((rows.shape[1], count), np.nan)
    table[:, np.delete(np.arange(count), list(errors))] = rows.T
    if x is not None and np.shape(x) != (count,):
        # The fits may have taken long, and are worth more than their labels.
        warnings.warn(
            f"x is left out: its shape is {np.shape(x)}, for {count} measurements", stacklevel=3
        )
        x = None
    converged = table[-1] == 1
    if not converged.all():
        cause = f"; the first error is: {next(iter(errors.values()))}" if errors else ""
        message = f"{count - converged.sum()} of {count} fits failed or have not converged{cause}"
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    return SeriesResult(
        model.name,
        np.arange(count) if x is None else np.asarray(x),
        dict(zip(units, table[0:-2:2], strict=True)),
        dict(zip(units, table[1:-2:2], strict=True)),
        units,
        table[-2],
        converged,
        errors,
    )
