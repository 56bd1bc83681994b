"""The patterns of surefoot integrate, against pyFAI's."""

import io
import os
from pathlib import Path

import numpy as np
import pytest
import reference
from integration import (
    frames,
)

SUBSET = Path(__file__).parent / "data/reference"
MORE = (named := os.environ.get("SUREFOOT_TEST_REFERENCE")) and Path(named, "diffraction")


@pytest.mark.parametrize("device", ["cpu", "pocl"])
@pytest.mark.parametrize("folder", [SUBSET, MORE], ids=["some", "all"])
def test_results_are_pyfais(machine, integrate, folder, device):
    if not folder:
        pytest.skip("SUREFOOT_TEST_REFERENCE names no folder of reference values")
    cases = reference.cases(folder)
    if device == "pocl":
        machine.add_pocl()
        cases = cases[5:6] if folder == SUBSET else cases
    names = sorted(path.name for path in folder.glob("frame.*"))
    for number, case in enumerate(cases):
        words = reference.arguments(case, folder, names[number % len(names)])
        result = integrate(*words, "--device", device, SUREFOOT_FALLBACK=0)
        assert result.stderr == ""
        assert reference.worst_error(case, result.stdout) < reference.tolerance(case), case["id"]


def test_the_number_of_threads_changes_no_bit(integrate):
    np.save("frame.npy", frames(1, shape=(700, 300))[0])
    texts = [integrate("frame.npy", SUREFOOT_THREADS=threads).stdout for threads in (1, 5)]
    assert texts[0] == texts[1]
    assert np.loadtxt(io.StringIO(texts[0])).shape == (1000, 3 + texts[0].count(" corr"))
