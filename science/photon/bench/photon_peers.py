"""Runs a peer as surefoot-bench-photon runs Surefoot, and prints the same two numbers last.

photon_peers.py pytissueoptics|mcxcl PHOTONS
"""

import importlib
import os
import sys
import time
from typing import Any


def pytissueoptics(photons: int) -> tuple[float, float]:
    """sphere.toml, on the first OpenCL device. The first run fills its caches and is not timed."""
    pto: Any = importlib.import_module("pytissueoptics")
    material = pto.ScatteringMaterial(mu_a=1, mu_s=30, g=0.8, n=1.4)
    scene = pto.ScatteringScene([pto.Sphere(radius=1, order=3, material=material)])
    for count in (200, photons):
        source = pto.PencilPointSource(pto.Vector(0.01, 0.02, -2), pto.Vector(0, 0, 1), N=count)
        if not source._useHardwareAcceleration:
            sys.exit("PyTissueOptics is not using OpenCL")
        logger = pto.EnergyLogger(scene, views=[])
        started = time.perf_counter()
        source.propagate(scene, logger=logger, showProgress=False)
        seconds = time.perf_counter() - started
    deposits = logger.getRawDataPoints(pto.scene.logger.InteractionKey("sphere"))
    return photons / seconds, float(deposits[:, 0].astype("float64").sum()) / photons


def mcxcl(photons: int) -> tuple[float, float]:
    """cube.toml, by MCX-CL's own clock, which times its kernel alone."""
    pmcxcl: Any = importlib.import_module("pmcxcl")
    numpy: Any = importlib.import_module("numpy")
    gpus = [device for device in pmcxcl.gpuinfo() if "cpu" not in device["name"].lower()]
    if not gpus:
        sys.exit("MCX-CL finds no GPU")
    statistics = pmcxcl.run(
        nphoton=photons,
        vol=numpy.ones([60, 60, 60], dtype="uint8"),
        prop=[[0, 0, 1, 1], [0.005, 1, 0.01, 1.37]],
        srcpos=[29.5, 29.5, 0],
        srcdir=[0, 0, 1],
        issrcfrom0=1,
        isreflect=0,
        issavedet=0,
        tstart=0,
        tend=5e-9,
        tstep=5e-9,
        gpuid=gpus[0]["id"],
    )["stat"]
    return photons / statistics["runtime"] * 1000, statistics["energyabs"] / statistics["energytot"]


if __name__ == "__main__":
    peer = {"pytissueoptics": pytissueoptics, "mcxcl": mcxcl}[sys.argv[1]]
    rate, absorbed = peer(int(float(sys.argv[2])))
    # The peers' own output may be flushed later, so this line is marked.
    print(f"\nresult {rate:.0f} {absorbed:.6f}", flush=True)
    os._exit(0)  # With PyTissueOptics on PoCL, Python can crash while it shuts down.
