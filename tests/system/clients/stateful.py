"""Small pyopencl programs for the failover tests: `stateful.py NAME` runs one, and asserts."""

import contextlib
import os
import signal
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pyopencl as cl

STEP = "kernel void step_on(global int* y) { y[get_global_id(0)] += 1; }"


class Session:
    def __init__(self):
        self.context = cl.Context(cl.get_platforms()[0].get_devices())
        self.queue = cl.CommandQueue(self.context)

    def kernel(self, source, options=()):
        program = cl.Program(self.context, source).build(list(options), cache_dir=False)
        return program.all_kernels()[0]

    def buffer(self, values):
        return cl.Buffer(self.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.int32(values))

    def read(self, buffer):
        values = np.empty(buffer.size // 4, np.int32)
        cl.enqueue_copy(self.queue, values, buffer)
        return values.tolist()

    def count_to(self, steps):
        step, y = self.kernel(STEP), self.buffer([0] * 64)
        for _ in range(steps):
            step(self.queue, (64,), None, y)
        assert self.read(y) == [steps] * 64


def large_group():
    session = Session()
    step, y = session.kernel(STEP), session.buffer([0] * 1024)
    query = cl.kernel_work_group_info.WORK_GROUP_SIZE
    assert step.get_work_group_info(query, session.queue.device) == 256
    step(session.queue, (1024,), (1024,), y)
    assert session.read(y) == [1] * 1024


def printing():
    session = Session()
    say = session.kernel('kernel void say(int n) { printf("line %d\\n", n); }')
    for n in range(6):
        say(session.queue, (1,), None, np.int32(n))
    session.queue.finish()


def tickets():
    """The driver's order of atomics is not the engine's, yet what was seen stays true."""
    session = Session()
    # The test driver leaves const buffers alone, and the count is the same in any order.
    draw = session.kernel("""
        kernel void draw(global const int* next, global int* ticket, global int* twice) {
          int i = get_global_id(0);
          ticket[i] = atomic_inc((global int*)next);
          twice[i] = 2 * ticket[i];
        }""")
    step = session.kernel(STEP)
    counter, ticket, twice = (
        session.buffer([0]),
        session.buffer([0] * 4096),
        session.buffer([0] * 4096),
    )
    draw(session.queue, (4096,), (1,), counter, ticket, twice)
    seen = session.read(ticket)
    doubled = session.read(twice)
    assert seen != list(range(4096))
    step(session.queue, (1,), None, counter)
    assert session.read(ticket) == seen
    assert session.read(twice) == doubled


def lock_step():
    session = Session()
    total = session.kernel("""
        kernel void total(global int* out) {
          volatile local int part[64];
          int i = get_local_id(0);
          part[i] = 1;
          barrier(CLK_LOCAL_MEM_FENCE);
          if (i < 32) {
            part[i] += part[i + 32]; part[i] += part[i + 16]; part[i] += part[i + 8];
            part[i] += part[i + 4]; part[i] += part[i + 2]; part[i] += part[i + 1];
          }
          if (i == 0) *out = part[0];
        }""")
    out = session.buffer([0])
    total(session.queue, (64,), (64,), out)
    assert session.read(out) == [64]


def vanishing_header():
    session = Session()
    Path("amount.h").write_text("#define AMOUNT 7\n")
    add = session.kernel('#include "amount.h"\nkernel void add(global int* y) { *y += AMOUNT; }')
    Path("amount.h").write_text("#define AMOUNT 1000\n")
    y = session.buffer([0])
    for _ in range(5):
        add(session.queue, (1,), None, y)
    assert session.read(y) == [35]


def threads():
    session = Session()
    outcomes = []

    def work():
        own = Session.__new__(Session)
        own.context, own.queue = session.context, cl.CommandQueue(session.context)
        own.count_to(100)
        outcomes.append(True)

    workers = [threading.Thread(target=work) for _ in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert len(outcomes) == 4


def bad_kernel():
    session = Session()
    wild = session.kernel("kernel void wild(global int* y) { y[100000] = 1; }")
    y = session.buffer([0])
    for _ in range(2):
        try:
            wild(session.queue, (1,), None, y)
            session.read(y)
        except cl.Error:
            print("error")
    Session().count_to(3)


def endless_kernel():
    session = Session()
    spin = session.kernel("kernel void spin(volatile global int* y) { while (*y == 0) {} }")
    try:
        spin(session.queue, (1,), None, session.buffer([0]))
        session.queue.finish()
    except cl.Error:
        print("error")


def slow_everywhere():
    """A kernel that the device finishes, and that a racer, which starts later, cannot finish first."""
    session = Session()
    churn = session.kernel("""
        kernel void churn(global int* y, int rounds) {
          uint x = *y;
          for (int i = 0; i < rounds; ++i) x ^= (x << 5) + (x >> 3) + i;
          *y = x;
        }""")
    y = session.buffer([1])
    churn(session.queue, (1,), None, y, np.int32(0))
    session.queue.finish()
    churn(session.queue, (1,), None, y, np.int32(1_000_000_000))
    print(session.read(y)[0])


def gate_is_not_a_hang():
    session = Session()
    step, y = session.kernel(STEP), session.buffer([0])
    gate = cl.UserEvent(session.context)
    step(session.queue, (1,), None, y, wait_for=[gate])
    threading.Timer(4, gate.set_status, [cl.command_execution_status.COMPLETE]).start()
    assert session.read(y) == [1]


def forking():
    session = Session()
    step, y = session.kernel(STEP), session.buffer([0])
    step(session.queue, (1,), None, y)
    child = os.fork()
    if child == 0:
        try:
            session.read(y)
        except cl.Error:
            Session().count_to(5)
            sys.exit(0)
        sys.exit(1)
    assert os.waitpid(child, 0)[1] == 0
    for _ in range(4):
        step(session.queue, (1,), None, y)
    assert session.read(y) == [5]


def kill_engine():
    """Kills this program's own engine: no other process has this sandbox's TMPDIR."""
    mark = f"TMPDIR={os.environ['TMPDIR']}\0".encode()
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            # Under an emulator, the engine is only one of the arguments.
            is_engine = b"/surefoot-cpu\0" in (process / "cmdline").read_bytes()
            if is_engine and mark in (process / "environ").read_bytes():
                os.kill(int(process.name), signal.SIGKILL)


def fails(action):
    try:
        action()
    except cl.Error:
        return True
    return False


def engine_killed_while_idle():
    session = Session()
    step, y = session.kernel(STEP), session.buffer([0] * 64)
    for count in range(1, 6):
        step(session.queue, (64,), None, y)
        assert session.read(y) == [count] * 64
        kill_engine()
    session.count_to(3)


def engine_killed_in_a_launch():
    session = Session()
    spin = session.kernel(
        "kernel void spin(volatile global int* y, global const int* x) { *y = 1; while (*y) *y = *x; }"
    )
    step = session.kernel(STEP)
    x, y, z = session.buffer([7]), session.buffer([0]), session.buffer([5])
    view, _ = cl.enqueue_map_buffer(session.queue, y, cl.map_flags.READ, 0, (1,), np.int32)
    spin(session.queue, (1,), None, y, x)
    step(session.queue, (1,), None, z)
    while view[0] == 0:
        time.sleep(0.001)
    kill_engine()
    assert fails(session.queue.finish)
    assert (session.read(x), session.read(z)) == ([7], [6])
    assert fails(lambda: session.read(y))
    cl.enqueue_copy(session.queue, z, y)
    assert fails(lambda: session.read(z))
    cl.enqueue_copy(session.queue, y, np.int32([3]))
    step(session.queue, (1,), None, y)
    assert session.read(y) == [4]


def engine_killed_in_shared_memory():
    """What was lost does not cling to the addresses."""
    session = Session()
    spin = session.kernel("kernel void spin(volatile global int* y) { *y = 1; while (*y); }")
    step = session.kernel(STEP)
    y = cl.fsvm_empty(session.context, 1, np.int32)
    y[0] = 0
    spin(session.queue, (1,), None, cl.SVM(y))
    while y[0] == 0:
        time.sleep(0.001)
    kill_engine()
    assert fails(session.queue.finish)
    y.base.release()
    fresh = cl.fsvm_empty(session.context, 1, np.int32)
    fresh[0] = 3
    step(session.queue, (1,), None, cl.SVM(fresh)).wait()
    assert fresh[0] == 4


def engine_killed_with_variables():
    session = Session()
    source = "global int total; kernel void add(global int* y) { *y = ++total; }"
    add, y = session.kernel(source, ["-cl-std=CL2.0"]), session.buffer([0])
    add(session.queue, (1,), None, y)
    assert session.read(y) == [1]
    kill_engine()
    session.count_to(3)
    add(session.queue, (1,), None, y)
    assert fails(lambda: session.read(y))


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") >> 20


def idle_after_release():
    session = Session()
    session.count_to(1)
    before = resident_megabytes()
    y = session.buffer(np.ones(100 << 20, np.int32))
    session.kernel(STEP)(session.queue, (64,), None, y)
    session.queue.finish()
    assert resident_megabytes() > before + 350
    y.release()
    deadline = time.monotonic() + 60
    while resident_megabytes() > before + 256:
        assert time.monotonic() < deadline
        time.sleep(0.01)


def killed():
    session = Session()
    session.kernel(STEP)(session.queue, (1,), None, session.buffer([0]))
    time.sleep(0.2)
    os.kill(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
