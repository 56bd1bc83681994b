"""witness.py REPORT MODULE [ARGUMENT...] runs a module as `python -m` does, and writes down what it
launched. The programs fall back to their own code in silence, so passing tests alone prove nothing.
"""

import collections
import json
import runpy
import sys
from pathlib import Path

import pyopencl

launches = collections.defaultdict(collections.Counter)
launch = pyopencl._cl.enqueue_nd_range_kernel


def counted_launch(queue, kernel, *arguments, **named):
    event = launch(queue, kernel, *arguments, **named)
    launches[queue.device.platform.name][kernel.function_name] += 1
    return event


pyopencl._cl.enqueue_nd_range_kernel = pyopencl.enqueue_nd_range_kernel = counted_launch
report = Path(sys.argv[1])
del sys.argv[:2]
try:
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
finally:
    report.write_text(json.dumps(launches))
