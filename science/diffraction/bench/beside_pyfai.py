"""Times Surefoot's integration beside pyFAI's, in alternate rounds, on 4.5-megapixel frames.

Both start from a PONI file and from frames in ordinary memory, and end with intensities and Poisson
errors in ordinary memory. Set-up is the time to the first pattern.
"""

import argparse
import importlib
import logging
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# Imported by name, so that checking this file's types needs neither of them.
np: Any = importlib.import_module("numpy")
pyfai: Any = importlib.import_module("pyFAI")

PONI = """poni_version: 2.1
Detector: Eiger2_4M
Detector_config: {"orientation": 3}
Distance: 0.15
Poni1: 0.0790
Poni2: 0.0741
Rot1: 0.02
Rot2: -0.015
Rot3: 0
Wavelength: 1e-10
"""
POINTS = 1000
CASES = {"bbox": ("bbox", 0), "no": ("no", 0), "full": ("full", 0), "cake": ("bbox", 360)}


@dataclass
class Timing:
    set_up: float
    frame: float
    intensity: Any


def make_frames(poni: Path) -> Any:
    """Four frames of noisy rings, so that no cache holds the next one."""
    geometry = pyfai.load(str(poni))
    rows, columns = np.ogrid[: geometry.detector.shape[0], : geometry.detector.shape[1]]
    rings = 60 + 900 * np.sin(np.hypot(rows - 1023.0, columns - 948.0) / 40) ** 20
    frame = np.random.default_rng(1).poisson(rings).astype(np.int32)
    frames = np.stack([frame + offset for offset in range(4)])
    frames[:, geometry.detector.mask != 0] = -1
    return frames


def first_gpu() -> tuple[int, int]:
    opencl = importlib.import_module("pyFAI.opencl").ocl
    for platform in opencl.platforms if opencl else []:
        for device in platform.devices:
            if device.type == "GPU":
                return platform.id, device.id
    sys.exit("pyFAI finds no GPU")


def time_pyfai(poni: Path, frames: Any, case: str, gpu: bool, repeats: int) -> Timing:
    split, sectors = CASES[case]
    method = (split, "csr", "opencl", first_gpu()) if gpu else (split, "csr", "cython")
    start = time.perf_counter()
    integrator = pyfai.load(str(poni))

    def integrate(frame: Any) -> Any:
        options = {"unit": "q_nm^-1", "method": method, "error_model": "poisson"}
        if sectors:
            return integrator.integrate2d(frame, POINTS, sectors, **options)
        return integrator.integrate1d(frame, POINTS, **options)

    first = integrate(frames[0])
    set_up = time.perf_counter() - start
    if first.method.impl_lower != method[2]:
        sys.exit(f"pyFAI fell back on {first.method}")
    start = time.perf_counter()
    for index in range(1, repeats + 1):
        integrate(frames[index % len(frames)])
    intensity = np.where(first.count > 0, first.intensity, 0).ravel()
    return Timing(set_up, (time.perf_counter() - start) / repeats, intensity)


def time_surefoot(program: Path, folder: Path, case: str, gpu: bool, repeats: int) -> Timing:
    split, sectors = CASES[case]
    words = [program, folder / "setup.poni", folder / "frames.npy", split, POINTS, sectors, repeats]
    output = subprocess.check_output(
        [str(word) for word in words],
        env={**os.environ, "SUREFOOT_DEVICE": "gpu" if gpu else "cpu"},
    )
    numbers = np.array(output.split(), dtype=float)
    return Timing(numbers[0], numbers[1], numbers[2:])


def row(case: str, ours: list[Timing], theirs: list[Timing]) -> str:
    cells = [case]
    for field in ("frame", "set_up"):
        times = [[getattr(timing, field) for timing in side] for side in (ours, theirs)]
        ratio = statistics.median(peer / own for own, peer in zip(*times, strict=True))
        cells += [f"{statistics.median(side) * 1e3:.1f}" for side in times] + [f"{ratio:.1f}"]
    ours_values, theirs_values = ours[0].intensity, theirs[0].intensity
    difference = np.abs(ours_values - theirs_values) / np.maximum(np.abs(theirs_values), 1)
    # Without splitting, rounding decides the bin of a few pixels.
    typical = np.quantile(difference, 0.99)
    if not typical < 1e-4:
        sys.exit(f"{case}: the two disagree by {typical:.1e}")
    return "| " + " | ".join([*cells, f"{typical:.0e}"]) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="surefoot-bench-diffraction")
    parser.add_argument("--gpu", action="store_true", help="both on the GPU, not on the CPU")
    parser.add_argument("--cases", nargs="+", choices=list(CASES), default=list(CASES))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--frames", type=int, help="in each round (default: 20, or 200 on a GPU)")
    options = parser.parse_args()
    repeats = options.frames or (200 if options.gpu else 20)
    program = options.program.resolve()
    logging.disable(logging.WARNING)
    importlib.import_module("pyFAI.integrator.azimuthal")  # Importing is not set-up.

    print(
        "| case | frame, ms | pyFAI | ratio | set-up, ms | pyFAI | ratio | 99% of bins agree to |"
    )
    print("|---|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        poni = folder / "setup.poni"
        poni.write_text(PONI)
        frames = make_frames(poni)
        np.save(folder / "frames.npy", frames)
        for case in options.cases:
            ours, theirs = [], []
            for _ in range(options.rounds):
                ours.append(time_surefoot(program, folder, case, options.gpu, repeats))
                theirs.append(time_pyfai(poni, frames, case, options.gpu, repeats))
            print(row(case, ours, theirs), flush=True)


if __name__ == "__main__":
    main()
