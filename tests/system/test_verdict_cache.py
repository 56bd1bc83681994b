"""Verdicts are remembered for as long as they can be trusted, and no longer."""

import json
import os
import shutil
import signal
import subprocess
import time

import pytest
from machine import DYNAMIC_LINKER

HOUR = 3600


def devices_later(machine, seconds, *flags, **env):
    clock = ["faketime", "--exclude-monotonic", "-f", f"{seconds:+}"]
    result = machine.execute(*clock, machine.surefoot, "devices", *flags, NO_FAKE_STAT=1, **env)
    assert result.returncode == 0, result.stderr
    return result.stdout


def probes(machine, name, *flags, later=0, **env):
    """Whether listing the devices, `later` seconds from now, loads the driver."""
    before = len(machine.loads(name))
    devices_later(machine, later, *flags, **env)
    return len(machine.loads(name)) > before


def wait_for(condition):
    give_up = time.monotonic() + 200
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.01)


def start(machine, *arguments):
    command = [machine.surefoot, *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, env=machine.env, **pipes)


def hanging_probe(machine):
    """A process in the middle of probing "card", which hangs only that once."""
    machine.add_driver("card", f"hang list once={machine.root}/struck")
    process = start(machine, "devices")
    wait_for((machine.root / "struck").exists)
    return process


def test_with_remembered_verdicts_listing_starts_no_worker(machine):
    plans = ["units 9", "no-devices", "crash load", "builds-nothing", "wrong", "wrong doubles"]
    for number, plan in enumerate(plans):
        machine.add_driver(f"d{number}", plan)
    machine.register("gone", "libgone.so.1")
    first = machine.cli("devices", "--json")
    machine.add_driver("stuck", "hang load")
    assert "(hung)" in machine.cli("devices", "--probe-timeout=0.2").stderr

    trace = machine.root / "trace"
    strace = ["strace", "-f", "-e", "trace=execve,clone,clone3", "-o", trace]
    again = machine.execute(*strace, machine.surefoot, "devices", "--json", "--probe-timeout=0.2")
    assert again.stdout == first.stdout
    assert [line.split()[1].split("(")[0] for line in trace.read_text().splitlines()[:-1]] == [
        "execve"
    ]
    assert again.stderr.count("(remembered;") == len(first.stderr.splitlines()) + 1 == 6


def test_a_program_starts_one_worker_and_a_choice_of_device_costs_no_second_probe(machine):
    machine.add_driver("card")
    for loads in (2, 3):
        assert machine.saxpy_device(machine.run(machine.saxpy, flags=["--device=card"])) == "card"
        assert len(machine.loads("card")) == loads


def test_a_changed_driver_is_tried_again_at_once(machine):
    library = machine.add_driver("card", "crash load")
    assert machine.driver_devices() == []
    library.with_suffix(".so.faults").write_text("name card")
    assert machine.driver_devices() == []
    # The same name, size, time and version text.
    shutil.copy2(library, machine.root / "update").replace(library)
    assert machine.driver_devices() == ["card"]


def test_a_driver_is_tried_again_once_its_dependency_is_there(machine):
    library = machine.add_driver_that_needs("card", "libq.so.6")
    path = {"LD_LIBRARY_PATH": library.parent}
    assert "libq.so.6" in machine.cli("devices", **path).stderr
    assert "(remembered;" in machine.cli("devices", **path).stderr
    (library.parent / "libq.so.6").symlink_to(DYNAMIC_LINKER)
    assert machine.driver_devices(**path) == ["card"]


@pytest.mark.parametrize("linking", ["--enable-new-dtags", "--disable-new-dtags"])
def test_a_driver_is_tried_again_when_a_library_that_it_needs_changes(machine, linking):
    def link(name, source, *flags):
        path = machine.root / name
        path.parent.mkdir(exist_ok=True)
        command = ["cc", "-shared", "-fPIC", "-o", path, "-xc", "-", "-Wl,--no-as-needed", *flags]
        assert machine.execute(*command, stdin=source).returncode == 0

    def status():
        result = machine.cli("doctor", "--json", LD_LIBRARY_PATH=machine.root / "early")
        return json.loads(result.stdout)["drivers"][0]["status"]

    crash = "__attribute__((constructor)) void start(void) { __builtin_trap(); }"
    link("deep/libdeep.so", "")
    link("lib/libq.so", "", "-Ldeep", "-ldeep", f"-Wl,{linking},-rpath,$ORIGIN/../deep")
    link("early/libother.so", "")
    machine.add_driver_that_needs("card", "libq.so")
    (machine.root / "early/libq.so").symlink_to("../lib/libq.so")
    assert status() == status() == "ok"
    assert len(machine.loads("card")) == 1
    link("deep/libdeep.so", crash)
    assert status() == "crashed"
    link("deep/libdeep.so", "")
    assert status() == "ok"
    link("early/libdeep.so", crash)
    assert status() == ("crashed" if "enable" in linking else "ok")


def test_a_path_without_the_linker_has_verdicts_of_its_own(machine):
    machine.add_driver("card")
    (machine.root / "tools").mkdir()
    for path, loads in (("tools:/usr/bin", 1), ("/usr/bin", 1), ("tools", 2), ("/usr/bin", 2)):
        assert machine.driver_devices(PATH=path) == ["card"]
        assert len(machine.loads("card")) == loads


def test_what_changes_a_drivers_devices_has_verdicts_of_its_own(machine):
    machine.add_driver("card")
    assert probes(machine, "card")
    assert not probes(machine, "card", EDITOR="ed", CUDA_CACHE_PATH=machine.root / "job-7")
    for variable in ("CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "RUSTICL_ENABLE"):
        for value in ("0", ""):
            assert probes(machine, "card", **{variable: value})
    assert not probes(machine, "card", CUDA_VISIBLE_DEVICES="0")
    assert not probes(machine, "card")
    for path in ("/sys/module/nvidia/version", "/dev/kfd", "/var/lib/dpkg/status"):
        machine.write_system_file(path, "new")
        assert probes(machine, "card"), path


def test_machines_that_share_a_home_share_no_verdicts(machine):
    machine.add_driver("card", "crash load")
    for name, expected in (("a", True), ("b", True), ("a", False)):
        machine.write_system_file("/proc/sys/kernel/hostname", name)
        assert probes(machine, "card") == expected


def test_a_lack_of_permission_is_never_held_against_a_driver(machine):
    node = machine.write_system_file("/dev/dri/renderD128")
    machine.add_driver("card", f"needs {node}")
    for mode, is_listed in ((0o000, False), (0o660, True), (0o000, False)):
        node.chmod(mode)
        result = machine.without_privileges(machine.surefoot, "devices")
        assert ("GiB  card" in result.stdout, result.stderr) == (is_listed, "")


@pytest.mark.parametrize(
    ("plan", "after_seconds", "after_an_hour", "after_two_days", "after_a_reboot"),
    [
        ("units 1", False, False, False, True),
        ("no-devices", False, True, True, True),
        ("crash load", False, False, False, False),
        ("hang load", False, False, True, True),
        ("error launch in-self-test", False, True, True, True),
        ("error launch in-self-test code=-4", True, True, True, True),
        ("error open", True, True, True, True),
        ("kill list", True, True, True, True),
    ],
)
def test_each_verdict_has_its_term(
    machine, plan, after_seconds, after_an_hour, after_two_days, after_a_reboot
):
    machine.add_driver("card", plan)
    flags = ["--probe-timeout=1"] if "hang" in plan else []
    assert probes(machine, "card", *flags)
    assert probes(machine, "card", *flags, later=5) == after_seconds
    assert probes(machine, "card", *flags, later=HOUR) == after_an_hour
    assert probes(machine, "card", *flags, later=48 * HOUR) == after_two_days
    machine.reboot()
    assert probes(machine, "card", *flags, later=48 * HOUR + 5) == after_a_reboot


def test_a_faulty_device_stays_out_after_a_reboot_while_its_sibling_is_tested_again(machine):
    struck = [f"crash launch in-self-test device=1 once={machine.root}/{n}" for n in (1, 2)]
    machine.add_driver("card", "devices 2", struck[0], struck[1].replace("launch", "launch 2"))
    assert machine.driver_devices() == ["card 0"]
    machine.reboot()
    before = len(machine.loads("card"))
    assert machine.driver_devices() == ["card 0"]
    assert len(machine.loads("card")) == before + 1


def test_a_timeout_gives_way_to_more_patience(machine):
    gate = machine.root / "gate"
    machine.add_driver("card", f"await load file={gate}")
    assert machine.driver_devices("--probe-timeout=0.2") == []
    gate.touch()
    assert "(remembered;" in machine.cli("devices", "--probe-timeout=0.2").stderr
    assert machine.driver_devices() == ["card"]


def test_a_probe_that_was_killed_is_repeated_in_the_same_boot(machine):
    with hanging_probe(machine) as process:
        process.kill()
    assert machine.driver_devices(CUDA_VISIBLE_DEVICES=1) == ["card"]
    machine.reboot()
    assert machine.driver_devices() == ["card"]


def test_any_later_start_in_that_boot_clears_the_note_of_a_killed_probe(machine):
    plan = machine.add_driver("card").with_suffix(".so.faults")
    assert machine.driver_devices(CUDA_VISIBLE_DEVICES=1) == ["card"]
    plan.write_text(f"name card; hang list once={machine.root}/struck")
    with start(machine, "devices") as process:
        wait_for((machine.root / "struck").exists)
        process.kill()
    assert machine.driver_devices(CUDA_VISIBLE_DEVICES=1) == ["card"]
    machine.reboot()
    assert machine.driver_devices() == ["card"]


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupted_command_is_not_taken_for_a_frozen_machine(machine, interruption):
    machine.add_driver("card", f"hang list once={machine.root}/struck")
    command = ["env", "--default-signal", machine.surefoot, "doctor"]
    with subprocess.Popen(command, env=machine.env) as process:
        wait_for((machine.root / "struck").exists)
        process.send_signal(interruption)
    assert process.returncode == -interruption
    machine.reboot()
    assert machine.driver_devices() == ["card"]


def test_a_probe_that_never_came_back_from_an_earlier_boot_waits_for_refresh(machine):
    with hanging_probe(machine) as process:
        process.kill()
    for variables in ({}, {"CUDA_VISIBLE_DEVICES": 1}):
        machine.reboot()
        result = machine.run(machine.saxpy, **variables)
        assert machine.saxpy_device(result) == "engine"
        assert "never came back" in result.stderr
    result = machine.cli("doctor")
    assert (result.returncode, "surefoot doctor --refresh" in result.stdout) == (1, True)
    assert len(machine.loads("card")) == 1

    assert machine.cli("doctor", "--refresh").returncode == 0
    machine.reboot()
    assert machine.driver_devices() == ["card"]


def test_64_processes_that_start_at_once_share_one_probe(machine):
    gate = machine.root / "gate"
    machine.add_driver("card", f"await load file={gate}")
    machine.add_driver("bad", "crash load")
    processes = [start(machine, "run", "--device=card", "--", "echo", "ran") for _ in range(64)]
    wait_for(lambda: machine.loads("card"))
    gate.touch()
    assert [process.communicate()[0] for process in processes] == ["ran\n"] * 64
    assert len(machine.loads("card")) == len(machine.loads("bad")) == 1


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP])
def test_nobody_waits_for_a_prober_that_is_dead_or_stopped(machine, fate):
    with hanging_probe(machine) as first:
        with start(machine, "devices") as second:
            first.send_signal(fate)
            assert "GiB  card" in second.communicate(timeout=100)[0]
        first.kill()


def test_a_damaged_full_or_read_only_cache_costs_only_time(machine):
    machine.add_driver("card")
    machine.add_driver("bad", "crash load")
    expected = machine.cli("devices", "--json")
    records = list((machine.root / "cache").rglob("*.verdict"))
    originals = [record.read_bytes() for record in records]
    assert len(records) == 3

    def check(*wrapper):
        result = machine.without_privileges(*wrapper, machine.surefoot, "devices", "--json")
        assert (result.stdout, result.stderr) == (expected.stdout, expected.stderr)

    for damage in (
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-1] + bytes([data[-1] ^ 1]),
        lambda data: data.replace(b"verdicts 1", b"verdicts 2"),
    ):
        for record, original in zip(records, originals, strict=True):
            record.write_bytes(damage(original))
        check()
    for replace in (os.mkfifo, os.mkdir):
        for record in records:
            record.unlink()
            replace(record)
        check()

    for record in records:
        record.rmdir()
    # Every write to the cache fails, as it does on a full disk.
    check("strace", "-f", "-o", "/dev/null", "-e", "inject=/^(symlink|rename):error=ENOSPC")
    assert list(records[0].parent.iterdir()) == []
    records[0].parent.chmod(0o500)
    check()
    records[0].parent.chmod(0o700)


@pytest.mark.parametrize("fault", ["crash list", "error build in-self-test", "abort open"])
def test_a_driver_whose_kernel_cache_is_at_fault_gets_one_of_its_own(machine, fault):
    (machine.root / "cache").mkdir()
    (machine.root / "cache/rotten").touch()
    machine.add_driver("card", f"{fault} cached=rotten", "crash launch cached=rotten")
    for _ in range(2):
        result = machine.run(machine.saxpy)
        assert (machine.saxpy_device(result), result.stderr) == ("card", "")
    assert list(machine.root.glob("surefoot-*")) == []


def test_pocl_works_although_it_cannot_make_its_cache(machine):
    machine.add_pocl()
    assert len(machine.driver_devices(POCL_CACHE_DIR="/dev/null/pocl")) == 1


def test_three_faults_in_a_day_rank_a_device_last_for_a_day(machine):
    machine.add_driver("flaky", "units 99", "crash launch match=saxpy")
    machine.add_driver("steady")

    def ranking(later=0):
        table = devices_later(machine, later)
        return [line[2:].split("-")[0].split()[0] for line in table.splitlines()[1:-1]]

    for _ in range(3):
        assert ranking() == ["flaky", "steady", "cpu"]
        assert "with nothing lost" in machine.run(machine.saxpy).stderr
    assert ranking() == ranking(23 * HOUR) == ["steady", "cpu", "flaky"]
    assert ranking(25 * HOUR) == ["flaky", "steady", "cpu"]
    result = machine.run(machine.saxpy)
    assert machine.saxpy_device(result) == "steady"
    assert "flaky ranks last" in result.stderr
    second_rank = {"OMPI_COMM_WORLD_LOCAL_RANK": 1, "OMPI_COMM_WORLD_LOCAL_SIZE": 2}
    assert machine.saxpy_device(machine.run(machine.saxpy, **second_rank)) == "steady"
    assert machine.saxpy_device(machine.run(machine.saxpy, flags=["--device=flaky"])) == "flaky"


@pytest.mark.parametrize("plan", ["error launch code=-4", "reject saxpy"])
def test_a_shortage_of_memory_or_a_refused_program_never_lowers_the_rank(machine, plan):
    machine.add_driver("card", plan)
    for _ in range(3):
        assert "with nothing lost" in machine.run(machine.saxpy).stderr
    assert machine.devices()[0]["name"] == "card"


@pytest.mark.parametrize("clock_was_ahead_by", [0, HOUR])
def test_a_device_that_fails_in_a_run_is_tested_again(machine, clock_was_ahead_by):
    plan = machine.add_driver("card").with_suffix(".so.faults")
    assert "GiB  card" in devices_later(machine, clock_was_ahead_by)
    plan.write_text("name card; crash launch in-self-test")
    # faketime's LD_PRELOAD has verdicts of its own, so every step runs under it.
    run = ["faketime", "--exclude-monotonic", "-f", "+0", machine.surefoot, "run", "--"]
    assert "with nothing lost" in machine.execute(*run, machine.saxpy, NO_FAKE_STAT=1).stderr
    assert "GiB  card" not in devices_later(machine, 0)
