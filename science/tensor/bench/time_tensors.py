"""Times Surefoot's tensors beside a buffer copy, NumPy, CLBlast and OpenBLAS, in turns.

SUREFOOT_DEVICE chooses the device. Every result is checked against NumPy's.
"""

import argparse
import ctypes
import ctypes.util
import importlib
import math
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

np = importlib.import_module("numpy")

# As in serve.hpp.
MATMUL_SIDE = 2048
PERIOD = 1021
FACTORS = (7, 11, 13)

Timing = tuple[float, float]  # Seconds, and the sum of the result's magnitudes.


class Contender:
    """A process that runs the jobs that it is named."""

    def __init__(self, *command: object) -> None:
        self.process = subprocess.Popen(
            [str(word) for word in command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.name = command[0]
        self.device = self.reply()

    def reply(self) -> str:
        assert self.process.stdout
        return self.process.stdout.readline().strip() or sys.exit(f"{self.name} has failed")

    def run(self, job: str) -> Timing:
        print(job, file=self.process.stdin, flush=True)
        seconds, checksum = map(float, self.reply().split())
        return seconds, checksum


def make_input(factor: int, side: int) -> Any:
    cycle = (np.arange(PERIOD) * factor % PERIOD / 1024 - 0.25).astype(np.float32)
    return np.resize(cycle, (side, side))


def timed(job: Callable[[], Any]) -> Timing:
    start = time.perf_counter()
    result = job()
    return time.perf_counter() - start, float(np.abs(result).sum(dtype=np.float64))


def numpy_jobs(side: int) -> dict[str, tuple[int, Callable[[], Any]]]:
    """Each with the number of whole matrices that it must read and write."""
    a, b, c = (make_input(factor, side) for factor in FACTORS)
    changing = a.copy()
    return {
        "a * 2": (2, lambda: a * 2),
        "a + b": (3, lambda: a + b),
        "a *= -1": (2, lambda: np.multiply(changing, -1, out=changing)),
        "a + row": (2, lambda: a + b[1]),
        "exp(a)": (2, lambda: np.exp(a)),
        "chain": (4, lambda: np.sqrt(abs(a * b + c)) - a),
        "sum": (1, a.sum),
        "sum(0)": (1, lambda: a.sum(0)),
        "sum(1)": (1, lambda: a.sum(1)),
        "max": (1, a.max),
        "argmax": (1, a.argmax),
        "var": (1, a.var),
        "norm": (1, lambda: np.sqrt(np.square(a).sum())),
        "dot": (2, lambda: (a * b).sum()),
        "a.t() + b": (3, lambda: a.T + b),
        "cumsum(1)": (2, lambda: a.cumsum(1)),
    }


def openblas_product(left: Any, right: Any) -> Callable[[], Any] | None:
    name = ctypes.util.find_library("openblas")
    if name is None:
        return None
    sgemm = ctypes.CDLL(name).cblas_sgemm
    result = np.ones_like(left)
    a, b, c = (ctypes.c_void_p(matrix.ctypes.data) for matrix in (left, right, result))
    row_major, as_it_is, n = 101, 111, MATMUL_SIDE
    one, zero = ctypes.c_float(1), ctypes.c_float(0)

    def multiply() -> Any:
        sgemm(row_major, as_it_is, as_it_is, n, n, n, one, a, n, b, n, zero, c, n)
        return result

    return multiply


def check(job: str, found: float, wanted: float) -> None:
    if not math.isclose(found, wanted, rel_tol=1e-4):
        sys.exit(f"{job}: the checksum is {found}, not {wanted}")


def compare_streams(ours: Contender, side: int, rounds: int) -> None:
    matrix_bytes = 4 * side * side
    print(f"| {side}² floats | ms | GB/s | copy, GB/s | of a copy | NumPy, ms | times NumPy |")
    print("|---|---:|---:|---:|---:|---:|---:|")
    for job, (matrices, in_numpy) in numpy_jobs(side).items():
        turns = [(ours.run("copy"), ours.run(job), timed(in_numpy)) for _ in range(rounds)]
        for _, (_, found), (_, wanted) in turns:
            check(job, found, wanted)
        copy, own, numpy = (min(timings)[0] for timings in zip(*turns, strict=True))
        rate, copy_rate = matrices * matrix_bytes / own / 1e9, 2 * matrix_bytes / copy / 1e9
        print(
            f"| `{job}` | {own * 1e3:.3g} | {rate:.1f} | {copy_rate:.1f} | {rate / copy_rate:.0%} "
            f"| {numpy * 1e3:.3g} | {numpy / own:.1f} |",
            flush=True,
        )


def compare_products(ours: Contender, programs: Path, rounds: int) -> None:
    left, right = (make_input(factor, MATMUL_SIDE) for factor in FACTORS[:2])
    contenders: dict[str, Callable[[], Timing]] = {"Surefoot": lambda: ours.run("matmul")}
    if (peer := programs / "surefoot-bench-clblast").exists():
        # CLBlast has a driver to itself. Only the engine must be reached through Surefoot.
        engine = (programs / "surefoot", "run", "--") if ours.device.startswith("Surefoot") else ()
        clblast = Contender(*engine, peer, ours.device)
        contenders["CLBlast, on the same device"] = lambda: clblast.run("matmul")
    if openblas := openblas_product(left, right):
        contenders["OpenBLAS, on the CPU"] = lambda: timed(openblas)
    # The inputs repeat, and so do the product's rows.
    rows = np.abs(left[:PERIOD].astype(np.float64) @ right).sum(1)
    wanted = np.resize(rows, MATMUL_SIDE).sum()
    best = dict.fromkeys(contenders, math.inf)
    for _ in range(rounds):
        for name, run in contenders.items():
            time.sleep(0.15)  # OpenBLAS's threads spin for a while after their work.
            seconds, found = run()
            check(name, found, wanted)
            best[name] = min(best[name], seconds)
    print(f"\n| {MATMUL_SIDE}² float matmul | ms | GFLOP/s | Surefoot's speed over it |")
    print("|---|---:|---:|---:|")
    for name, seconds in best.items():
        rate = 2 * MATMUL_SIDE**3 / seconds / 1e9
        print(f"| {name} | {seconds * 1e3:.3g} | {rate:.0f} | {seconds / best['Surefoot']:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument(
        "--side", type=int, default=4096, help="the matrices must outgrow the caches"
    )
    parser.add_argument("--rounds", type=int, default=5, help="the best turn counts")
    parser.add_argument("--only", choices=["streams", "matmul"])
    options = parser.parse_args()
    programs = options.build / "bin"
    ours = Contender(programs / "surefoot-bench-tensor", options.side)
    print(f"{ours.device}; NumPy {np.__version__}\n")
    if options.only != "matmul":
        compare_streams(ours, options.side, options.rounds)
    if options.only != "streams":
        compare_products(ours, programs, options.rounds)


if __name__ == "__main__":
    main()
