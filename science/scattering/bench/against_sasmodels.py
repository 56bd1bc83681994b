"""Times Surefoot's scattering library and sasmodels in turns, on the same jobs.

Each time is one whole evaluation, from parameters to intensities on the host, after a warm-up.
"""

import argparse
import copy
import importlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CUTOFF = 0.0
SECONDS_PER_TURN = 0.25


@dataclass(frozen=True)
class Job:
    title: str
    model: str
    precision: str
    columns: list[list[float]]
    settings: dict[str, float]


def spread(width: float, count: int, *names: str) -> dict[str, float]:
    fields = {"_pd": width, "_pd_n": count, "_pd_nsigma": 3}
    return {name + ending: value for name in names for ending, value in fields.items()}


def all_jobs() -> list[Job]:
    q = [[0.001 * 500 ** (i / 199) for i in range(200)]]
    side = [-0.2 + 0.4 * i / 127 for i in range(128)]
    detector = [side * 128, [y for y in side for _ in side]]
    sizes = spread(0.1, 35, "radius", "length")
    angles = spread(10, 15, "theta", "phi")
    return [
        Job("cylinder, 200 q × 35 × 35 sizes", "cylinder", "double", q, sizes),
        Job("the same, in float", "cylinder", "float", q, sizes),
        Job("cylinder, 128 × 128 q × 15 × 15 angles", "cylinder", "double", detector, angles),
        Job("sphere, 200 q × 35 sizes", "sphere", "double", q, spread(0.1, 35, "radius")),
    ]


def peer_for(job: Job, on_gpu: bool) -> tuple[Callable[[], Any], str]:
    """One evaluation by sasmodels, and where it runs."""
    core = importlib.import_module("sasmodels.core")
    direct = importlib.import_module("sasmodels.direct_model")
    numpy = importlib.import_module("numpy")
    dtype = "single" if job.precision == "float" else "double"
    info = copy.copy(core.load_model_info(job.model))
    info.source = list(info.source)
    if on_gpu and dtype == "double":
        # Its adaptive rules take 90 KB of constant memory, and NVIDIA's driver allows 64.
        importlib.import_module("sasmodels.generate").set_integration_size(info, 76)
    model = core.build_model(info, dtype=dtype, platform="ocl" if on_gpu else "dll")
    if type(model).__name__ != ("GpuModel" if on_gpu else "DllModel"):
        sys.exit(f"sasmodels fell back to {type(model).__name__}")
    kernel = model.make_kernel([numpy.array(column) for column in job.columns])
    place = "its C"
    if on_gpu:
        opencl = importlib.import_module("sasmodels.kernelcl").environment()
        place = opencl.queue[model.dtype].device.name
    return lambda: direct.call_kernel(kernel, job.settings, cutoff=CUTOFF), place


def seconds_of(evaluate: Callable[[], Any], count: int) -> float:
    start = time.perf_counter()
    for _ in range(count):
        evaluate()
    return (time.perf_counter() - start) / count


def compare(job: Job, timer: Path, on_gpu: bool, turns: int) -> str:
    peer, place = peer_for(job, on_gpu)
    expected = peer_for(job, on_gpu=False)[0]()
    if not max(abs(peer() / expected - 1)) < 0.1:
        sys.exit(f"{job.title}: sasmodels disagrees with its own C")
    with tempfile.NamedTemporaryFile("w") as points:
        points.writelines(" ".join(map(repr, row)) + "\n" for row in zip(*job.columns, strict=True))
        points.flush()
        command = [str(timer), job.model, job.precision, str(CUTOFF), str(len(job.columns))]
        command += [points.name, *(f"{name}={value}" for name, value in job.settings.items())]
        env = {
            **os.environ,
            "SUREFOOT_DEVICE": "gpu" if on_gpu else "cpu",
            "SUREFOOT_FALLBACK": "0",
        }
        pipe = subprocess.PIPE
        with subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe, text=True) as process:
            assert process.stdin and process.stdout
            requests, replies = process.stdin, process.stdout

            def ours(count: int) -> float:
                print(count, file=requests, flush=True)
                return float(replies.readline())

            device = replies.readline().strip()
            pairs = zip(map(float, replies.readline().split()), expected, strict=True)
            gap = max(abs(found / wanted - 1) for found, wanted in pairs)
            our_count = 1 + int(SECONDS_PER_TURN / ours(2))
            peer_count = 1 + int(SECONDS_PER_TURN / seconds_of(peer, 1))
            times = [(ours(our_count), seconds_of(peer, peer_count)) for _ in range(turns)]

    if not gap < (1e-3 if job.precision == "float" else 1e-5):
        sys.exit(f"{job.title}: the intensities differ by {gap:.1e}")
    if on_gpu and place.strip() != device:
        sys.exit(f"sasmodels ran on {place} and Surefoot on {device}: set SAS_OPENCL")
    our_ms, peer_ms = (1e3 * statistics.median(column) for column in zip(*times, strict=True))
    ratios = sorted(theirs / own for own, theirs in times)
    ratio = f"{statistics.median(ratios):.1f}× ({ratios[0]:.1f}-{ratios[-1]:.1f})"
    return f"| {job.title} | {peer_ms:.3g} | {our_ms:.3g} | {ratio} | {gap:.0e} | {device} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--gpu", action="store_true", help="both on the GPU; else against its C")
    parser.add_argument("--turns", type=int, default=5)
    options = parser.parse_args()
    print("| job | sasmodels, ms | Surefoot, ms | ratio (range) | largest gap | device |")
    print("|---|---|---|---|---|---|")
    timer = options.build / "bin/surefoot-bench-scattering"
    for job in all_jobs():
        print(compare(job, timer, options.gpu, options.turns), flush=True)


if __name__ == "__main__":
    main()
