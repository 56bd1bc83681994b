"""The parts of a scene. Their values are checked when it is run."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._errors import InputError
from .._science import Path, path_bytes
from .._science._native import photon as native

Point = tuple[float, float, float]


@dataclass(frozen=True, kw_only=True)
class _Part:
    origin: str = field(default="", repr=False, compare=False)
    """Its place in a file, such as "skin.toml:12", with which messages about it begin."""


@dataclass(frozen=True)
class Material(_Part):
    """Absorption and scattering coefficients, the mean cosine of scattering, and the index."""

    mu_a: float = 0
    mu_s: float = 0
    g: float = 0
    n: float = 1

    @classmethod
    def reduced(cls, mu_a: float, mu_s_prime: float, g: float = 0, n: float = 1) -> "Material":
        """From the reduced scattering coefficient, mu_s (1 - g), which papers tabulate."""
        if not g < 1:
            raise InputError(f"with mu_s_prime, g must be below 1, not {g}")
        return cls(mu_a, mu_s_prime / (1 - g), g, n)


@dataclass(frozen=True)
class Layer(_Part):
    """Layers are unbounded in x and y, and stack from z = 0 towards +z. The last may be infinite."""

    thickness: float
    material: Material
    name: str = ""


@dataclass(frozen=True)
class Cuboid:
    """With these three sides."""

    size: Point


@dataclass(frozen=True)
class Sphere:
    """An exact sphere."""

    radius: float


@dataclass(frozen=True)
class Ellipsoid:
    """With these radii along x, y and z."""

    radii: Point


@dataclass(frozen=True)
class Cylinder:
    """Along z, until its solid is rotated."""

    radius: float
    length: float


def _rows(name: str, given: ArrayLike, kinds: str) -> NDArray[Any]:
    values = np.asarray(given)
    if values.ndim != 2 or values.shape[1] != 3 or values.dtype.kind not in kinds:
        what = "numbers" if "f" in kinds else "integers"
        raise InputError(
            f"a mesh's {name} must be rows of 3 {what}, not {values.shape} {values.dtype}"
        )
    return values


@dataclass(frozen=True, eq=False)
class Mesh(_Part):
    """Closed surfaces of triangles, which may face either way. Its solid places its (0, 0, 0)."""

    vertices: ArrayLike = field(repr=False)
    """A row of x, y and z for each."""
    triangles: ArrayLike = field(repr=False)
    """A row of three vertices for each, counted from 0."""
    _: KW_ONLY
    smooth: bool = True
    """Whether light meets normals that vary across each triangle."""
    crease_degrees: float = 40
    """Edges that are sharper than this stay sharp."""
    normals: ArrayLike | None = field(default=None, repr=False)
    """Without them, those of neighbouring triangles are averaged."""
    triangle_normals: ArrayLike | None = field(default=None, repr=False)
    """Three of the normals for each triangle, or -1. By default those of its vertices."""
    surfaces: Sequence[str] = ()
    """The names of the parts that are tallied apart."""
    triangle_surfaces: ArrayLike = field(default=0, repr=False)
    """Which of them each triangle belongs to."""
    _lines: ArrayLike = field(default=0, repr=False)

    @staticmethod
    def read(path: Path) -> "Mesh":
        """Reads a Wavefront OBJ file. Each group becomes a surface."""
        mesh: Mesh = native.read_mesh(path_bytes(path))
        return mesh

    def _arrays(self) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.int64]]:
        """The vertices, the normals and the table of triangles that the extension reads."""
        triangles = _rows("triangles", self.triangles, "iu")
        table = np.full((len(triangles), 8), -1, np.int64)
        table[:, :3] = triangles
        normals = np.empty((0, 3))
        try:
            if self.normals is not None:
                normals = _rows("normals", self.normals, "iuf")
                table[:, 3:6] = (
                    triangles if self.triangle_normals is None else self.triangle_normals
                )
            table[:, 6] = self.triangle_surfaces
            table[:, 7] = self._lines if np.size(self._lines) == len(table) else 0
        except ValueError as error:
            raise InputError(f"a mesh's arrays do not fit its triangles: {error}") from None
        vertices = _rows("vertices", self.vertices, "iuf")
        return np.ascontiguousarray(vertices, float), np.ascontiguousarray(normals, float), table


def _mesh_from_arrays(
    vertices: NDArray[np.float64],
    normals: NDArray[np.float64],
    table: NDArray[np.int64],
    **plain: Any,
) -> Mesh:
    """The reverse of `Mesh._arrays`, for the extension."""
    table = table.reshape(-1, 8)
    return Mesh(
        vertices.reshape(-1, 3),
        table[:, :3],
        normals=normals.reshape(-1, 3),
        triangle_normals=table[:, 3:6],
        triangle_surfaces=table[:, 6],
        _lines=table[:, 7],
        **plain,
    )


@dataclass(frozen=True)
class Solid(_Part):
    """It displaces the layers, and the solids before it in the scene."""

    shape: Cuboid | Sphere | Ellipsoid | Cylinder | Mesh
    material: Material
    position: Point = (0, 0, 0)
    """Of its centre, or of a mesh's (0, 0, 0)."""
    rotation_degrees: Point = (0, 0, 0)
    """About x, then y, then z."""
    name: str = ""


@dataclass(frozen=True)
class Source(_Part):
    """Light starts evenly over a disc and within a cone: by default a pencil beam along z."""

    position: Point = (0, 0, 0)
    direction: Point = (0, 0, 1)
    diameter: float = 0
    half_angle_degrees: float = 0
    """180 is isotropic."""


@dataclass(frozen=True, kw_only=True)
class Profiles(_Part):
    """The bins of depth, of radius about the source, and of angle. One without bins is left out."""

    depth_start: float = 0
    depth_step: float = 0
    depth_bins: int = 0
    radial_step: float = 0
    radial_bins: int = 0
    angle_bins: int = 0


@dataclass(frozen=True)
class Grid(_Part):
    """The cells in which fluence is tallied, between two corners."""

    low: Point
    high: Point
    cells: tuple[int, int, int]
    rings: bool = False
    """Rings about the line through `low` along z, out to `high[0]`. `cells[1]` must be 1."""

    def edges(self, axis: int) -> NDArray[np.float64]:
        """Those of the cells along x, y or z. For rings, those along axis 0 are radii."""
        start = self.low[0] if self.rings and axis == 0 else 0
        return np.linspace(self.low[axis], self.high[axis], self.cells[axis] + 1) - start


@dataclass
class Scene:
    """Layers, solids and the light on them."""

    layers: Sequence[Layer] = ()
    solids: Sequence[Solid] = ()
    source: Source = field(default_factory=Source)
    _: KW_ONLY
    n_above: float = 1
    """The index of the clear medium before the layers."""
    n_below: float = 1
    world: Material = field(default_factory=Material)
    """What surrounds the solids, if there are no layers."""
    profiles: Profiles | None = None
    """By default they span where most of the light goes."""
    grid: Grid | None = None
    max_steps: int = 1_000_000
    """A photon is given up as trapped after this many collisions and surfaces."""
    photons: int = 1_000_000
    """How many `run` traces, unless it is told."""
    seed: int = 1
    name: str = ""
