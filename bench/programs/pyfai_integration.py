"""Azimuthal integration of a frame of powder rings, with a sparse matrix in CSR form."""

from functools import partial
from typing import Any

from harness.job import OPENCL, Job, NotOnOpenCL, Setting, Work, lazy

np = lazy("numpy")

PIXEL_METRES = 75e-6


def integration(bins: tuple[int, ...], implementation: str, setting: Setting) -> Work:
    side = round(2048 * setting.scale**0.5)
    centre = (0.45 * side, 0.52 * side)
    rows, columns = np.ogrid[:side, :side]
    radius = np.hypot(rows - centre[0], columns - centre[1]) / side
    mean = 100 + 900 * np.cos(40 * radius) ** 2
    frame = (mean + np.random.default_rng(1).uniform(-50, 50, mean.shape)).astype("int32")
    detector = lazy("pyFAI.detectors").Detector(PIXEL_METRES, PIXEL_METRES, max_shape=(side, side))
    integrator = lazy("pyFAI.integrator.azimuthal").AzimuthalIntegrator(
        dist=side * PIXEL_METRES,
        poni1=centre[0] * PIXEL_METRES,
        poni2=centre[1] * PIXEL_METRES,
        detector=detector,
        wavelength=1e-10,
    )
    integrate = integrator.integrate1d if len(bins) == 1 else integrator.integrate2d

    def step() -> Any:
        result = integrate(frame, *bins, unit="2th_deg", method=("bbox", "csr", implementation))
        if result.method.impl_lower != implementation:
            raise NotOnOpenCL
        return result.intensity

    return Work(step)


def job(name: str, *bins: int) -> Job:
    own = partial(integration, bins, "cython")
    return Job(
        name,
        f"pyFAI, 4 megapixels to {' × '.join(map(str, bins))} bins",
        {OPENCL: partial(integration, bins, "opencl"), "own code": own},
        expected=lambda setting: own(setting).step(),
        relative_tolerance=1e-5,
        needs=("pyFAI", "pyopencl"),
    )


JOBS = [job("pyfai-1d", 1000), job("pyfai-2d", 1000, 360)]
