"""Frames in files and in arrays."""

import operator
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .._errors import InputError
from .._science import Path, path_bytes
from .._science._native import diffraction as native


@dataclass(frozen=True, eq=False)
class Frame:
    """An image from a file. Integrate this, not its `pixels`, for the file's mask to count."""

    pixels: NDArray[Any]
    file: str
    index: int
    """Its place in the file."""
    _marks: native.Marks = field(repr=False)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.pixels, dtype) if copy else np.asarray(self.pixels, dtype)


class Frames:
    """The frames of a TIFF, HDF5, EDF, CBF or .npy file, each read when it is asked for.

    "run.h5::/entry/data/data" names a dataset in an HDF5 file.
    """

    def __init__(self, path: Path) -> None:
        self._path = os.fspath(path)
        self._name = path_bytes(path)
        self._file = native.FrameFile(self._name)

    def __reduce__(self) -> tuple[Any, ...]:
        return Frames, (os.fsdecode(self._name),)

    def __len__(self) -> int:
        return len(self._file)

    def __getitem__(self, index: int) -> Frame:
        index = operator.index(index)
        if not -len(self) <= index < len(self):
            raise IndexError(f"{self._path!r} has {len(self)} frames, and so no frame {index}")
        index %= len(self)
        pixels, marks = self._file.read(index)
        return Frame(pixels, self._path, index, marks)

    def __iter__(self) -> Iterator[Frame]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        return f"<Frames: {len(self)} in {self._path!r}>"


def read(path: Path) -> Frame:
    """The only frame of a file. `Frames` reads those that have several."""
    frames = Frames(path)
    if len(frames) != 1:
        raise InputError(
            f"{os.fspath(path)!r} holds {len(frames)} frames, not one; "
            "use Integrator.series() for all of them, or Frames() to choose"
        )
    return frames[0]


FrameLike = ArrayLike | Frame | Path
"""An array of two axes, which may be masked; a `Frame`; or the name of a file with one frame."""


def as_image(values: ArrayLike, what: str) -> NDArray[Any]:
    """The array as the library takes it, which for a detector's frames needs no copy."""
    image = np.asarray(values)
    kind = image.dtype
    if image.ndim != 2:
        advice = "; series() takes a stack" if image.ndim > 2 and what == "frame" else ""
        raise InputError(f"the {what} has the shape {image.shape}, not rows and columns{advice}")
    if kind.kind not in "iufb":
        raise InputError(f"the {what} holds {kind}, not integers or real numbers")
    if kind.kind == "b":
        image = image.view(np.uint8)
    elif kind.kind == "f" and kind.itemsize not in (4, 8):
        image = image.astype(np.float32)
    elif not kind.isnative:
        image = image.astype(kind.newbyteorder("="))
    return np.ascontiguousarray(image)


def marks_of(frame: ArrayLike | Frame) -> native.Marks | None:
    """What its file marks, and what NumPy masks."""
    marks = frame._marks if isinstance(frame, Frame) else None
    pixels = frame.pixels if isinstance(frame, Frame) else frame
    if not isinstance(pixels, np.ma.MaskedArray):
        return marks
    return native.with_mask(marks, np.ascontiguousarray(np.ma.getmaskarray(pixels)))
