"""Small jobs for verification. Each checks its own answer, and fails if it is wrong."""

import sys

import numpy as np
import pyopencl as cl

COUNT = 1024


class Session:
    def __init__(self):
        self.context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
        self.queue = cl.CommandQueue(self.context)

    def kernel(self, source):
        return cl.Program(self.context, source).build().all_kernels()[0]

    def upload(self, array):
        return cl.Buffer(self.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array)

    def download(self, buffer, dtype):
        array = np.empty(buffer.size // np.dtype(dtype).itemsize, dtype)
        cl.enqueue_copy(self.queue, array, buffer)
        return array

    def launch(self, kernel, *arguments):
        kernel(self.queue, (COUNT,), None, *arguments)


def pipeline(session):
    """Queues a good kernel, then the suspect, then work that uses its result, before any wait."""
    good = session.kernel("kernel void good(global int* a) { a[get_global_id(0)] += 5; }")
    suspect = session.kernel("""
        kernel void suspect(int factor, global const int* a, global int* b) {
          size_t i = get_global_id(0);
          b[i] += factor * a[i];
          if (i == 0) printf("factor %d\\n", factor);
        }""")
    start = np.arange(COUNT, dtype=np.int32)
    a, b, c = (session.upload(start) for _ in range(3))
    session.launch(good, a)
    session.launch(suspect, np.int32(-2), a, b)
    cl.enqueue_copy(session.queue, c, b)
    session.launch(good, c)
    session.launch(suspect, np.int32(4), a, c)
    assert np.array_equal(session.download(c, np.int32), start + 2 * (start + 5) + 5)


def overlapping(session):
    """The kernel writes through one sub-buffer what it reads back through another."""
    suspect = session.kernel("""
        kernel void suspect(global long* inner, global const long* outer, global long* far) {
          size_t i = get_global_id(0);
          inner[i] += 7;
          far[i] = outer[i + 512] * 2;
        }""")
    start = np.arange(8 * COUNT, dtype=np.int64)
    whole = session.upload(start)
    inner, outer, far = (
        whole.get_sub_region(8 * first, 8 * count)
        for first, count in [(1024, COUNT), (512, 2 * COUNT), (4096, COUNT)]
    )
    session.launch(suspect, inner, outer, far)
    start[1024:2048] += 7
    start[4096:5120] = 2 * start[1024:2048]
    assert np.array_equal(session.download(whole, np.int64), start)


def mixed_outputs(session):
    """The first output cannot be judged."""
    suspect = session.kernel("""
        kernel void suspect(global int* tickets, global float2* plain) {
          size_t i = get_global_id(0);
          tickets[1 + atomic_inc(tickets)] = i;
          plain[i] = plain[i] * 2 + 1;
        }""")
    tickets = session.upload(np.zeros(COUNT + 1, np.int32))
    plain = session.upload(np.ones(2 * COUNT, np.float32))
    session.launch(suspect, tickets, plain)
    assert np.all(session.download(plain, np.float32) == 3)


def small_error(session):
    """Prints the first result, which is tiny beside the largest."""
    suspect = session.kernel("""
        kernel void suspect(global float* a, global double* b) {
          size_t i = get_global_id(0);
          a[i] = i * 5.0f;
          b[i] = i * 1e8;
        }""")
    a, b = session.upload(np.zeros(COUNT, np.float32)), session.upload(np.zeros(COUNT))
    session.launch(suspect, a, b)
    print(session.download(a, np.float32)[0], session.download(b, np.float64)[0])


def large_input(session):
    """The program downloads nothing large, but checking it does."""
    suspect = session.kernel("""
        kernel void suspect(global const int* in, global int* out) {
          size_t i = get_global_id(0);
          out[i] = in[i];
        }""")
    large, out = (session.upload(np.zeros(size, np.int32)) for size in (1 << 18, COUNT))
    session.launch(suspect, large, out)
    assert not session.download(out, np.int32).any()


def steps(session, count="40", read_every="0", items="4096", warm_up="0"):
    """Counts down, reading now and then and at the end. A small launch may come first."""
    job = session.kernel("""
        kernel void job(global int* a) { a[get_global_id(0)] = a[get_global_id(0)] - 1; }""")
    wanted = np.arange(int(items), dtype=np.int32)
    a = session.upload(wanted)
    sizes = [int(warm_up)] * bool(int(warm_up)) + [len(wanted)] * int(count)
    is_right = True
    for step, size in enumerate(sizes, 1):
        job(session.queue, (size,), None, a)
        wanted[:size] -= 1
        if step == len(sizes) or (int(read_every) and step % int(read_every) == 0):
            is_right &= np.array_equal(session.download(a, np.int32), wanted)
    assert is_right


def polled(session):
    """Reads one number of 32 MiB after each launch."""
    job = session.kernel("kernel void job(global int* a) { a[get_global_id(0)] += 1; }")
    a = cl.Buffer(session.context, 0, 32 << 20)
    first = np.zeros(1, np.int32)
    for step in range(1, 21):
        session.launch(job, a)
        cl.enqueue_copy(session.queue, first, a)
        assert first[0] == step


def heavy(session):
    """The engine would take far too long for all of its groups."""
    job = session.kernel("""
        kernel void job(global uint* out) {
          uint x = get_global_id(0);
          for (int k = 0; k < 20000; ++k) x = x * 1664525 + (x >> 7) + 1013904223;
          out[get_global_id(0)] = x | 1;
        }""")
    out = session.upload(np.zeros(1 << 17, np.uint32))
    job(session.queue, (1 << 17,), (64,), out)
    assert session.download(out, np.uint32).all()


def search(session):
    """The engine runs only a sample at first, in which no item finds anything."""
    job = session.kernel("""
        kernel void job(global uint* hits) {
          uint x = get_global_id(0);
          for (int k = 0; k < 4000; ++k) x = (x * 1664525 + (x >> 7)) | 1;
          if (x % 2 == 0) hits[get_global_id(0)] = x;
        }""")
    hits = session.upload(np.zeros(1 << 18, np.uint32))
    job(session.queue, (1 << 18,), (64,), hits)
    assert not session.download(hits, np.uint32).any()


def old_then_new(session, then=""):
    """Reads what a known kernel gave, and then launches a new one."""
    old = session.kernel("kernel void old_job(global double* a) { a[get_global_id(0)] += 0.1; }")
    a = session.upload(np.zeros(COUNT))
    for _ in range(6):
        session.launch(old, a)
    is_right = np.allclose(session.download(a, np.float64), 0.6, rtol=1e-12, atol=0)
    if then:
        new = session.kernel("kernel void new_job(global double* a) { a[get_global_id(0)] /= 7; }")
        session.launch(new, a)
        session.download(a, np.float64)
    assert is_right


def racy_at_first(session):
    job = session.kernel("""
        kernel void job(global int* a, int step) { a[get_global_id(0) * step] = get_global_id(0) + 1; }""")
    a = session.upload(np.zeros(COUNT, np.int32))
    for step in 0, 0, 1:
        session.launch(job, a, np.int32(step))
        result = session.download(a, np.int32)
    assert result.all()


def large_download(session):
    data = np.zeros(80 << 20, np.uint8)
    assert not session.download(session.upload(data), np.uint8).any()


def transfers(session):
    """Moves data in every way, with no kernel."""
    data = np.arange(1 << 16, dtype=np.int32)
    a, b = (cl.Buffer(session.context, 0, data.nbytes) for _ in range(2))
    cl.enqueue_copy(session.queue, a, data)
    cl.enqueue_fill_buffer(session.queue, a, np.int32(7), 0, 8192)
    cl.enqueue_copy(session.queue, b, a)
    data[:2048] = 7
    assert np.array_equal(session.download(b, np.int32), data)


def parts(session):
    """Reads a rectangle and a word."""
    data = np.arange(64 * 64, dtype=np.int32).reshape(64, 64)
    buffer = session.upload(data)
    box, word = np.zeros((16, 16), np.int32), np.zeros(1, np.int32)
    origins = {"buffer_origin": (32, 3), "host_origin": (0, 0)}
    pitches = {"buffer_pitches": (256,), "host_pitches": (64,)}
    cl.enqueue_copy(session.queue, box, buffer, region=(64, 16), **origins, **pitches)
    cl.enqueue_copy(session.queue, word, buffer, src_offset=40)
    assert np.array_equal(box, data[3:19, 8:24])
    assert word == 10


def reused_host_memory(session):
    """Reads two buffers into one array, and changes an array that is being uploaded."""
    a, b = (session.upload(np.full(COUNT, value, np.int32)) for value in (1, 2))
    host = np.zeros(COUNT, np.int32)
    events = [cl.enqueue_copy(session.queue, host, each, is_blocking=False) for each in [a, b] * 8]
    cl.wait_for_events(events)
    assert np.all(host == 2)
    for _ in range(16):
        events.append(cl.enqueue_copy(session.queue, a, host, is_blocking=False))
        host += 1
    session.queue.finish()


SHUFFLE = """asm("shfl.sync.idx.b32 %0, %1, 0, 31, -1;" : "=r"(first) : "r"(s[l]));"""


def warp_sum(session, broadcast=SHUFFLE):
    """Right only in lock step, and with NVIDIA's assembly."""
    suspect = session.kernel(
        """
        kernel void suspect(global int* out) {
          local int s[64];
          int l = get_local_id(0), first;
          s[l] = l;
          s[l + 32] = 0;
          for (int h = 16; h > 0; h /= 2) s[l] += s[l + h];
          BROADCAST
          out[get_global_id(0)] = first;
        }""".replace("BROADCAST", broadcast)
    )
    out = session.upload(np.zeros(COUNT, np.int32))
    suspect(session.queue, (COUNT,), (32,), out)
    assert np.all(session.download(out, np.int32) == sum(range(32)))


def only_on_pocl(session, elsewhere):
    """PoCL parses for the host's ABI, and the engine for SPIR's, whose va_list is one pointer."""
    suspect = session.kernel(f"""
        #define ON_POCL (sizeof(__builtin_va_list) > 8)
        kernel void suspect(volatile global int* a) {{
          if (!ON_POCL) {{ {elsewhere} }}
          a[get_global_id(0)] = 1;
        }}""")
    a = session.upload(np.zeros(COUNT, np.int32))
    session.launch(suspect, a)
    assert np.all(session.download(a, np.int32) == 1)


if __name__ == "__main__":
    globals()[sys.argv[1]](Session(), *sys.argv[2:])
