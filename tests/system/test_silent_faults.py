"""What the default settings do about a driver that reports success over wrong results."""

import json
import sys
from pathlib import Path

import pytest

JOBS = Path(__file__).parent / "clients/verified_jobs.py"
ON_THE_ENGINE = "The work goes on, with nothing lost, on Surefoot CPU"
SOURCE = "a[get_global_id(0)] - 1"


def run_job(machine, *job, flags=(), **env):
    return machine.run(sys.executable, JOBS, *job, flags=flags, PYOPENCL_NO_CACHE=1, **env)


def only_line(result):
    assert result.returncode == 0, result.stderr
    (line,) = result.stderr.splitlines()
    return line


def add_miscompiling_driver(machine, *conditions, written=SOURCE, taken=None):
    (machine.root / "written").write_text(written)
    (machine.root / "taken").write_text(taken or written.replace("-", "+"))
    files = f"{machine.root}/written {machine.root}/taken"
    machine.add_driver("card", " ".join(["miscompiles", files, *conditions]))


def kernels_in_report(machine):
    result = machine.cli("doctor", "--json")
    (kernels,) = json.loads(result.stdout)["kernels"].values()
    return result.returncode, [(each["kernel"], each["verdict"]) for each in kernels]


@pytest.mark.parametrize(
    "fault", ["cut launch least=70000", "spoil read least=3000000", "spoil write least=3000000"]
)
def test_the_self_test_tries_large_grids_and_transfers(machine, fault):
    machine.add_driver("card", f"{fault} onwards in-self-test")
    result = machine.cli("doctor")
    assert result.returncode == 1
    assert "the self-test of large_sizes: result" in result.stdout


def test_a_healthy_kernel_is_checked_once_for_each_class_of_size(machine):
    machine.add_driver("card")

    def checks(*arguments):
        result = run_job(machine, "steps", *arguments, SUREFOOT_LOG="info")
        assert result.returncode == 0, result.stderr
        return result.stderr.count("kernel job on card agrees")

    assert [checks(), checks(), checks(40, 0, 3000), checks(40, 0, 4097)] == [1, 0, 0, 1]
    assert kernels_in_report(machine) == (0, [("job", "right")] * 2)


def test_large_state_is_not_downloaded_for_every_early_launch(machine):
    # Each check of a launch takes 16 pieces of 4 MiB.
    machine.add_driver("card", "crash read 49 least=4000000")
    result = run_job(machine, "polled", flags=["--no-fallback"])
    assert (result.returncode, result.stderr) == (0, "")


def test_a_wrong_kernel_is_avoided_in_later_runs_until_the_doctor_refreshes(machine):
    add_miscompiling_driver(machine)
    found = "launching job: its result is wrong: argument 0 (a) has 1 at index 0"
    for start in found, "launching job: its result was wrong in an earlier run":
        line = only_line(run_job(machine, "steps"))
        assert start in line
        assert ON_THE_ENGINE in line
    assert kernels_in_report(machine) == (1, [("job", "wrong")])
    assert "it runs on the CPU engine instead" in machine.cli("doctor").stdout
    assert machine.cli("doctor", "--refresh").returncode == 0
    assert found in only_line(run_job(machine, "steps"))


def test_checking_can_be_turned_off(machine):
    add_miscompiling_driver(machine)
    result = run_job(machine, "steps", flags=["--verify=0"])
    assert "AssertionError" in result.stderr
    assert "surefoot:" not in result.stderr


def test_a_job_stays_on_a_device_that_is_right_without_optimisation(machine):
    add_miscompiling_driver(machine, "optimising")
    assert "on the same device, with that program built without optimisation" in only_line(
        run_job(machine, "steps")
    )
    later = run_job(machine, "steps")
    assert (later.returncode, later.stderr) == (0, "")
    status, kernels = kernels_in_report(machine)
    assert (status, sorted(kernels)) == (1, [("job", "right"), ("job", "wrong_if_optimised")])


def test_the_cure_needs_no_cache(machine):
    add_miscompiling_driver(machine, "optimising")
    result = run_job(machine, "steps", XDG_CACHE_HOME=None, HOME=None)
    assert "built without optimisation" in only_line(result)


def test_a_small_first_launch_does_not_vouch_for_a_large_one(machine):
    machine.add_driver("card", "most-items 65536")
    line = only_line(run_job(machine, "steps", 5, 0, 66000, 64))
    assert "has 65536 at index 65536, where the CPU engine has 65535" in line


def test_a_sample_of_groups_includes_the_last(machine):
    machine.add_driver("card", "cut launch onwards")
    assert ON_THE_ENGINE in only_line(run_job(machine, "heavy"))


def test_what_a_device_writes_is_checked_where_the_engine_writes_nothing(machine):
    add_miscompiling_driver(machine, written="x % 2 == 0", taken="x % 2 != 0")
    line = only_line(run_job(machine, "search"))
    assert "where the CPU engine has 0" in line
    assert ON_THE_ENGINE in line


def test_a_device_that_goes_bad_is_caught_although_its_kernels_are_known(machine):
    machine.add_driver("card", "skip launch 100 onwards")
    first = run_job(machine, "steps", 20)
    assert (first.returncode, first.stderr) == (0, "")
    line = only_line(run_job(machine, "steps", 150))
    assert "while running a kernel whose answer is known: its result is wrong" in line
    assert ON_THE_ENGINE in line


def test_a_kernel_that_goes_bad_is_sampled_again_and_not_blamed_for_good(machine):
    machine.add_driver("card", "stale launch 20 onwards match=job")
    line = only_line(run_job(machine, "steps", 60))
    assert "though not when it was tried afresh" in line
    assert ON_THE_ENGINE in line
    assert kernels_in_report(machine) == (0, [("job", "right")])


@pytest.mark.parametrize("fault", ["stale launch 50 match=job", "skip launch 38"])
def test_a_checkpoint_from_after_a_fault_began_is_never_restored(machine, fault):
    # The launches are slow enough for checkpoints to fall between the fault and the next sample.
    machine.add_driver("card", f"{fault} onwards", "slow launch onwards match=job seconds=0.04")
    assert ON_THE_ENGINE in only_line(run_job(machine, "steps", 70))


def test_a_wrong_result_that_was_read_ends_the_context(machine):
    machine.add_driver("card", "spoil launch 20 onwards match=job")
    result = run_job(machine, "steps", 60, 1)
    (line,) = (each for each in result.stderr.splitlines() if each.startswith("surefoot:"))
    assert "the results that the program has read in the last" in line
    assert "The context is lost" in line
    assert "OUT_OF_RESOURCES" in result.stderr or "EXEC_STATUS_ERROR" in result.stderr
    assert "the context was lost" in machine.cli("doctor").stdout


def test_a_device_that_has_gone_bad_puts_every_kernel_in_doubt(machine):
    machine.add_driver("card")
    assert run_job(machine, "old_then_new").returncode == 0
    (machine.root / "lib/libcard.so.faults").write_text(
        "name card; narrow launch 4 onwards match=job"
    )
    result = run_job(machine, "old_then_new", "and the new one")
    assert "the results that the program has read in the last" in result.stderr
    assert "nothing lost" not in result.stderr


def test_a_kernel_that_a_bad_device_spoils_is_checked_in_every_run(machine):
    machine.add_driver("card", "stale launch 7 match=job")
    for _ in range(4):
        result = run_job(machine, "old_then_new", "and the new one", flags=["--device", "card"])
        assert "its result is wrong" in result.stderr


def test_a_kernel_is_tried_again_after_a_launch_that_cannot_be_judged(machine):
    machine.add_driver("card", "cut launch onwards match=job")
    assert "has 0 at index 960" in run_job(machine, "racy_at_first").stderr


def test_a_buffer_too_large_to_be_cleared_has_its_downloads_checked(machine):
    machine.add_driver("card", "type integrated", "spoil read 21 onwards least=1048576")
    line = only_line(run_job(machine, "large_download", flags=["--verify"]))
    assert "reading 83886080 bytes: its result is wrong" in line


@pytest.mark.parametrize(
    ("fault", "step"),
    [
        ("spoil write", "writing 262144 bytes"),
        ("skip write", "writing 262144 bytes"),
        ("skip fill least=8000", "filling 8192 bytes"),
        ("spoil copy", "copying 262144 bytes"),
        ("spoil read least=262144", "bytes"),
    ],
)
def test_transfers_are_checked_in_every_direction(machine, fault, step):
    machine.add_driver("card", f"{fault} onwards")
    line = only_line(run_job(machine, "transfers"))
    assert f"{step}: its result is wrong: byte" in line
    assert ON_THE_ENGINE in line


@pytest.mark.parametrize(("what", "size"), [("pitches", 1024), ("words", 4)])
def test_a_download_is_checked_by_reads_of_another_kind(machine, what, size):
    machine.add_driver("card", f"misreads {what}")
    line = only_line(run_job(machine, "parts"))
    assert f"reading {size} bytes: its result is wrong" in line
    assert ON_THE_ENGINE in line


def test_a_program_that_reuses_its_memory_does_not_get_the_device_blamed(machine):
    machine.add_driver("card", "slow write onwards seconds=0.002")
    result = run_job(machine, "reused_host_memory", flags=["--verify"])
    assert (result.returncode, result.stderr) == (0, "")


def test_a_reproducer_is_written_only_when_asked_for_and_needs_only_opencl(machine):
    add_miscompiling_driver(machine, "optimising")
    only_line(run_job(machine, "steps"))
    verdicts = [
        each for each in (machine.root / "cache/surefoot/verdicts").rglob("*") if each.is_file()
    ]
    assert verdicts
    assert not any(SOURCE.encode() in each.read_bytes() for each in verdicts)

    asked = machine.cli(
        "doctor", "--reproducer", "a 'b", "--", sys.executable, JOBS, "steps", PYOPENCL_NO_CACHE=1
    )
    assert asked.returncode == 0, asked.stderr
    (folder,) = (machine.root / "a 'b").iterdir()
    assert folder.stat().st_mode & 0o077 == 0
    script = 'cd "$0" && cc -Wall -Werror reproduce.c -o reproduce -lOpenCL && ./reproduce "$@"'
    wrong = machine.execute("sh", "-c", script, folder)
    assert wrong.returncode == 1, wrong.stderr
    assert "wrong: byte 0 has 0x1, not 0xffffffff" in wrong.stdout
    assert machine.execute("sh", "-c", script, folder, "-cl-opt-disable").stdout.endswith("right\n")


def test_a_reproducer_is_written_however_often_the_device_has_failed(machine):
    add_miscompiling_driver(machine)
    for turn in range(5):
        command = ["--reproducer", f"report{turn}", "--", sys.executable, JOBS, "steps"]
        machine.cli("doctor", *command, PYOPENCL_NO_CACHE=1)
        assert (machine.root / f"report{turn}/job/reproduce.c").exists()


@pytest.mark.parametrize("words", [["--reproducer", "here"], ["--", "true"]])
def test_a_reproducer_needs_a_folder_and_a_program(machine, words):
    result = machine.cli("doctor", *words)
    assert result.returncode == 2
    assert "--reproducer DIRECTORY -- COMMAND" in result.stderr
