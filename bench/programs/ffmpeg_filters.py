"""FFmpeg sends a clip through a chain of its OpenCL filters. Its CPU filters give the right frames.

A step is a whole run of the command, so it includes any build that the driver does not cache.
"""

import shutil
import subprocess
from functools import partial
from typing import Any

from harness.job import OPENCL, Job, Setting, Unavailable, Work, lazy, require

np = lazy("numpy")

WIDTH, HEIGHT = 1280, 720
GAUSS = "1 2 1 2 4 2 1 2 1"
# Each filter for OpenCL, and the one that does the same on the CPU.
CHAIN = [
    ("avgblur_opencl=2", "avgblur=2"),
    ("unsharp_opencl=lx=5:ly=5:la=1", "unsharp=lx=5:ly=5:la=1"),
    (f"convolution_opencl=0m={GAUSS}:0rdiv=1/16", f"convolution=0m={GAUSS}:0rdiv=1/16"),
    ("dilation_opencl", "dilation"),
    ("transpose_opencl=dir=clock", "transpose=dir=clock"),
]
GRAPHS = {
    True: ",".join(["hwupload", *(each for each, _ in CHAIN), "hwdownload,format=yuv420p"]),
    False: ",".join(each for _, each in CHAIN),
}


def ffmpeg(*arguments: str) -> bytes:
    command = ["ffmpeg", "-nostdin", "-loglevel", "error", *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout


def filtering(opencl: bool, setting: Setting) -> Work:
    if shutil.which("ffmpeg") is None:
        raise Unavailable("ffmpeg is not installed")
    clip = setting.scratch / "clip.y4m"
    ffmpeg("-f", "lavfi", "-i", f"mandelbrot=size={WIDTH}x{HEIGHT}:maxiter=100", "-frames:v", "4",
           "-pix_fmt", "yuv420p", str(clip))  # fmt: skip
    frames = setting.scaled(48, least=4)

    def run(on_device: bool, count: int, *output: str) -> bytes:
        device = ["-init_hw_device", "opencl=cl:0.0", "-filter_hw_device", "cl"] * on_device
        source = ["-stream_loop", "-1", "-i", str(clip), "-frames:v", str(count)]
        return ffmpeg(*device, *source, "-vf", GRAPHS[on_device], "-f", *output, "-")

    def step() -> None:
        run(opencl, frames, "null")

    def first_luma(on_device: bool) -> Any:
        pixels = np.frombuffer(run(on_device, 1, "rawvideo"), "uint8", WIDTH * HEIGHT)
        return pixels.reshape(WIDTH, HEIGHT)[8:-8, 8:-8].astype(float)  # The edges' rules differ.

    def check() -> None:
        error = np.sqrt(np.mean((first_luma(opencl) - first_luma(False)) ** 2))
        require(error < 2, f"a frame is off by {error:.2g} levels")

    return Work(step, check, units=frames)


JOBS = [
    Job(
        "ffmpeg",
        "FFmpeg, five filters on a frame of 0.9 megapixels",
        {OPENCL: partial(filtering, True), "own code": partial(filtering, False)},
        needs=("numpy",),
    )
]
