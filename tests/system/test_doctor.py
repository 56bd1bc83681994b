"""The contract of `surefoot doctor`, and that its advice works when it is followed."""

import contextlib
import json
import os
import pty
import re
import shutil
import subprocess
import time
from datetime import datetime
from pathlib import Path


def examine(machine, *flags, **env):
    """The exit status, and the drivers by the stem of their source."""
    result = machine.cli("doctor", "--json", *flags, **env)
    report = json.loads(result.stdout)
    assert report["devices"] == machine.devices(*flags, **env)
    return result.returncode, {Path(driver["source"]).stem: driver for driver in report["drivers"]}


def advised(driver, start):
    (line,) = [line for line in driver["advice"].splitlines() if line.startswith(f"  {start}")]
    return line.strip()


def test_harmless_drivers_are_no_failure(machine):
    result = machine.cli("doctor")
    assert (result.returncode, result.stderr) == (0, "")
    assert "No OpenCL driver" in result.stdout
    assert "Surefoot CPU" in result.stdout

    machine.register("twin", machine.add_driver("card"))
    machine.add_driver("idle", "no-devices")
    machine.add_driver("hidden", "crash load")
    status, drivers = examine(machine, "--skip-drivers", "hidden")
    assert status == 0
    assert {name: driver["status"] for name, driver in drivers.items()} == {
        "card": "ok",
        "twin": "duplicate",
        "idle": "empty",
        "hidden": "disabled",
    }
    assert machine.loads("hidden") == []
    assert "--skip-drivers none" in drivers["hidden"]["advice"]


def test_each_fault_has_its_own_advice(machine):
    plans = {"crashed": "crash load", "broken": "builds-nothing", "wrong": "wrong"}
    for name, plan in plans.items():
        machine.add_driver(name, plan)
    machine.register("unloadable", "/no/such/library.so")
    status, drivers = examine(machine)
    assert (status, len(drivers)) == (1, 4)
    assert len({driver["advice"].splitlines()[0] for driver in drivers.values()}) == 4

    # A choice of device that the faults defeat does not stop the report.
    result = machine.cli("doctor", "--device", "gpu")
    assert result.returncode == 1
    for name, driver in drivers.items():
        assert driver["status"] == name
        for key in ("source", "library", "status", "detail", "advice"):
            assert driver[key] and all(line in result.stdout for line in driver[key].splitlines())


def test_five_drivers_and_three_devices_fit_one_screen_and_a_culprit_comes_last(machine):
    for name in ("idle1", "idle2", "idle3"):
        machine.add_driver(name, "no-devices")
    machine.add_driver("card")
    machine.add_driver("other", "type cpu")
    lines = machine.cli("doctor").stdout.splitlines()
    assert len(lines) <= 28
    assert [line.split()[0] for line in lines[-5:]] == ["ok", "empty", "empty", "empty", "ok"]

    machine.add_driver("bad", "crash load")
    after_the_harmless = machine.cli("doctor").stdout.splitlines()[len(lines)]
    assert after_the_harmless.split()[:2] == ["crashed", str(machine.vendors / "bad.icd")]


def test_a_hung_driver_is_offered_more_time(machine):
    machine.add_driver("stuck", "hang load")
    status, drivers = examine(machine, "--probe-timeout", "0.2")
    assert (status, drivers["stuck"]["status"]) == (1, "hung")
    assert advised(drivers["stuck"], "surefoot doctor") == "surefoot doctor --probe-timeout 60"


def test_the_advised_command_and_config_line_hide_just_that_driver(machine):
    name = """it's "$HOME" \\ x"""
    machine.register(name, "/no/such/library.so")
    machine.register(f"not {name}", machine.add_driver("card", register=False))
    machine.register("plain", "/no/such/other.so")
    machine.add_driver("earlier", "crash load")
    machine.register(f"{name},2", "/no/such/library.so")
    _, drivers = examine(machine, "--skip-drivers", "earlier,plain")

    command = advised(drivers[name], "surefoot run").replace("COMMAND", "surefoot doctor")
    result = machine.execute("/bin/sh", "-c", command, PATH=machine.build / "bin")
    assert (result.returncode, ": card (discrete" in result.stdout) == (0, True), result.stdout

    config = machine.root / "config/surefoot/config.toml"
    assert str(config) in drivers[name]["advice"]
    config.parent.mkdir(parents=True)
    config.write_text(advised(drivers[name], "skip_drivers"))
    assert machine.cli("doctor").returncode == 0
    assert machine.driver_devices() == ["card"]


def test_drivers_text_is_escaped(machine):
    machine.add_driver("card", "name red\x1b[31m", "wrong")
    machine.register("clear\x1b[2J\nline", "/no/such/library.so")
    text = machine.cli("doctor").stdout
    assert "\x1b" not in text
    assert "red\\x1b[31m" in text
    assert "clear\\x1b[2J\\nline.icd" in text
    assert "red\x1b[31m" in examine(machine)[1]["card"]["detail"]


def on_a_terminal(machine, *arguments, until_shown=None, **env):
    """All that a terminal gets. `until_shown` is some text, and what to do once it is there."""
    ours, theirs = pty.openpty()
    command = [machine.surefoot, *arguments]
    env = machine.environment(**{"TERM": "xterm", "NO_COLOR": None, **env})
    shown = b""
    with subprocess.Popen(command, env=env, stdout=theirs, stderr=theirs):
        os.close(theirs)
        with contextlib.suppress(OSError):
            while block := os.read(ours, 4096):
                shown += block
                if until_shown and until_shown[0] in shown:
                    until_shown[1]()
    os.close(ours)
    return shown.decode()


def test_a_terminal_gets_progress_and_colour_unless_no_color_is_set(machine):
    gate = machine.root / "gate"
    machine.add_driver("card", f"await list file={gate}")
    machine.add_driver("bad", "crash load")
    shown = on_a_terminal(machine, "doctor", until_shown=(b"libcard.so: listing", gate.touch))
    assert "libcard.so: listing" in shown
    assert "\x1b[31mcrashed" in shown and "\x1b[32mok" in shown
    assert "\x1b" not in on_a_terminal(machine, "doctor", NO_COLOR=1)
    assert "\x1b" not in on_a_terminal(machine, "doctor", TERM="dumb")
    assert "\x1b" not in on_a_terminal(machine, "doctor", "--markdown")


def test_a_fault_has_its_step_its_signal_and_the_drivers_last_words(machine):
    machine.add_driver("card", "abort launch in-self-test match=barriers")
    machine.add_driver("stuck", "chatter", "hang list")
    drivers = examine(machine, "--probe-timeout=2")[1]
    card, stuck = drivers["card"], drivers["stuck"]
    assert (card["step"], card["stderr"]) == (
        "the self-test of barriers",
        "the test driver gives up",
    )
    assert "SIGABRT" in card["detail"]
    tests = {test["name"]: test["status"] for test in card["failed_devices"][0]["self_tests"]}
    assert tests == {"arithmetic": "ok", "transposition": "ok", "barriers": "crashed"}
    assert (stuck["step"], "chatter on stderr" in stuck["stderr"]) == ("listing devices", True)
    text = machine.cli("doctor", "--probe-timeout=2").stdout
    assert "chatter on stderr" in text and "not run  atomics, structs, large_sizes, doubles" in text


def test_a_devices_details_are_those_that_clinfo_gets_from_its_driver(machine):
    machine.add_pocl()
    (pocl,) = [device for device in machine.devices() if device["library"]]
    raw = machine.execute("clinfo", "--raw").stdout
    text = machine.cli("doctor").stdout
    for field, query in {
        "vendor": "VENDOR",
        "opencl_version": "VERSION",
        "opencl_c_version": "OPENCL_C_VERSION",
        "compute_units": "MAX_COMPUTE_UNITS",
        "clock_mhz": "MAX_CLOCK_FREQUENCY",
        "local_memory_bytes": "LOCAL_MEM_SIZE",
        "largest_allocation_bytes": "MAX_MEM_ALLOC_SIZE",
        "cache_line_bytes": "GLOBAL_MEM_CACHELINE_SIZE",
        "largest_group": "MAX_WORK_GROUP_SIZE",
    }.items():
        value = re.search(rf" CL_DEVICE_{query} +(.*)", raw)[1]
        assert str(pocl[field]) == value
        assert value in text or field.endswith("bytes")
    assert [test["status"] for test in pocl["self_tests"]] == ["ok"] * 8


def test_the_choice_of_device_is_explained(machine):
    def reason(*flags):
        (chosen,) = [device for device in machine.devices(*flags) if device["chosen_because"]]
        assert chosen["chosen_because"] in machine.cli("doctor", *flags).stdout
        return f"{chosen['name']}: {chosen['chosen_because']}"

    assert reason().endswith(": no other device works")
    machine.add_driver("a")
    assert reason() == "a: its kind, discrete GPU, ranks above the next, CPU engine"
    machine.add_driver("b")
    assert reason().startswith("a: it was found before its equal, b-")
    machine.add_driver("c", "units 99")
    assert reason().startswith("c: its arithmetic lanes times its clock exceed those of a-")
    assert reason("--device=b") == "b: it matches the device setting, 'b'"


def test_a_broken_engine_is_a_failure(machine):
    (machine.root / "install/bin").mkdir(parents=True)
    result = machine.execute(shutil.copy(machine.surefoot, machine.root / "install/bin"), "doctor")
    assert result.returncode == 1
    assert "engine fails its self-test" in result.stdout and "surefoot-cpu" in result.stdout


def test_failovers_are_reported_until_they_are_forgotten(machine):
    machine.add_driver("card", "crash launch match=saxpy")
    machine.run(machine.saxpy)
    (failover,) = machine.devices()[0]["failovers"]
    assert "SIGSEGV" in failover["cause"] and failover["moved_to"].startswith("Surefoot CPU")
    assert abs(datetime.fromisoformat(failover["time"]).timestamp() - time.time()) < 600
    result = machine.cli("doctor", "--refresh")
    assert (result.returncode, failover["cause"] in result.stdout) == (0, True)

    assert "  failover " not in machine.cli("doctor", "--forget").stdout
    assert list((machine.root / "cache/surefoot/verdicts").iterdir()) == []


def test_refresh_replaces_the_verdicts_of_all_circumstances(machine):
    plan = machine.add_driver("card", "crash load").with_suffix(".so.faults")
    assert machine.driver_devices(CUDA_VISIBLE_DEVICES=0) == machine.driver_devices() == []
    plan.write_text("name card")
    assert "--refresh" in machine.cli("doctor").stdout
    assert machine.cli("doctor", "--refresh").returncode == 0
    assert machine.driver_devices(CUDA_VISIBLE_DEVICES=0) == machine.driver_devices() == ["card"]


def test_markdown_has_no_user_or_host_name_and_drivers_text_stays_code(machine):
    machine.add_driver("card", "name ``` <b>@all</b> of Mallory on NODE-17", "wrong")
    machine.register("`x`", "/home/colleague/node-17.cluster.test/lib.so")
    machine.register("scratch", "/scratch/mallory2/lib.so")
    result = machine.cli("doctor", "--markdown", USER="mallory", HOME=machine.root)
    assert result.returncode == 1
    for secret in ("mallory", "node-17", "cluster.test", "colleague", str(machine.root).lower()):
        assert secret not in result.stdout.lower()
    assert "- **unloadable**: `` ~/vendors/`x`.icd ``\n" in result.stdout
    outside_code = re.sub(
        r"^(`{3,})text\n.*?^\1$", "", result.stdout, flags=re.DOTALL | re.MULTILINE
    )
    assert "@all" in result.stdout and "@all" not in outside_code
    assert "````text" in result.stdout
    assert machine.cli("doctor", "--markdown", "--json").returncode == 2


def test_the_troubleshooting_page_names_tests_that_exist():
    here = Path(__file__).parent
    tests = " ".join(
        name
        for file in [*here.glob("test_*.py"), *here.glob("../../science/*/tests/test_*.py")]
        for name in re.findall(r"^def (test_\w+)", file.read_text(), re.MULTILINE)
    )
    page = (here.parents[1] / "docs/troubleshooting.md").read_text()
    named = re.findall(r"`([a-z0-9]+(?:_[a-z0-9]+)+)`", page)
    assert len(named) > 30
    assert [words for words in named if words not in tests] == []
