"""Frames of 4.5 megapixels into 1000 bins.

Both sides start from a PONI file and from frames in ordinary memory, and end with intensities and
Poisson errors in ordinary memory. Set-up is the time to the first pattern.
"""

import logging
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from harness.job import SUREFOOT, Job, NotOnOpenCL, Setting, Timed, Work, lazy

np, pyfai = lazy("numpy"), lazy("pyFAI")

PONI = """poni_version: 2.1
Detector: Eiger2_4M
Detector_config: {"orientation": 3}
Distance: 0.15
Poni1: 0.0790
Poni2: 0.0741
Rot1: 0.02
Rot2: -0.015
Rot3: 0
Wavelength: 1e-10
"""
POINTS = 1000
CASES = {"bbox": ("bbox", 0), "no": ("no", 0), "full": ("full", 0), "cake": ("bbox", 360)}


def make_input(setting: Setting) -> tuple[Path, Any]:
    """The PONI file, and four frames of noisy rings, so that no cache holds the next one."""
    logging.disable(logging.WARNING)
    poni = setting.scratch / "setup.poni"
    poni.write_text(PONI)
    detector = pyfai.load(str(poni)).detector
    rows, columns = np.ogrid[: detector.shape[0], : detector.shape[1]]
    rings = 60 + 900 * np.sin(np.hypot(rows - 1023.0, columns - 948.0) / 40) ** 20
    frame = np.random.default_rng(1).poisson(rings).astype(np.int32)
    frames = np.stack([frame + offset for offset in range(4)])
    frames[:, detector.mask != 0] = -1
    return poni, frames


def frames_in_a_step(setting: Setting) -> int:
    return setting.scaled(200 if setting.on_driver else 20)


def start_pyfai(poni: Path, case: str, opencl: bool) -> Callable[[Any], Any]:
    split, sectors = CASES[case]
    method = (split, "csr", "opencl", (0, 0)) if opencl else (split, "csr", "cython")
    options = {"unit": "q_nm^-1", "method": method, "error_model": "poisson"}
    integrator = pyfai.load(str(poni))

    def integrate(frame: Any) -> Any:
        if sectors:
            result = integrator.integrate2d(frame, POINTS, sectors, **options)
        else:
            result = integrator.integrate1d(frame, POINTS, **options)
        if result.method.impl_lower != method[2]:
            raise NotOnOpenCL
        return result

    return integrate


def intensities(result: Any) -> Any:
    return np.where(result.count > 0, result.intensity, 0).ravel()


def in_pyfai(case: str, set_up: bool, setting: Setting) -> Work:
    poni, frames = make_input(setting)

    def first_pattern() -> Timed:
        start = time.perf_counter()
        result = start_pyfai(poni, case, setting.on_driver)(frames[0])
        return Timed(time.perf_counter() - start, intensities(result))

    if set_up:
        return Work(first_pattern)
    integrate = start_pyfai(poni, case, setting.on_driver)
    first = intensities(integrate(frames[0]))

    def later_frames() -> Any:
        for index in range(frames_in_a_step(setting)):
            integrate(frames[index % len(frames)])
        return first

    return Work(later_frames, units=frames_in_a_step(setting))


def in_surefoot(case: str, set_up: bool, setting: Setting) -> Work:
    poni, frames = make_input(setting)
    stack = setting.scratch / "frames.npy"
    np.save(stack, frames)
    split, sectors = CASES[case]
    repeats = 1 if set_up else frames_in_a_step(setting)
    words = [setting.program("surefoot-bench-diffraction"), poni, stack, split, POINTS, sectors]

    def step() -> Timed:
        output = subprocess.check_output([str(word) for word in (*words, repeats)])
        numbers = np.array(output.split(), dtype=float)
        return Timed(numbers[0 if set_up else 1], numbers[2:])

    return Work(step)


def expected(case: str, setting: Setting) -> Any:
    poni, frames = make_input(setting)
    return intensities(start_pyfai(poni, case, opencl=False)(frames[0]))


def job(case: str, set_up: bool) -> Job:
    return Job(
        f"{case}-set-up" if set_up else case,
        "the time to the first pattern" if set_up else "each later frame",
        {SUREFOOT: partial(in_surefoot, case, set_up), "pyFAI": partial(in_pyfai, case, set_up)},
        expected=partial(expected, case),
        relative_tolerance=1e-4,
        absolute_tolerance=1e-4,
        outliers=0.01,  # Without splitting, rounding decides the bin of a few pixels.
        needs=("pyFAI", "pyopencl"),
    )


JOBS = [job(case, set_up) for set_up in (False, True) for case in CASES]
