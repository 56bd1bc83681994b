"""MCX-CL's benchmark cube60, of which 17.7% of the light is known to be absorbed."""

from functools import partial
from typing import Any

from harness.job import OPENCL, Job, Setting, Work, lazy

np, pmcxcl = lazy("numpy"), lazy("pmcxcl")

ABSORPTION = 0.005  # In 1/mm.
DURATION = 5e-9


def cube(photons: int, setting: Setting) -> Work:
    def step() -> Any:
        result = pmcxcl.run(
            nphoton=setting.scaled(photons, least=20_000),
            vol=np.ones((60, 60, 60), "uint8"),
            prop=[[0, 0, 1, 1], [ABSORPTION, 1, 0.01, 1.37]],
            srcpos=[29, 29, 0],
            srcdir=[0, 0, 1],
            issrcfrom0=1,
            isreflect=0,
            issavedet=0,
            tstart=0,
            tend=DURATION,
            tstep=DURATION,
            seed=1,
        )
        tally = result["stat"]["energyabs"] / result["stat"]["energytot"]
        return [tally, result["flux"].sum(dtype=float) * DURATION * ABSORPTION]

    return Work(step)


def job(name: str, photons: int, optional: bool) -> Job:
    return Job(
        name,
        f"MCX-CL, cube60 with {photons:,} photons",
        {OPENCL: partial(cube, photons)},
        expected=lambda _: [0.177, 0.177],
        absolute_tolerance=0.008,
        needs=("pmcxcl", "numpy"),
        optional=optional,
    )


JOBS = [job("mcxcl", 100_000, optional=False), job("mcxcl-large", 50_000_000, optional=True)]
