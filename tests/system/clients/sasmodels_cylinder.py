"""Prints, as JSON, sasmodels' polydisperse cylinder as OpenCL and as its own C code compute it."""

import json

import numpy as np
from sasmodels import kernelcl
from sasmodels.core import load_model
from sasmodels.direct_model import call_kernel

Q = np.logspace(-3, -0.5, 50)
PARAMETERS = {
    "radius": 20,
    "radius_pd": 0.2,
    "radius_pd_n": 15,
    "length": 400,
    "length_pd": 0.1,
    "length_pd_n": 15,
}


def compute(platform, precision):
    model = load_model("cylinder", dtype=precision, platform=platform)
    intensity = call_kernel(model.make_kernel([Q]), PARAMETERS)
    return {"model": type(model).__name__, "intensity": intensity.tolist()}


results = {
    "c": compute("dll", "double"),
    "double": compute("ocl", "double"),
    "single": compute("ocl", "single"),
}
results["platform"] = kernelcl.environment().context[np.dtype("d")].devices[0].platform.name
print(json.dumps(results))
