"""Where the light went, in fractions of the beam."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from .._errors import InputError
from .._science import Axes, new_axes, table_html, table_text
from ._scene import Grid, Source

_PROFILE_LABELS = {
    "absorbed_by_depth": ("z (cm)", "absorbed (1/cm)"),
    "reflectance_by_radius": ("r (cm)", "diffuse reflectance (1/cm²)"),
    "transmittance_by_radius": ("r (cm)", "transmittance (1/cm²)"),
    "reflectance_by_angle": ("angle (°)", "diffuse reflectance (1/sr)"),
    "transmittance_by_angle": ("angle (°)", "transmittance (1/sr)"),
}


@dataclass(frozen=True)
class Surface:
    """Light that crosses a surface several times counts each time."""

    name: str
    entering: float
    leaving: float
    standard_errors: Mapping[str, float] = field(repr=False)


@dataclass(frozen=True)
class Region:
    """A layer or a solid."""

    name: str
    absorbed: float
    """In its own material, not in the solids inside it."""
    reflectance: float
    """All that leaves it heading back."""
    transmittance: float
    """All that leaves it heading on."""
    surfaces: list[Surface] = field(repr=False)
    standard_errors: Mapping[str, float] = field(repr=False)


@dataclass(frozen=True, eq=False)
class Profile:
    """Light in bins of depth, radius or angle."""

    name: str
    start: float
    step: float
    density: NDArray[np.float64] = field(repr=False)
    """For each bin: per cm, cm² or steradian."""
    standard_errors: NDArray[np.float64] = field(repr=False)
    outside: float
    """The fraction that falls in no bin."""

    @property
    def centres(self) -> NDArray[np.float64]:
        """Those of the bins, in cm or degrees."""
        return self.start + self.step * (np.arange(self.density.size) + 0.5)

    def plot(self, ax: Axes | None = None, **style: object) -> Axes:
        """Draws it with Matplotlib's `errorbar`, on `ax` or in a new figure. Returns the axes."""
        ax = new_axes(ax)
        ax.errorbar(
            self.centres, self.density, self.standard_errors, **{"elinewidth": 0.5, **style}
        )
        xlabel, ylabel = _PROFILE_LABELS[self.name]
        is_steep = self.name.endswith("radius") and self.density.any()
        ax.set(xlabel=xlabel, ylabel=ylabel, yscale="log" if is_steep else "linear")
        return ax


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """What became of a beam of 1.

    "On" is the way that the beam goes through the layers, or without layers the source's
    direction, and "back" is the opposite.
    """

    photons: int
    specular: float
    """It escapes back, and was never in a medium that absorbs or scatters."""
    diffuse_reflectance: float
    """All else that escapes back."""
    absorbed: float
    transmittance: float
    """It escapes on, scattered or not."""
    trapped: float
    """Given up after the scene's `max_steps`."""
    leaked: float
    """Found outside the mesh that it should have been in."""
    roulette: float
    """What roulette took, less what it gave. With it, these fractions add up to 1."""
    absorbed_by_world: float
    standard_errors: Mapping[str, float]
    """Those of the fractions above, by their names."""
    layers: list[Region]
    solids: list[Region]
    absorbed_by_depth: Profile
    reflectance_by_radius: Profile
    transmittance_by_radius: Profile
    reflectance_by_angle: Profile
    transmittance_by_angle: Profile
    fluence: NDArray[np.float32] | None
    """In 1/cm², indexed [x, y, z], or [r, z] for rings. None unless it was tallied."""
    grid: Grid | None
    source: Source

    def plot(
        self,
        ax: Axes | None = None,
        plane: tuple[Literal["x", "y", "z"], float] | None = None,
        **style: object,
    ) -> Axes:
        """Draws a slice of the fluence with Matplotlib, or without fluence the absorption by depth.

        `plane` is such as ("z", 0.1), and by default holds the beam. `style` goes to `pcolormesh`.
        Returns the axes.
        """
        if plane is not None and (self.grid is None or self.grid.rings):
            raise InputError("a plane needs fluence on a grid along x, y and z")
        if self.grid is None or self.fluence is None:
            return self.absorbed_by_depth.plot(ax, **style)
        values, across, down, title = self.fluence, 0, 2, ""
        if not self.grid.rings:
            axis, cell, title = self._slice(self.grid, plane)
            values = np.moveaxis(values, axis, 0)[cell]
            across, down = (other for other in range(3) if other != axis)
        if values.any():
            top = float(values.max())
            lowest = max(float(values[values > 0].min()), top / 1e5)
            style = style if "norm" in style else {"norm": "log", "vmin": lowest, **style}
        ax = new_axes(ax)
        edges = self.grid.edges(across), self.grid.edges(down)
        image = ax.pcolormesh(*edges, values.T, **{"rasterized": True, **style})
        ax.figure.colorbar(image, ax=ax, label="fluence (1/cm²)")
        names = "ryz" if self.grid.rings else "xyz"
        ax.set(xlabel=f"{names[across]} (cm)", ylabel=f"{names[down]} (cm)", title=title)
        ax.yaxis.set_inverted(down == 2)
        return ax

    def _slice(self, grid: Grid, plane: tuple[str, float] | None) -> tuple[int, int, str]:
        """The axis and the cell along it, and a title."""
        if plane is None:
            axis = min((1, 0, 2), key=lambda axis: abs(self.source.direction[axis]))
            place = self.source.position[axis]
        else:
            axis, place = "xyz".find(plane[0]), plane[1]
            if axis < 0 or not grid.low[axis] <= place <= grid.high[axis]:
                raise InputError(f"the plane {plane} misses the grid, {grid.low} to {grid.high}")
        edges = grid.edges(axis)
        cell = int(np.searchsorted(edges[1:-1], place, side="right"))
        middle = round(float(edges[cell : cell + 2].mean()), 9) + 0.0
        return axis, cell, f"{'xyz'[axis]} = {middle:.4g} cm"

    def _table(self) -> tuple[str, list[list[str]]]:
        def row(label: str, owner: "Result | Region", name: str) -> list[str]:
            return [label, f"{getattr(owner, name):.6f}", f"{owner.standard_errors[name]:.6f}"]

        names = ["specular", "diffuse_reflectance", "transmittance"]
        names += [name for name in ("trapped", "leaked") if getattr(self, name)] + ["absorbed"]
        rows = [["", "fraction", "standard error"], *(row(name, self, name) for name in names)]
        rows += [row(f"  in {part.name}", part, "absorbed") for part in self.layers + self.solids]
        return f"Result of {self.photons:,} photons", rows

    def __repr__(self) -> str:
        return table_text(*self._table())

    def _repr_html_(self) -> str:
        return table_html(*self._table())


def result_from(record: dict[str, Any], source: Source) -> Result:
    """From the extension's dictionary."""
    for kind in ("layers", "solids"):
        record[kind] = [
            Region(**region | {"surfaces": [Surface(**each) for each in region["surfaces"]]})
            for region in record[kind]
        ]
    for name in _PROFILE_LABELS:
        record[name] = Profile(name, **record[name])
    grid: Grid | None = record["grid"]
    record["fluence"] = grid and record["fluence"].reshape(grid.cells[:: 2 if grid.rings else 1])
    return Result(**record, source=source)
