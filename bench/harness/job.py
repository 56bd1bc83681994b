"""What the jobs of the three programs have in common."""

import dataclasses
import importlib
from collections.abc import Callable
from typing import Any

# The programs are installed only in the environment that `./dev compat` makes.
load: Callable[[str], Any] = importlib.import_module


class NotOnOpenCL(Exception):
    """The program fell back to its own code, as all three do in silence."""


@dataclasses.dataclass(frozen=True)
class Job:
    """Each function sets up a path of the program, and returns what runs it and gives an array."""

    opencl: Callable[[], Callable[[], Any]]
    own: Callable[[], Callable[[], Any]]
    relative_tolerance: float
    absolute_tolerance: float = 0
