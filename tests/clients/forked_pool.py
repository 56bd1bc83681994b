"""forked_pool.py FILE JOB SCALE imports the programs, forks a pool, and runs the job in each process."""

import json
import multiprocessing
import sys
import tempfile
from pathlib import Path

import pyopencl
from harness.job import OPENCL, Setting
from harness.subject import jobs_in_file

file, name, scale = Path(sys.argv[1]), sys.argv[2], float(sys.argv[3])
# Each of these makes a context or lists the devices as it is imported.
__import__(
    {"sasmodels": "sasmodels.kernelcl", "pyfai": "pyFAI.opencl", "tissue": "pytissueoptics"}[
        name.split("-")[0]
    ]
)


def total(_):
    with tempfile.TemporaryDirectory() as scratch:
        setting = Setting(scale, build=Path(), on_driver=False, scratch=Path(scratch))
        return float(jobs_in_file(file)[name].sides[OPENCL](setting).step().sum(dtype=float))


with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=1) as pool:
    children = pool.map(total, range(2), chunksize=1)
platform = pyopencl.get_platforms()[0].name
print(json.dumps({"platform": platform, "children": children, "parent": total(None)}))
