"""What an integration gives."""

import math
import numbers
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import InputError
from .._science import Axes, new_axes, table_html, table_text

_LABELS = {
    "q_nm^-1": "q (1/nm)",
    "q_A^-1": "q (1/Å)",
    "2th_deg": "2θ (°)",
    "2th_rad": "2θ (rad)",
    "r_mm": "r (mm)",
}


@dataclass(frozen=True, eq=False, repr=False)
class Pattern:
    """A powder pattern, or a cake with a row for each azimuth. An empty bin holds zeros.

    Its arrays are read-only, since values and errors belong together. `sample - 0.98 * buffer`
    makes a new pattern, and takes the errors of the two to be independent.
    """

    __array_ufunc__ = None  # NumPy's numbers leave a product to the pattern.

    radial: NDArray[np.float64]
    """The bins' centres, in `unit`."""
    azimuth: NDArray[np.float64] | None
    """A cake's centres in degrees, or None."""
    intensity: NDArray[np.float32]
    sigma: NDArray[np.float32]
    count: NDArray[np.float32]
    """The sum of the pixels' shares in each bin."""
    correlations: NDArray[np.float32]
    """Element [i, j] is the correlation coefficient of the errors of bins i and i + j + 1."""
    notes: Mapping[str, str]
    """The geometry and the options."""
    normalization: float = 1
    file: str | None = None
    """Where the frame came from, if not from an array."""
    index: int = 0
    """The frame's place in its file, or in a series of arrays."""
    is_counted: bool = field(default=False, init=False)
    """Whether each sigma is the Poisson noise of its bin's counts, with nothing subtracted."""

    def __post_init__(self) -> None:
        for name in ("intensity", "sigma", "count", "correlations"):
            values = np.asarray(getattr(self, name), np.float32).view()
            values.setflags(write=False)
            vars(self)[name] = values

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()

    def _counted(self, is_counted: bool) -> "Pattern":
        """Only for a new pattern. Any that `dataclasses.replace` makes is not counted."""
        vars(self)["is_counted"] = is_counted
        return self

    @property
    def unit(self) -> str:
        """That of `radial`, such as "q_nm^-1"."""
        return self.notes["unit"]

    @property
    def q_angstrom(self) -> NDArray[np.float64]:
        """The bins' centres as q in 1/Å, whatever the unit."""
        if self.unit.startswith("q"):
            return self.radial / (10 if self.unit == "q_nm^-1" else 1)
        if "wavelength_m" not in self.notes:
            raise InputError(
                f"{self.unit} needs a wavelength to become q, and the geometry has none"
            )
        angle = np.radians(self.radial) if self.unit == "2th_deg" else self.radial
        if self.unit == "r_mm":
            rot1, rot2, _ = map(float, self.notes["rotations_rad"].split())
            if rot1 or rot2:
                raise InputError("on a tilted detector r_mm does not tell q; integrate over q")
            angle = np.arctan(self.radial / 1e3 / float(self.notes["distance_m"]))
        return np.asarray(4e-10 * np.pi * np.sin(angle / 2) / float(self.notes["wavelength_m"]))

    def __mul__(self, factor: float) -> "Pattern":
        if not isinstance(factor, numbers.Real):
            return NotImplemented
        if not 0 < factor < math.inf:
            raise InputError(f"a pattern's factor must be positive and finite, not {factor}")
        scaled = replace(
            self,
            intensity=self.intensity * factor,
            sigma=self.sigma * factor,
            normalization=self.normalization / factor,
        )
        return scaled._counted(self.is_counted)

    __rmul__ = __mul__

    def __sub__(self, other: "Pattern") -> "Pattern":
        if not isinstance(other, Pattern):
            return NotImplemented
        if (self.unit, self.correlations.shape) != (other.unit, other.correlations.shape) or not (
            np.array_equal(self.radial, other.radial)
            and np.array_equal(self.azimuth, other.azimuth)  # type: ignore[arg-type]
        ):
            raise InputError("the patterns have different bins; make both with one Integrator")
        count = np.minimum(self.count, other.count)
        sigma = np.hypot(self.sigma, other.sigma) * (count > 0)
        scale = self._products(sigma)
        covariance = sum(each.correlations * self._products(each.sigma) for each in (self, other))
        return replace(
            self,
            intensity=(self.intensity - other.intensity) * (count > 0),
            sigma=sigma,
            count=count,
            correlations=np.divide(covariance, scale, np.zeros_like(scale), where=scale > 0),
        )

    def _products(self, sigma: NDArray[np.float32]) -> NDArray[np.float64]:
        """What turns `correlations` into covariances."""
        lags = self.correlations.shape[1]
        padded = np.pad(sigma.ravel().astype(float), (0, lags))
        windows = np.lib.stride_tricks.sliding_window_view(padded, lags + 1)
        return np.asarray(windows[:, :1] * windows[:, 1:])

    def plot(self, ax: Axes | None = None, **style: object) -> Axes:
        """Draws it with Matplotlib, on `ax` or in a new figure, and returns the axes.

        Intensity is on a logarithmic scale if all of it is positive. `style` goes to `errorbar`,
        or for a cake to `pcolormesh`.
        """
        ax = new_axes(ax)
        shown = np.where(self.count > 0, self.intensity, np.nan)
        scale = "linear" if (shown <= 0).any() else "log"
        if self.azimuth is None:
            ax.errorbar(self.radial, shown, self.sigma, **{"elinewidth": 0.5, **style})
            ax.set(ylabel="intensity", yscale=scale)
        else:
            style = {"norm": scale, "shading": "nearest", "rasterized": True, **style}
            cake = ax.pcolormesh(self.radial, self.azimuth, shown, **style)
            ax.figure.colorbar(cake, ax=ax, label="intensity")
            ax.set(ylabel="χ (°)")
        ax.set(xlabel=_LABELS[self.unit])
        return ax

    def _table(self) -> tuple[str, list[list[str]]]:
        title = f"Pattern of {len(self.radial)} bins"
        columns: dict[str, NDArray[Any]]
        columns = {self.unit: self.radial, "intensity": self.intensity, "sigma": self.sigma}
        if self.azimuth is not None:
            title = f"Cake of {len(self.azimuth)} azimuths and {len(self.radial)} bins"
            columns = {self.unit: self.radial, "largest intensity": self.intensity.max(axis=0)}
        if self.file is not None:
            title += f", from frame {self.index} of {self.file}"
        size = len(self.radial)
        places = range(size) if size <= 7 else [0, 1, 2, None, -3, -2, -1]
        rows = [
            ["..." if at is None else f"{v[at]:.6g}" for v in columns.values()] for at in places
        ]
        return title, [list(columns), *rows]

    def __repr__(self) -> str:
        return table_text(*self._table())

    def _repr_html_(self) -> str:
        return table_html(*self._table())
