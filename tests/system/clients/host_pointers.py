"""Ten steps on 16 MiB of CL_MEM_USE_HOST_PTR memory. Prints what the host and a read then see."""

import numpy as np
import pyopencl as cl

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
values = np.ones(4 << 20, np.int32)
buffer = cl.Buffer(context, cl.mem_flags.USE_HOST_PTR, hostbuf=values)
start = buffer.get_sub_region(0, 4096)
twice = cl.Program(context, "kernel void twice(global int* a) { a[0] *= 2; }").build().twice
for _ in range(10):
    twice(queue, (1,), None, start)
    queue.finish()
    values[0] += 1
    values[-1] += 1
copy = np.empty_like(values)
cl.enqueue_copy(queue, copy, buffer)
print(values[0], copy[0], copy[-1])
