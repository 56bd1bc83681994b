"""The benchmark harness's verdicts. Its figures are not tested.

It runs surefoot-bench-kernels and surefoot-bench-protection.
"""

import json
import sys
from pathlib import Path

import pytest

RUN = Path(__file__).parents[2] / "bench/run.py"
QUICK = ("--rounds", "1", "--seconds", "0.01", "--no-install")
TINY = (*QUICK, "--scale", "0.0005")


def bench(machine, subject, *options, **env):
    command = [sys.executable, "-B", RUN, subject, "--build", machine.build]
    return machine.execute(*command, *options, **env)


def cells_by_row(table):
    rows = [line.split("|")[1:-1] for line in table.splitlines() if line.startswith("|")]
    return {row[0].split(":")[0].strip(" `*"): [x.strip() for x in row[1:]] for row in rows[2:]}


def test_the_engine_gets_every_kernel_right(machine):
    result = bench(machine, "kernels", "--contenders", "surefoot", *QUICK)
    assert result.returncode == 0, result.stderr
    rows = cells_by_row(result.stdout)
    assert len(rows) >= 21
    assert {"matmul", "first-build", "launch-finish"} <= rows.keys()
    assert all(float(figure) > 0 for (figure,) in rows.values())


def test_a_contender_with_a_wrong_result_gets_no_time(machine):
    impostor = machine.add_driver("pocl", "wrong scan", register=False)
    options = ["--contenders", "surefoot,pocl", "--jobs", "matmul,scan", *QUICK]
    result = bench(machine, "kernels", *options, OCL_ICD_FILENAMES=impostor)
    assert result.returncode == 1
    assert "1 wrong results: element 0 " in result.stderr
    peer = {title: cells[1] for title, cells in cells_by_row(result.stdout).items()}
    assert peer["matmul"].endswith("×)")
    assert peer["scan"] == peer["geometric mean"] == "failed"


def test_every_way_of_driving_a_gpu_is_right_with_and_without_surefoot(machine):
    machine.add_driver("gpu")
    jobs = "launch*,queued*,temporaries,p[ia][ng]*,map*,pipeline,images,eight*,counter,steps*,long*"
    result = bench(machine, "protection", "--jobs", jobs, *TINY, "--json", "figures.json")
    assert result.returncode == 0, result.stderr
    results = json.loads((machine.root / "figures.json").read_text())["results"]
    assert len(results) >= 2 * 18
    for alone, protected in zip(results[::2], results[1::2], strict=True):
        assert (alone["contender"], protected["contender"]) == ("driver", "surefoot")
        assert protected["ratio"] == pytest.approx(protected["value"] / alone["value"])


@pytest.mark.parametrize(
    ("job", "kernel"),
    [("queued-launch", "bump"), ("pipeline", "churn"), ("counter", "tally"), ("steps-16g", "bump")],
)
def test_a_job_on_a_driver_notices_a_wrong_word(machine, job, kernel):
    machine.add_driver("gpu", f"wrong {kernel}")
    result = bench(machine, "protection", "--jobs", job, "--contenders", "driver", *TINY)
    assert result.returncode == 1
    assert "word 0 has grown by" in result.stderr
    assert cells_by_row(result.stdout) == {job: ["failed"]}


def test_a_hung_job_fails_and_the_next_one_runs(machine):
    machine.add_driver("gpu", "hang launch 1000")
    options = ["--jobs", "queued-launch,pinned-down", "--contenders", "driver", "--patience", "5"]
    result = bench(machine, "protection", *options, *TINY, "--seconds", "1")
    assert "it gave no answer in 5 s" in result.stderr
    rows = cells_by_row(result.stdout)
    assert rows["queued-launch"] == ["failed"]
    assert float(rows["pinned-down"][0]) > 0


def test_a_kill_is_survived_and_reported(machine):
    machine.add_driver("gpu")
    result = bench(machine, "protection", "--jobs", "temporaries", "--kill", "1", *TINY)
    assert result.returncode == 0, result.stderr
    assert cells_by_row(result.stdout)["temporaries"][0].endswith("(right after 1 kill)")
    assert "killed by SIGKILL" in result.stdout


def test_another_build_is_a_contender(machine):
    options = ["--jobs", "launch-finish", "--contenders", "surefoot,against", *QUICK]
    result = bench(machine, "kernels", *options, "--against", machine.build)
    assert result.returncode == 0, result.stderr
    assert cells_by_row(result.stdout)["launch-finish"][1].endswith("×)")


def test_an_unknown_job_is_refused_with_the_choices(machine):
    result = bench(machine, "kernels", "--jobs", "matmull")
    assert result.returncode == 1
    assert "no job 'matmull'; choose from " in result.stderr


@pytest.mark.parametrize(
    "subject", ["listing", "programs", "tensor", "scattering", "diffraction", "photon", "python"]
)
def test_jobs_are_listed_without_their_packages(machine, subject):
    result = machine.execute(
        sys.executable, "-BS", RUN, subject, "--build", machine.build, "--list"
    )
    assert result.returncode == 0, result.stderr
    assert len(result.stdout.splitlines()) >= 3
