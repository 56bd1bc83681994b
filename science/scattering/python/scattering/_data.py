"""Measurements, from files, arrays and integrated frames."""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._errors import InputError
from .._science import Axes, Path, path_bytes
from .._science._errors import exception_for
from .._science._native import scattering as native
from ._plots import plot_curves

if TYPE_CHECKING:
    from typing_extensions import Unpack

Array = NDArray[np.float64]

_COLUMNS = ("q", "intensity", "error", "qy", "dq", "dq_across", "slit_length", "slit_width")


class Pattern(Protocol):
    """What a fit needs of a frame that `surefoot.diffraction` has integrated."""

    @property
    def q_angstrom(self) -> NDArray[Any]: ...
    @property
    def intensity(self) -> NDArray[Any]: ...
    @property
    def sigma(self) -> NDArray[Any]: ...
    @property
    def correlations(self) -> NDArray[Any] | None: ...
    @property
    def notes(self) -> Any: ...
    @property
    def is_counted(self) -> bool: ...


class Data:
    """A measurement of I(q), or with `qy` of I(qx, qy). Arrays of any one shape are flattened.

    `error` is one sigma. The resolution, for which one number serves all points, is a pinhole's
    sigma `dq` (in 2D along q, with `dq_across` at right angles), or how far a slit reaches from its
    centre: `slit_length` across q and `slit_width` along it.

    Row i of `correlations` has the correlation coefficients of point i with those that follow.
    `is_counted` says that the errors are the Poisson noise of the points' own counts, and
    `is_subtracted` that a dark or a background has been taken from those.
    """

    def __init__(
        self,
        q: ArrayLike,
        intensity: ArrayLike,
        error: ArrayLike | None = None,
        *,
        qy: ArrayLike | None = None,
        dq: ArrayLike | None = None,
        dq_across: ArrayLike | None = None,
        slit_length: ArrayLike | None = None,
        slit_width: ArrayLike | None = None,
        correlations: ArrayLike | None = None,
        is_counted: bool = False,
        is_subtracted: bool = False,
        intensity_unit: str = "",
        name: str = "",
        notes: Sequence[str] = (),
    ) -> None:
        shape = np.shape(q)
        self.q = column("q", q, shape)
        self.intensity = column("intensity", intensity, shape)
        self.error = None if error is None else column("error", error, shape)
        self.qy = None if qy is None else column("qy", qy, shape)
        self.dq = None if dq is None else column("dq", dq, shape)
        self.dq_across = None if dq_across is None else column("dq_across", dq_across, shape)
        self.slit_length = (
            None if slit_length is None else column("slit_length", slit_length, shape)
        )
        self.slit_width = None if slit_width is None else column("slit_width", slit_width, shape)
        self.correlations: Array | None = None
        if correlations is not None and np.size(correlations) > 0:
            self.correlations = np.ascontiguousarray(correlations, float).reshape(len(self.q), -1)
        self.is_counted = is_counted
        self.is_subtracted = is_subtracted
        self.intensity_unit = intensity_unit
        self.name = name
        self.notes = list(notes)

    def __len__(self) -> int:
        return len(self.q)

    def __getitem__(self, points: slice | NDArray[np.bool_]) -> Data:
        """Some of the points, as in `data[data.q < 0.1]`. They keep their correlations."""
        kept = np.arange(len(self))[points]
        fields = dict(vars(self))
        for name in _COLUMNS:
            fields[name] = None if fields[name] is None else fields[name][kept]
        if self.correlations is not None:
            fields["correlations"] = _correlations_among(self.correlations, kept)
        return Data(**fields)

    def __repr__(self) -> str:
        q = self.q if self.qy is None else np.hypot(self.q, self.qy)
        extent = f", q from {q.min():.4g} to {q.max():.4g} 1/Å" if len(q) else ""
        more = [name for name in (*_COLUMNS[2:], "correlations") if getattr(self, name) is not None]
        return (
            f"<Data{f' {self.name!r}' if self.name else ''}: {len(q)} points{extent}"
            f"{', with ' if more else ''}{', '.join(more)}>"
        )

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draws it with Matplotlib, in `ax` or a new figure."""
        return plot_curves([self], [], ax=ax)


DataLike = Data | Pattern | Path


def column(name: str, values: ArrayLike, shape: tuple[int, ...]) -> Array:
    """Flat doubles, with no copy if they are that already."""
    if np.ma.is_masked(values):
        raise InputError(f"{name} is a masked array: leave the masked points out first")
    array = np.asarray(values, float)
    if array.shape != shape and array.ndim > 0:
        raise InputError(f"q has the shape {shape}, but {name} has {array.shape}")
    return array.ravel() if array.shape == shape else np.full(math.prod(shape), array)


def _correlations_among(correlations: Array, kept: NDArray[Any]) -> Array:
    if np.any(np.diff(kept) <= 0):
        raise InputError("points whose errors are correlated must keep their order")
    lags = correlations.shape[1]
    result = np.zeros((len(kept), lags))
    for lag in range(1, min(lags + 1, len(kept))):
        gaps = kept[lag:] - kept[:-lag]
        near = np.flatnonzero(gaps <= lags)
        result[near, lag - 1] = correlations[kept[near], gaps[near] - 1]
    return result


def as_data(source: DataLike) -> Data:
    if isinstance(source, Data):
        return source
    if isinstance(source, str | os.PathLike):
        return read_data(source)
    if not hasattr(source, "sigma"):
        raise TypeError(
            f"a {type(source).__name__} is no measurement: give a file's path, a pattern of "
            "surefoot.diffraction, or Data(q, intensity, error)"
        )
    if source.intensity.ndim != 1:
        raise InputError("a fit takes one 1D pattern, not a cake or a stack")
    data = Data(
        source.q_angstrom,
        source.intensity,
        source.sigma,
        correlations=source.correlations,
        is_counted=source.notes.get("error_model") == "poisson",
        is_subtracted=not source.is_counted,
    )
    is_filled = (source.sigma != 0) | (source.intensity != 0)
    if not is_filled.any():
        raise InputError("every bin of the pattern is empty")
    return data if is_filled.all() else data[is_filled]


class ReadOptions(TypedDict, total=False):
    q_unit: Literal["1/Ang", "1/nm", "2th_deg", "2th_rad", "r_mm"]
    wavelength: float
    columns: Sequence[int]
    skip_lines: int
    two_dimensional: bool
    drop_invalid: bool
    q_min: float
    q_max: float


def _from_file(path: Path, name: str, fields: dict[str, Any]) -> Data:
    file = os.fsdecode(path)
    # The notes' advice, like that of errors, names the command's flags.
    fields["notes"] = [str(exception_for("caller", note)) for note in fields["notes"]]
    for note in fields["notes"]:
        # A conversion that the file asked for leaves no doubt.
        if " converted " not in note and " multiplied " not in note:
            warnings.warn(f"{file!r}: {note}", stacklevel=3)
    return Data(**fields, name=f"{file}: {name}" if name else file)


def read_each(
    path: Path, options: dict[str, Any], visit: Callable[[Data | Exception], None]
) -> None:
    """Hands over each data set in turn, or why it cannot be used."""

    def take(name: str, fields: dict[str, Any] | str) -> None:
        visit(
            exception_for("caller", fields)
            if isinstance(fields, str)
            else _from_file(path, name, fields)
        )

    native.read_each(path_bytes(path), options, take)


def read_data(path: Path, data_set: int | str = "", **options: Unpack[ReadOptions]) -> Data:
    """Reads a table of text, canSAS XML, NeXus, or any other file that `surefoot sas` reads.

    `data_set` is the name of one of several, or its number from 1. The options settle what a file
    leaves in doubt: `q_unit`, `wavelength` in Å, the `columns` of q, I, dI and dq (from 1, with 0
    for none), `skip_lines`, `two_dimensional`, `drop_invalid`, and `q_min` and `q_max` in 1/Å.
    What was assumed or left out is a warning, and is in the result's `notes`.
    """
    fields = native.read_one(path_bytes(path), {**options, "data_set": str(data_set)})
    return _from_file(path, str(data_set), fields)


def read_data_sets(path: Path, **options: Unpack[ReadOptions]) -> list[Data]:
    """All of a file's data sets, such as the frames of a series. The options are `read_data`'s."""
    sets = []

    def keep(data: Data | Exception) -> None:
        if isinstance(data, Exception):
            raise data
        sets.append(data)

    read_each(path, dict(options), keep)
    return sets
