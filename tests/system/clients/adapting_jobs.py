"""Jobs that ask the device what it can do, and go by the answer."""

import sys

import numpy as np
import pyopencl as cl

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
COUNT = 4096


def launch(source, group=None):
    (kernel,) = cl.Program(context, source).build().all_kernels()
    numbers = np.zeros(COUNT, np.int32)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=numbers)
    kernel(queue, (COUNT,), group, buffer)
    cl.enqueue_copy(queue, numbers, buffer)
    return numbers[-1]


def kernel(name, value):
    return f"kernel void {name}(global int* a) {{ a[get_global_id(0)] = {value}; }}"


def largest_groups():
    launch(kernel("first", 1))
    group = context.devices[0].max_work_group_size
    print(launch(kernel("wide", "get_local_size(0)"), (group,)))


def second_choice():
    """The first program builds only on a driver, which pins the context."""
    launch(kernel("first", "FROM_THE_DRIVER + 1"))
    try:
        print(launch(kernel("preferred", 1)))
    except cl.RuntimeError:
        print(launch(kernel("fallback", 2)))


def refused_behind_a_long_launch():
    program = cl.Program(context, kernel("slow", 1) + kernel("wide", 2)).build()
    slow, wide = program.slow, program.wide
    one, other = (cl.Buffer(context, 0, 4 * COUNT) for _ in range(2))
    other_queue = cl.CommandQueue(context)
    slow(other_queue, (1,), None, one)
    for _ in range(3):
        try:
            wide(queue, (COUNT,), (1024,), other).wait()
        except cl.Error:
            print("refused")


globals()[sys.argv[1]]()
