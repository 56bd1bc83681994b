"""Where the detector is."""

import json

from .._errors import InputError
from .._science import Path, path_bytes
from .._science._native import diffraction as native


def detector_names() -> list[str]:
    """The detectors that `Geometry` and PONI files may name."""
    return native.detector_names()


class Geometry:
    """pyFAI's geometry, in metres and radians. The PONI is the point of normal incidence.

    Give the name of a `detector`, such as "Eiger2_4M", or a `pixel_size`: one number, or a pair
    for rows and columns. `orientation` is as in PONI files.
    """

    def __init__(
        self,
        *,
        distance: float,
        poni1: float,
        poni2: float,
        rot1: float = 0,
        rot2: float = 0,
        rot3: float = 0,
        wavelength: float | None = None,
        detector: str = "Detector",
        pixel_size: float | tuple[float, float] | None = None,
        orientation: int = 3,
    ) -> None:
        config: dict[str, float] = {"orientation": int(orientation)}
        if pixel_size is not None:
            sizes = pixel_size if isinstance(pixel_size, tuple | list) else (pixel_size,) * 2
            config["pixel1"], config["pixel2"] = map(float, sizes)
        elif detector == "Detector":
            raise InputError("a Geometry needs a detector's name or a pixel_size")
        if not detector.isprintable():
            raise InputError(f"there is no detector {detector!r}")
        numbers = {"Distance": distance, "Poni1": poni1, "Poni2": poni2}
        numbers |= {"Rot1": rot1, "Rot2": rot2, "Rot3": rot3}
        lines = ["poni_version: 2.1", f"Detector: {detector}"]
        lines.append(f"Detector_config: {json.dumps(config)}")
        lines += [f"{name}: {float(value)!r}" for name, value in numbers.items()]
        self.__setstate__(("\n".join(lines).encode(), b"Geometry", wavelength))

    @classmethod
    def read(cls, path: Path, *, wavelength: float | None = None) -> "Geometry":
        """Reads a PONI file. A `wavelength` replaces the file's."""
        geometry = cls.__new__(cls)
        name = path_bytes(path)
        geometry.__setstate__((native.read_poni_text(name), name, wavelength))
        return geometry

    def __getstate__(self) -> tuple[bytes, bytes, float | None]:
        return self._state

    def __setstate__(self, state: tuple[bytes, bytes, float | None]) -> None:
        self._state = state
        self._native = native.Geometry(*state)

    @property
    def distance(self) -> float:
        """From the sample to the PONI."""
        return self._native.distance

    @property
    def poni(self) -> tuple[float, float]:
        """Along the detector's rows and columns: poni1 and poni2."""
        return self._native.poni1, self._native.poni2

    @property
    def rotations(self) -> tuple[float, float, float]:
        """rot1, rot2 and rot3."""
        return self._native.rot1, self._native.rot2, self._native.rot3

    @property
    def wavelength(self) -> float | None:
        """Only the units of q need it."""
        return self._native.wavelength

    @property
    def detector(self) -> str:
        """Its name, or "Detector" for a plain grid."""
        return self._native.detector

    @property
    def pixel_size(self) -> tuple[float, float]:
        """From row to row, and from column to column."""
        return self._native.pixel_size

    @property
    def shape(self) -> tuple[int, int] | None:
        """The detector's rows and columns, or None if frames of any shape fit."""
        return self._native.shape

    def __repr__(self) -> str:
        names = ["detector", "pixel_size", "distance", "poni", "rotations", "wavelength"]
        return f"<Geometry: {', '.join(f'{name} {getattr(self, name)!r}' for name in names)}>"
