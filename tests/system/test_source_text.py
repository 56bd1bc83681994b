"""Source means the same on the engine as on the real driver that it takes over from."""

import sys
from pathlib import Path

import pytest

CLIENT = Path(__file__).parent / "clients/source_text.py"
DRIVERS = {"portable": "libpocl.so.2", "llvmpipe": "libRusticlOpenCL.so.1"}


def run_on(machine, device, name):
    if device in DRIVERS:
        machine.register(device, DRIVERS[device])
    flags = ["--device", device]
    result = machine.run(sys.executable, CLIENT, name, flags=flags, RUSTICL_ENABLE="llvmpipe")
    assert result.returncode == 0, result.stderr
    return result


@pytest.mark.parametrize("device", DRIVERS)
def test_the_engine_takes_the_drivers_branches(machine, device):
    moved = run_on(machine, device, "branches")
    assert "Surefoot CPU" in moved.stderr
    assert moved.stdout != run_on(machine, "cpu", "branches").stdout


def test_constants_stay_single_after_a_device_without_doubles(machine):
    assert "Surefoot CPU" in run_on(machine, "llvmpipe", "constants").stderr


@pytest.mark.parametrize("device", DRIVERS)
def test_asking_for_macros_leaves_no_trace(machine, device):
    run_on(machine, device, "traces")


@pytest.mark.parametrize("device", ["cpu", "portable"])
def test_builds_work_in_a_deleted_directory(machine, device):
    run_on(machine, device, "deleted_directory")
