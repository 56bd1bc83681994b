"""What `./dev test PATTERN` chooses to build and to run."""

import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / ".ci/some_tests.py"


def plan(machine, pattern):
    return machine.execute(sys.executable, SCRIPT, "--build", machine.build, "--dry-run", pattern)


def test_a_unit_test_needs_only_its_suite(machine):
    build, run = plan(machine, "AnyDamageToABinar[y]").stdout.splitlines()
    assert build.split()[5:] == ["icd_test"]
    assert run.endswith("-L ^(icd)$ -R AnyDamageToABinar[y]")


def test_a_python_test_needs_the_programs_that_its_file_names(machine):
    build, run = plan(machine, "test_bench.py::test_a_kill").stdout.splitlines()
    assert {"surefoot_product", "bin/surefoot-bench-protection"} <= set(build.split())
    assert "_test" not in build
    assert run.endswith(" -q tests/system/test_bench.py::test_a_kill_is_survived_and_reported")


def test_a_pattern_that_matches_nothing_is_an_error(machine):
    result = plan(machine, "^nonesuch$")
    assert (result.returncode, result.stdout) == (2, "")
    assert "no test's name matches '^nonesuch$'" in result.stderr
