"""Launches twice with each size of local memory that it is given, and prints the outcomes."""

import sys

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void pass(global int* out, local volatile int* room, int last) {
  room[last] = last;
  out[0] = room[last];
}"""

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
kernel = cl.Kernel(cl.Program(context, SOURCE).build(), "pass")
seen = np.zeros(1, np.int32)
out = cl.Buffer(context, 0, 4)
for size in [int(word) for word in sys.argv[1:] for _ in range(2)]:
    try:
        last = np.int32(min(size, 1 << 20) // 4 - 1)
        kernel(queue, (512,), (512,), out, cl.LocalMemory(size), last)
    except cl.Error as error:
        print(error.code)
    else:
        cl.enqueue_copy(queue, seen, out)
        print(seen[0])
