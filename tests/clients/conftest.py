"""The programs that `./dev compat` installs, in the sandbox of tests/fixtures."""

import os
from pathlib import Path

import pytest
from machine import BUILD

ENVIRONMENT = Path(os.environ.get("SUREFOOT_COMPAT_DIR", BUILD / "compat")).absolute()


@pytest.fixture
def environment(machine):
    """The folder of the virtual environment. The sandbox gets the settings that spare a prompt."""
    assert (ENVIRONMENT / "bin/python").exists(), "./dev compat makes the environment"
    machine.env.update(
        PYTHONDONTWRITEBYTECODE=None,  # The environment is installed without it.
        MPLCONFIGDIR=ENVIRONMENT / "matplotlib",  # Its list of fonts is slow to make.
        HOME=machine.root,
        SAS_OPENCL="0:0",
        PYOPENCL_CTX="0:0",
        PTO_CI_MODE=1,
        MPLBACKEND="Agg",
    )
    # PyTissueOptics keeps rewriting this file, and a run that is interrupted can leave it empty.
    for settings in ENVIRONMENT.glob("lib/*/site-packages/pytissueoptics/*/opencl/config.json"):
        settings.unlink()
    return ENVIRONMENT
