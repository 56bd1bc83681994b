"""How one launch is judged: a device that is wrong is caught, and a healthy one is never left."""

import sys
from pathlib import Path

import pytest

JOBS = Path(__file__).parent / "clients/verified_jobs.py"
MOVED = "The work goes on"


def run_job(machine, *job, flags=(), **env):
    flags = ["--verify", *flags]
    return machine.run(sys.executable, JOBS, *job, flags=flags, PYOPENCL_NO_CACHE=1, **env)


def only_line(result):
    assert result.returncode == 0, result.stderr
    (line,) = result.stderr.splitlines()
    return line


def run_cases(machine, *names, flags=()):
    """For each case of tests/system/verify/cases.cpp: its name, its excuse and what Surefoot said."""
    program = machine.build / "tests/surefoot-awkward-kernels"
    result = machine.run("sh", "-c", '"$0" "$@" 2>&1', program, *names, flags=["--verify", *flags])
    assert result.returncode == 0, result.stdout + result.stderr
    cases = []
    for line in result.stdout.splitlines():
        if line.startswith("surefoot: "):
            cases[-1][2].append(line)
        elif "\t" in line:
            cases.append((*line.split("\t"), []))
    assert {bool(excuse) for _, excuse, _ in cases} == {True, False}
    return cases


def test_a_lost_result_is_caught_unless_the_kernel_has_an_excuse(machine):
    machine.add_driver("card", "stale launch onwards match=awkward")

    def is_as_expected(excuse, lines):
        parts = ["was not judged", excuse] if excuse else ["argument 2 (out)", MOVED]
        return len(lines) == 1 and all(part in lines[0] for part in parts)

    assert [case for case in run_cases(machine) if not is_as_expected(*case[1:])] == []


def test_skipped_groups_are_caught_whatever_excuses_the_values(machine):
    machine.add_driver("card", "cut launch onwards match=awkward")
    names = ["integers", "fraction", "chaos", "large-angle", "rounded-address", "equal-stores"]
    assert [
        name for name, _, lines in run_cases(machine, *names) if MOVED not in "".join(lines)
    ] == []


def test_one_wrong_number_is_caught_where_no_other_is_unstable(machine):
    machine.add_driver("card", "wrong awkward")
    names = ["bytes", "triples", "long-sum", "special-values", "exact-branch", "histogram"]
    names += ["half-function", "fast-sum", "atomic-float-sum", "compaction"]
    for name, excuse, (line,) in run_cases(machine, *names):
        assert ("at index 0" in line and MOVED in line) != bool(excuse), name


def test_shorts_that_only_look_like_two_nans_are_told_apart(machine, tmp_path):
    (tmp_path / "right").write_text("32767")
    (tmp_path / "wrong").write_text("-512")
    machine.add_driver("card", f"miscompiles {tmp_path}/right {tmp_path}/wrong")
    lines = {name: lines for name, _, lines in run_cases(machine, "loud-shorts", "lock-step")}
    (line,) = lines["loud-shorts"]
    assert "has -512" in line
    assert MOVED in line


def test_a_healthy_device_that_rounds_differently_is_never_left(machine):
    machine.add_pocl()
    # PoCL takes a second or more to compile each case.
    names = ["maths", "doubles", "long-sum", "rounded-branch", "large-angle", "near-pole"]
    names += ["chosen-local-size", "vendor-macro", "version-value", "lock-step", "photons"]
    names += ["random-walk", "fast-sum", "equal-stores", "sign-of-nan", "nans-in-shorts"]
    cases = run_cases(machine, *names, flags=["--device", "portable", "--no-fallback"])
    assert [name for name, excuse, lines in cases if lines and not excuse] == []
    differing = {name for name, _, lines in cases if any("was not judged" in x for x in lines)}
    assert "lock-step" in differing


@pytest.mark.parametrize("job", ["pipeline", "overlapping"])
def test_a_healthy_run_says_nothing_and_checks_each_kernel_once(machine, job):
    machine.add_driver("card")
    quiet = run_job(machine, job)
    assert (quiet.returncode, quiet.stderr) == (0, "")
    assert quiet.stdout == ("factor -2\nfactor 4\n" if job == "pipeline" else "")
    told = run_job(machine, job, SUREFOOT_LOG="info").stderr
    assert told.count("kernel suspect on card agrees with the CPU engine") == 1


def test_the_job_moves_before_anything_sees_the_wrong_result(machine):
    machine.add_driver("card", "wrong suspect")
    machine.add_driver("other", "wrong suspect")
    result = run_job(machine, "pipeline", flags=["--device", "card"])
    line = only_line(result)
    assert "card failed while launching suspect: " in line
    assert "argument 2 (b) has -9 at index 0, where the CPU engine has -10" in line
    assert MOVED in line
    assert result.stdout == "factor -2\nfactor 4\n"
    assert "AssertionError" in run_job(machine, "pipeline", flags=["--verify=0"]).stderr


def test_without_fallback_a_wrong_result_is_an_error(machine):
    machine.add_driver("card", "wrong suspect")
    result = run_job(machine, "pipeline", SUREFOOT_FALLBACK=0)
    assert result.returncode == 1
    assert "launching suspect: its result is wrong: argument 2 (b)" in result.stderr
    assert "AssertionError" not in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize(
    ("job", "finding"),
    [
        ("overlapping", "argument 0 (inner) has 1030 at index 0, where the CPU engine has 1031"),
        ("mixed_outputs", "argument 1 (plain) has 7 at index 0, component 0, where"),
    ],
)
def test_the_argument_at_fault_is_named(machine, job, finding):
    machine.add_driver("card", "wrong suspect")
    line = only_line(run_job(machine, job))
    assert finding in line
    assert MOVED in line


def test_the_engine_checks_as_a_stand_in_for_the_device(machine):
    machine.add_driver("card", "vendor NVIDIA Corporation")
    result = run_job(machine, "warp_sum", SUREFOOT_LOG="info")
    assert result.returncode == 0, result.stderr
    assert "kernel suspect on card agrees with the CPU engine" in result.stderr


def test_a_kernel_that_relies_on_warps_is_judged_on_a_device_that_has_them(machine):
    machine.add_driver("card", "vendor NVIDIA Corporation", "cut launch onwards match=suspect")
    assert MOVED in only_line(run_job(machine, "warp_sum", "first = s[0];"))


def test_a_faulty_download_does_not_spoil_the_input(machine):
    machine.add_driver("card", "spoils-reads")
    line = only_line(run_job(machine, "large_input"))
    assert "its result is wrong" in line
    assert MOVED in line


def test_tolerances_are_shares_of_the_largest_magnitude(machine):
    machine.add_driver("card", "wrong suspect")
    floats, doubles = "--float-tolerance=1e-3", "--double-tolerance=1e-9"
    tolerated = run_job(machine, "small_error", flags=[floats, doubles])
    assert (tolerated.stdout, tolerated.stderr) == ("1.0 1.0\n", "")
    for flag, name in [(doubles, "(a)"), (floats, "(b)")]:
        result = run_job(machine, "small_error", flags=[flag])
        assert f"{name} has 1 at index 0" in only_line(result)
        assert result.stdout == "0.0 0.0\n"


@pytest.mark.parametrize(
    ("elsewhere", "reason", "patience"),
    [
        ("char only_there[ON_POCL ? 1 : -1];", "does not build", 200),
        ("a[1L << 40] = 1;", "the CPU engine failed: launching suspect", 200),
        ("while (a[0] == 0) {}", "SUREFOOT_PATIENCE", 2),
    ],
)
def test_a_failure_of_the_engine_never_touches_the_device(machine, elsewhere, reason, patience):
    machine.add_pocl()
    flags = ["--device", "portable", "--patience", patience]
    line = only_line(run_job(machine, "only_on_pocl", elsewhere, flags=flags))
    assert "kernel suspect was not judged" in line
    assert reason in line
