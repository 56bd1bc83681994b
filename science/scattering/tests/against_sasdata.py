"""Compares `surefoot sas data` with sasdata, on every 1D and 2D example file that comes with it.

Usage: against_sasdata.py PROGRAM. `./dev agreement` runs it.
"""

import json
import logging
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import sasdata
from sasdata.dataloader.loader import Loader

FOLDERS = ("1d_data", "2d_data", "magnetic_data")
CURVE = {"q": "x", "I": "y", "dI": "dy", "dq": "dx", "slit_length": "dxl", "slit_width": "dxw"}
MAP = {
    "qx": "qx_data",
    "qy": "qy_data",
    "I": "data",
    "dI": "err_data",
    "dq": "dqx_data",
    "dq_across": "dqy_data",
}
# sasdata makes up the root of I as these files' dI. The first two have none, and the rest their own.
MADE_UP_ERRORS = ("SILIC010", "exp18", "S50_I", "S50_unpol")


def differences(ours, theirs):
    """sasdata sorts a curve, and keeps the empty and masked points that we leave out."""
    names = MAP if "qx" in ours else CURVE
    expected = {key: getattr(theirs, name, None) for key, name in names.items()}
    expected = {key: np.ravel(values) for key, values in expected.items() if np.any(values)}
    found = {key: np.array(ours[key]) for key in names if key in ours}
    kept = np.ones(len(expected["I"]), bool)
    if "dI" in expected and "dI" in found:
        kept &= (expected["I"] != 0) | (expected["dI"] != 0)
    if "q" in found:
        order = np.lexsort((found["I"], found["q"]))
        found = {key: values[order[found["q"][order] > 0]] for key, values in found.items()}
    elif theirs.mask is not None:
        kept &= np.ravel(theirs.mask)
    if kept.sum() != len(found["I"]):
        return {"the number of points"}
    return (expected.keys() ^ found.keys()) | {
        key
        for key in found.keys() & expected.keys()
        if not np.allclose(found[key], expected[key][kept], rtol=1e-6, atol=1e-12)
    }


def compare(program, path):
    """What differs in any of the file's data sets, and why any is refused."""
    sets = Loader().load(str(path))
    wrong, refusals = set(), []
    for number, theirs in enumerate(sets, 1):
        if path.suffix == ".pdh":
            theirs.x = theirs.x / 10  # The files say 1/nm, and sasdata only changes the label.
        command = [program, "data", path.name, "--json"]
        command += ["--data-set", str(number)] if len(sets) > 1 else []
        result = subprocess.run(
            command, cwd=path.parent, capture_output=True, text=True, check=False
        )
        if result.returncode == 2:
            refusals.append(result.stderr.strip())
        else:
            wrong |= differences(json.loads(result.stdout), theirs)
    if path.name.startswith(MADE_UP_ERRORS):
        wrong.discard("dI")
    for refusal in refusals:
        print(refusal)
    if wrong:
        print(f"{path.name} differs in {', '.join(sorted(wrong))}")
    return "different" if wrong else "refused" if len(refusals) == len(sets) else "read"


def main():
    logging.disable(logging.CRITICAL)
    program = Path(sys.argv[1]).resolve()
    examples = Path(sasdata.__file__).parent / "example_data"
    paths = sorted(path for folder in FOLDERS for path in (examples / folder).iterdir())
    counts = Counter(compare(program, path) for path in paths)
    print(", ".join(f"{count} {outcome}" for outcome, count in counts.items()))
    return int(counts["different"] > 0 or counts["read"] < 0.9 * len(paths))


if __name__ == "__main__":
    sys.exit(main())
