"""Azimuthal integration of a frame of powder rings, with a sparse matrix in CSR form."""

from collections.abc import Callable
from typing import Any

from job import Job, NotOnOpenCL, load

PIXEL_METRES = 75e-6


def _integration(scale: float, function: str, bins: tuple[int, ...]) -> Job:
    numpy = load("numpy")
    side = round(2048 * scale**0.5)
    centre = (0.45 * side, 0.52 * side)
    rows, columns = numpy.ogrid[:side, :side]
    radius = numpy.hypot(rows - centre[0], columns - centre[1]) / side
    mean = 100 + 900 * numpy.cos(40 * radius) ** 2
    frame = (mean + numpy.random.default_rng(1).uniform(-50, 50, mean.shape)).astype("int32")

    def on(implementation: str) -> Callable[[], Any]:
        detector = load("pyFAI.detectors").Detector(
            PIXEL_METRES, PIXEL_METRES, max_shape=(side, side)
        )
        integrator = load("pyFAI.integrator.azimuthal").AzimuthalIntegrator(
            dist=side * PIXEL_METRES,
            poni1=centre[0] * PIXEL_METRES,
            poni2=centre[1] * PIXEL_METRES,
            detector=detector,
            wavelength=1e-10,
        )

        def run() -> Any:
            method = ("bbox", "csr", implementation)
            result = getattr(integrator, function)(frame, *bins, unit="2th_deg", method=method)
            if result.method.impl_lower != implementation:
                raise NotOnOpenCL
            return result.intensity

        return run

    return Job(lambda: on("opencl"), lambda: on("cython"), relative_tolerance=1e-5)


def integrate_1d(scale: float) -> Job:
    return _integration(scale, "integrate1d", (1000,))


def integrate_2d(scale: float) -> Job:
    return _integration(scale, "integrate2d", (1000, 360))
