"""CL_MEM_USE_HOST_PTR on drivers. tests/unit/icd has the cases, and runs them on the engine."""

import sys

import pytest
from test_clients import CLIENTS, output_of

STEPS = (sys.executable, CLIENTS / "host_pointers.py")


@pytest.mark.parametrize("driver", ["gpu", "integrated", "pocl"])
def test_the_icds_cases_hold_on_a_driver(machine, driver):
    machine.add_pocl() if driver == "pocl" else machine.add_driver("card", f"type {driver}")
    (device,) = machine.driver_devices()
    command = (machine.build / "tests/icd_test", "--gtest_filter=*HostPointer*")
    report = output_of(
        machine.run(*command, flags=["--device", device], SUREFOOT_TEST_ANY_DEVICE=1)
    )
    assert "[       OK ] Buffers.AUsedHostPointer" in report
    assert ("[       OK ] HostPointers." in report) == (driver != "gpu")


@pytest.mark.parametrize("fault", ["crash launch 4", "crash launch 4 after", "kill write 3"])
@pytest.mark.parametrize("once", [True, False])
def test_they_stay_coherent_through_a_failover(machine, fault, once):
    option = f"once={machine.root}/struck" if once else ""
    machine.add_driver("card", "type integrated", f"{fault} {option}")
    result = machine.run(*STEPS, flags=["--device", "card"])
    assert result.stdout == "2047 2047 11\n", result.stderr
    assert "with nothing lost" in result.stderr


def test_only_what_changed_is_sent(machine):
    # Each step adds one transfer each way to those of the next test. All of the memory takes four.
    machine.add_driver("card", "type integrated", "crash write 17", "crash read 17")
    result = machine.run(*STEPS, flags=["--device", "card", "--no-fallback", "--verify=0"])
    assert output_of(result) == "2047 2047 11\n"


def test_a_device_with_its_own_memory_gets_one_copy_and_no_more(machine):
    machine.add_driver("card", "crash write 5", "crash read 7")
    assert output_of(machine.run(*STEPS, flags=["--no-fallback", "--verify=0"])) == "11 1024 1\n"
