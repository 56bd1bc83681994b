"""CLBlast and clFFT, through their C interfaces. NumPy gives the right answers."""

import ctypes
from ctypes import byref, c_float, c_size_t, c_void_p
from typing import Any

from first_device import first_queue
from harness.job import OPENCL, Job, Setting, Unavailable, Work, lazy, require

np, arrays = lazy("numpy"), lazy("pyopencl.array")

ROW_MAJOR, AS_IT_IS, TRANSPOSED = 101, 111, 112
ZERO, ONE = c_size_t(0), c_size_t(1)


def load(name: str) -> ctypes.CDLL:
    try:
        return ctypes.CDLL(name)
    except OSError as error:
        raise Unavailable(str(error)) from error


def handle(array: Any) -> c_void_p:
    return c_void_p(array.data.int_ptr)


def require_close(found: Any, wanted: Any, what: str) -> None:
    error = np.linalg.norm(found - wanted) / np.linalg.norm(wanted)
    require(error < 1e-4, f"{what} is off by {error:.2g} of its norm")


def power_iteration(setting: Setting) -> Work:
    blas, queue = load("libclblast.so.1"), first_queue()
    side = 64 * max(1, round(12 * setting.scale ** (1 / 3)))
    factor = np.random.default_rng(1).random((side, side), "float32") / side
    a, gram, x, y, norm = (
        arrays.to_device(queue, each.astype("float32"))
        for each in (factor, factor, factor[0], factor[0], np.zeros(1))
    )
    n, one, zero = c_size_t(side), c_float(1), c_float(0)

    def call(routine: str, *arguments: Any) -> None:
        status = getattr(blas, f"CLBlast{routine}")(
            *arguments, byref(c_void_p(queue.int_ptr)), None
        )
        require(status == 0, f"{routine} gave status {status}")

    def matrix(array: Any) -> tuple[Any, ...]:
        return handle(array), ZERO, n

    def vector(array: Any) -> tuple[Any, ...]:
        return handle(array), ZERO, ONE

    def step() -> None:
        product = (one, *matrix(a), *matrix(a), zero, *matrix(gram))
        call("Sgemm", ROW_MAJOR, AS_IT_IS, TRANSPOSED, n, n, n, *product)
        x.fill(1)
        for turn in range(40):
            way = (AS_IT_IS, TRANSPOSED)[turn % 2]
            call("Sgemv", ROW_MAJOR, way, n, n, one, *matrix(gram), *vector(x), zero, *vector(y))
            call("Snrm2", n, handle(norm), ZERO, *vector(y))
            call("Scopy", n, *vector(y), *vector(x))
            call("Sscal", n, c_float(1 / norm.get()[0]), *vector(x))
        queue.finish()

    def check() -> None:
        wanted = factor.astype(float) @ factor.T
        require_close(gram.get(), wanted, "the product")
        require_close(norm.get(), np.linalg.eigvalsh(wanted)[-1:], "the eigenvalue")

    return Work(step, check)


def transforms(setting: Setting) -> Work:
    fft, queue = load("libclFFT.so.2"), first_queue()
    queues = byref(c_void_p(queue.int_ptr))
    random = np.random.default_rng(1)

    def call(function: str, *arguments: Any) -> None:
        status = getattr(fft, f"clfft{function}")(*arguments)
        require(status == 0, f"{function} gave status {status}")

    def prepare(batch: int, *shape: int) -> tuple[c_size_t, Any, Any, Any]:
        plan, lengths = c_size_t(), (c_size_t * len(shape))(*reversed(shape))
        call("CreateDefaultPlan", byref(plan), c_void_p(queue.context.int_ptr), len(shape), lengths)
        call("SetPlanBatchSize", plan, c_size_t(batch))
        call("SetResultLocation", plan, 2)  # Out of place.
        call("BakePlan", plan, 1, queues, None, None)
        signal = random.normal(size=(batch, *shape, 2)).astype("float32").view("complex64")[..., 0]
        return plan, signal, arrays.to_device(queue, signal), arrays.to_device(queue, signal)

    call("Setup", None)
    cases = [
        prepare(setting.scaled(1), 512, 512),
        prepare(setting.scaled(1), 64, 64, 64),
    ]

    def step() -> None:
        for plan, _, source, target in cases:
            buffers = byref(handle(source)), byref(handle(target))
            call("EnqueueTransform", plan, -1, 1, queues, 0, None, None, *buffers, None)
        queue.finish()

    def check() -> None:
        for _, signal, _, target in cases:
            wanted = np.fft.fftn(signal, axes=range(1, signal.ndim))
            require_close(target.get(), wanted, f"the transform of {signal.shape}")
        call("Teardown")

    return Work(step, check)


NEEDS = ("pyopencl", "numpy")
JOBS = [
    Job(
        "clblast",
        "CLBlast, a product and a power iteration",
        {OPENCL: power_iteration},
        needs=NEEDS,
    ),
    Job("clfft", "clFFT, transforms of 512² and 64³ points", {OPENCL: transforms}, needs=NEEDS),
]
