"""Turns frames into patterns."""

import numbers
import operator
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from .._errors import InputError
from .._science import Path, Progress, context, path_bytes
from .._science._native import Context
from .._science._native import diffraction as native
from ._frames import Frame, FrameLike, Frames, as_image, marks_of, read
from ._geometry import Geometry
from ._pattern import Pattern

Unit = Literal["q_nm^-1", "q_A^-1", "2th_deg", "2th_rad", "r_mm"]
_Columns = tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.float32], NDArray[np.float32]]
_Step = Callable[[float], Pattern]
"""Integrates one frame of a series, given its normalization."""


def _count(name: str, value: int) -> int:
    if not 1 <= operator.index(value) <= 2**24:
        raise InputError(f"{name} is {value}, but must be from 1 to 2^24")
    return operator.index(value)


def _correction(role: str, given: FrameLike) -> NDArray[Any]:
    """A copy of the mask, dark or flat, in which what NumPy masks is left out."""
    pixels = read(given).pixels if isinstance(given, str | os.PathLike) else given
    if isinstance(pixels, np.ma.MaskedArray):
        pixels = np.where(np.ma.getmaskarray(pixels), np.nan, pixels.data)
    return as_image(pixels, role).copy()


class _Prepared:
    """The sparse matrix for frames of one shape, on one context."""

    def __init__(self, owner: "Integrator", on: Context, shape: tuple[int, int]) -> None:
        self.context = on
        self.shape = shape
        self.native = native.Integrator(
            on, owner.geometry._native, shape, owner._binning, native.Options(owner._settings)
        )
        self.notes = owner._notes | dict(self.native.notes())
        self.is_counted = self.notes["error_model"] == "poisson" and "dark" not in self.notes
        self.radial = self.native.radial()
        azimuth = self.native.azimuth()
        self.radial.flags.writeable = azimuth.flags.writeable = False  # All patterns share them.
        self.azimuth = azimuth if azimuth.size else None

    def pattern(
        self, columns: _Columns, normalization: float, file: str | None, index: int
    ) -> Pattern:
        intensity, sigma, count, correlations = columns
        correlations = correlations.reshape(intensity.size, correlations.size // intensity.size)
        if self.azimuth is not None:
            intensity, sigma, count = (v.reshape(self.azimuth.size, -1) for v in columns[:3])
        values = intensity, sigma, count, correlations
        made = Pattern(self.radial, self.azimuth, *values, self.notes, normalization, file, index)
        return made._counted(self.is_counted)


class Integrator:
    """Integrates frames. The first one sets it up, which costs some tens of frames' time.

    It may be used from any thread, after a fork, and through pickle. Gaps and dead pixels are left
    out wherever the detector's name, the frame's values or its file mark them.

    Args:
        geometry: A PONI file, or a `Geometry`.
        npt: The radial bins.
        npt_azim: The azimuthal bins, for a cake.
        unit: That of the radial axis.
        split: How a pixel is shared between bins.
        radial_range: By default, all that the unmasked pixels cover.
        azimuth_range: In degrees. It may cross the seam, as (170, -170).
        exact: Exact shares of pixels, where pyFAI's are approximate.
        mask: Pixels that are not zero here are left out.
        dark: It is subtracted from each frame.
        flat: The pixels' sensitivities.
        dummy: Leaves out pixels within `delta_dummy` of it, in place of the usual marks.
        keep_marked: Leaves out only what `mask` and `dummy` name.
        binning: How many of the geometry's pixels make one of a frame, where that is in doubt.
        solid_angle: Whether to correct for it.
        polarization: From -1 to 1: about 0.99 at a synchrotron, and 0 for a tube.
        error_model: Sigma from the counts, or from the scatter within each bin.
        correlations: Whether to find those between bins that share pixels, which fits need.
        device: As for SUREFOOT_DEVICE, such as "gpu" or "cpu". By default the best.
    """

    def __init__(
        self,
        geometry: Path | Geometry,
        npt: int = 1000,
        npt_azim: int | None = None,
        *,
        unit: Unit = "q_nm^-1",
        split: Literal["no", "bbox", "full"] = "bbox",
        radial_range: tuple[float, float] | None = None,
        azimuth_range: tuple[float, float] | None = None,
        exact: bool = False,
        mask: FrameLike | None = None,
        dark: FrameLike | None = None,
        flat: FrameLike | None = None,
        dummy: float | None = None,
        delta_dummy: float = 0,
        keep_marked: bool = False,
        binning: tuple[int, int] | None = None,
        solid_angle: bool = True,
        polarization: float | None = None,
        error_model: Literal["poisson", "azimuthal"] = "poisson",
        correlations: bool = True,
        device: str | None = None,
    ) -> None:
        self._notes = {} if isinstance(geometry, Geometry) else {"poni": os.fspath(geometry)}
        self._geometry = geometry if isinstance(geometry, Geometry) else Geometry.read(geometry)
        self._settings: dict[str, object] = {
            "npt": _count("npt", npt),
            "npt_azim": 0 if npt_azim is None else _count("npt_azim", npt_azim),
            "unit": unit,
            "split": split,
            "radial_range": radial_range,
            "azimuth_range": azimuth_range,
            "exact": bool(exact),
            "dummy": dummy,
            "delta_dummy": delta_dummy,
            "keep_marked": bool(keep_marked),
            "solid_angle": bool(solid_angle),
            "polarization": polarization,
            "error_model": error_model,
            "correlations": bool(correlations),
        } | dict.fromkeys(["mask", "dark", "flat"])
        native.Options(self._settings)  # A mistake in these need not wait for a frame.
        if unit.startswith("q") and self._geometry.wavelength is None:
            raise InputError(
                f"the geometry has no wavelength, which the unit {unit} needs; give one to "
                "Geometry.read(), or use unit='2th_deg'"
            )
        for role, given in {"mask": mask, "dark": dark, "flat": flat}.items():
            if given is not None:
                self._settings[role] = _correction(role, given)
                is_file = isinstance(given, str | os.PathLike)
                self._notes[role] = str(given) if is_file else "an array"
        self._binning = binning
        self._device = device
        self._prepared: _Prepared | None = None

    @property
    def geometry(self) -> Geometry:
        """The geometry that it was given."""
        return self._geometry

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_prepared": None}

    def __repr__(self) -> str:
        shown = ", ".join(f"{name}={self._settings[name]!r}" for name in ("npt", "unit", "split"))
        return f"<Integrator: {shown}, for {self._geometry!r}>"

    def __call__(self, frame: FrameLike, normalization: float = 1) -> Pattern:
        """Integrates an array, a `Frame`, or the file of one frame. An array is read where it lies.

        What a NumPy masked array masks is left out, as are pixels that are not finite. Intensity
        and sigma are divided by `normalization`, such as a monitor's count.
        """
        return self._integrate(frame, 0, normalization)

    def series(
        self,
        frames: Path | Iterable[FrameLike],
        normalization: float | Iterable[float] = 1,
        *,
        errors: Literal["raise", "skip"] = "raise",
        progress: bool = True,
    ) -> Iterator[Pattern]:
        """Yields the pattern of each frame in turn, in constant memory.

        `frames` is a file, a list of files, a stack of frames, or anything that yields frames.
        Files may hold many frames each, and are read ahead by other threads. `normalization` may
        have a value for each frame. With `errors="skip"` a frame that cannot be read gives a
        warning and no pattern: each pattern's `file` and `index` say whose it is.
        """
        if errors not in ("raise", "skip"):
            raise InputError(f"errors is {errors!r}, not 'raise' or 'skip'")
        if isinstance(frames, str | os.PathLike):
            frames = [frames]
        if isinstance(frames, Sequence) and all(isinstance(f, str | os.PathLike) for f in frames):
            total, steps = self._steps_of_files([os.fsdecode(name) for name in frames])
        else:
            total = len(frames) if isinstance(frames, Sized) else 0
            steps = self._steps_of_frames(frames)
        if isinstance(normalization, Sized) and total and len(normalization) != total:
            raise InputError(f"there are {len(normalization)} normalizations for {total} frames")
        return _run(steps, normalization, errors == "skip", Progress("frames", total, progress))

    def _prepare(self, shape: tuple[int, int]) -> _Prepared:
        on = context(self._device)
        prepared = self._prepared
        if prepared is None or prepared.context is not on or prepared.shape != shape:
            prepared = self._prepared = _Prepared(self, on, shape)
        return prepared

    def _integrate(self, frame: FrameLike, index: int, normalization: float) -> Pattern:
        if isinstance(frame, str | os.PathLike):
            frame = read(frame)
        file, index = (frame.file, frame.index) if isinstance(frame, Frame) else (None, index)
        pixels = as_image(frame, "frame")
        prepared = self._prepare((pixels.shape[0], pixels.shape[1]))
        columns = prepared.native.integrate(pixels, marks_of(frame), normalization)
        return prepared.pattern(columns, normalization, file, index)

    def _steps_of_frames(self, frames: Iterable[FrameLike]) -> Iterator[_Step]:
        if isinstance(frames, Frames):
            return self._steps_of_files([os.fsdecode(frames._name)])[1]
        return (partial(self._integrate, frame, index) for index, frame in enumerate(frames))

    def _steps_of_files(self, files: list[str]) -> tuple[int, Iterator[_Step]]:
        if not files:
            raise InputError("the series has no frames")
        series = native.Series([path_bytes(file) for file in files])
        # If no file can be read, this raises the first one's reason.
        shape = series.usual_shape or Frames(files[0])[0].pixels.shape[:2]
        self._prepare(shape)

        def steps() -> Iterator[_Step]:
            stream = native.Stream(series, shape)

            def step(file: str, index: int, normalization: float) -> Pattern:
                prepared = self._prepare(shape)
                columns = prepared.native.integrate_next(stream, normalization)
                return prepared.pattern(columns, normalization, file, index)

            for file, count in zip(files, series.counts, strict=True):
                yield from (partial(step, file, index) for index in range(count))

        return sum(series.counts), steps()


def _run(
    steps: Iterator[_Step], normalization: float | Iterable[float], skips: bool, progress: Progress
) -> Iterator[Pattern]:
    values = iter(normalization) if isinstance(normalization, Iterable) else None
    with progress:
        for done, step in enumerate(steps):
            value = normalization if values is None else next(values, None)
            if not isinstance(value, numbers.Real):
                raise InputError(f"the normalization of frame {done} is {value!r}, not a number")
            try:
                pattern = step(float(value))
            except InputError as error:
                if not skips:
                    raise InputError(f"{error} (frame {done} of the series)") from None
                warnings.warn(f"frame {done} is skipped: {error}", RuntimeWarning, stacklevel=2)
                continue
            progress.update(done + 1)
            yield pattern
