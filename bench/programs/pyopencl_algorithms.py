"""PyOpenCL's own library: random numbers, array arithmetic, scans, reductions and a sort."""

from typing import Any

from first_device import first_queue
from harness.job import OPENCL, Job, Setting, Work, lazy, require

np, arrays = lazy("numpy"), lazy("pyopencl.array")
algorithms, maths = lazy("pyopencl.algorithm"), lazy("pyopencl.clmath")


def algorithms_on_arrays(setting: Setting) -> Work:
    queue = first_queue()
    size = setting.scaled(1 << 20, least=1 << 12)
    generator = lazy("pyopencl.clrandom").PhiloxGenerator(queue.context, seed=1)
    sort = algorithms.RadixSort(queue.context, "uint *keys", "keys[i]", ["keys"])
    found: dict[str, Any] = {}

    def step() -> None:
        x = generator.normal(queue, size, "float32")
        density = maths.exp(x * x * -0.5)
        tail, count, _ = algorithms.copy_if(x, "ary[i] > 1")
        keys = (tail[: int(count.get())] * 10_000).astype("uint32")
        (ordered,), _ = sort(keys, key_bits=16)
        found.update(x=x, keys=keys, ordered=ordered, sums=arrays.cumsum(ordered))
        found.update(dot=arrays.dot(density, density).get(), most=arrays.max(x).get())

    def check() -> None:
        x, keys = found["x"].get(), found["keys"].get()
        require(abs(x.std() - 1) < 0.05 and found["most"] == x.max(), "the samples are wrong")
        require(np.isclose(found["dot"], np.exp(-x * x).sum(), 1e-3), "the dot product is wrong")
        require(np.array_equal(keys, (x[x > 1] * 10_000).astype("uint32")), "the tail is wrong")
        ordered = keys[np.argsort(keys & 0xFFFF, kind="stable")]
        require(np.array_equal(found["ordered"].get(), ordered), "the order is wrong")
        sums = ordered.cumsum(dtype="uint32")
        require(np.array_equal(found["sums"].get(), sums), "the sums are wrong")

    return Work(step, check)


JOBS = [
    Job(
        "pyopencl",
        "PyOpenCL, sampling, filtering and sorting a million numbers",
        {OPENCL: algorithms_on_arrays},
        needs=("pyopencl", "mako", "numpy"),
    )
]
