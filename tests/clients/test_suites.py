"""The programs' own test suites, on the engine with no driver installed. Each runs twice in one
sandbox, since the second run loads the program binaries that pyopencl has cached."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

WITNESS = Path(__file__).parent / "witness.py"
LONG = pytest.mark.long


def witnessed(machine, environment, *arguments):
    """The result of running a module, and the kernels that it launched."""
    report = machine.root / "launches.json"
    machine.timeout = 1800
    result = machine.run(environment / "bin/python", WITNESS, report, *arguments)
    assert result.returncode == 0, result.stdout[-6000:] + result.stderr[-6000:]
    assert not re.search("^surefoot:", result.stdout + result.stderr, re.MULTILINE)
    launches = json.loads(report.read_text())
    assert list(launches) == ["Surefoot CPU"]
    return result, set(launches["Surefoot CPU"])


def run_pytest(machine, environment, *arguments):
    """The number of tests that passed, the reasons for which any were skipped, and the kernels."""
    report = machine.root / "junit.xml"
    options = ["-q", "-p", "no:cacheprovider", f"--junitxml={report}", "-rfEP"]  # With all output.
    _, kernels = witnessed(machine, environment, "pytest", *options, *arguments)
    cases = list(ElementTree.parse(report).iter("testcase"))
    skips = [skip.get("message") for case in cases for skip in case.iter("skipped")]
    return len(cases) - len(skips), skips, kernels


def package(environment, name):
    (folder,) = environment.glob(f"lib/python3*/site-packages/{name}")
    return folder


@pytest.mark.parametrize(
    ("models", "tests", "on_opencl"),
    [
        pytest.param(
            ["cylinder", "core_multi_shell", "hayter_msa", "bcc_paracrystal"], 4, 5, id="some"
        ),
        pytest.param(["all"], 83, 61, id="all", marks=LONG),
    ],
)
def test_sasmodels(machine, environment, models, tests, on_opencl):
    """The cylinder's tests run a structure factor too. Some models are in Python."""
    for _ in range(2):
        command = ["sasmodels.model_test", "-e", "opencl", *models]
        result, kernels = witnessed(machine, environment, *command)
        assert re.search(rf"^Ran {tests} tests in .*\n\nOK$", result.stderr, re.MULTILINE)
        assert sum(kernel.endswith("_Iq") for kernel in kernels) == on_opencl


@pytest.mark.parametrize(
    ("choice", "tests"),
    [
        pytest.param("TestOclAzimCSR and not medfilt or TestOclHistogram", 5, id="some"),
        pytest.param("not TestMask", 41, id="all", marks=LONG),
    ],
)
def test_pyfai(machine, environment, choice, tests):
    """TestMask and the peak finder's tests download their images."""
    folder = package(environment, "pyFAI/opencl/test")
    for _ in range(2):
        passed, skips, kernels = run_pytest(
            machine, environment, folder, "--ignore", folder / "test_peak_finder.py", "-k", choice
        )
        assert (passed, skips) == (tests, [])
        assert {"csr_integrate4", "csr_sigma_clip4", "histogram_2d_preproc"} <= kernels


def test_pytissueoptics(machine, environment):
    folder = package(environment, "pytissueoptics/rayscattering/tests")
    files = [folder / "opencl", folder / "testSourceAccelerated.py"]
    for _ in range(2):
        passed, skips, kernels = run_pytest(
            machine, environment, "-o", "python_files=test*.py", *files
        )
        assert (passed, skips) == (74, [])
        assert {"propagate", "findIntersections", "reflectOrRefractKernel"} <= kernels


@pytest.mark.parametrize(
    ("choice", "tests"),
    [
        pytest.param("test_sum or test_copy_if or test_unique", 4, id="some"),
        pytest.param("", 264, id="all", marks=LONG),
    ],
)
def test_pyopencl(machine, environment, choice, tests):
    """Its other tests are of the API, up to OpenCL 3."""
    (folder,) = environment.glob("pyopencl-*/test")
    parts = ("array", "arrays_in_structs", "clmath", "algorithm", "clrandom")
    files = [folder / f"test_{part}.py" for part in parts]
    for _ in range(2):
        passed, skips, _ = run_pytest(machine, environment, *files, "-k", choice)
        assert passed + len(skips) == tests
        assert [why for why in skips if "pyfmmlib" not in why] == []


def test_pyopencl_in_shared_virtual_memory(machine, environment):
    (folder,) = environment.glob("pyopencl-*/test")
    files = [folder / "test_wrapper.py", folder / "test_array.py"]
    passed, skips, _ = run_pytest(machine, environment, *files, "-k", "svm")
    assert (passed, skips) == (6, [])
