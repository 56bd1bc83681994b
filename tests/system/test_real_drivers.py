"""What Surefoot says of Debian's drivers agrees with what each does on its own."""

import json
import sys
from pathlib import Path

import pytest
from machine import SYSTEM_LIBRARIES
from test_clients import CLIENTS
from test_doctor import examine

LIBRARIES = {
    "pocl": f"{SYSTEM_LIBRARIES}/libpocl.so.2",
    "clover": f"{SYSTEM_LIBRARIES}/libMesaOpenCL.so.1",
    "rusticl": f"{SYSTEM_LIBRARIES}/libRusticlOpenCL.so.1",
    "intel": f"{SYSTEM_LIBRARIES}/intel-opencl/libigdrcl.so",
    "oclgrind": "/usr/lib/oclgrind/liboclgrind-rt-icd.so",
}


@pytest.mark.skipif(
    not all(Path(library).exists() for library in LIBRARIES.values()) or Path("/dev/dri").exists(),
    reason="needs mesa-opencl-icd, intel-opencl-icd and oclgrind, on a machine with no GPU",
)
def test_debians_drivers_together(machine):
    files = {name: machine.register(name, library) for name, library in LIBRARIES.items()}
    status, drivers = examine(machine)
    assert status == 0
    for name, file in files.items():
        works = machine.execute(machine.saxpy, OCL_ICD_VENDORS=file).returncode == 0
        assert drivers[name]["status"] == ("ok" if works else "empty")
    assert [device["kind"] for device in machine.devices()] == [
        "CPU engine",
        "CPU driver",
        "simulator",
    ]


@pytest.mark.parametrize("driver", ["pocl", "rusticl"])
def test_a_device_shows_its_drivers_features(machine, driver):
    if not Path(LIBRARIES[driver]).exists():
        pytest.skip(f"needs {driver}")
    machine.register(driver, LIBRARIES[driver])
    machine.env.update(RUSTICL_ENABLE="llvmpipe", PYOPENCL_NO_CACHE="1")
    command = (sys.executable, CLIENTS / "device_features.py")
    alone = json.loads(machine.execute(*command).stdout)
    behind = machine.run(*command, flags=["--device", driver])
    for cannot_cross in ("cl_khr_command_buffer", "cl_khr_spir"):
        alone["extensions_with_version"].pop(cannot_cross, None)
    assert json.loads(behind.stdout) == alone, behind.stderr
