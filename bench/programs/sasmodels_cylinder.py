"""Scattering from polydisperse cylinders. The reference is always in double precision."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

from harness.job import OPENCL, Job, NotOnOpenCL, Setting, Side, Work, lazy

np = lazy("numpy")

Problem = Callable[[Setting], tuple[list[Any], dict[str, float]]]  # Gives q and the parameters.


def sizes(setting: Setting) -> tuple[list[Any], dict[str, float]]:
    q = np.logspace(-3, -0.3, setting.scaled(200))
    return [q], {"radius_pd": 0.1, "radius_pd_n": 35, "length_pd": 0.1, "length_pd_n": 35}


def angles(setting: Setting) -> tuple[list[Any], dict[str, float]]:
    axis = np.linspace(-0.3, 0.3, max(2, round(128 * setting.scale**0.5)))
    grid = [each.ravel() for each in np.meshgrid(axis, axis)]
    return grid, {"theta_pd": 10.0, "theta_pd_n": 15, "phi_pd": 10, "phi_pd_n": 15}


def cylinder(problem: Problem, platform: str, precision: str, setting: Setting) -> Work:
    os.environ["SAS_OPENCL"] = "0:0"  # Or it prompts for a device.
    q_vectors, parameters = problem(setting)
    model = lazy("sasmodels.core").load_model("cylinder", dtype=precision, platform=platform)
    if platform == "ocl" and type(model).__name__ != "GpuModel":
        raise NotOnOpenCL
    kernel = model.make_kernel(q_vectors)
    return Work(partial(lazy("sasmodels.direct_model").call_kernel, kernel, parameters))


def job(name: str, title: str, problem: Problem, precision: str) -> Job:
    own = partial(cylinder, problem, "dll", "double")
    sides: dict[str, Side] = {OPENCL: partial(cylinder, problem, "ocl", precision)}
    if precision == "double":
        sides["own code"] = own
    return Job(
        name,
        f"sasmodels cylinder, {title}",
        sides,
        expected=lambda setting: own(setting).step(),
        relative_tolerance=1e-10 if precision == "double" else 1e-3,
        needs=("sasmodels", "pyopencl"),
    )


JOBS = [
    job("sasmodels-1d", "200 q × 35 × 35 sizes", sizes, "double"),
    job("sasmodels-2d", "128 × 128 q × 15 × 15 angles", angles, "double"),
    job("sasmodels-1d-float", "200 q × 35 × 35 sizes, float", sizes, "single"),
    job("sasmodels-2d-float", "128 × 128 q × 15 × 15 angles, float", angles, "single"),
]
