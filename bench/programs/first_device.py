"""The first device of the first platform, for jobs that use PyOpenCL."""

import functools
from typing import Any

from harness.job import lazy

cl = lazy("pyopencl")


@functools.cache  # On Intel's runtime a queue does not keep its context valid.
def _context() -> Any:
    return cl.Context(cl.get_platforms()[0].get_devices()[:1])


def first_queue() -> Any:
    return cl.CommandQueue(_context())
