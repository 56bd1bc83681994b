"""The packages of `./dev arm package`. This runs in Arm's Python."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from machine import BUILD

DIST = BUILD / "dist"
DOCS = Path(__file__).parents[2] / "docs"


def only(pattern):
    (file,) = DIST.glob(pattern)
    return file


def run(machine, *command):
    result = machine.execute(*command)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_the_wheels_run_the_guide_s_program_with_no_driver(machine):
    assert os.uname().machine == "aarch64"
    wheels = [
        only(f"{name}-*-manylinux_*_aarch64.whl") for name in ("surefoot", "surefoot_science")
    ]
    venv = machine.root / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    pip = [BUILD / "packagers/bin/pip", "--python", venv / "bin/python", "install", "-q"]
    subprocess.run([*pip, "--no-compile", "--only-binary=:all:", *wheels, "pyopencl"], check=True)
    program = re.search(r"```python\n(.*?)```", (DOCS / "python.md").read_text(), re.DOTALL)[1]
    assert "import pyopencl" in program
    run(machine, venv / "bin/python", "-c", program)
    total = "from surefoot import tensor; print((tensor.arange(100) * 2).sum().item())"
    assert run(machine, venv / "bin/python", "-c", total) == "9900\n"


@pytest.mark.parametrize("kind", ["deb", "archive"])
def test_an_unpacked_package_runs_a_program(machine, kind):
    folder = machine.root / "unpacked"
    folder.mkdir()
    if kind == "deb":
        package = only("surefoot_*_arm64.deb")
        assert "libc6" in run(machine, "dpkg-deb", "--field", package, "Depends")
        run(machine, "dpkg-deb", "--extract", package, folder)
    else:
        run(machine, "tar", "-xf", only("surefoot-*-linux-aarch64.tar.xz"), "-C", folder)
    (command,) = folder.glob("*/bin/surefoot")
    assert machine.saxpy_device(machine.execute(command, "run", "--", machine.saxpy)) == "engine"
