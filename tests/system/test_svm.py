"""Shared virtual memory on drivers. tests/unit/icd has the cases, and runs them on the engine."""

import pytest
from test_clients import output_of


@pytest.mark.parametrize("driver", ["gpu", "integrated", "pocl"])
def test_the_icds_cases_hold_on_a_driver(machine, driver):
    machine.add_pocl() if driver == "pocl" else machine.add_driver("card", f"type {driver}")
    (device,) = machine.driver_devices()
    command = (machine.build / "tests/icd_test", "--gtest_filter=Svm.*")
    result = machine.run(*command, flags=["--device", device], SUREFOOT_TEST_ANY_DEVICE=1)
    assert "[       OK ] Svm.AMapShowsTheDevicesDataAtTheSameAddress" in output_of(result)
    assert result.stderr == ""
