"""The time for a million photons, without compiling. A result is the share that is absorbed."""

import os
import subprocess
import time
from functools import partial
from pathlib import Path

from harness.job import SUREFOOT, Job, NotOnOpenCL, Setting, Timed, Work, lazy

np, optics, pmcxcl = lazy("numpy"), lazy("pytissueoptics"), lazy("pmcxcl")

HERE = Path(__file__).parent
LAYERS = HERE.parents[2] / "examples/photon/three_layers.mci"
# With this many, the tolerance is four standard errors.
FEWEST_PHOTONS = 10_000
TOLERANCE = 0.02


def trace(scene: Path, photons: float, mode: str, setting: Setting) -> Work:
    count = setting.scaled(photons, FEWEST_PHOTONS)
    command = [str(setting.program("surefoot-bench-photon")), str(scene), str(count), mode]

    def step() -> Timed:
        _, rate, absorbed = subprocess.check_output(command, text=True).split()[-3:]
        return Timed(1e6 / float(rate), float(absorbed))

    return Work(step)


def sphere_in_pytissueoptics(_: Setting) -> Work:
    """sphere.toml. It crashes on PoCL 3.1, so it needs --install-peers."""
    os.environ.update(PTO_CI_MODE="1", MPLBACKEND="Agg")
    material = optics.ScatteringMaterial(mu_a=1, mu_s=30, g=0.8, n=1.4)
    scene = optics.ScatteringScene([optics.Sphere(radius=1, order=3, material=material)])

    def step() -> Timed:
        start, down = optics.Vector(0.01, 0.02, -2), optics.Vector(0, 0, 1)
        source = optics.PencilPointSource(start, down, N=FEWEST_PHOTONS)
        if not source._useHardwareAcceleration:
            raise NotOnOpenCL
        logger = optics.EnergyLogger(scene, views=[])
        started = time.perf_counter()
        source.propagate(scene, logger=logger, showProgress=False)
        seconds = time.perf_counter() - started
        deposits = logger.getRawDataPoints(optics.scene.logger.InteractionKey("sphere"))
        absorbed = deposits[:, 0].sum(dtype=float)
        return Timed(1e6 * seconds / FEWEST_PHOTONS, absorbed / FEWEST_PHOTONS)

    return Work(step)


def cube_in_mcxcl(setting: Setting) -> Work:
    """cube.toml, by MCX-CL's own clock, which times its kernel alone."""
    photons = setting.scaled(3e8, FEWEST_PHOTONS)

    def step() -> Timed:
        tally = pmcxcl.run(
            nphoton=photons,
            vol=np.ones([60, 60, 60], dtype="uint8"),
            prop=[[0, 0, 1, 1], [0.005, 1, 0.01, 1.37]],
            srcpos=[29.5, 29.5, 0],
            srcdir=[0, 0, 1],
            issrcfrom0=1,
            isreflect=0,
            issavedet=0,
            tstart=0,
            tend=5e-9,
            tstep=5e-9,
        )["stat"]
        return Timed(1e3 * tally["runtime"] / photons, tally["energyabs"] / tally["energytot"])

    return Work(step)


JOBS = [
    Job(
        "layers",
        "a million photons in three layers, with profiles",
        {
            SUREFOOT: partial(trace, LAYERS, 1e6, "plain"),
            "scalar loop": partial(trace, LAYERS, 1.5e5, "scalar"),
        },
        expected=lambda _: 0.6417,  # By tests/doubling.py.
        absolute_tolerance=TOLERANCE,
        needs=("numpy",),
    ),
    Job(
        "sphere",
        "a million photons in a sphere of 1280 triangles, with fluence",
        {
            SUREFOOT: partial(trace, HERE / "sphere.toml", 1.5e5, "fluence"),
            "PyTissueOptics": sphere_in_pytissueoptics,
        },
        expected=lambda _: 0.718,  # Both programs find it.
        absolute_tolerance=TOLERANCE,
        needs=("numpy", "pytissueoptics", "pyopencl"),
    ),
    Job(
        "cube",
        "a million photons in MCX's cube60, with fluence",
        {SUREFOOT: partial(trace, HERE / "cube.toml", 3e8, "fluence"), "MCX-CL": cube_in_mcxcl},
        expected=lambda _: 0.177,  # MCX's figure.
        absolute_tolerance=TOLERANCE,
        needs=("numpy", "pmcxcl"),
        optional=True,  # It is sized for a GPU.
    ),
]
