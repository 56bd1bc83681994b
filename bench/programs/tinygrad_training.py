"""tinygrad trains a small convolutional network, again and again from the same weights.

The first loss must be NumPy's, and must fall. Every later training must repeat the first one.
"""

import os
from functools import partial
from typing import Any

from harness.job import OPENCL, Job, NotOnOpenCL, Setting, Work, lazy, require

np, tiny = lazy("numpy"), lazy("tinygrad")

STEPS = 20
CLASSES = 4


def loss_in_numpy(pictures: Any, labels: Any, weights: list[Any]) -> float:
    x = pictures
    for kernel in weights[:2]:
        windows = np.lib.stride_tricks.sliding_window_view(x, kernel.shape[2:], axis=(2, 3))
        x = np.einsum("nchwij,ocij->nohw", windows, kernel, optimize=True).clip(min=0)
        count, channels, side, _ = x.shape
        x = x.reshape(count, channels, side // 2, 2, side // 2, 2).max(axis=(3, 5))
    scores = x.reshape(len(x), -1) @ weights[2]
    return float(np.mean(np.log(np.exp(scores).sum(1)) - scores[np.arange(len(x)), labels]))


def training(batch: int, setting: Setting) -> Work:
    os.environ["DEV"] = "CL"
    if tiny.Device.DEFAULT != "CL":
        raise NotOnOpenCL
    random = np.random.default_rng(1)
    labels = np.arange(setting.scaled(batch, CLASSES), dtype="int32") % CLASSES
    patterns = random.normal(size=(CLASSES, 1, 28, 28))[labels]
    pictures = (patterns + random.normal(size=patterns.shape)).astype("float32")
    shapes = {(16, 1, 5, 5): 0.1, (32, 16, 5, 5): 0.04, (512, CLASSES): 0.03}
    initial = [random.normal(0, size, shape).astype("float32") for shape, size in shapes.items()]
    x, y = tiny.Tensor(pictures).realize(), tiny.Tensor(labels).realize()
    starts = [tiny.Tensor(each).realize() for each in initial]
    weights = [tiny.Tensor(each).realize() for each in initial]

    def descend() -> Any:
        hidden = x.conv2d(weights[0]).relu().max_pool2d().conv2d(weights[1]).relu().max_pool2d()
        loss = (hidden.flatten(1) @ weights[2]).sparse_categorical_crossentropy(y)
        slopes = loss.gradient(*weights)
        loss.realize(*slopes)
        for weight, slope in zip(weights, slopes, strict=True):
            weight.assign(weight - 0.03 * slope).realize()
        return loss

    def restart() -> None:
        for weight, start in zip(weights, starts, strict=True):
            weight.assign(start).realize()

    descend, restart = tiny.TinyJit(descend), tiny.TinyJit(restart)
    for _ in range(3):  # The JIT records its second call.
        descend()
        restart()
    trainings = []

    def step() -> None:
        restart()
        trainings.append([descend().item() for _ in range(STEPS)])

    def check() -> None:
        first = trainings[0]
        wanted = loss_in_numpy(pictures, labels, initial)
        require(abs(first[0] / wanted - 1) < 1e-3, f"the first loss is {first[0]}, not {wanted}")
        require(first[-1] < first[0] / 2, f"the loss went only from {first[0]} to {first[-1]}")
        np.testing.assert_allclose(trainings, [first] * len(trainings), rtol=1e-3)

    return Work(step, check, units=STEPS)


def job(name: str, batch: int, optional: bool) -> Job:
    title = f"a step of tinygrad's training, on {batch} pictures"
    side = partial(training, batch)
    return Job(name, title, {OPENCL: side}, needs=("tinygrad", "numpy"), optional=optional)


JOBS = [job("tinygrad", 64, optional=False), job("tinygrad-large", 1024, optional=True)]
