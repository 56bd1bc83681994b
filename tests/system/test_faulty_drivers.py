"""A program gets the right answer whatever a driver does as it starts."""

import os
import shutil
import signal
import sys
from pathlib import Path

import pytest

# A plan for the test driver, and the words of the one warning. No words means no warning.
FAULTS = {
    "crash load": ["(crashed)", "loading", "SIGSEGV"],
    "abort load": ["(crashed)", "SIGABRT", "the test driver gives up"],
    "exit load": ["(crashed)", "exited with status 0"],
    "crash list": ["(crashed)", "listing devices"],
    "no-platform": [],
    "no-platform -6": ["(broken)", "CL_OUT_OF_HOST_MEMORY"],
    "no-devices": [],
    "error open": ["(broken)", "clCreateContext", "CL_OUT_OF_RESOURCES"],
    "builds-nothing": ["(broken)", "will not build this"],
    "abort launch in-self-test": ["(crashed)", "arithmetic", "SIGABRT"],
    "error read 2 in-self-test": ["(broken)", "transposition"],
    "wrong": ["(wrong)", "arithmetic: result 0"],
}


def assert_one_warning(stderr, words):
    assert len(stderr.splitlines()) == (1 if words else 0), stderr
    for word in words:
        assert word in stderr


@pytest.mark.parametrize("neighbour", [None, "good"])
@pytest.mark.parametrize("plan", FAULTS)
def test_a_faulty_driver_is_passed_over(machine, plan, neighbour):
    machine.add_driver("bad", plan, "units 100")
    if neighbour:
        machine.add_driver(neighbour)
    result = machine.run(machine.saxpy)
    assert machine.saxpy_device(result) == (neighbour or "engine")
    assert_one_warning(result.stderr, FAULTS[plan] and ["bad.icd", *FAULTS[plan]])
    assert set(machine.loads("bad")) == {"surefoot-driver"}


@pytest.mark.parametrize("plan", ["crash load", "no-platform", "builds-nothing", "wrong"])
def test_without_surefoot_the_same_faults_break_the_program(machine, plan):
    machine.add_driver("bad", plan)
    result = machine.execute(machine.saxpy)
    assert result.returncode != 0
    assert machine.loads("bad") == [machine.saxpy.name]


@pytest.mark.parametrize("neighbour", [None, "good"])
def test_hung_drivers_are_passed_over_and_ended(machine, neighbour):
    plans = {"a": "hang load", "b": "hang list", "c": "stop load", "d": "hang launch in-self-test"}
    for name, plan in plans.items():
        machine.add_driver(name, plan)
    if neighbour:
        machine.add_driver(neighbour)
    # A hang is one under any deadline. Only the healthy driver needs more on a loaded machine.
    for seconds in (2, 20, 100):
        result = machine.run(machine.saxpy, SUREFOOT_PROBE_TIMEOUT=seconds)
        device = machine.saxpy_device(result)
        if "good.icd" not in result.stderr:
            break
    assert device == (neighbour or "engine")
    warnings = result.stderr.splitlines()
    assert len(warnings) == len(plans)
    for name, warning in zip(plans, warnings, strict=True):
        assert f"{name}.icd" in warning and "(hung)" in warning
        assert not any(Path(f"/proc/{pid}").exists() for pid in machine.load_pids(name))


@pytest.mark.parametrize("neighbour", [None, "good"])
@pytest.mark.parametrize("library", ["/nowhere/libgone.so", "libgone.so.1"])
def test_a_missing_library_is_passed_over(machine, library, neighbour):
    machine.register("gone", library)
    if neighbour:
        machine.add_driver(neighbour)
    result = machine.run(machine.saxpy)
    assert machine.saxpy_device(result) == (neighbour or "engine")
    assert_one_warning(result.stderr, ["(unloadable)", "gone.icd", library])


def test_intels_way_of_saying_that_it_has_no_gpu_is_no_fault(machine):
    machine.add_driver("igdrcl", "no-platform -6")
    result = machine.run(machine.saxpy)
    assert (machine.saxpy_device(result), result.stderr) == ("engine", "")


def test_no_driver_at_all(machine):
    result = machine.run(machine.saxpy)
    assert (machine.saxpy_device(result), result.stderr) == ("engine", "")


@pytest.mark.parametrize("neighbour", [None, "other"])
def test_chatter_never_reaches_the_user(machine, neighbour):
    machine.add_driver("loud", "chatter", "units 100")
    if neighbour:
        machine.add_driver(neighbour)
    result = machine.run(machine.saxpy)
    assert (machine.saxpy_device(result), result.stderr) == ("loud", "")


def test_each_self_test_can_fail(machine):
    checks = ["arithmetic", "atomics", "barriers", "structs", "transposition"]
    for check in checks:
        machine.add_driver(check, f"wrong surefoot_self_test_{check}")
    result = machine.cli("devices")
    for check, warning in zip(checks, result.stderr.splitlines(), strict=True):
        assert "(wrong)" in warning and f"self-test of {check}" in warning
        assert check not in result.stdout


def test_one_bad_device_leaves_its_siblings_usable(machine):
    machine.add_driver("card", "devices 3", "crash launch in-self-test device=1")
    assert machine.driver_devices() == ["card 0", "card 2"]


def test_drivers_are_probed_side_by_side(machine):
    machine.add_driver("left", f"await load file={machine.root}/right.loads")
    machine.add_driver("right", f"await load file={machine.root}/left.loads")
    assert machine.driver_devices() == ["left", "right"]


def test_libraries_that_are_not_drivers_are_refused_by_name(machine):
    disguised = machine.root / "lib/libdisguised.so"
    disguised.write_bytes((machine.build / "lib/libsurefoot-icd.so").read_bytes())
    os.mkfifo(machine.root / "lib/libpipe.so")
    machine.register("a", "libOpenCL.so.1")
    machine.register("b", disguised)
    machine.register("c", "libm.so.6")
    machine.register("d", machine.root / "lib/libpipe.so")
    machine.register("installed", machine.build / "lib/libsurefoot-icd.so")
    result = machine.run(machine.saxpy)
    assert machine.saxpy_device(result) == "engine"
    reasons = ["an ICD loader", "Surefoot's own ICD", "not an OpenCL driver", "not a regular file"]
    for reason, warning in zip(reasons, result.stderr.splitlines(), strict=True):
        assert reason in warning


INSPECT_SELF = """
import ctypes, locale
before = locale.setlocale(locale.LC_ALL)
count = ctypes.c_uint()
assert ctypes.CDLL("libOpenCL.so.1").clGetPlatformIDs(0, None, ctypes.byref(count)) == 0
assert locale.setlocale(locale.LC_ALL) == before
print(count.value, "platforms")
print(open("/proc/self/maps").read())
"""


def test_the_users_process_holds_no_vendor_code_and_keeps_no_probe(machine):
    machine.add_driver("vendor", "setlocale")
    machine.add_pocl()
    result = machine.run(sys.executable, "-c", INSPECT_SELF, LC_ALL="C")
    assert result.returncode == 0, result.stderr
    assert result.stdout.startswith("2 platforms\n")
    assert "libsurefoot-icd.so" in result.stdout
    for foreign in ("libvendor", "libpocl", "LLVM", "memfd:surefoot"):  # The last is a worker's.
        assert foreign not in result.stdout
    assert machine.loads("vendor") == ["surefoot-driver"]


@pytest.mark.parametrize(
    "flags",
    [["--disable-drivers"], ["--device", "cpu"], ["--skip-drivers", "VENDOR.icd,pocl"], []],
    ids=["disabled", "cpu", "skipped", "control"],
)
def test_no_process_opens_a_driver_that_is_ruled_out(machine, flags):
    library = machine.add_driver("vendor", "type cpu")
    machine.add_pocl()
    trace = machine.root / "trace"
    strace = ["strace", "-f", "--seccomp-bpf", "-e", "trace=/^open,execve", "-o", trace]
    command = [machine.surefoot, "run", *flags, "--", machine.saxpy]
    result = machine.execute(*strace, *command, OCL_ICD_FILENAMES=library)
    assert machine.saxpy_device(result) == "engine"
    calls = trace.read_text()
    assert "surefoot-cpu" in calls
    for name in ("libvendor.so", "libpocl", "bin/surefoot-driver"):
        assert (name in calls) == (not flags)


def test_drivers_that_cannot_share_a_process_both_work(machine):
    machine.add_driver("one", "jealous", "units 99", "error launch")
    link = machine.add_driver("two", "jealous")
    shutil.copy(link, machine.root / "copy").replace(link)  # Links to one file are loaded once.
    assert machine.execute(machine.saxpy).returncode == -signal.SIGABRT
    result = machine.run(machine.saxpy)
    assert machine.saxpy_device(result) == "one"
    assert "with nothing lost, on two" in result.stderr


def test_a_driver_that_calls_the_loader_as_it_starts_finds_nothing_there(machine):
    machine.add_driver("card", "reenter")
    machine.add_driver("neighbour")
    result = machine.run(machine.saxpy)
    assert (machine.saxpy_device(result), result.stderr) == ("card", "")


def test_a_large_launch_that_is_cut_short_is_caught_by_verification(machine):
    machine.add_driver("card", "most-items 64")
    assert machine.run(machine.saxpy, flags=["--verify=0"]).returncode == 1
    result = machine.run(machine.saxpy)
    assert machine.saxpy_device(result) == "card"
    assert "with nothing lost, on Surefoot CPU" in result.stderr
