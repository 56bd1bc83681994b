"""Drivers that fail in the middle of a run, under programs that know nothing of it."""

import os
import signal
import sys
import time
from pathlib import Path

import pytest
from machine import IS_ARM

STATEFUL = Path(__file__).parent / "clients/stateful.py"
RESTARTED = "the same device, with its driver restarted"
ENGINE = "Surefoot CPU"


def simulate(machine, **env):
    return machine.run(machine.build / "bin/surefoot-example-simulation", **env)


def script(machine, name, **env):
    # An instrumented ICD needs its sanitizer's runtime in Python from the start.
    env["LD_PRELOAD"] = os.environ.get("SUREFOOT_TEST_PRELOAD")
    return machine.run(sys.executable, STATEFUL, name, PYOPENCL_NO_CACHE=1, **env)


def only_line(result):
    """The one line that a run which ended well wrote to stderr."""
    assert result.returncode == 0, result.stderr
    (line,) = result.stderr.splitlines()
    return line


def assert_moved(result, destination, cause=""):
    line = only_line(result)
    assert line.startswith("surefoot: gpu failed while "), line
    assert cause in line
    assert f"with nothing lost, on {destination}" in line
    assert "surefoot doctor" in line


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("crash launch 137 after", "the driver crashed with SIGSEGV"),
        ("exit build", "building a program: the driver exited with status 0"),
        ("kill write", "the driver was killed by SIGKILL"),
        ("abort read", "the driver crashed with SIGABRT"),
        ("crash release 50", "the driver crashed"),
        ("error launch 137", "CL_OUT_OF_RESOURCES"),
        ("garble launch 137", "the driver sent a garbled reply"),
    ],
)
def test_a_passing_fault_costs_one_fresh_worker(machine, fault, cause):
    machine.add_driver("gpu", f"{fault} once={machine.root}/struck")
    assert_moved(simulate(machine), RESTARTED, cause)


@pytest.mark.parametrize(
    "plan",
    [
        ["crash launch 3 after"],
        ["error allocate 2 code=-4"],
        ["error launch 1 code=-4"],
        ["crash launch 3", "crash write 2"],
        ["reject spread"],
    ],
    ids=" + ".join,
)
def test_a_lasting_fault_moves_the_work_to_the_engine(machine, plan):
    machine.add_driver("gpu", *plan)
    assert_moved(simulate(machine), ENGINE)


@pytest.mark.parametrize(
    "fault", ["hang launch 137", "stop launch 137", "hang build", "hang read", "hang release 9"]
)
def test_a_hung_driver_is_outrun_and_killed(machine, fault):
    machine.add_driver("gpu", fault)
    line = only_line(simulate(machine, SUREFOOT_PATIENCE=0.3))
    assert "it gave no answer for" in line
    assert f"on {ENGINE}" in line
    assert "with nothing lost" in line
    assert not any(map(is_running, machine.load_pids("gpu")))


def test_the_work_goes_to_another_gpu_before_the_engine(machine):
    machine.add_driver("gpu", "units 99", "crash launch 3")
    machine.add_driver("also-bad", "units 50", "error launch 2")
    machine.add_driver("spare", "units 1")
    assert_moved(simulate(machine), "spare")


def adapt(machine, job):
    return machine.run(sys.executable, STATEFUL.with_name("adapting_jobs.py"), job)


def test_a_group_that_fits_the_first_device_runs_after_a_move_to_a_smaller_one(machine):
    machine.add_driver("gpu", "units 99", "device-group 1024", "kernel-group 256", "crash launch")
    machine.add_driver("spare", "device-group 256", "kernel-group 256", "refuses-group 256")
    result = adapt(machine, "largest_groups")
    assert result.stdout == "1024\n", result.stderr
    first, second = result.stderr.splitlines()
    assert "on spare" in first
    assert f"on {ENGINE}" in second


def test_a_refusal_that_comes_late_is_not_taken_for_acceptance(machine):
    slow = "slow launch 1 match=slow seconds=1.5"
    machine.add_driver("gpu", "kernel-group 256", "refuses-group 512", slow)
    result = adapt(machine, "refused_behind_a_long_launch")
    assert (result.stdout, result.stderr) == ("refused\n" * 3, "")


def test_a_pinned_context_gets_the_error_of_a_build_that_only_the_engine_could_do(machine):
    machine.add_driver("gpu", "predefines FROM_THE_DRIVER=1", "reject preferred")
    result = adapt(machine, "second_choice")
    assert (result.stdout, result.stderr) == ("2\n", "")


def test_without_fallback_the_fault_is_an_error(machine):
    machine.add_driver("gpu", "crash launch 137")
    result = simulate(machine, SUREFOOT_FALLBACK=0)
    assert result.returncode == 1
    assert "the driver crashed with SIGSEGV" in result.stderr
    assert "failed with OpenCL error" in result.stderr


def test_printf_output_appears_once(machine):
    machine.add_driver("gpu", "crash launch 4 after")
    result = script(machine, "printing")
    assert_moved(result, ENGINE)
    assert result.stdout.splitlines() == [f"line {n}" for n in range(6)]


@pytest.mark.parametrize(
    "in_checkpoint", [[], ["crash read 2 once=struck"]], ids=["", "checkpoint"]
)
def test_order_dependent_results_that_were_seen_stay_true(machine, in_checkpoint):
    # Altered numbers stand for another order, which a replay on the engine would not repeat.
    machine.add_driver("gpu", "wrong draw", "crash launch match=step_on", *in_checkpoint)
    result = script(machine, "tickets")
    assert result.returncode == 0, result.stderr
    assert f"on {ENGINE}" in result.stderr


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("lock_step", "crash launch"),
        ("vanishing_header", "crash launch 3"),
        ("threads", "crash launch 150 after"),
    ],
)
def test_state_survives(machine, name, fault):
    machine.add_driver("gpu", fault)
    result = script(machine, name)
    assert result.returncode == 0, result.stderr
    assert "with nothing lost" in result.stderr


def test_a_kernel_at_fault_is_named_and_no_driver_is_blamed(machine):
    machine.add_driver("gpu")
    result = script(machine, "bad_kernel")
    assert result.stdout == "error\nerror\n"
    line = only_line(result)
    assert "launching wild" in line
    assert "gpu" not in line
    assert "doctor" not in line


@pytest.mark.parametrize("device", ["best", "cpu"])
def test_only_a_timeout_ends_an_endless_kernel(machine, device):
    machine.add_driver("gpu")
    result = script(machine, "endless_kernel", SUREFOOT_TIMEOUT=2, SUREFOOT_DEVICE=device)
    assert result.stdout == "error\n"
    assert "launching spin: it took more than the 2 s that SUREFOOT_TIMEOUT allows" in result.stderr


def test_a_slow_kernel_is_raced_and_gives_the_right_answer(machine):
    machine.add_driver("gpu")
    raced = script(machine, "slow_everywhere", SUREFOOT_PATIENCE=0.3, SUREFOOT_LOG="info")
    assert raced.returncode == 0, raced.stderr
    assert "tries it too" in raced.stderr
    assert raced.stdout == script(machine, "slow_everywhere", SUREFOOT_DEVICE="cpu").stdout


def test_waiting_for_a_user_event_is_no_hang(machine):
    machine.add_driver("gpu")
    result = script(machine, "gate_is_not_a_hang", SUREFOOT_TIMEOUT=3)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.skipif(
    "libtsan" in os.environ.get("SUREFOOT_TEST_PRELOAD", ""),
    reason="TSan cannot follow a forked child that starts threads",
)
def test_a_forked_child_has_contexts_and_failovers_of_its_own(machine):
    machine.add_driver("gpu", "crash launch 3")
    result = script(machine, "forking")
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("with nothing lost") == 2


def test_an_engine_that_is_killed_while_idle_loses_nothing(machine):
    result = script(machine, "engine_killed_while_idle")
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("with nothing lost") == 5


@pytest.mark.parametrize("when", ["in_a_launch", "in_shared_memory", "with_variables"])
def test_a_killed_engine_loses_only_what_it_held(machine, when):
    line = only_line(script(machine, f"engine_killed_{when}"))
    assert "was killed by SIGKILL. It has been restarted. What a running launch was writing" in line


def test_a_device_that_computes_something_else_is_an_error_and_no_recovery(machine):
    machine.add_driver("gpu", "wrong spread", "crash launch 137")
    # After a checkpoint, which a slow run has time for, a fresh worker would get past the crash.
    result = simulate(machine, SUREFOOT_CHECKPOINT_BUDGET="0.0001%", SUREFOOT_VERIFY=0)
    assert "failed with OpenCL error" in result.stderr
    assert "so the program does not mean the same there" in result.stderr
    assert "nothing lost" not in result.stderr


def test_an_idle_journal_lets_go_of_a_released_buffer(machine):
    machine.add_driver("gpu")
    result = script(machine, "idle_after_release")
    assert (result.returncode, result.stderr) == (0, "")


def is_running(pid):
    try:
        return ") Z " not in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False


@pytest.mark.parametrize("fault", ["hang launch", "stop launch"])
def test_no_worker_outlives_a_killed_program(machine, fault):
    machine.add_driver("gpu", fault)
    assert script(machine, "killed").returncode == -signal.SIGKILL
    deadline = time.monotonic() + 30
    while any(map(is_running, machine.load_pids("gpu"))):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_group_above_the_kernels_stated_limit_is_left_to_the_driver(machine):
    machine.add_driver("gpu", "kernel-group 256")
    result = script(machine, "large_group")
    assert (result.returncode, result.stderr) == (0, "")


def test_a_group_that_the_driver_refuses_is_the_programs_error(machine):
    machine.add_driver("gpu", "kernel-group 256", "error launch code=-54")
    result = script(machine, "large_group")
    # Emulated, the refusal takes over a second, and so comes from the next wait.
    call = "" if IS_ARM else "clEnqueueNDRangeKernel"
    assert f"{call} failed: INVALID_WORK_GROUP_SIZE" in result.stderr
    assert "surefoot:" not in result.stderr


def test_a_setting_moves_what_the_driver_refuses(machine):
    machine.add_driver("gpu", "kernel-group 256", "error launch code=-54")
    assert_moved(script(machine, "large_group", SUREFOOT_MOVE_REFUSED=1), ENGINE)
