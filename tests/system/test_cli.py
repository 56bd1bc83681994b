"""The contract of `surefoot run` and `surefoot devices`."""

import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest


def environment_under(machine, *flags, **env):
    result = machine.run("env", "-0", flags=flags, **env)
    assert result.returncode == 0, result.stderr
    return dict(entry.split("=", 1) for entry in result.stdout.split("\0") if entry)


def registered(directory):
    return [path.read_text() for path in sorted(Path(directory).glob("*.icd"))]


def test_streams_arguments_and_status_are_the_commands_own(machine):
    script = 'cat; printf "[%s]" "$@"; echo oops >&2; exit 42'
    words = ["--help", "--", "", "a b", "--device"]
    for separator in (["--"], []):
        command = ["run", "--log", "warn", *separator, "sh", "-c", script, "sh", *words]
        result = machine.cli(*command, stdin="input\n")
        assert result.stdout == "input\n[--help][--][][a b][--device]"
        assert (result.stderr, result.returncode) == ("oops\n", 42)


def test_the_command_takes_over_the_process_as_it_was(machine):
    machine.add_driver("card")
    for look in (["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"], ["ls", "/proc/self/fd"]):
        probed_first = machine.run(*look, flags=["--device", "card"])
        assert probed_first.stdout == machine.execute(*look).stdout != ""

    command = [machine.surefoot, "run", "--", "sh", "-c", "echo $$; exec sleep 200"]
    with subprocess.Popen(command, env=machine.env, stdout=subprocess.PIPE) as process:
        reported = int(process.stdout.readline())
        process.terminate()
        assert (reported, process.wait()) == (process.pid, -signal.SIGTERM)


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ([], 2, "run, devices or doctor"),
        (["walk"], 2, "walk"),
        (["run"], 2, "no program"),
        (["run", "--verify", "--"], 2, "no program"),
        (["run", "--nonsense", "--", "true"], 2, "--nonsense"),
        (["run", "--device", "--", "true"], 2, "--device"),
        (["run", "--patience", "soon", "--", "true"], 2, "--patience must be a number"),
        (["run", "--direct", "--verify", "--", "true"], 2, "--verify cannot go with --direct"),
        (["doctor", "extra"], 2, "extra"),
        (["devices", "extra"], 2, "extra"),
        (["run", "--", "no-such-program"], 127, "no-such-program"),
        (["run", "--", "/etc/passwd"], 126, "Permission denied"),
    ],
)
def test_mistakes_get_one_line_and_a_status(machine, arguments, status, words):
    result = machine.cli(*arguments)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (status, "", 1)
    assert words in result.stderr


def test_help_version_and_docs_agree(machine):
    assert re.fullmatch(r"surefoot \d+\.\d+\.\d+\n", machine.cli("--version").stdout)
    assert "devices" in machine.cli("--help").stdout
    result = machine.cli("run", "--help", SUREFOOT_LOG="nonsense")
    assert (result.returncode, result.stderr) == (0, "")
    page = (Path(__file__).parents[2] / "docs/settings.md").read_text()
    documented = set(re.findall(r"^\| `(SUREFOOT_\w+)`", page, re.MULTILINE))
    assert set(re.findall(r"SUREFOOT_\w+", result.stdout)) == documented != set()


def test_a_device_that_matches_nothing_is_an_error_that_lists_the_choices(machine):
    machine.add_driver("card")
    machine.add_driver("processor", "type cpu")
    ids = [device["id"] for device in machine.devices()]
    inside = ["env", "SUREFOOT_DEVICE=radeon", machine.saxpy]
    for result, status in (
        (machine.run("echo", "ran", flags=["--device", "radeon"]), 2),
        (machine.cli("devices", SUREFOOT_DEVICE="radeon"), 2),
        (machine.run(*inside), 1),
    ):
        assert (result.returncode, result.stdout) == (status, "")
        assert all(word in result.stderr for word in ["'radeon'", *ids])


def test_the_loader_is_shown_only_surefoot(machine):
    flags = ["--verify", "--no-fallback", "--cpu-as-gpu=0", "--cache-dir", "here"]
    env = environment_under(machine, *flags, OCL_ICD_FILENAMES="libvendor.so")
    assert env["OCL_ICD_VENDORS"].endswith("/")
    assert registered(env["OCL_ICD_VENDORS"]) == [f"{machine.build}/lib/libsurefoot-icd.so\n"]
    assert "OCL_ICD_FILENAMES" not in env
    assert env["OCL_ICD_PLATFORM_SORT"] == "none"
    assert env["SUREFOOT_VERIFY"] in ("1", "true")
    assert env["SUREFOOT_FALLBACK"] == env["SUREFOOT_CPU_AS_GPU"] == "0"
    assert env["SUREFOOT_CACHE_DIR"] == f"{machine.root}/here"


def test_a_config_file_reaches_the_program_and_a_bad_one_stops_it(machine):
    machine.add_driver("card")
    config = machine.root / "config/surefoot/config.toml"
    config.parent.mkdir(parents=True)
    config.write_text('device = "cpu"\n')
    assert machine.saxpy_device(machine.run(machine.saxpy)) == "engine"
    assert machine.saxpy_device(machine.run(machine.saxpy, flags=["--device=best"])) == "card"
    config.write_text("\nthreads = -1\n")
    result = machine.run("echo", "ran")
    assert (result.returncode, result.stdout) == (2, "")
    assert f"{config}:2: threads must be" in result.stderr


def test_nested_runs_keep_the_users_drivers(machine):
    machine.add_driver("outer")
    machine.add_driver("listed", "units 99", register=False)
    other = machine.add_driver("other", register=False)
    again = [machine.surefoot, "run", "--"]
    relative = {"OCL_ICD_VENDORS": "vendors", "OCL_ICD_FILENAMES": "lib/liblisted.so"}
    result = machine.run("env", "-C", "/", *again, *again, machine.surefoot, "devices", **relative)
    assert re.findall(r"GiB  (\w+)\n", result.stdout) == ["listed", "outer"]
    assert machine.saxpy_device(machine.run(*again, machine.saxpy)) == "outer"
    changed = machine.run("env", f"OCL_ICD_VENDORS={other}", *again, machine.saxpy)
    assert machine.saxpy_device(changed) == "other"


def test_a_moved_read_only_install_with_an_unwritable_cache(machine):
    machine.add_driver("card")
    install = machine.root / "a new place"
    programs = ["bin/surefoot", "bin/surefoot-driver", "bin/surefoot-cpu"]
    for name in [*programs, "lib/libsurefoot-icd.so"]:
        (install / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(machine.build / name, install / name)
    before = sorted(install.rglob("*"))
    (machine.root / "link").symlink_to(install / "bin/surefoot")
    for device, expected in (("best", "card"), ("cpu", "engine")):
        command = ["./link", "run", "--device", device, "--", machine.saxpy]
        result = machine.execute(*command, SUREFOOT_CACHE_DIR="/dev/null/x", SUREFOOT_LOG="debug")
        assert machine.saxpy_device(result) == expected
    assert f"started {install}/bin/surefoot-cpu" in result.stderr
    assert sorted(install.rglob("*")) == before


def test_a_damaged_or_foreign_vendors_directory_is_not_trusted(machine):
    directory = Path(environment_under(machine)["OCL_ICD_VENDORS"])
    expected = registered(directory)
    next(directory.iterdir()).write_text("libvendor.so\n")
    assert registered(environment_under(machine)["OCL_ICD_VENDORS"]) == expected
    directory.chmod(0o777)
    assert Path(environment_under(machine)["OCL_ICD_VENDORS"]) != directory
    directory.chmod(0o755)
    (directory / "stranger.icd").write_text("libvendor.so\n")
    assert registered(environment_under(machine)["OCL_ICD_VENDORS"]) == expected


def test_direct_gives_the_healthy_drivers_themselves(machine):
    machine.add_driver("bad", "crash load")
    result = machine.run(machine.saxpy, flags=["--direct"])
    assert machine.saxpy_device(result) == "engine"
    assert "no healthy driver" in result.stderr

    machine.add_driver("good")
    result = machine.run(machine.saxpy, flags=["--direct"])
    assert machine.saxpy_device(result) == "good"
    assert result.stdout.startswith("platform: Test Platform\n")
    assert machine.saxpy.name in machine.loads("good")
    assert set(machine.loads("bad")) == {"surefoot-driver"}


def test_direct_only_warns_of_a_standing_verify_setting(machine):
    machine.add_driver("card")
    result = machine.run("true", flags=["--direct"], SUREFOOT_VERIFY=1)
    assert (result.returncode, "verify setting has no effect" in result.stderr) == (0, True)
    result = machine.run("true", flags=["--direct", "--verify=0"], SUREFOOT_VERIFY=1)
    assert (result.returncode, result.stderr) == (0, "")


def test_repeated_skip_drivers_flags_add_up(machine):
    for name in ("aa", "bb", "cc"):
        machine.add_driver(name)
    flags = ["--skip-drivers", "aa", "--skip-drivers=bb"]
    assert machine.driver_devices(*flags) == ["cc"]
    assert machine.loads("aa") == machine.loads("bb") == []
    assert environment_under(machine, *flags)["SUREFOOT_SKIP_DRIVERS"] == "aa,bb"
    afresh = [*flags, "--skip-drivers", "none", "--skip-drivers", "cc"]
    assert environment_under(machine, *afresh)["SUREFOOT_SKIP_DRIVERS"] == "cc"


@pytest.mark.parametrize("tool", ["sas", "integrate", "photon"])
def test_a_tool_is_the_program_beside_this_one(machine, tool):
    assert re.search(rf"^  {tool} ", machine.cli("--help").stdout, re.MULTILINE)
    program = machine.root / f"install/bin/surefoot-{tool}"
    program.parent.mkdir(parents=True)
    surefoot = shutil.copy(machine.surefoot, program.parent)
    result = machine.execute(surefoot, tool, "--help")
    assert (result.returncode, result.stdout) == (127, "")
    assert f"{program} is missing" in result.stderr

    program.write_text('#!/bin/sh\nprintf "[%s]" "$@"; exit 42\n')
    program.chmod(0o755)
    result = machine.execute(surefoot, tool, "--help", "", "--", "a b", SUREFOOT_LOG="nonsense")
    assert (result.returncode, result.stdout) == (42, "[--help][][--][a b]")


def test_a_result_that_cannot_be_written_is_a_failure(machine):
    result = machine.execute("sh", "-c", '"$0" devices >/dev/full', machine.surefoot)
    assert result.returncode == 1
    assert "No space left" in result.stderr
