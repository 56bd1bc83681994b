"""Scattering from polydisperse cylinders. The reference is always in double precision."""

from collections.abc import Callable
from typing import Any

from job import Job, NotOnOpenCL, load

TOLERANCES = {"double": 1e-10, "single": 1e-3}


def _cylinder(q_vectors: list[Any], parameters: dict[str, float], precision: str) -> Job:
    def on(platform: str, dtype: str) -> Callable[[], Any]:
        model = load("sasmodels.core").load_model("cylinder", dtype=dtype, platform=platform)
        if platform == "ocl" and type(model).__name__ != "GpuModel":
            raise NotOnOpenCL
        kernel = model.make_kernel(q_vectors)
        call_kernel = load("sasmodels.direct_model").call_kernel
        return lambda: call_kernel(kernel, parameters)

    return Job(lambda: on("ocl", precision), lambda: on("dll", "double"), TOLERANCES[precision])


def cylinder_1d(scale: float, precision: str = "double") -> Job:
    q = load("numpy").logspace(-3, -0.3, round(200 * scale))
    sizes = {"radius_pd": 0.1, "radius_pd_n": 35, "length_pd": 0.1, "length_pd_n": 35}
    return _cylinder([q], sizes, precision)


def cylinder_2d(scale: float, precision: str = "double") -> Job:
    numpy = load("numpy")
    axis = numpy.linspace(-0.3, 0.3, round(128 * scale**0.5))
    grid = [each.ravel() for each in numpy.meshgrid(axis, axis)]
    angles = {"theta_pd": 10.0, "theta_pd_n": 15, "phi_pd": 10, "phi_pd_n": 15}
    return _cylinder(grid, angles, precision)
