"""The contract of `surefoot doctor`, and that its advice works when it is followed."""

import json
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
        assert list(driver) == ["source", "library", "status", "detail", "advice"]
        for value in driver.values():
            assert value and all(line in result.stdout for line in value.splitlines())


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
    assert (result.returncode, "GiB  card\n" in result.stdout) == (0, True), result.stdout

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
