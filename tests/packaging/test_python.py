"""The Python module, laid out as in its wheel, with the system's pyopencl and real drivers."""

import json
import shutil
import signal

import pytest
from support import BUILD, ON_THE_ENGINE, PYOPENCL_KERNEL, PYTHON, ROOT, VERSION, blocks, run

PLATFORMS = "import pyopencl; print(*(p.name for p in pyopencl.get_platforms()), sep=';')\n"


@pytest.fixture(scope="module")
def site(scratch):
    package = scratch / "site packages/surefoot"
    shutil.copytree(ROOT / "python/surefoot", package)
    run("cmake", "--install", BUILD, "--prefix", package, "--component", "Runtime")
    return package.parent


@pytest.fixture
def python(user, site):
    """Runs a script, after `import os, sys, surefoot`."""
    user.env["PYTHONPATH"] = str(site)

    def run_script(script, under=(), **options):
        return user.run(*under, PYTHON, "-c", "import os, sys, surefoot\n" + script, **options)

    return run_script


@pytest.fixture
def add_driver(user, site):
    """Registers a copy of the test driver, and returns a function that says who has loaded it."""

    def add(*plan):
        library = user.home / "lib/libtest.so"
        user.write({"lib/libtest.so.faults": "\n".join(["log loads", *plan])})
        shutil.copy(BUILD / "lib/libsurefoot-test-driver.so", library)
        (user.home / "bin").symlink_to(site / "surefoot/bin")
        (user.vendors / "test.icd").write_text(f"{library}\n")
        log = user.home / "loads"
        return lambda: set(log.read_text().split()[1::2]) if log.exists() else set()

    return add


@pytest.mark.parametrize("number", range(len(blocks("python.md", "python"))))
def test_guide(python, number):
    assert python(blocks("python.md", "python")[number]).stderr == ""


def test_importing_changes_nothing(user, site):
    script = """import os; before = dict(os.environ); import surefoot
assert dict(os.environ) == before and "libsurefoot" not in open("/proc/self/maps").read()
print(surefoot.__version__)"""
    assert user.run(PYTHON, "-c", script, PYTHONPATH=site).stdout == VERSION + "\n"
    assert not (user.home / ".cache").exists()


def test_activate_saves_a_program_from_a_driver_that_crashes(python, add_driver):
    add_driver("crash load")
    assert python(PYOPENCL_KERNEL, check=False).returncode == -signal.SIGSEGV
    result = python("surefoot.activate()\n" + PYOPENCL_KERNEL)
    assert result.stdout == ON_THE_ENGINE
    assert "crashed" in result.stderr


def test_activate_gives_the_environment_of_surefoot_run(python, site, add_driver):
    add_driver()
    show = "print(sorted(os.environ.items()))"
    command = [site / "surefoot/bin/surefoot", "run", "--verify=1", "--skip-drivers=a,b", "--"]
    users = {"OCL_ICD_FILENAMES": "lib/libtest.so", "ODD": "a=b\n\udcff"}
    activated = python("surefoot.activate(verify=True, skip_drivers=['a', 'b'])\n" + show, **users)
    assert activated.stdout == python(show, under=command, **users).stdout
    assert "('OCL_ICD_FILENAMES'" not in activated.stdout


def test_activate_is_idempotent_and_keeps_the_drivers(python, add_driver):
    loaders = add_driver()
    script = f"""surefoot.activate(); first = dict(os.environ); surefoot.activate()
assert dict(os.environ) == first
{PLATFORMS}surefoot.activate(); assert os.environ.items() >= first.items()"""
    assert python(script).stdout == "Surefoot (Test Platform)\n"
    assert loaders() == {"surefoot-driver"}


def test_children_are_protected_and_may_activate_late(python, add_driver):
    add_driver("crash load")
    child = PLATFORMS + "import surefoot; surefoot.activate()"
    script = f"""import subprocess; surefoot.activate(log="off"); os.chdir("/")
subprocess.run([sys.executable, "-c", {child!r}], check=True)"""
    assert python(script).stdout == "Surefoot CPU\n"


def test_a_late_call_is_allowed_under_another_installs_launcher(python, user, site):
    shutil.copytree(site / "surefoot", user.home / "other")
    launcher = [user.home / "other/bin/surefoot", "run", "--disable-drivers", "--"]
    script = PLATFORMS + "surefoot.activate(); surefoot.disable_drivers()"
    assert python(script, under=launcher).stdout == "Surefoot CPU\n"


@pytest.mark.parametrize(
    ("before", "call", "message"),
    [
        ("import pyopencl", "activate()", "activate() was called too late: pyopencl is imported"),
        ("import pyopencl", "disable_drivers()", "disable_drivers() was called too late"),
        ("import ctypes; ctypes.CDLL('libOpenCL.so.1')", "activate()", "/libOpenCL.so.1"),
        ("surefoot.activate()\n" + PLATFORMS, "disable_drivers()", "change SUREFOOT_DISABLE_DRIV"),
    ],
    ids=["import", "disable", "loader", "setting"],
)
def test_a_late_call_says_so_and_changes_nothing(python, before, call, message):
    script = f"""{before}
earlier = dict(os.environ)
try: surefoot.{call}
except surefoot.TooLateError as error: print(error, dict(os.environ) == earlier)"""
    output = python(script).stdout
    assert message in output
    assert output.endswith(" True\n")


@pytest.mark.parametrize("before", ["", "surefoot.activate(); import pyopencl\n"])
def test_disable_drivers_opens_none(python, add_driver, before):
    loaders = add_driver()
    script = before + "surefoot.disable_drivers(); surefoot.devices(); surefoot.doctor()\n"
    assert python(script + PLATFORMS).stdout == "Surefoot CPU\n"
    assert loaders() == set()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("activate(device='abacus')", "abacus"),
        ("activate(threads=-1)", "--threads must be"),
        ("activate(colour='red')", "--colour"),
        ("activate(device='')", "device='' is not a setting"),
        ("devices(help=True)", "help=True is not a setting"),
        ("doctor(log='loud')", "--log must be"),
    ],
)
def test_a_bad_setting_is_named(python, call, message):
    script = f"""earlier = dict(os.environ)
try: surefoot.{call}
except surefoot.Error as error: print(error); assert dict(os.environ) == earlier"""
    assert message in python(script).stdout


def test_a_driver_inside_pyopencl_gets_a_warning(python, user):
    user.write({"pyopencl/__init__.py": "", "pyopencl/.libs/pocl.icd": "libpocl.so\n"})
    warning = python("surefoot.activate()").stderr
    assert warning.startswith("<string>:2: RuntimeWarning")
    assert "pyopencl/.libs/pocl.icd" in warning


def test_devices_are_the_commands(python, user, site, add_driver):
    add_driver("name Fine GPU")
    script = "import json; print(json.dumps([vars(device) for device in surefoot.devices()]))"
    devices = json.loads(python(script).stdout)
    assert [(device["type"], device["listed"]) for device in devices] == [
        ("gpu", True),
        ("cpu", False),
    ]
    printed = json.loads(user.run(site / "surefoot/bin/surefoot", "devices", "--json").stdout)
    for ours, its in zip(devices, printed, strict=True):
        assert ours.pop("json") == its
        assert ours.items() <= its.items()


def test_doctor_reports_a_fault_and_raises_nothing(python, add_driver):
    add_driver("wrong")
    script = """found = surefoot.doctor(); (driver,) = found.drivers
print(found.healthy, driver.status, driver.faulty, bool(driver.advice), found.devices[0].id)
print(surefoot.doctor(skip_drivers=["test.icd"]).healthy)"""
    assert python(script).stdout == "False wrong True True cpu\nTrue\n"


def test_the_command_passes_on_nothing_of_pythons(user, site):
    script = "grep SigIgn /proc/self/status; env; exit 7"
    arguments = ["run", "--", "/bin/sh", "-c", script]
    native = user.run(site / "surefoot/bin/surefoot", *arguments, PYTHONPATH=site, check=False)
    ours = user.run(PYTHON, "-m", "surefoot", *arguments, PYTHONPATH=site, check=False)
    assert (ours.returncode, ours.stdout) == (7, native.stdout)


def test_a_package_without_its_programs_says_so(user):
    shutil.copytree(ROOT / "python/surefoot", user.home / "surefoot")
    for words in (["-c", "import surefoot; surefoot.activate()"], ["-m", "surefoot"]):
        result = user.run(PYTHON, *words, check=False)
        assert result.returncode == 1
        assert "Install the surefoot wheel again" in result.stderr
