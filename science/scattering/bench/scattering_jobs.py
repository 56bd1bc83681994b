"""A step is one whole evaluation, from parameters to intensities on the host."""

import copy
import dataclasses
import os
from collections.abc import Callable
from functools import partial
from typing import Any

from harness.helper import Helper
from harness.job import SUREFOOT, Job, NotOnOpenCL, Setting, Timed, Work, lazy, require

np, core = lazy("numpy"), lazy("sasmodels.core")

CUTOFF = 0.0
SECONDS_PER_STEP = 0.02  # Ours are timed in batches this long.


@dataclasses.dataclass(frozen=True)
class Problem:
    model: str
    precision: str
    columns: Callable[[Setting], list[Any]]
    settings: dict[str, float]


def curve(setting: Setting) -> list[Any]:
    return [np.geomspace(0.001, 0.5, setting.scaled(200, least=2))]


def detector(setting: Setting) -> list[Any]:
    axis = np.linspace(-0.2, 0.2, 2 * max(1, round(64 * setting.scale**0.5)))
    return [each.ravel() for each in np.meshgrid(axis, axis)]


def spread(width: float, count: int, *names: str) -> dict[str, float]:
    fields = {"_pd": width, "_pd_n": count, "_pd_nsigma": 3}
    return {name + ending: value for name in names for ending, value in fields.items()}


def evaluator(problem: Problem, setting: Setting, opencl: bool) -> Callable[[], Any]:
    os.environ["SAS_OPENCL"] = "0:0" if setting.on_driver else "none"
    dtype = "single" if problem.precision == "float" else "double"
    info = copy.copy(core.load_model_info(problem.model))
    info.source = list(info.source)
    if opencl and dtype == "double":
        # Its adaptive rules take 90 KB of constant memory, and NVIDIA's driver allows 64.
        lazy("sasmodels.generate").set_integration_size(info, 76)
    model = core.build_model(info, dtype=dtype, platform="ocl" if opencl else "dll")
    if opencl and type(model).__name__ != "GpuModel":
        raise NotOnOpenCL
    kernel = model.make_kernel(problem.columns(setting))
    call_kernel = lazy("sasmodels.direct_model").call_kernel
    return partial(call_kernel, kernel, problem.settings, cutoff=CUTOFF)


def in_sasmodels(problem: Problem, setting: Setting) -> Work:
    """With its fewer Gauss points on a driver it is only roughly right, so it has its own check."""
    evaluate = evaluator(problem, setting, setting.on_driver)

    def step() -> None:
        evaluate()

    def check() -> None:
        gap = abs(evaluate() / evaluator(problem, setting, opencl=False)() - 1).max()
        require(gap < 0.1, f"sasmodels differs from its own C by {gap:.1e}")

    return Work(step, check)


def in_surefoot(problem: Problem, setting: Setting) -> Work:
    columns = problem.columns(setting)
    points = setting.scratch / "points.txt"
    np.savetxt(points, np.transpose(columns), fmt="%.17g")
    words = [problem.model, problem.precision, CUTOFF, len(columns), points]
    settings = [f"{name}={value}" for name, value in problem.settings.items()]
    helper = Helper(setting.program("surefoot-bench-scattering"), *words, *settings)
    helper.read()  # Its device's name.
    intensities = np.array(helper.read().split(), dtype=float)
    count = 1 + int(SECONDS_PER_STEP / float(helper.ask(2)))
    return Work(lambda: Timed(float(helper.ask(count)), intensities))


def job(name: str, title: str, problem: Problem) -> Job:
    return Job(
        name,
        title,
        {SUREFOOT: partial(in_surefoot, problem), "sasmodels": partial(in_sasmodels, problem)},
        expected=lambda setting: evaluator(problem, setting, opencl=False)(),
        relative_tolerance=1e-3 if problem.precision == "float" else 1e-5,
        needs=("sasmodels", "pyopencl"),
        in_mean=False,
    )


SIZES = spread(0.1, 35, "radius", "length")
ANGLES = spread(10, 15, "theta", "phi")
RADII = spread(0.1, 35, "radius")
JOBS = [
    job("cylinder", "200 q × 35 × 35 sizes", Problem("cylinder", "double", curve, SIZES)),
    job("cylinder-float", "the same, in float", Problem("cylinder", "float", curve, SIZES)),
    job("cylinder-2d", "128² q × 15 × 15 angles", Problem("cylinder", "double", detector, ANGLES)),
    job("sphere", "200 q × 35 sizes", Problem("sphere", "double", curve, RADII)),
]
