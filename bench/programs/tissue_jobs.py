"""Photon transport with PyTissueOptics. The result is the part of the light that is absorbed."""

import contextlib
import io
import tempfile
import warnings
from collections.abc import Callable
from typing import Any

from job import Job, NotOnOpenCL, load

# Its Python path is slow. A photon leaves between none and all of its energy, with a standard
# deviation under 0.35 in these scenes, so this is four standard errors of that many.
OWN_PHOTONS = 400
TOLERANCE = 0.07

SCRATCH: list[tempfile.TemporaryDirectory[str]] = []  # Kept until the process ends.


def _transport(make_scene: Callable[[Any], Any], photons: int) -> Job:
    warnings.simplefilter("ignore")  # It narrates its set-up in warnings and on stdout.
    with contextlib.redirect_stdout(io.StringIO()):
        optics = load("pytissueoptics")
    scene = make_scene(optics)
    # It sizes its batches by what it remembers of earlier runs, which changes the photons' seeds.
    memory = tempfile.TemporaryDirectory()
    load("pytissueoptics.rayscattering.opencl").IPPTable.TABLE_PATH = f"{memory.name}/ipp.json"
    SCRATCH.append(memory)

    def run(count: int, accelerated: bool) -> Any:
        source = optics.PencilPointSource(
            position=optics.Vector(0.1, 0.2, -2),
            direction=optics.Vector(0, 0, 1),
            N=count,
            useHardwareAcceleration=accelerated,
            seed=1,
        )
        if source._useHardwareAcceleration != accelerated:
            raise NotOnOpenCL
        logger = optics.EnergyLogger(scene, views=[])
        source.propagate(scene, logger, showProgress=False)
        key = load("pytissueoptics.scene.logger").InteractionKey
        deposits = (logger.getRawDataPoints(key(label)) for label in logger.getSeenSolidLabels())
        absorbed = sum(each[:, 0].sum(dtype=float) for each in deposits if each is not None)
        return load("numpy").array([absorbed / count])

    return Job(
        lambda: lambda: run(photons, accelerated=True),
        lambda: lambda: run(OWN_PHOTONS, accelerated=False),
        relative_tolerance=0,
        absolute_tolerance=TOLERANCE,
    )


def three_layers(scale: float) -> Job:
    return _transport(lambda optics: optics.samples.PhantomTissue(), round(50_000 * scale))


def mesh_sphere(scale: float) -> Job:
    def make_scene(optics: Any) -> Any:
        material = optics.ScatteringMaterial(mu_s=5, mu_a=1, g=0.8, n=1.4)
        return optics.ScatteringScene([optics.Sphere(radius=1, order=3, material=material)])

    return _transport(make_scene, round(4_000 * scale))
