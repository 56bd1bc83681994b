"""Installs and finds what Surefoot is compared with: Python packages, and other CPU drivers."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

# The commands of `pip install` that bring each module.
PYTHON_PACKAGES = {
    "numpy": ["numpy"],
    "pyopencl": ["pyopencl==2026.1.5 siphash24"],
    "scipy": ["scipy"],
    "mako": ["mako"],
    "pyclesperanto": ["pyclesperanto==0.25.1"],
    "sasmodels": ["sasmodels==1.1.0"],
    "pyFAI": ["pyFAI==2026.5.0"],
    "openmm": ["OpenMM==8.6.1"],
    "tinygrad": ["tinygrad==0.14.0"],
    "cv2": ["opencv-python-headless==5.1.0.95"],
    "pmcxcl": ["pmcxcl==0.7.5 numpy scipy"],
    # Without its 3D viewer.
    "pytissueoptics": ["matplotlib tqdm psutil configobj", "--no-deps PyTissueOptics==2.0.1"],
}
CONDA_PACKAGES = {"pocl": "pocl-cpu=7.1", "intel": "intel-opencl-rt"}

_PRINT_MISSING = """
import importlib.util, sys
print(*(name for name in sys.argv[1:] if importlib.util.find_spec(name) is None))
"""


def missing_modules(python: Path, modules: Iterable[str]) -> list[str]:
    command: list[str | Path] = [python, "-c", _PRINT_MISSING, *sorted(set(modules))]
    return subprocess.check_output(command, text=True).split()


def install_modules(peers: Path, modules: Iterable[str]) -> Path:
    """Returns the interpreter of the virtual environment that has them."""
    python = peers / "python/bin/python"
    if not (python.parent / "pip").exists():
        subprocess.run([sys.executable, "-m", "venv", peers / "python"], check=True)
    pip = [str(python), "-m", "pip", "install", "-q", "--disable-pip-version-check"]
    for module in missing_modules(python, modules):
        print(f"bench: installing {module} in {peers / 'python'}", file=sys.stderr)
        for command in PYTHON_PACKAGES[module]:
            subprocess.run([*pip, *command.split()], check=True, stdout=sys.stderr)
    return python


def _registered(files: Iterable[Path], word: str) -> str | None:
    """The first library that these .icd files name, and whose own name holds `word`."""
    libraries = (file.read_text().strip() for file in sorted(files))
    return next((library for library in libraries if word in Path(library).name), None)


def conda_driver(peers: Path, word: str) -> str | None:
    return _registered(peers.glob("*/etc/OpenCL/vendors/*.icd"), word)


def system_pocl() -> str | None:
    for library in os.environ.get("OCL_ICD_FILENAMES", "").split(os.pathsep):
        if "pocl" in Path(library).name:
            return library
    return _registered(Path("/etc/OpenCL/vendors").glob("*.icd"), "pocl")


def install_drivers(peers: Path) -> None:
    micromamba = shutil.which("micromamba")
    if micromamba is None:
        raise SystemExit("bench: --install-peers needs micromamba on the PATH")
    for name, package in CONDA_PACKAGES.items():
        if conda_driver(peers, name) is None:
            create = [micromamba, "create", "-y", "-p", str(peers / name), "-c", "conda-forge"]
            subprocess.run([*create, package], check=True, stdout=sys.stderr)
