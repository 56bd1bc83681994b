"""Reads scenes, and traces photons through them."""

import os
import warnings

from .._errors import InputError
from .._science import Path, Progress, context, path_bytes
from .._science._native import photon as native
from ._results import Result, result_from
from ._scene import Material, Scene


def _whole(name: str, value: float, least: int) -> int:
    """Counts are often written as 1e6."""
    if not (least <= value < 2**64 and value == int(value)):
        raise InputError(f"{name} is {value}, but must be a whole number from {least} to 2^64")
    return int(value)


def _read(path: Path, stacklevel: int) -> list[Scene]:
    found = native.read_scenes(path_bytes(path))
    for _, remarks in found:
        for remark in remarks:
            warnings.warn(remark, RuntimeWarning, stacklevel=stacklevel + 1)
    return [scene for scene, _ in found]


def _read_one(path: Path, stacklevel: int) -> Scene:
    scenes = _read(path, stacklevel + 1)
    if len(scenes) != 1:
        raise InputError(
            f"{os.fspath(path)!r} has {len(scenes)} runs; photon.load_all() gives each"
        )
    return scenes[0]


def load(path: Path) -> Scene:
    """Reads a TOML scene, or an MCML input file (.mci) of one run."""
    return _read_one(path, 2)


def load_all(path: Path) -> list[Scene]:
    """Reads each run of an MCML input file."""
    return _read(path, 2)


class Simulation:
    """A scene on a device, for tracing in steps. Its photons so far outlive a Ctrl-C.

    On one device a seed gives the same bits, whatever the steps. It belongs to the process that
    made it.

    Args:
        scene: A `Scene`, or its file.
        seed: In place of the scene's.
        fluence: Whether to tally it, which takes time. By default, if the scene has a grid.
        device: As for SUREFOOT_DEVICE, such as "gpu" or "cpu". By default the best.
    """

    def __init__(
        self,
        scene: Scene | Path,
        *,
        seed: int | None = None,
        fluence: bool | None = None,
        device: str | None = None,
    ) -> None:
        if not isinstance(scene, Scene):
            scene = _read_one(scene, 2)
        if scene.layers and scene.world != Material():
            raise InputError("a scene with layers has n_above and n_below in place of a world")
        if not scene.layers and (scene.n_above, scene.n_below) != (1, 1):
            raise InputError("there are no layers to be above or below; solids lie in the world")
        if not scene.layers and not scene.solids and scene.world == Material():
            raise InputError("the scene is empty: it needs a layer, a solid or a world")
        seed = _whole("seed", scene.seed if seed is None else seed, 0)
        self._source = scene.source
        self._tracer = native.Tracer(context(device), scene, seed, fluence)

    @property
    def photons(self) -> int:
        """How many have been traced."""
        return self._tracer.advance(0)

    def trace(self, photons: float, *, progress: bool = True) -> None:
        """Traces that many more."""
        count = _whole("photons", photons, 1)
        first = done = self.photons
        with Progress("photons", count, progress) as bar:
            while done < first + count:
                done = self._tracer.advance(first + count)
                bar.update(done - first)

    def result(self) -> Result:
        """The result so far. It warns of light that was lost, and of solids that it missed."""
        return self._result()

    def _result(self) -> Result:
        if self.photons == 0:
            raise InputError("no photon has been traced")
        record = self._tracer.result()
        for remark in record.pop("warnings"):
            warnings.warn(remark, RuntimeWarning, stacklevel=3)
        return result_from(record, self._source)


def run(
    scene: Scene | Path,
    photons: float | None = None,
    *,
    seed: int | None = None,
    fluence: bool | None = None,
    device: str | None = None,
    progress: bool = True,
) -> Result:
    """Traces `photons`, or as many as the scene says. The other arguments are `Simulation`'s."""
    if not isinstance(scene, Scene):
        scene = _read_one(scene, 2)
    simulation = Simulation(scene, seed=seed, fluence=fluence, device=device)
    simulation.trace(scene.photons if photons is None else photons, progress=progress)
    return simulation._result()
