"""The engine takes over from a GPU of a known vendor, under programs that rely on its warps."""

import os
import sys
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "clients/warp_programs.py"
NVIDIA = "vendor NVIDIA Corporation"
AMD = "vendor Advanced Micro Devices, Inc."


def run(machine, name, width=0):
    preload = os.environ.get("SUREFOOT_TEST_PRELOAD")
    result = machine.run(
        sys.executable, PROGRAMS, name, str(width), PYOPENCL_NO_CACHE=1, LD_PRELOAD=preload
    )
    assert result.returncode == 0, result.stderr
    return result


@pytest.mark.parametrize(
    ("device", "width", "name"),
    [
        (NVIDIA, 32, "scan_with_fences"),
        (NVIDIA, 32, "reverse_in_global_memory"),
        (NVIDIA, 32, "shuffle"),
        (AMD, 64, "scan_with_fences"),
        (f"{AMD}; warp-size 32", 32, "reverse_in_global_memory"),
        (AMD, 64, "sub_group_scan"),
        ("warp-size 8", 8, "sub_group_scan"),
    ],
)
def test_warps_keep_their_meaning_on_the_engine(machine, device, width, name):
    machine.add_driver("gpu", f"{device}; crash launch 2")
    assert "Surefoot CPU" in run(machine, name, width).stderr


def test_a_source_past_a_limit_fails_its_build_and_nothing_else(machine):
    result = run(machine, "too_deep")
    assert "passes the compiler's limit on depth" in result.stdout
    assert "failed" not in result.stderr
