"""The columns of a table, and how to start a job as each of them."""

import dataclasses
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harness import peers
from harness.job import OPENCL, SUREFOOT, Job
from harness.protocol import printable

THREAD_VARIABLES = (
    "SUREFOOT_THREADS",
    "POCL_MAX_PTHREAD_COUNT",
    "POCL_CPU_MAX_CU_COUNT",
    "DPCPP_CPU_NUM_CUS",
)


@dataclasses.dataclass(frozen=True, eq=False)
class Contender:
    key: str  # As in --contenders.
    label: str
    side: str  # Which of a job's sides it runs.
    build: Path
    environment: dict[str, str]
    launcher: tuple[str, ...] = ()
    on_driver: bool = False
    protected: bool = False  # Surefoot keeps a journal of its work on a driver.
    optional: bool = False  # It runs only if --contenders asks for it, and is nobody's rival.

    def runs(self, job: Job) -> bool:
        return self.side in job.sides and (self.protected or not job.protected_only)

    def forget_programs(self) -> None:
        """Empties Surefoot's cache of all but its tests of drivers. A driver's own cache stays."""
        cache = Path(self.environment["SUREFOOT_CACHE_DIR"])
        compiled = [each for each in cache.glob("*/") if each.name != "verdicts"]
        for folder in [*compiled, *cache.glob("verdicts/*/kernels")]:
            shutil.rmtree(folder)

    def with_threads(self, threads: int) -> "Contender":
        limits = dict.fromkeys(THREAD_VARIABLES, str(threads))
        label = f"{self.label}, {threads} thread{'s' * (threads > 1)}"
        return dataclasses.replace(self, label=label, environment=self.environment | limits)


def _only_driver(scratch: Path, library: str | None) -> dict[str, str]:
    """Shows either kind of loader that library alone, and gives it empty caches."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    (folder / "vendors").mkdir()
    if library is not None:
        (folder / "vendors/only.icd").write_text(library + "\n")
    environment = {key: value for key, value in os.environ.items() if key != "OCL_ICD_FILENAMES"}
    return environment | {
        "OCL_ICD_VENDORS": f"{folder}/vendors/",
        "XDG_CACHE_HOME": str(folder),
        "POCL_CACHE_DIR": f"{folder}/pocl",
        "SUREFOOT_CACHE_DIR": f"{folder}/surefoot",
    }


def _driver_devices(build: Path, environment: dict[str, str], wanted: str) -> list[Any]:
    """Those that `wanted` chooses, best first."""
    choice = "all" if wanted == "driver" else wanted
    command = [str(build / "bin/surefoot"), "devices", "--json", "--device", choice]
    listing = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=False).stdout
    found = [each for each in json.loads(listing or "[]") if each["listed"] and each["library"]]
    if not found:
        raise SystemExit(f"bench: no working driver has a device for --device {wanted}")
    return found


@dataclasses.dataclass(frozen=True)
class Machine:
    """Makes the contenders for one run."""

    build: Path
    against: Path | None
    peers: Path
    scratch: Path

    def contenders(self, device: str, jobs: Sequence[Job]) -> list[Contender]:
        """All that have a side in these jobs. Ratios are to the first."""
        sides = list(dict.fromkeys(side for job in jobs for side in job.sides))
        ours = OPENCL if OPENCL in sides else SUREFOOT
        rivals = [side for side in sides if side != ours]
        if device == "cpu":
            return self._on_engine(ours, rivals)
        return self._on_driver(device, ours, rivals)

    def _builds(self) -> list[tuple[str, str, Path]]:
        other = [("against", "the other build", self.against)] if self.against else []
        return [(SUREFOOT, "Surefoot", self.build), *other]

    def _on_engine(self, ours: str, rivals: list[str]) -> list[Contender]:
        found = []
        for key, label, build in self._builds():
            environment = _only_driver(self.scratch, None) | {"SUREFOOT_DEVICE": "cpu"}
            found.append(Contender(key, label, ours, build, environment, _launcher(build, ours)))
        if ours == OPENCL:
            found += self._cpu_drivers()
        pocl = peers.conda_driver(self.peers, "pocl") or peers.system_pocl()
        return found + self._peers(rivals, pocl, on_driver=False)

    def _cpu_drivers(self) -> list[Contender]:
        intel = peers.conda_driver(self.peers, "intel")
        # NumPy would load the system's C++ library first, which is too old for Intel's driver.
        runtime = {"LD_PRELOAD": f"{Path(intel).parents[1]}/libstdc++.so.6"} if intel else {}
        wide = runtime | {"CL_CONFIG_CPU_VECTORIZER_MODE": "16"}
        drivers: list[tuple[str, str, str | None, dict[str, str]]] = [
            ("pocl", "PoCL", peers.system_pocl(), {}),
            ("conda-pocl", "PoCL", peers.conda_driver(self.peers, "pocl"), {}),
            ("intel", "Intel", intel, runtime),
            ("intel16", "Intel, 16 lanes", intel, wide),
        ]
        return [
            Contender(key, label, OPENCL, self.build, _only_driver(self.scratch, library) | more)
            for key, label, library, more in drivers
            if library is not None
        ]

    def _peers(self, sides: list[str], library: str | None, on_driver: bool) -> list[Contender]:
        environment = _only_driver(self.scratch, library)
        return [
            Contender(side, side, side, self.build, environment, on_driver=on_driver)
            for side in sides
        ]

    def _on_driver(self, wanted: str, ours: str, rivals: list[str]) -> list[Contender]:
        cache = {"SUREFOOT_CACHE_DIR": str(self.scratch / "search")}
        library = _driver_devices(self.build, os.environ | cache, wanted)[0]["library"]
        found = []
        for key, label, build in self._builds():
            environment = _only_driver(self.scratch, library)
            environment["SUREFOOT_DEVICE"] = _driver_devices(build, environment, "driver")[0]["id"]
            launcher = _launcher(build, ours)
            found.append(Contender(key, label, ours, build, environment, launcher, True, True))
        plain = found[0].environment | {"SUREFOOT_FALLBACK": "0"}
        found.append(
            dataclasses.replace(
                found[0],
                key="no-fallback",
                label="without the journal",
                environment=plain,
                protected=False,
                optional=True,
            )
        )
        unchecked = _only_driver(self.scratch, library) | {"SUREFOOT_VERIFY": "0"}
        unchecked["SUREFOOT_DEVICE"] = found[0].environment["SUREFOOT_DEVICE"]
        found.append(
            dataclasses.replace(
                found[0],
                key="unchecked",
                label="without checks",
                environment=unchecked,
                optional=True,
            )
        )
        if ours != OPENCL:
            return found + self._peers(rivals, library, on_driver=True)
        alone = _only_driver(self.scratch, library)
        return [Contender("driver", "driver", OPENCL, self.build, alone, on_driver=True), *found]


def _launcher(build: Path, side: str) -> tuple[str, ...]:
    return (str(build / "bin/surefoot"), "run", "--") if side == OPENCL else ()


def introduce(contender: Contender) -> tuple[Contender, str | None]:
    """Asks for its device, if it has one. There may be two PoCLs, so each gets its version."""
    if contender.side not in (OPENCL, SUREFOOT):
        return contender, None
    launcher = (
        contender.launcher if contender.side == OPENCL else _launcher(contender.build, OPENCL)
    )
    command = [*launcher, sys.executable, str(Path(__file__).with_name("describe.py"))]
    result = subprocess.run(command, env=contender.environment, stdout=subprocess.PIPE, check=False)
    if result.returncode != 0:
        raise SystemExit(f"bench: {contender.label} does not start")
    lines = result.stdout.decode(errors="replace").splitlines()
    name, version, units = map(printable, lines[-3:])
    label = contender.label.replace("PoCL", "PoCL " + re.split(r"[^\d.]", version)[0])
    description = f"{name}, driver {version}, {units} compute units"
    return dataclasses.replace(contender, label=label), description
