"""run_victim.py JOB SCRATCH REFERENCE: runs one of victims.py, and prints whether it is right.

The first run writes REFERENCE. Later ones are compared with that.
"""

import sys
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).parents[1]))

import victims
from harness.job import OPENCL, Setting, lazy

np = lazy("numpy")

# What lies beyond rounding, as a share of an array's largest magnitude, by the size of a number.
BEYOND_ROUNDING = {4: 1e-4, 8: 1e-10}


def differs(found: Any, right: Any) -> bool:
    limit = BEYOND_ROUNDING[right.itemsize] * np.nanmax(np.abs(right))
    return not np.allclose(found, right, rtol=0, atol=limit, equal_nan=True)


def main(name: str, scratch: Path, reference: Path) -> None:
    job = next(each for each in victims.JOBS if each.name == name)
    results = job.sides[OPENCL](Setting(1, Path(), True, scratch)).step()
    if not reference.exists():
        np.savez(reference, *results)
    pairs = zip(results, np.load(reference).values(), strict=True)
    print("wrong" if any(differs(*pair) for pair in pairs) else "right")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
