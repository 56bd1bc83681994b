"""forked_pool.py JOB SCALE imports the programs, forks a pool, and runs the job in each process."""

import json
import multiprocessing
import sys

import pyopencl
from serve import JOBS

name, scale = sys.argv[1], float(sys.argv[2])
# Each of these makes a context or lists the devices as it is imported.
__import__(
    {"sasmodels": "sasmodels.kernelcl", "pyfai": "pyFAI.opencl", "tissue": "pytissueoptics"}[
        name.split("-")[0]
    ]
)


def total(_):
    return float(JOBS[name](scale).opencl()().sum(dtype=float))


with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=1) as pool:
    children = pool.map(total, range(2), chunksize=1)
platform = pyopencl.get_platforms()[0].name
print(json.dumps({"platform": platform, "children": children, "parent": total(None)}))
