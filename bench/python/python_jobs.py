"""Each side is called from Python, with frames in NumPy's arrays, and ends with NumPy's arrays."""

import importlib
import itertools
import logging
import os
import resource
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from harness.job import SUREFOOT, Job, Setting, Timed, Work, lazy, require

np, pyfai = lazy("numpy"), lazy("pyFAI")

sys.path.append(str(Path(__file__).parents[2] / "science/diffraction/bench"))
frame_jobs = importlib.import_module("diffraction_jobs")

SAXS_PONI = """Detector: Pilatus1M
Distance: 2
Poni1: 0.0512
Poni2: 0.0604
Rot1: 0
Rot2: 0
Rot3: 0
Wavelength: 1e-10
"""
POINTS = 500
RADII = [58.0, 59.0, 60.0, 61.0, 62.0, 61.5, 60.5, 59.5]
SPREAD = {"radius_pd_n": 35, "radius_pd_nsigma": 3}
START = {"scale": 0.8, "radius": 55.0, "radius_pd": 0.12, "background": 1.5}


def ours(name: str, setting: Setting) -> Any:
    sys.path.insert(0, str(setting.build / "python"))
    return importlib.import_module(f"surefoot.{name}")


def frames_in_surefoot(case: str, setting: Setting) -> Work:
    poni, frames = frame_jobs.make_input(setting)
    split, sectors = frame_jobs.CASES[case]
    make = ours("diffraction", setting).Integrator
    integrate = make(poni, frame_jobs.POINTS, sectors or None, split=split)
    first = integrate(frames[0]).intensity.ravel()
    count = frame_jobs.frames_in_a_step(setting)

    def step() -> Any:
        for index in range(count):
            integrate(frames[index % len(frames)])
        return first

    return Work(step, units=count)


def frame_job(name: str, case: str) -> Job:
    model = frame_jobs.job(case, set_up=False)
    sides = {SUREFOOT: partial(frames_in_surefoot, case), "pyFAI": model.sides["pyFAI"]}
    title = f"4.5 megapixels, as in the subject diffraction's {case}"
    return Job(**vars(model) | {"name": name, "title": title, "sides": sides})


def small_frame(setting: Setting) -> tuple[Path, Any]:
    """So small that its time is all overhead."""
    poni = setting.scratch / "small.poni"
    poni.write_text(SAXS_PONI.replace("Detector: Pilatus1M", "PixelSize1: 1e-4\nPixelSize2: 1e-4"))
    return poni, np.full((16, 16), 7, np.int32)


def call_in_python(setting: Setting) -> Work:
    poni, frame = small_frame(setting)
    integrate = ours("diffraction", setting).Integrator(poni, 10)
    count = setting.scaled(2000)

    def step() -> Any:
        for _ in range(count):
            pattern = integrate(frame)
        return pattern.intensity

    return Work(step, units=count)


def call_in_cpp(setting: Setting) -> Work:
    poni, frame = small_frame(setting)
    np.save(setting.scratch / "small.npy", frame)
    words = [setting.program("surefoot-bench-diffraction"), poni, setting.scratch / "small.npy"]
    command = [str(word) for word in (*words, "bbox", 10, 0, setting.scaled(2000))]

    def step() -> Timed:
        numbers = np.array(subprocess.check_output(command).split(), dtype=float)
        return Timed(numbers[1], numbers[2:])

    return Work(step)


def call_job(name: str, title: str, side: Callable[[Setting], Work]) -> Job:
    return Job(
        name,
        title,
        {SUREFOOT: side},
        expected=lambda _: np.full(10, 7),
        relative_tolerance=0.01,  # The solid angle.
        needs=("numpy",),
        unit="µs",
        in_mean=False,
    )


def sphere_in_sasmodels(q: Any) -> Callable[[dict[str, float]], Any]:
    os.environ["SAS_OPENCL"] = "none"
    kernel = lazy("sasmodels.core").load_model("sphere", "double", "dll").make_kernel([q])
    call_kernel = lazy("sasmodels.direct_model").call_kernel
    return lambda values: call_kernel(kernel, values | SPREAD, cutoff=0)


def true_radii(setting: Setting) -> Any:
    return np.resize(RADII, setting.scaled(1000, least=10))


def make_series(setting: Setting) -> tuple[Path, Callable[[], Iterator[Any]]]:
    """Noisy frames of spheres, of which a few take turns: all of them would not fit in memory."""
    logging.disable(logging.WARNING)
    poni = setting.scratch / "saxs.poni"
    poni.write_text(SAXS_PONI)
    geometry = pyfai.load(str(poni))
    q = geometry.center_array(unit="q_A^-1")
    grid = np.linspace(q.min(), q.max(), 4000)
    sphere = sphere_in_sasmodels(grid)
    random = np.random.default_rng(1)
    frames = []
    for radius in RADII:
        curve = sphere({"scale": 1, "radius": radius, "radius_pd": 0.1, "background": 2})
        counts = random.poisson(np.interp(q, grid, curve) * geometry.solidAngleArray())
        frames.append(np.where(geometry.detector.mask, -1, counts).astype(np.int32))
    return poni, lambda: itertools.islice(itertools.cycle(frames), len(true_radii(setting)))


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def series_in_surefoot(setting: Setting) -> Work:
    poni, series = make_series(setting)
    diffraction, scattering = ours("diffraction", setting), ours("scattering", setting)

    def step() -> Any:
        peaks = []

        def watched() -> Iterator[Any]:
            for frame in series():
                peaks.append(peak_megabytes())
                yield frame

        patterns = diffraction.Integrator(poni, POINTS).series(watched(), progress=False)
        table = scattering.fit_series(
            "sphere", patterns, free=list(START), progress=False, **START, **SPREAD
        )
        growth = peaks[-1] - peaks[len(peaks) // 10]
        require(growth < 5, f"memory grew by {growth:.0f} MB after the first tenth of the frames")
        return table.values["radius"]

    return Work(step)


def series_in_originals(setting: Setting) -> Work:
    """As ours, each fit starts from the last result."""
    poni, series = make_series(setting)
    options = {"unit": "q_A^-1", "method": ("bbox", "csr", "cython"), "error_model": "poisson"}

    def residuals(values: Any, sphere: Any, pattern: Any) -> Any:
        return (sphere(dict(zip(START, values, strict=True))) - pattern.intensity) / pattern.sigma

    def step() -> Any:
        integrator, sphere = pyfai.load(str(poni)), None
        values, radii = list(START.values()), []
        for frame in series():
            pattern = integrator.integrate1d(frame, POINTS, **options)
            sphere = sphere or sphere_in_sasmodels(pattern.radial)
            solve = lazy("scipy.optimize").least_squares
            values = solve(residuals, values, method="lm", args=(sphere, pattern)).x
            radii.append(values[1])
        return np.array(radii)

    return Work(step)


JOBS = [
    frame_job("frame", "bbox"),
    frame_job("cake", "cake"),
    Job(
        "series",
        "1,000 frames of a megapixel, each integrated and fitted with 4 parameters",
        {SUREFOOT: series_in_surefoot, "pyFAI": series_in_originals},
        expected=true_radii,
        relative_tolerance=0.005,
        needs=("pyFAI", "sasmodels"),
        once=True,
    ),
    call_job("call", "a frame of 256 pixels, from Python", call_in_python),
    call_job("call-in-c++", "the same frame from C++", call_in_cpp),
]
