"""Jobs on a context of all the first platform's devices. The first argument names one."""

import random
import sys

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void blend(global uint* y, global const uint* x, uint count) {
  size_t i = get_global_id(0);
  y[i] = 3 * y[i] + x[i % count] + SALT;
}
"""
DEVICES = cl.get_platforms()[0].get_devices()
CONTEXT = cl.Context(DEVICES)
QUEUES = [cl.CommandQueue(CONTEXT, device) for device in DEVICES]
FLAGS = cl.mem_flags


def blend_kernel(salt=1, devices=None):
    program = cl._cl._Program(CONTEXT, SOURCE)
    program._build(f"-DSALT={salt}".encode(), devices)
    return cl.Kernel(program, "blend")


def launch(kernel, queue, y, x, **more):
    kernel.set_args(y, x, np.uint32(x.size // 4))
    return cl.enqueue_nd_range_kernel(queue, kernel, (y.size // 4,), None, **more)


def holding(values, flag=FLAGS.COPY_HOST_PTR):
    return cl.Buffer(CONTEXT, flag, hostbuf=values)


def read(queue, buffer):
    values = np.empty(buffer.size // 4, np.uint32)
    cl.enqueue_copy(queue, values, buffer)
    return values


def random_commands(seed, steps):
    """Each waits for the one before by an event alone, and all are compared with NumPy."""
    draw = random.Random(int(seed))
    block = max(device.mem_base_addr_align for device in DEVICES) // 32
    kernel = blend_kernel()
    relay = np.zeros(8 * block, np.uint32)
    pending, last = [], []

    def fresh():
        model = np.arange(8 * block, dtype=np.uint32) * np.uint32(draw.randrange(99))
        flag = draw.choice([FLAGS.COPY_HOST_PTR, FLAGS.USE_HOST_PTR])
        return holding(model.copy(), flag), model

    def part_of(pair, blocks):
        start = draw.randint(0, 8 - blocks) * block
        buffer, model = pair
        return buffer.get_sub_region(4 * start, 4 * blocks * block), model[start:][: blocks * block]

    pairs = [fresh() for _ in range(4)]
    for _ in range(int(steps)):
        queue, blocks = draw.choice(QUEUES), draw.randint(1, 8)
        (y, y_model), (x, x_model) = (part_of(pair, blocks) for pair in draw.sample(pairs, 2))
        later = {"wait_for": last, "is_blocking": False}
        action = draw.choice(["launch"] * 3 + ["copy", "fill", "write", "read", "relay", "renew"])
        if action == "launch":
            event = launch(kernel, queue, y, x, wait_for=last)
            y_model[:] = 3 * y_model + x_model + 1
        elif action == "copy":
            event = cl.enqueue_copy(queue, y, x, wait_for=last)
            y_model[:] = x_model
        elif action == "fill":
            y_model[:] = draw.randrange(99)
            event = cl.enqueue_fill_buffer(queue, y, y_model[0], 0, y.size, wait_for=last)
        elif action == "write":
            y_model[:] = np.arange(y_model.size) + draw.randrange(99)
            event = cl.enqueue_copy(queue, y, y_model.copy(), **later)
        elif action == "read":
            found = np.empty_like(y_model)
            event = cl.enqueue_copy(queue, found, y, **later)
            pending.append((None, found, y_model.copy()))
        elif action == "relay":
            down = cl.enqueue_copy(queue, relay[: x_model.size], x, **later)
            pending.append((down, 0, 0))
            event = cl.enqueue_copy(
                draw.choice(QUEUES), y, relay[: x_model.size], wait_for=[down], is_blocking=False
            )
            y_model[:] = x_model
        else:
            index = draw.randrange(len(pairs))
            pending.append((pairs[index], 0, 0))
            pairs[index] = fresh()
            continue
        pending.append((event, 0, 0))  # Dropping a transfer's event would wait for it.
        last = [event]
    cl.wait_for_events(last)
    assert all(np.array_equal(found, expected) for _, found, expected in pending)
    assert all(np.array_equal(read(draw.choice(QUEUES), buffer), model) for buffer, model in pairs)


def large_move():
    values = np.arange(30 << 20, dtype=np.uint32)
    y, one, kernel = holding(values), holding(np.ones(1, np.uint32)), blend_kernel()
    last = None
    for queue in QUEUES:
        last = [launch(kernel, queue, y, one, wait_for=last)]
        values = 3 * values + 2
    cl.wait_for_events(last)
    assert np.array_equal(read(QUEUES[0], y), values)


def shared_input():
    x, kernel = holding(np.ones(64, np.uint32)), blend_kernel()
    outputs = [holding(np.zeros(64, np.uint32)) for _ in QUEUES]
    for _ in range(10):
        for queue, y in zip(QUEUES, outputs, strict=True):
            launch(kernel, queue, y, x)
    for queue, y in zip(QUEUES, outputs, strict=True):
        assert set(read(queue, y)) == {3**10 - 1}


def last_device_alone():
    y, x = holding(np.zeros(64, np.uint32)), holding(np.ones(64, np.uint32))
    launch(blend_kernel(devices=DEVICES[-1:]), QUEUES[-1], y, x)
    assert set(read(QUEUES[-1], y)) == {2}


def builds_that_differ():
    program = cl._cl._Program(CONTEXT, SOURCE)
    program._build(b"-DSALT=10", DEVICES[:1])
    y, x = holding(np.zeros(64, np.uint32)), holding(np.zeros(64, np.uint32))
    try:
        launch(cl.Kernel(program, "blend"), QUEUES[1], y, x)
        sys.exit("it ran where it was not built")
    except cl.Error as error:
        assert error.code == cl.status_code.INVALID_PROGRAM_EXECUTABLE
    program._build(b"-DSALT=200", DEVICES[1:])
    binaries = program.get_info(cl.program_info.BINARIES)
    loaded = cl._cl._Program(CONTEXT, DEVICES[::-1], binaries[::-1])
    loaded._build(b"", None)
    kernel = cl.Kernel(loaded, "blend")
    first = launch(kernel, QUEUES[0], y, x)
    launch(kernel, QUEUES[1], y, x, wait_for=[first])
    assert set(read(QUEUES[1], y)) == {230}


def too_large():
    y, x, kernel = holding(np.zeros(64, np.uint32)), holding(np.ones(1, np.uint32)), blend_kernel()
    try:
        launch(kernel, QUEUES[1], cl.Buffer(CONTEXT, 0, 4000000), x)
        QUEUES[1].finish()
        sys.exit("it was not refused")
    except cl.Error as error:
        assert error.code == cl.status_code.MEM_OBJECT_ALLOCATION_FAILURE
    launch(kernel, QUEUES[1], y, x)
    assert set(read(QUEUES[1], y)) == {2}


globals()[sys.argv[1]](*sys.argv[2:])
print(len(DEVICES), "devices")
