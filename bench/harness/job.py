"""What a job is, and what a Python file needs to define one."""

import dataclasses
import importlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

# The side that is a plain OpenCL program, and so runs on every driver and on Surefoot.
OPENCL = "opencl"
# The side that uses one of Surefoot's own libraries or commands. Any other side is a peer.
SUREFOOT = "surefoot"


class Unavailable(Exception):
    """This machine lacks what a peer needs. Its cell stays empty."""


class NotOnOpenCL(Exception):
    """The program fell back to its own code, as many do in silence."""


class _LazyModule:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        return getattr(importlib.import_module(self._name), attribute)


def lazy(module: str) -> Any:
    """Imports on first use: the harness reads job files in a Python that lacks their packages."""
    return _LazyModule(module)


def require(condition: bool, complaint: str) -> None:
    if not condition:
        raise AssertionError(complaint)


@dataclasses.dataclass(frozen=True)
class Setting:
    """What a side is told about its run."""

    scale: float  # Times the work.
    build: Path
    on_driver: bool  # Otherwise Surefoot runs on its CPU engine.
    scratch: Path  # An empty folder.

    def scaled(self, count: float, least: int = 1) -> int:
        return max(least, round(count * self.scale))

    def program(self, name: str) -> Path:
        return self.build / "bin" / name


@dataclasses.dataclass(frozen=True)
class Timed:
    """The outcome of a step that keeps its own time."""

    seconds: float
    result: Any = None


@dataclasses.dataclass(frozen=True)
class Work:
    """A side that is set up. The first step warms it up, and is not timed."""

    step: Callable[[], Any]  # Returns an array or a number for `Job.expected`, None, or a Timed.
    check: Callable[[], None] = lambda: None  # After the last step. It raises if that was wrong.
    units: float = 1  # The figure is a step's time over this.


Side = Callable[[Setting], Work]


@dataclasses.dataclass(frozen=True)
class Job:
    """One row of a table."""

    name: str
    title: str
    sides: Mapping[str, Side]
    # An independent answer, which every step of every side must give.
    expected: Callable[[Setting], Any] | None = None
    relative_tolerance: float = 0
    absolute_tolerance: float = 0
    outliers: float = 0  # The share of results that may differ by more, where rounding decides.
    needs: tuple[str, ...] = ()  # Python modules. harness/peers.py says what installs each.
    unit: str = "ms"  # Or "µs", or "MB".
    turn: float = 1  # How long its turns are, in the subject's.
    once: bool = False  # Its turns are long, so it gets only one unless --rounds says otherwise.
    fresh: bool = False  # A new process for each turn, and only one at a time.
    optional: bool = False  # It runs only if --jobs asks for it.
    in_mean: bool = True  # It counts in the geometric mean and the worst case.
    protected_only: bool = False  # It means nothing without Surefoot's journal.
    # The driver's worker is killed between these shares of a turn. The figure is then the pause.
    kill: tuple[float, float] | None = None
