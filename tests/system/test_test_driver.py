"""The test driver does what its plan says. Surefoot is not in between."""

import signal

import pytest


@pytest.mark.parametrize(
    ("plan", "status"),
    [
        ("crash build", -signal.SIGSEGV),
        ("abort allocate 2", -signal.SIGABRT),
        ("kill write 2", -signal.SIGKILL),
        ("crash launch after match=saxpy", -signal.SIGSEGV),
        ("exit read", 0),
        ("error launch code=-4", 1),
        ("reject saxpy", 1),
        ("wrong saxpy", 1),
        ("crash lunch", 64),
    ],
)
def test_a_fault_strikes(machine, plan, status):
    machine.add_driver("card", plan)
    result = machine.execute(machine.saxpy)
    assert result.returncode == status
    assert "results are correct" not in result.stdout


def test_faults_whose_moment_never_comes_do_nothing(machine):
    plan = ["crash launch 2", "crash launch match=other", "crash build device=1", "reject other"]
    machine.add_driver("card", *plan, "wrong other", "slow read seconds=0.01")
    assert machine.saxpy_device(machine.execute(machine.saxpy)) == "card"


def test_once_strikes_one_process_and_spares_the_self_test(machine):
    plan = {"SUREFOOT_TEST_FAULT": f"name card; crash launch once={machine.root}/struck"}
    machine.register("card", machine.build / "lib/libsurefoot-test-driver.so")
    assert machine.driver_devices(**plan) == ["card"]
    assert machine.execute(machine.saxpy, **plan).returncode == -signal.SIGSEGV
    assert machine.saxpy_device(machine.execute(machine.saxpy, **plan)) == "card"
