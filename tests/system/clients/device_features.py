"""Prints what the first device says of itself, and which of its names its compiler defines."""

import json

import numpy as np
import pyopencl as cl

QUERIES = [
    "version",
    "opencl_c_version",
    "max_work_group_size",
    "local_mem_size",
    "image2d_max_width",
    "max_samplers",
    "single_fp_config",
    "double_fp_config",
    "atomic_memory_capabilities",
    "max_num_sub_groups",
    "non_uniform_work_group_support",
    "generic_address_space_support",
]

device = cl.get_platforms()[0].get_devices()[0]
report = {query: getattr(device, query) for query in QUERIES}
for query in ("extensions_with_version", "opencl_c_features"):
    report[query] = {item.name: item.version for item in getattr(device, query)}
report["languages"] = [item.version for item in device.opencl_c_all_versions]

names = ["__IMAGE_SUPPORT__", "cl_khr_fp16", "cl_khr_3d_image_writes", *report["opencl_c_features"]]
tests = "".join(f"#ifdef {name}\na[{at + 1}] = 1;\n#endif\n" for at, name in enumerate(names))
source = f"kernel void k(global int* a) {{\na[0] = __OPENCL_VERSION__;\n{tests}}}"
queue = cl.CommandQueue(cl.Context([device]))
seen = np.zeros(len(names) + 1, np.int32)
buffer = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=seen)
cl.Program(queue.context, source).build("-cl-std=CL3.0").k(queue, (1,), None, buffer)
cl.enqueue_copy(queue, seen, buffer)
print(json.dumps({**report, "macros": seen.tolist()}))
