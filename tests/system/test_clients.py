"""Real OpenCL programs, unchanged, under `surefoot run`."""

import json
import re
import sys
from pathlib import Path

import numpy as np
import pytest

CLIENTS = Path(__file__).parent / "clients"


def output_of(result):
    """A healthy run prints nothing on stderr."""
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


@pytest.mark.parametrize("platform", ["Surefoot CPU", "Surefoot (Portable Computing Language)"])
def test_clinfo_gets_every_answer_twice_in_a_row(machine, platform):
    flags = []
    if "Portable" in platform:
        machine.add_pocl()
        flags = ["--device", "portable"]
    first, second = (output_of(machine.run("clinfo", flags=flags)) for _ in range(2))
    assert first == second
    assert re.search(r"^Number of platforms +1$", first, re.MULTILINE)
    assert re.search(rf"Platform Name +{re.escape(platform)}$", first, re.MULTILINE)
    assert re.search(r"Preferred work group size multiple \(kernel\) +\d+$", first, re.MULTILINE)
    assert re.findall(r".*(?:error -\d|size mismatch).*", first) == []


def test_pyopencl_runs_from_source_and_then_from_its_cached_binaries(machine):
    first, second = (
        json.loads(output_of(machine.run(sys.executable, CLIENTS / "pyopencl_tour.py")))
        for _ in range(2)
    )
    assert first["platform"] == "Surefoot CPU"
    assert first["miss"] > 0
    assert second["miss"] == 0
    assert second["hit"] > first["hit"]


def test_sasmodels_matches_its_own_c_code_with_no_driver_installed(machine):
    script = CLIENTS / "sasmodels_cylinder.py"
    for _ in range(2):
        results = json.loads(output_of(machine.run(sys.executable, script, HOME=machine.root)))
        assert results["platform"] == "Surefoot CPU"
        assert results["c"]["model"] == "DllModel"
        for precision, tolerance in (("double", 1e-12), ("single", 5e-5)):
            assert results[precision]["model"] == "GpuModel"  # It falls back to C in silence.
            np.testing.assert_allclose(
                results[precision]["intensity"], results["c"]["intensity"], rtol=tolerance
            )


def test_the_error_callback_hears_of_a_lost_context_and_may_call_opencl(machine):
    machine.add_driver("card", "crash launch")
    result = machine.run(sys.executable, CLIENTS / "error_callback.py", flags=["--no-fallback"])
    assert result.returncode == 0, result.stderr
    message, user_data, status = result.stdout.splitlines()
    assert message.startswith("card failed while launching idle")
    assert "The context is lost" in message
    assert (user_data, status) == ("42", "-5")


@pytest.mark.parametrize(("habit", "outcome"), [("", "2047"), ("refuses-group 256", "-5")])
def test_a_driver_decides_on_more_local_memory_than_it_claims(machine, habit, outcome):
    machine.add_driver("card", "local-memory 4096", habit)
    result = machine.run(sys.executable, CLIENTS / "local_memory.py", 8192, 1 << 62)
    assert output_of(result).split() == [outcome, outcome, "-5", "-5"]
