"""Prints what the device claims, what its compiler defines, and two results that need features."""

import json

import numpy as np
import pyopencl as cl

MACROS = """
#ifndef cl_khr_fp64 /* It's given a value either way. */
#define cl_khr_fp64 0
#endif
#define NAME "cl_khr_fp64"
kernel void macros(global int* out) {
  out[0] = '"' ? cl_khr_fp64 + sizeof(NAME) - 12 : 7;
#ifdef cl_khr_int64_base_atomics
  out[1] = 1;
#endif
}"""
UNGUARDED = """
kernel void root(global double* out) { out[0] = sqrt(out[1] + 2); }
"""
COUNTING = """
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
kernel void count(global long* out) { atom_add(out, 1L << 32); }
"""


def result_of(source, dtype):
    context = cl.Context([device])
    queue = cl.CommandQueue(context)
    out = np.zeros(2, dtype)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=out)
    (kernel,) = cl.Program(context, source).build().all_kernels()
    kernel(queue, (3,), None, buffer)
    cl.enqueue_copy(queue, out, buffer)
    return out.tolist()


device = cl.get_platforms()[0].get_devices()[0]
extensions = device.extensions.split()
report = {
    "device": device.name,
    "claims": [int(name in extensions) for name in ("cl_khr_fp64", "cl_khr_int64_base_atomics")],
    "double_config": device.double_fp_config,
    "macros": result_of(MACROS, np.int32),
    "root": result_of(UNGUARDED, np.float64)[0],
    "count": result_of(COUNTING, np.int64)[0],
}
print(json.dumps(report))
