"""Operations on square matrices of floats. A result is the sum of its elements' magnitudes.

The peer "copy" is a copy between buffers on the same device, of as many bytes as the job must read
and write. So its ratio is the share of a copy's bandwidth that the job reaches.
"""

import ctypes
import ctypes.util
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from harness.helper import Helper
from harness.job import SUREFOOT, Job, Setting, Timed, Unavailable, Work, lazy

np = lazy("numpy")

# As in serve.hpp.
MATMUL_SIDE = 2048
PERIOD = 1021
FACTORS = (7, 11, 13)

Operation = Callable[[Any, Any, Any], Any]


def side_of(setting: Setting) -> int:
    """The matrices must outgrow the caches."""
    return max(2, round(4096 * setting.scale**0.5))


def make_inputs(side: int) -> list[Any]:
    cycles = (np.arange(PERIOD) * factor % PERIOD / 1024 - 0.25 for factor in FACTORS)
    return [np.resize(cycle.astype("float32"), (side, side)) for cycle in cycles]


def on_host(compute: Callable[[], Any]) -> Work:
    def step() -> Timed:
        start = time.perf_counter()
        result = compute()
        return Timed(time.perf_counter() - start, np.abs(result).sum(dtype=float))

    return Work(step)


def timings(helper: Helper, operation: str) -> Callable[[], Timed]:
    return lambda: Timed(*map(float, helper.ask(operation).split()))


def start_tensors(setting: Setting) -> Helper:
    helper = Helper(setting.program("surefoot-bench-tensor"), side_of(setting))
    helper.read()  # Its device's name.
    return helper


def in_surefoot(operation: str, setting: Setting) -> Work:
    return Work(timings(start_tensors(setting), operation))


def as_copy(matrices: int, setting: Setting) -> Work:
    copy = timings(start_tensors(setting), "copy")
    return Work(lambda: Timed(copy().seconds * matrices / 2))


def in_numpy(operation: Operation, setting: Setting) -> Work:
    return on_host(partial(operation, *make_inputs(side_of(setting))))


def in_clblast(setting: Setting) -> Work:
    """It has a driver to itself. Only the engine must be reached through Surefoot."""
    program = setting.program("surefoot-bench-clblast")
    if not program.exists():
        raise Unavailable("the build did not find CLBlast")
    engine = [setting.program("surefoot"), "run", "--device", "cpu", "--"]
    helper = Helper(*([] if setting.on_driver else engine), program)
    helper.read()
    return Work(timings(helper, "matmul"))


def in_openblas(_: Setting) -> Work:
    library = ctypes.util.find_library("openblas")
    if library is None:
        raise Unavailable("there is no OpenBLAS")
    sgemm = ctypes.CDLL(library).cblas_sgemm
    matrices = make_inputs(MATMUL_SIDE)
    a, b, c = (ctypes.c_void_p(matrix.ctypes.data) for matrix in matrices)
    row_major, as_it_is, n = 101, 111, MATMUL_SIDE
    one, zero = ctypes.c_float(1), ctypes.c_float(0)

    def multiply() -> Any:
        sgemm(row_major, as_it_is, as_it_is, n, n, n, one, a, n, b, n, zero, c, n)
        return matrices[2]

    def step() -> Any:
        outcome = on_host(multiply).step()
        time.sleep(0.15)  # Its threads spin for a while, which must not fall in another's turn.
        return outcome

    return Work(step)


def expected_product(_: Setting) -> Any:
    """The inputs repeat, and so do the product's rows."""
    left, right, _third = make_inputs(MATMUL_SIDE)
    return np.resize(np.abs(left[:PERIOD].astype(float) @ right).sum(1), MATMUL_SIDE).sum()


def stream(name: str, text: str, matrices: int, operation: Operation) -> Job:
    """`text` is its name in jobs.cpp. It must read and write that many whole matrices."""
    reference = partial(in_numpy, operation)
    return Job(
        name,
        text,
        {
            SUREFOOT: partial(in_surefoot, text),
            "copy": partial(as_copy, matrices),
            "NumPy": reference,
        },
        expected=lambda setting: reference(setting).step().result,
        relative_tolerance=1e-4,
        needs=("numpy",),
    )


JOBS = [
    stream("scale", "a * 2", 2, lambda a, b, c: a * 2),
    stream("add", "a + b", 3, lambda a, b, c: a + b),
    stream("in-place", "a *= -1", 2, lambda a, b, c: np.multiply(a, -1, out=a)),
    stream("broadcast", "a + row", 2, lambda a, b, c: a + b[1]),
    stream("exp", "exp(a)", 2, lambda a, b, c: np.exp(a)),
    stream("chain", "chain", 4, lambda a, b, c: np.sqrt(abs(a * b + c)) - a),
    stream("sum", "sum", 1, lambda a, b, c: a.sum()),
    stream("sum-0", "sum(0)", 1, lambda a, b, c: a.sum(0)),
    stream("sum-1", "sum(1)", 1, lambda a, b, c: a.sum(1)),
    stream("max", "max", 1, lambda a, b, c: a.max()),
    stream("argmax", "argmax", 1, lambda a, b, c: a.argmax()),
    stream("var", "var", 1, lambda a, b, c: a.var()),
    stream("norm", "norm", 1, lambda a, b, c: np.sqrt(np.square(a).sum())),
    stream("dot", "dot", 2, lambda a, b, c: (a * b).sum()),
    stream("transposed", "a.t() + b", 3, lambda a, b, c: a.T + b),
    stream("both-transposed", "a.t() + b.t()", 3, lambda a, b, c: a.T + b.T),
    stream("transposed-copy", "a.t().contiguous()", 2, lambda a, b, c: a.T.copy()),
    stream("transposed-dot", "(a.t() * b).sum()", 2, lambda a, b, c: (a.T * b).sum()),
    stream("transposed-cumsum-0", "a.t().cumsum(0)", 2, lambda a, b, c: a.T.cumsum(0)),
    stream("transposed-cumsum-1", "a.t().cumsum(1)", 2, lambda a, b, c: a.T.cumsum(1)),
    # Added one by one as floats, so many would lose their leading digits.
    stream("cumsum", "cumsum()", 2, lambda a, b, c: a.cumsum(dtype=float)),
    stream("cumsum-0", "cumsum(0)", 2, lambda a, b, c: a.cumsum(0)),
    stream("cumsum-1", "cumsum(1)", 2, lambda a, b, c: a.cumsum(1)),
    Job(
        "matmul",
        f"a product of {MATMUL_SIDE}² matrices",
        {SUREFOOT: partial(in_surefoot, "matmul"), "CLBlast": in_clblast, "OpenBLAS": in_openblas},
        expected=expected_product,
        relative_tolerance=1e-4,
        needs=("numpy",),
    ),
]
