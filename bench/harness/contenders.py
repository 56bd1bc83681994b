"""The OpenCL implementations that can be timed, and how to start a program on just one."""

import dataclasses
import os
import shutil
import subprocess
import sys
from pathlib import Path

# What each is called in --contenders.
KEYS = ("engine", "pocl", "conda-pocl", "intel", "intel16")

CONDA_PACKAGES = {"pocl": "pocl-cpu=7.1", "intel": "intel-opencl-rt"}

THREAD_VARIABLES = (
    "SUREFOOT_THREADS",
    "POCL_MAX_PTHREAD_COUNT",
    "POCL_CPU_MAX_CU_COUNT",
    "DPCPP_CPU_NUM_CUS",
)


@dataclasses.dataclass(frozen=True, eq=False)
class Contender:
    label: str
    command: list[str]
    environment: dict[str, str]

    def with_threads(self, threads: int) -> "Contender":
        limits = dict.fromkeys(THREAD_VARIABLES, str(threads))
        return Contender(self.label, self.command, self.environment | limits)


def install_conda_peers(peers: Path) -> None:
    micromamba = shutil.which("micromamba")
    if micromamba is None:
        raise SystemExit("bench: --install-peers needs micromamba on the PATH")
    for name, package in CONDA_PACKAGES.items():
        if _registered(peers / name / "etc/OpenCL/vendors", name) is None:
            create = [micromamba, "create", "-y", "-p", str(peers / name), "-c", "conda-forge"]
            subprocess.run([*create, package], check=True, stdout=sys.stderr)


def _registered(vendors: Path, word: str) -> str | None:
    """The first library in a directory of .icd files whose name holds `word`."""
    libraries = (file.read_text().strip() for file in sorted(vendors.glob("*.icd")))
    return next((library for library in libraries if word in Path(library).name), None)


def _system_pocl() -> str | None:
    for library in os.environ.get("OCL_ICD_FILENAMES", "").split(os.pathsep):
        if "pocl" in Path(library).name:
            return library
    return _registered(Path("/etc/OpenCL/vendors"), "pocl")


def only_driver(scratch: Path, library: str | None) -> dict[str, str]:
    """Shows either kind of loader that library alone, and gives it empty caches."""
    vendors = scratch / "vendors"
    vendors.mkdir(parents=True)
    if library is not None:
        (vendors / "only.icd").write_text(library + "\n")
    environment = {key: value for key, value in os.environ.items() if key != "OCL_ICD_FILENAMES"}
    caches = dict.fromkeys(("XDG_CACHE_HOME", "POCL_CACHE_DIR", "SUREFOOT_CACHE_DIR"), str(scratch))
    return environment | caches | {"OCL_ICD_VENDORS": f"{vendors}/"}


def find_contenders(
    build: Path, peers: Path, scratch: Path, command: list[str] | None = None
) -> dict[str, Contender]:
    """Those that this machine has, by key. By default they run surefoot-bench."""
    command = command or [str(build / "bin/surefoot-bench")]
    protected = [str(build / "bin/surefoot"), "run", "--device", "cpu", "--", *command]
    found = {"engine": Contender("Surefoot", protected, only_driver(scratch / "engine", None))}
    intel = _registered(peers / "intel/etc/OpenCL/vendors", "intel")
    drivers: list[tuple[str, str, str | None, dict[str, str]]] = [
        ("pocl", "PoCL", _system_pocl(), {}),
        ("conda-pocl", "PoCL", _registered(peers / "pocl/etc/OpenCL/vendors", "pocl"), {}),
        ("intel", "Intel", intel, {}),
        ("intel16", "Intel, 16 lanes", intel, {"CL_CONFIG_CPU_VECTORIZER_MODE": "16"}),
    ]
    for key, label, library, settings in drivers:
        if library is not None:
            found[key] = Contender(label, command, only_driver(scratch / key, library) | settings)
    return found
