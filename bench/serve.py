"""Runs one job of a real program, and checks the result against the program's own CPU path.

It answers in the lines that bench/session.py reads: the platform once it is ready, the mean
seconds for each count of runs on stdin, and at the end of stdin the sum of the last result.
"""

import argparse
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyfai_jobs
import sasmodels_jobs
import tissue_jobs
from job import Job, load

JOBS: dict[str, Callable[[float], Job]] = {
    "sasmodels-1d": sasmodels_jobs.cylinder_1d,
    "sasmodels-2d": sasmodels_jobs.cylinder_2d,
    "sasmodels-1d-float": lambda scale: sasmodels_jobs.cylinder_1d(scale, "single"),
    "sasmodels-2d-float": lambda scale: sasmodels_jobs.cylinder_2d(scale, "single"),
    "pyfai-1d": pyfai_jobs.integrate_1d,
    "pyfai-2d": pyfai_jobs.integrate_2d,
    "tissue-layers": tissue_jobs.three_layers,
    "tissue-sphere": tissue_jobs.mesh_sphere,
}

# Without these, the programs prompt for a device.
SETTINGS = {"SAS_OPENCL": "0:0", "PTO_CI_MODE": "1", "MPLBACKEND": "Agg"}


def answer(value: object) -> None:
    print(f"=\t{value}", flush=True)


def expected_result(job: Job, kept: Path | None) -> Any:
    numpy = load("numpy")
    if kept is not None and kept.exists():
        return numpy.load(kept)
    result = job.own()()
    if kept is not None:
        numpy.save(kept, result)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--own", action="store_true", help="time the program's own CPU path")
    parser.add_argument("job", choices=JOBS)
    parser.add_argument("scale", type=float, help="times the work")
    parser.add_argument("--expected", type=Path, help="a .npy that keeps the own path's result")
    options = parser.parse_args()
    os.environ.update(SETTINGS)

    job = JOBS[options.job](options.scale)
    run = job.own() if options.own else job.opencl()
    result = run()
    answer("none" if options.own else load("pyopencl").get_platforms()[0].name)
    for line in sys.stdin:
        start = time.perf_counter()
        for _ in range(int(line)):
            result = run()
        answer((time.perf_counter() - start) / int(line))
    if not options.own:
        load("numpy").testing.assert_allclose(
            result,
            expected_result(job, options.expected),
            rtol=job.relative_tolerance,
            atol=job.absolute_tolerance,
            equal_nan=False,
        )
    elif options.expected is not None:
        load("numpy").save(options.expected, result)
    answer(result.sum(dtype=float))


if __name__ == "__main__":
    main()
