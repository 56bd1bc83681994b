"""OpenCV's T-API: video frames go through a chain of filters into a running mean of their edges.

The first clip's result must be that of OpenCV's own code, and every later clip must repeat it.
"""

import os
from functools import partial
from typing import Any

from harness.job import OPENCL, Job, NotOnOpenCL, Setting, Work, lazy, require

np, cv2 = lazy("numpy"), lazy("cv2")

FRAMES = 8


def edges_of(frames: list[Any], wrap: Any) -> Any:
    height, width, _ = frames[0].shape
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), 10, 1.1)
    mean = None
    for frame in frames:
        grey = cv2.equalizeHist(cv2.medianBlur(cv2.cvtColor(wrap(frame), cv2.COLOR_BGR2GRAY), 5))
        slopes = (cv2.Sobel(grey, cv2.CV_32F, *order) for order in ((1, 0), (0, 1)))
        edges = cv2.GaussianBlur(cv2.magnitude(*slopes), (9, 9), 2)
        small = cv2.pyrDown(cv2.warpAffine(edges, turn, (width, height)))
        mean = small if mean is None else cv2.addWeighted(mean, 0.8, small, 0.2, 0)
    return mean


def chain(opencl: bool, setting: Setting) -> Work:
    os.environ["OPENCV_OPENCL_DEVICE"] = ":ALL:0"  # By default it takes only GPUs.
    os.environ["OPENCV_OPENCL_CACHE_DIR"] = str(setting.scratch)
    cv2.ocl.setUseOpenCL(False)
    size = [max(64, 16 * round(side * setting.scale**0.5 / 16)) for side in (1920, 1088)]
    noise = np.random.default_rng(1).integers(0, 256, (FRAMES, 34, 60, 3), "uint8")
    frames = [cv2.resize(each, size, interpolation=cv2.INTER_CUBIC) for each in noise]
    wanted = edges_of(frames, np.asarray)
    cv2.ocl.setUseOpenCL(opencl)
    first: list[Any] = []

    def step() -> None:
        result = edges_of(frames, cv2.UMat).get() if opencl else edges_of(frames, np.asarray)
        if not first:
            first.append(result)
        require(cv2.norm(result, first[0], cv2.NORM_INF) < 1e-2, "a clip's result has changed")

    def check() -> None:
        if opencl and not any(setting.scratch.rglob("*.bin")):  # It keeps what it has built.
            raise NotOnOpenCL
        error = abs(first[0] - wanted).mean() / wanted.mean()
        require(error < 0.01, f"the result is off by {error:.2g} of its mean")

    return Work(step, check, units=FRAMES)


JOBS = [
    Job(
        "opencv",
        "OpenCV, a chain of filters on a frame of 2 megapixels",
        {OPENCL: partial(chain, True), "own code": partial(chain, False)},
        needs=("cv2", "numpy"),
    )
]
