"""Small pyopencl programs whose meaning depends on the compiler: `source_text.py NAME` runs one."""

import os
import signal
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyopencl as cl
from stateful import Session

NAMES = [
    "__SPIR__",
    "__x86_64__",
    "__aarch64__",
    "POCL_DEVICE_ADDRESS_BITS",
    "cl_khr_3d_image_writes",
    "cl_khr_fp64",
    "cl_khr_int64_base_atomics",
    "NOBODY_DEFINES_THIS",
]
CONDITIONS = [f"defined {name}" for name in NAMES] + [
    "__clang_major__ == 19",
    "__FLT_MIN_EXP__ < 0",
    "__has_builtin(__builtin_elementwise_bitreverse)",
]
BRANCHES = "".join(
    f"#if {condition}\n*y++ = 1;\n#else\n*y++ = 0;\n#endif\n" for condition in CONDITIONS
)


def shared_memory_of(process):
    """The inodes of what it shares with workers, or with its program."""
    lines = (process / "maps").read_text().splitlines()
    return {line.split()[4] for line in lines if "/memfd:surefoot" in line}


def kill_driver_worker():
    """Whether this process had one."""
    ours = shared_memory_of(Path("/proc/self"))
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            is_worker = (process / "comm").read_text() == "surefoot-driver\n"
            if is_worker and ours & shared_memory_of(process):
                os.kill(int(process.name), signal.SIGKILL)
                return True
    return False


def results_down_to_the_engine(source, count):
    session = Session()
    kernel = session.kernel(source)
    results = []
    while not results or (len(results) < 8 and kill_driver_worker()):
        y = session.buffer([-1] * count)
        kernel(session.queue, (1,), None, y)
        results.append(session.read(y))
    return results


def branches():
    source = f"kernel void k(global int* y) {{\n{BRANCHES}*y++ = __clang_major__; *y = __LINE__; }}"
    first, *later = results_down_to_the_engine(source, len(CONDITIONS) + 2)
    assert later == [first] * len(later), (first, later)
    print(first)


def constants():
    source = "kernel void k(global int* y) { y[0] = sizeof(0.5); y[1] = fmax(y[1] + 4.0f, 0.5); }"
    results = results_down_to_the_engine(source, 2)
    assert results == [[4, 3]] * len(results), results


def traces():
    session = Session()
    source = "#if defined __clang__ && ABSENT < 1\nkernel void k(global int* y) { *y = X; }\n#endif"
    program = cl.Program(session.context, source).build(["-Werror", "-DX=1"], cache_dir=False)
    assert (program.kernel_names, program.num_kernels) == ("k", 1)
    shown = [program.get_build_info(session.queue.device, cl.program_build_info.LOG)]
    shown += [program.source, program.binaries[0].decode("latin-1")]
    try:
        cl.Program(session.context, source).build(cache_dir=False)
    except cl.RuntimeError as error:
        shown.append(str(error))
    assert ":2:37: " in shown[3]
    assert not [text for text in shown if "surefoot_" in text or "SUREFOOT_" in text], shown


def deleted_directory():
    folder = tempfile.mkdtemp()
    os.chdir(folder)
    session = Session()
    os.rmdir(folder)
    add = session.kernel("kernel void add(global int* y, int n) { *y += n; }")
    y = session.buffer([1])
    add(session.queue, (1,), None, y, np.int32(2))
    assert session.read(y) == [3]


if __name__ == "__main__":
    globals()[sys.argv[1]]()
