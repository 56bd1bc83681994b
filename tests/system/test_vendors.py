"""The probe and the ranking, on mocks of other vendors' drivers. See docs/drivers.md."""

import pytest

ROCM_SHORTAGE = "last-words Aborting with error : HSA_STATUS_ERROR_OUT_OF_RESOURCES"


@pytest.mark.parametrize(
    ("plan", "is_remembered"),
    [
        ("error write in-self-test", False),
        (f"{ROCM_SHORTAGE}; abort launch in-self-test", False),
        ("abort launch in-self-test", True),
    ],
)
def test_a_probe_that_meets_a_full_video_memory_is_forgotten(machine, plan, is_remembered):
    faults = machine.add_driver("card", plan).with_suffix(".so.faults")
    assert machine.driver_devices() == []
    faults.write_text("name card")
    assert machine.driver_devices() == ([] if is_remembered else ["card"])


def test_an_abort_for_want_of_scratch_memory_does_not_lower_the_rank(machine):
    machine.add_driver("card", ROCM_SHORTAGE, "abort launch")
    for _ in range(3):
        assert "HSA_STATUS_ERROR_OUT_OF_RESOURCES" in machine.run(machine.saxpy).stderr
    assert machine.devices()[0]["name"] == "card"
