"""Photon transport with PyTissueOptics. The result is the part of the light that is absorbed."""

import os
import warnings
from collections.abc import Callable
from typing import Any

from harness.job import OPENCL, Job, NotOnOpenCL, Setting, Work, lazy

optics = lazy("pytissueoptics")

# Its Python path is slow. A photon leaves between none and all of its energy, with a standard
# deviation under 0.35 in these scenes, so this is four standard errors of that many.
OWN_PHOTONS = 400
TOLERANCE = 0.07


def transport(make_scene: Callable[[], Any], photons: int, opencl: bool, setting: Setting) -> Work:
    os.environ.update(PTO_CI_MODE="1", MPLBACKEND="Agg")  # Or it prompts for a device.
    warnings.simplefilter("ignore")  # It narrates its set-up in warnings.
    scene = make_scene()
    # It sizes its batches by what it remembers of earlier runs, which changes the photons' seeds.
    lazy("pytissueoptics.rayscattering.opencl").IPPTable.TABLE_PATH = f"{setting.scratch}/ipp.json"

    def step() -> Any:
        source = optics.PencilPointSource(
            position=optics.Vector(0.1, 0.2, -2),
            direction=optics.Vector(0, 0, 1),
            N=photons,
            useHardwareAcceleration=opencl,
            seed=1,
        )
        if source._useHardwareAcceleration != opencl:
            raise NotOnOpenCL
        logger = optics.EnergyLogger(scene, views=[])
        source.propagate(scene, logger, showProgress=False)
        key = lazy("pytissueoptics.scene.logger").InteractionKey
        deposits = (logger.getRawDataPoints(key(label)) for label in logger.getSeenSolidLabels())
        absorbed = sum(each[:, 0].sum(dtype=float) for each in deposits if each is not None)
        return absorbed / photons

    return Work(step)


def mesh_sphere() -> Any:
    material = optics.ScatteringMaterial(mu_s=5, mu_a=1, g=0.8, n=1.4)
    return optics.ScatteringScene([optics.Sphere(radius=1, order=3, material=material)])


def job(name: str, title: str, scene: Callable[[], Any], photons: int) -> Job:
    return Job(
        name,
        f"PyTissueOptics, {title}, {photons:,} photons",
        {OPENCL: lambda run: transport(scene, run.scaled(photons, OWN_PHOTONS), True, run)},
        expected=lambda run: transport(scene, OWN_PHOTONS, False, run).step(),
        absolute_tolerance=TOLERANCE,
        needs=("pytissueoptics", "pyopencl"),
    )


JOBS = [
    job("tissue-layers", "three layers", lambda: optics.samples.PhantomTissue(), 50_000),
    job("tissue-sphere", "a sphere of 1280 triangles", mesh_sphere, 4_000),
]
