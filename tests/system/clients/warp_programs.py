"""Kernels of the kinds that programs choose by the vendor's name: `warp_programs.py NAME WIDTH`.

Each counts on one launch before it, so that a driver can fail at its second.
"""

import sys

import numpy as np
import pyopencl as cl
from stateful import Session

ITEMS = 256
GROUP = 128


def run(body, width):
    """What each item leaves in `x`, and the values that `x` starts with, by warp and lane."""
    session = Session()
    session.count_to(1)
    start = np.random.default_rng(1).integers(-1000, 1000, ITEMS)
    kernel = session.kernel(
        """kernel void job(global int* data, global int* scratch) {
          local int tile[128];
          int i = get_local_id(0), lane = i % W, x = data[get_global_id(0)];
          local int* near = tile + i - lane;
          global int* far = scratch + get_global_id(0) - lane;"""
        + body
        + "data[get_global_id(0)] = x; }",
        [f"-DW={width}"],
    )
    data, scratch = session.buffer(start), session.buffer([0] * ITEMS)
    kernel(session.queue, (ITEMS,), (GROUP,), data, scratch)
    return np.reshape(session.read(data), (-1, width)), start.reshape(-1, width)


def scan_with_fences(width):
    result, start = run(
        """near[lane] = x;
        for (int step = 1; step < W; step *= 2) {
          mem_fence(CLK_LOCAL_MEM_FENCE);
          if (lane >= step) near[lane] += near[lane - step];
        }
        x = near[lane];""",
        width,
    )
    assert (result == start.cumsum(axis=1)).all()


def reverse_in_global_memory(width):
    result, start = run("far[lane] = x; far[lane] = far[W - 1 - lane]; x = far[lane];", width)
    assert (result == start[:, ::-1]).all()


def shuffle(width):
    result, start = run(
        r"""for (int step = 16; step > 0; step /= 2) {
          int y;
          asm volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;" : "=r"(y) : "r"(x), "r"(step));
          x += y;
        }""",
        width,
    )
    assert (result == start.sum(axis=1, keepdims=True)).all()


def sub_group_scan(width):
    result, start = run("x = sub_group_scan_inclusive_add(x);", width)
    assert (result == start.cumsum(axis=1)).all()


def too_deep(_width):
    session = Session()
    state = session.buffer([41, 42])
    try:
        session.kernel("kernel void k(global int* a) { *a = " + "- " * 400_000 + "1; }")
    except cl.RuntimeError as error:
        print(str(error))
    assert session.read(state) == [41, 42]
    session.count_to(3)


if __name__ == "__main__":
    globals()[sys.argv[1]](int(sys.argv[2]))
