"""Runs one side of a Python job, and answers in the lines of harness/protocol.py."""

import argparse
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from harness.job import OPENCL, Job, Setting, Timed, Unavailable, Work, lazy, require
from harness.protocol import answer
from harness.subject import BENCH, jobs_in_file

np = lazy("numpy")


class Envelope:
    """The least and greatest of all steps' results. If both are right, so was every step."""

    def __init__(self) -> None:
        self.low: Any = None
        self.high: Any = None

    def add(self, result: Any) -> None:
        if result is None:
            return
        if self.low is None:
            self.low, self.high = np.array(result, ndmin=1), np.array(result, ndmin=1)
        np.minimum(self.low, result, out=self.low)
        np.maximum(self.high, result, out=self.high)

    def check(self, job: Job, expected: Any) -> None:
        require(self.low.shape == expected.shape, f"the result's shape is {self.low.shape}")
        allowed = job.absolute_tolerance + job.relative_tolerance * abs(expected)
        for found in (self.low, self.high):
            wrong = np.flatnonzero(~(abs(found - expected) <= allowed))
            if len(wrong) > job.outliers * expected.size:
                raise AssertionError(
                    f"{len(wrong)} wrong results: element {wrong[0]} is {found.flat[wrong[0]]}, "
                    f"not {expected.flat[wrong[0]]}"
                )


def take_turn(work: Work, seconds: float, results: Envelope) -> dict[str, float]:
    spent = counted = longest = 0.0
    steps = 0
    while steps == 0 or spent < seconds:
        start = time.perf_counter()
        outcome = work.step()
        elapsed = time.perf_counter() - start
        timed = outcome if isinstance(outcome, Timed) else Timed(elapsed, outcome)
        results.add(timed.result)
        spent, counted, longest = spent + elapsed, counted + timed.seconds, max(longest, elapsed)
        steps += 1
    return {"value": counted / steps / work.units, "pause": longest, "steps": steps * work.units}


def expected_result(job: Job, setting: Setting, kept: Path | None) -> Any:
    assert job.expected is not None
    if kept is not None and kept.exists():
        return np.load(kept)
    result = np.array(job.expected(setting), ndmin=1)
    if kept is not None:
        np.save(kept, result)
    return result


def platform_name() -> str:
    """That which a program built on pyopencl has seen."""
    opencl = sys.modules.get("pyopencl")
    return str(opencl.get_platforms()[0].name) if opencl else ""


def serve(job: Job, side: str, setting: Setting, kept: Path | None) -> None:
    try:
        work = job.sides[side](setting)
    except Unavailable as reason:
        answer(unavailable=reason)
        return
    results = Envelope()
    take_turn(work, 0, results)
    answer(ready=platform_name() if side == OPENCL else "")
    for line in sys.stdin:
        answer(**take_turn(work, float(line), results))
    work.check()
    if results.low is not None:
        results.check(job, expected_result(job, setting, kept))
    answer(right="" if results.low is None else results.low.sum(dtype=float))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("job")
    parser.add_argument("scale", type=float)
    parser.add_argument("--side", default=OPENCL)
    parser.add_argument("--build", type=Path, default=BENCH.parent / "build")
    parser.add_argument("--on-driver", action="store_true")
    parser.add_argument("--expected", type=Path, help="a .npy that keeps the expected result")
    options = parser.parse_args()
    job = jobs_in_file(options.file.resolve())[options.job]
    with tempfile.TemporaryDirectory() as scratch:
        setting = Setting(options.scale, options.build, options.on_driver, Path(scratch))
        serve(job, options.side, setting, options.expected)


if __name__ == "__main__":
    main()
