"""The jobs of bench/programs beside faulty drivers. Each checks its result against the program's
own CPU path, and fails if the program has fallen back to that path."""

import json
from pathlib import Path

import pytest

SERVE = Path(__file__).parents[2] / "bench/serve.py"
FORKED_POOL = Path(__file__).parent / "forked_pool.py"
LONG = pytest.mark.long

# The scale of each job, and a launch in its middle: sasmodels is then summing into its result,
# pyFAI has its matrix and a corrected frame on the device, and PyTissueOptics has live photons.
JOBS = {
    "sasmodels-2d": (0.5, "launch 2 match=cylinder_Iqxy"),
    "pyfai-1d": (0.05, "launch 1 match=csr_integrate4"),
    "tissue-layers": (0.1, "launch 3 match=propagate"),
}
FILES = {
    "sasmodels-2d": "sasmodels_cylinder.py",
    "pyfai-1d": "pyfai_integration.py",
    "tissue-layers": "tissue_transport.py",
}


def arguments(job):
    return [SERVE.parent / "programs" / FILES[job], job, JOBS[job][0]]


def run_job(machine, environment, job, flags=(), **settings):
    """The platform that the program used, the sum of its result, and Surefoot's messages."""
    expected = f"--expected={machine.root}/expected.npy"
    command = [environment / "bin/python", SERVE, *arguments(job), expected]
    result = machine.run(*command, flags=flags, **settings)
    assert result.returncode == 0, result.stderr
    answers = (line for line in result.stdout.splitlines() if line.startswith("=\t"))
    platform, total = (line.split("=", 2)[2] for line in answers)
    messages = [line for line in result.stderr.splitlines() if line.startswith("surefoot:")]
    return platform, float(total), messages


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize(
    ("action", "cause"),
    [("crash", "crashed with SIGSEGV"), pytest.param("hang", "gave no answer", marks=LONG)],
    ids=["crash", "hang"],
)
def test_a_job_ends_right_when_its_driver_fails_part_way(machine, environment, job, action, cause):
    _, healthy_total, _ = run_job(machine, environment, job)
    machine.add_driver("gpu", f"{action} {JOBS[job][1]} after")
    patience = 5 if action == "hang" else None
    platform, total, messages = run_job(
        machine, environment, job, SUREFOOT_DEVICE="gpu", SUREFOOT_PATIENCE=patience
    )
    assert platform == "Surefoot (Test Platform)"
    assert cause in messages[0]
    assert all("with nothing lost" in message for message in messages)
    # The test driver computes as the engine does, so even seeded photons must take the same paths.
    assert total == pytest.approx(healthy_total, rel=1e-12)


@LONG
@pytest.mark.parametrize("job", JOBS)
def test_a_program_starts_beside_a_driver_that_crashes_on_load(machine, environment, job):
    machine.add_driver("gpu", "crash load")
    unprotected = machine.execute(environment / "bin/python", SERVE, *arguments(job))
    assert unprotected.returncode < 0
    platform, _, _ = run_job(machine, environment, job)
    assert platform == "Surefoot CPU"


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("driver", [False, pytest.param(True, marks=LONG)], ids=["engine", "gpu"])
def test_a_pool_that_is_forked_after_the_import_works(machine, environment, job, driver):
    if driver:
        machine.add_driver("gpu")
    command = [environment / "bin/python", FORKED_POOL, *arguments(job)]
    result = machine.run(*command, PYTHONPATH=SERVE.parent)
    assert result.returncode == 0, result.stderr
    assert "surefoot:" not in result.stderr
    report = json.loads(result.stdout.splitlines()[-1])
    assert report["platform"] == ("Surefoot (Test Platform)" if driver else "Surefoot CPU")
    assert report["children"] == [pytest.approx(report["parent"], rel=1e-12)] * 2


@LONG
@pytest.mark.parametrize("job", JOBS)
def test_direct_gives_a_program_the_healthy_driver_itself(machine, environment, job):
    machine.add_driver("broken", "crash load")
    machine.add_driver("gpu")
    platform, _, _ = run_job(machine, environment, job, flags=["--direct"])
    assert platform == "Test Platform"


@LONG
@pytest.mark.parametrize("job", JOBS)
def test_a_job_is_right_when_the_engine_poses_as_a_gpu(machine, environment, job):
    """sasmodels and pyFAI then choose other code, and other group sizes."""
    assert run_job(machine, environment, job, SUREFOOT_CPU_AS_GPU=1)[0] == "Surefoot CPU"


def test_a_program_that_skips_cpus_finds_the_engine_as_a_gpu(machine, environment):
    script = "from pyFAI.opencl import ocl; print(ocl.select_device('gpu') is not None)"
    for as_gpu, found in ((0, "False\n"), (1, "True\n")):
        result = machine.run(environment / "bin/python", "-c", script, SUREFOOT_CPU_AS_GPU=as_gpu)
        assert result.stdout == found, result.stderr
