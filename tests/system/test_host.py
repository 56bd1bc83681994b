"""Surefoot does no harm to the program's process, and works under a scheduler's limits."""

import os
import random
import re
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest

MIB = 1 << 20


@pytest.fixture(params=["engine", "driver"])
def any_device(request, machine):
    if request.param == "driver":
        machine.add_driver("gpu")
    return machine


def client(machine, *words, limits="", wrapper=()):
    script = f'{limits and "ulimit " + limits + ";"} exec "$@"'
    program = machine.build / "tests/host_client"
    return machine.execute(
        *wrapper, "bash", "-c", script, "-", machine.surefoot, "run", "--", program, *words
    )


def succeeds(machine, *words, limits=""):
    result = client(machine, *words, limits=limits)
    assert result.returncode == 0, result.stdout[-500:] + result.stderr
    return result


@pytest.mark.parametrize("first", [0, 3])
def test_files_that_take_the_numbers_of_our_descriptors_are_left_alone(any_device, first):
    succeeds(any_device, "close", first)
    assert [file.read_text() for file in any_device.root.glob("results-*")] == ["results"] * 24


def test_a_program_that_closes_our_descriptors_does_not_demote_its_gpu(machine):
    machine.add_driver("gpu")
    for _ in range(3):
        assert "Surefoot's file descriptors" in succeeds(machine, "close", 3).stderr
    assert succeeds(machine, "group").stderr == ""


@pytest.mark.parametrize(("count", "limits"), [(1000, ""), (5_000_000, ""), (1000, "-f 1000")])
def test_a_forked_child_sees_a_mapped_buffer_as_of_the_fork(any_device, count, limits):
    succeeds(any_device, "fork", count, limits=limits)


def test_a_thread_is_cancelled_only_after_its_call(any_device):
    succeeds(any_device, "cancel")


def test_workers_are_not_the_programs_children(any_device):
    succeeds(any_device, "children")


@pytest.mark.parametrize(
    ("limits", "words"),
    [
        ("", ("hold", 5, 15000, 16)),
        ("-v 2000000", ("hold", 1, 10000, 64)),
        ("-v 2000000", ("hold", 1, 30, 5 * MIB)),
        ("-v 2000000", ("churn", 6, 1000 * MIB)),
        ("-f 1000", ("hold", 2, 10, 5 * MIB)),
        ("-f 1000", ("churn", 600, MIB)),
        ("-f 0", ("hold", 1, 10000, 64)),
        ("-f 1000 -v 2000000", ("churn", 40, 200 * MIB)),
        ("-n 32", ("hold", 3, 100, 64)),
    ],
)
def test_a_job_that_fits_the_limits_runs(machine, limits, words):
    assert succeeds(machine, *words, limits=limits).stderr == ""


@pytest.mark.parametrize(
    ("limits", "words"),
    [
        ("-v 1000000", ("churn", 1, 1000 * MIB)),
        ("-v 70000", ("group",)),
        ("-v 40000", ("group",)),
        ("-n 32", ("hold", 20, 1, 64)),
        ("-n 15", ("group",)),
    ],
)
def test_a_job_that_does_not_fit_is_told_the_limit(machine, limits, words):
    result = client(machine, *words, limits=limits)
    assert result.returncode == 1
    assert "a call returned" in result.stdout
    assert f"ulimit {limits[:2]} allows" in result.stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="needs a user with no other process")
@pytest.mark.parametrize(("most", "fits"), [(1, False), (2, False), (4, True), (6, True)])
def test_a_limit_on_processes_is_met_or_named(machine, most, fits):
    user = 61000 + os.getpid() % 400 * 10 + most
    keep_access = ["--inh-caps=+dac_override", "--ambient-caps=+dac_override"]
    result = client(
        machine, "group", limits=f"-u {most}", wrapper=["setpriv", f"--reuid={user}", *keep_access]
    )
    assert result.returncode == (0 if fits else 1), result.stderr
    assert ("ulimit -u allows" in result.stderr) != fits


@pytest.mark.parametrize(("buffers", "fits"), [(3, True), (5, False)])
def test_buffers_keep_within_a_cgroups_memory(machine, buffers, fits):
    """The cgroup is a mock, in a mount namespace of the test's own."""
    if machine.execute("unshare", "-Urm", "true").returncode != 0:
        pytest.skip("needs user namespaces")
    mock = f'mount -t tmpfs none "$0"; echo {128 * MIB} >"$0"/memory.max; exec "$@"'
    wrapper = ["unshare", "-Urm", "bash", "-ec", mock, "/sys/fs/cgroup"]
    result = client(machine, "hold", 1, buffers, 30 * MIB, wrapper=wrapper)
    assert result.returncode == (0 if fits else 1), result.stderr
    assert (f"cgroup, allows {128 * MIB} bytes" in result.stderr) != fits


def test_released_memory_is_returned_among_many_live_buffers(machine):
    succeeds(machine, "keep")


def test_long_printf_output_comes_whole_or_with_a_warning(machine):
    result = succeeds(machine, "print", 20)
    assert (len(result.stdout), result.stderr) == (20 * MIB, "")
    result = succeeds(machine, "print", 130)
    assert len(result.stdout) == 128 * MIB
    assert "2 printf calls were dropped" in result.stderr


def test_a_kernel_gets_a_larger_group_than_its_device_admits_to(machine):
    machine.add_driver("gpu", "device-group 256")
    assert succeeds(machine, "group").stderr == ""


def processes_of(machine):
    """The name of each live process that this test has started, by its id."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if f"TMPDIR={machine.root}\0".encode() in (folder / "environ").read_bytes():
                found[int(folder.name)] = (folder / "comm").read_text().strip()
    return found


def test_random_kills_of_workers_leave_no_trace(any_device):
    """SOAK_SECONDS sets how long each device is tried."""
    seconds = int(os.environ.get("SOAK_SECONDS", "3"))
    succeeds(any_device, "children")  # The probe is over before the kills begin.
    command = [any_device.surefoot, "run", "--", any_device.build / "tests/host_client"]
    log = any_device.root / "log"
    choices, kills = random.Random(1), 0
    with log.open("w") as output:
        program = subprocess.Popen(
            [*command, "soak", str(seconds)], env=any_device.env, stdout=output, stderr=output
        )
    try:
        give_up = time.monotonic() + seconds + any_device.timeout
        while program.poll() is None:
            assert time.monotonic() < give_up, "it hangs"
            time.sleep(choices.uniform(0, 0.6))
            names = processes_of(any_device)
            if workers := [
                pid for pid in names if names[pid].startswith(("surefoot-", "surefoot:"))
            ]:
                with suppress(ProcessLookupError):
                    os.kill(choices.choice(workers), signal.SIGKILL)
                    kills += 1
    finally:
        program.kill()
    assert program.wait() == 0, log.read_text()[-2000:]
    assert kills > 0
    summary = log.read_text().splitlines()[-1]
    print(f"{kills} kills, {summary}")
    _contexts, errors, comparisons = map(int, re.findall(r"\d+", summary))
    assert comparisons > 0
    assert errors <= kills
    while left := processes_of(any_device):
        assert time.monotonic() < give_up, left
        time.sleep(0.05)
