"""A subject is a folder with a subject.toml and job files: bench/NAME or science/NAME/bench."""

import dataclasses
import importlib
import subprocess
import sys
import tomllib
from collections.abc import Collection
from pathlib import Path

from harness import protocol
from harness.job import OPENCL, Job, Setting, Work

BENCH = Path(__file__).resolve().parents[1]


@dataclasses.dataclass(frozen=True)
class Subject:
    """All but the folder comes from subject.toml."""

    folder: Path
    about: str
    targets: list[str]  # What CMake must build.
    seconds: float = 0  # The least time of a turn.
    rounds: int = 3
    statistic: str = "median"  # Of the turns, or "best".
    device: str = "cpu"
    debian: list[str] = dataclasses.field(default_factory=list)
    program: str | None = None  # It holds the folder's C++ jobs.
    # A module of the folder whose `run` takes the jobs over, if the figures are not times.
    runner: str | None = None
    # Jobs of other subjects, which are then not optional.
    borrowed: dict[str, list[str]] = dataclasses.field(default_factory=dict)


@dataclasses.dataclass(frozen=True)
class Entry:
    """A job, and the program or Python file that holds it."""

    job: Job
    source: Path

    @property
    def is_python(self) -> bool:
        return self.source.suffix == ".py"


def find_subjects() -> dict[str, Subject]:
    files = {file.parent.name: file for file in sorted(BENCH.glob("*/subject.toml"))}
    for file in sorted(BENCH.parent.glob("science/*/bench/subject.toml")):
        files[file.parents[1].name] = file
    return {
        name: Subject(file.parent, **tomllib.loads(file.read_text(encoding="utf-8")))
        for name, file in files.items()
    }


def jobs_in_file(file: Path) -> dict[str, Job]:
    """Those in its JOBS. A file without that is a helper for its neighbours."""
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))
    return {job.name: job for job in getattr(importlib.import_module(file.stem), "JOBS", ())}


def _compiled_side(_: Setting) -> Work:
    raise TypeError("a C++ job is served by its own program")


def _compiled_job(fields: dict[str, str]) -> Job:
    kill = float(fields["kill_at"])
    return Job(
        fields["name"],
        fields["title"],
        {OPENCL: _compiled_side},
        unit=fields["unit"],
        turn=float(fields["turn"]),
        once=fields["once"] == "1",
        fresh=fields["fresh"] == "1",
        optional=fields["optional"] == "1",
        in_mean=fields["in_mean"] == "1",
        protected_only=fields["protected_only"] == "1",
        kill=(kill, 0.95) if kill else None,
    )


def _compiled_entries(program: Path) -> list[Entry]:
    if not program.exists():
        raise SystemExit(f"bench: there is no {program}. ./dev bench builds it")
    lines = subprocess.check_output([program, "--list"], encoding="utf-8").splitlines()
    return [Entry(_compiled_job(each), program) for each in map(protocol.parse, lines) if each]


def _python_entries(folder: Path) -> list[Entry]:
    files = sorted(folder.glob("*.py"))
    return [Entry(job, file) for file in files for job in jobs_in_file(file).values()]


def _borrowed_entries(lender: Subject, names: Collection[str]) -> list[Entry]:
    offered = {entry.job.name: entry for entry in _python_entries(lender.folder)}
    return [
        Entry(dataclasses.replace(offered[name].job, optional=False), offered[name].source)
        for name in names
    ]


def entries_of(subject: Subject, build: Path) -> list[Entry]:
    entries = _python_entries(subject.folder)
    if subject.program:
        program = build / "bin" / subject.program
        if entries and not program.exists():
            print(f"bench: there is no {program}, so its jobs are left out", file=sys.stderr)
        else:
            entries = _compiled_entries(program) + entries
    for lender, names in subject.borrowed.items():
        entries += _borrowed_entries(find_subjects()[lender], names)
    return sorted(entries, key=lambda entry: not entry.job.in_mean)
