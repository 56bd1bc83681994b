"""Uses pyopencl as its users do, checks each result against NumPy, and prints a JSON summary."""

import json
import logging
import warnings

import numpy as np
import pyopencl as cl
import pyopencl.array
import pyopencl.clmath
import pyopencl.scan

SOURCE = """
#include <pyopencl-complex.h>

kernel void rotate_all(global cfloat_t* z, cfloat_t turn) {
  z[get_global_id(0)] = cfloat_mul(z[get_global_id(0)], turn);
}

kernel void reverse_groups(global int* values, local int* staging) {
  staging[get_local_id(0)] = values[get_global_id(0)] + SHIFT;
  barrier(CLK_LOCAL_MEM_FENCE);
  values[get_global_id(0)] = staging[get_local_size(0) - 1 - get_local_id(0)];
}
"""


class CacheCounter(logging.Handler):
    def __init__(self):
        super().__init__()
        self.counts = {"hit": 0, "miss": 0}

    def emit(self, record):
        for outcome in self.counts:
            self.counts[outcome] += f"binary cache {outcome}" in record.getMessage()


def own_kernels(queue, random):
    program = cl.Program(queue.context, SOURCE).build(["-D", "SHIFT=3"])
    z = (random.random(1001) + 1j * random.random(1001)).astype(np.complex64)
    on_device = cl.array.to_device(queue, z)
    event = program.rotate_all(queue, z.shape, None, on_device.data, np.complex64(1j))
    np.testing.assert_allclose(on_device.get(), z * 1j, rtol=1e-6)
    assert event.profile.end >= event.profile.start > 0

    values = np.arange(256, dtype=np.int32)
    expected = values.reshape(-1, 32)[:, ::-1].ravel() + 3
    buffer = cl.Buffer(queue.context, cl.mem_flags.USE_HOST_PTR, hostbuf=values)
    program.reverse_groups(queue, values.shape, (32,), buffer, cl.LocalMemory(32 * 4))
    mapped, _ = cl.enqueue_map_buffer(queue, buffer, cl.map_flags.READ, 0, values.shape, np.int32)
    with mapped.base:
        np.testing.assert_array_equal(mapped, expected)


def generated_kernels(queue, random):
    x = random.random(10_007)
    on_device = cl.array.to_device(queue, x)
    np.testing.assert_allclose(cl.clmath.sin(2 * on_device).get(), np.sin(2 * x), rtol=1e-14)
    np.testing.assert_allclose(cl.array.dot(on_device, on_device).get(), x @ x, rtol=1e-12)

    counts = random.integers(0, 100, 10_007, dtype=np.int32)
    scan = cl.scan.InclusiveScanKernel(queue.context, np.int32, "a + b", neutral="0")
    np.testing.assert_array_equal(scan(cl.array.to_device(queue, counts)).get(), counts.cumsum())


def main():
    warnings.simplefilter("error", cl.CompilerWarning)
    counter = CacheCounter()
    logger = logging.getLogger("pyopencl.cache")
    logger.addHandler(counter)
    logger.setLevel(logging.DEBUG)

    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    random = np.random.default_rng(1)
    own_kernels(queue, random)
    generated_kernels(queue, random)
    print(json.dumps({"platform": queue.device.platform.name, **counter.counts}))


main()
