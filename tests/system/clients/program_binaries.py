"""write FOLDER: stores a program binary of each kind. run FOLDER: prints what each computes."""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyopencl as cl

KERNEL = "int advance(int); kernel void go(global int* y) { *y = advance(*y); }\n"
ADVANCE = '#include "factor.h"\nint advance(int x) { return FACTOR * x + OFFSET; }\n'

os.environ["PYOPENCL_NO_CACHE"] = "1"
action, folder = sys.argv[1], Path(sys.argv[2]).absolute()
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)


def compiled(source, options=""):
    program = cl._cl._Program(context, source)
    program.compile(options.encode())
    return program


def linked(*programs, options=""):
    return cl._cl._Program.link(context, programs, options.encode())


def load(kind):
    return cl._cl._Program(context, context.devices, [(folder / f"{kind}.bin").read_bytes()])


def built(program, options=""):
    program._build(options.encode())
    return program


def result_of(program):
    y = np.int32([5])
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=y)
    kernel = cl.Kernel(program, "go")
    kernel.set_arg(0, buffer)
    cl.enqueue_nd_range_kernel(queue, kernel, (1,), None)
    cl.enqueue_copy(queue, y, buffer)
    return y[0]


if action == "write":
    with tempfile.TemporaryDirectory() as headers:
        os.chdir(headers)
        Path("factor.h").write_text("#define FACTOR 10\n")
        programs = {
            "built": built(cl._cl._Program(context, ADVANCE + KERNEL), "-I . -DOFFSET=1"),
            "linked": linked(compiled(KERNEL), compiled(ADVANCE, "-I . -DOFFSET=2")),
            "object": compiled(ADVANCE, "-I . -DOFFSET=3"),
            "library": linked(compiled(ADVANCE, "-I . -DOFFSET=4"), options="-create-library"),
        }
    for kind, program in programs.items():
        (folder / f"{kind}.bin").write_bytes(program.get_info(cl.program_info.BINARIES)[0])
else:
    whole = [built(load(kind)) for kind in ("built", "linked")]
    parts = [linked(compiled(KERNEL), load(kind)) for kind in ("object", "library")]
    print(*map(result_of, whole + parts))
