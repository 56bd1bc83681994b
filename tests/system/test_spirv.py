"""SPIR-V on the engine, on a driver, and on the way from one to the other."""

import sys

import pytest
from test_clients import CLIENTS, output_of
from test_failover import ENGINE, RESTARTED, only_line

PROGRAMS = (sys.executable, CLIENTS / "spirv_programs.py")
CASES = [
    "basics",
    "images",
    "instructions",
    "extended_arithmetic",
    "composites",
    "mixed_widths",
    "pointer_measures",
    "names",
    "group_operands",
    "versions",
    "constants",
    "computed_constants",
    "linking",
    "sub_group_count",
]


def run_cases(machine, *cases, flags=(), **env):
    return machine.run(*PROGRAMS, *cases, flags=flags, PYOPENCL_NO_CACHE=1, **env)


@pytest.mark.parametrize("driver", [False, True])
def test_modules_compute_what_they_should(machine, driver):
    if driver:
        machine.add_driver("card")
    result = run_cases(machine, *CASES, "printing", "queries")
    assert output_of(result) == "hello -4 2.5\ndoubles\n"


def test_scalar_code_has_the_groups_instructions_too(machine):
    assert output_of(run_cases(machine, "instructions", "group_operands", SUREFOOT_LANES=1)) == ""


def test_a_malformed_module_fails_its_build_and_nothing_else(machine):
    assert output_of(run_cases(machine, "malformed")) == ""


@pytest.mark.parametrize("destination", [RESTARTED, ENGINE])
def test_a_module_and_its_constants_survive_their_driver(machine, destination):
    option = f"once={machine.root}/struck" if destination == RESTARTED else ""
    machine.add_driver("card", f"crash launch 7 after match=job {option}")
    result = run_cases(machine, "steps")
    assert result.returncode == 0, result.stderr
    assert f"with nothing lost, on {destination}" in result.stderr.splitlines()[-1]


def test_a_wrong_result_is_found_and_can_be_reproduced(machine):
    machine.add_driver("card", "wrong job")
    command = ("doctor", "--reproducer", "found", "--", *PROGRAMS, "steps")
    result = machine.cli(*command, PYOPENCL_NO_CACHE=1)
    assert "launching job: its result is wrong" in result.stderr
    (folder,) = (machine.root / "found").iterdir()
    script = 'cd "$0" && cc -Wall -Werror reproduce.c -o reproduce -lOpenCL && ./reproduce'
    wrong = machine.execute("sh", "-c", script, folder)
    assert wrong.returncode == 1, wrong.stderr
    assert "wrong: byte 0 " in wrong.stdout


def test_doubles_that_failed_the_self_test_are_kept_from_modules(machine):
    machine.add_driver("card", "wrong doubles")
    result = run_cases(machine, "queries", "doubles")
    assert result.stdout == "no doubles\n", result.stderr
    assert ENGINE in result.stderr.splitlines()[-1]


def test_a_driver_without_spirv_refuses_modules_but_their_binaries_move(machine):
    assert output_of(run_cases(machine, "save_binary")) == ""
    machine.add_pocl()
    assert ENGINE in only_line(run_cases(machine, "without_spirv", flags=["--device", "portable"]))
