"""pyclesperanto turns and then stretches a volume, through 3D images with linear filtering."""

from typing import Any

from harness.job import OPENCL, Job, Setting, Work, lazy, require

np, cle = lazy("numpy"), lazy("pyclesperanto")

DEGREES, STRETCH = 20, 1.5


def density(z: Any, y: Any, x: Any) -> Any:
    """Smooth enough for interpolation to follow it. The origin is the volume's centre."""
    return np.sin(x / 15) * np.cos(y / 20) + np.sin(z / 10)


def resampling(setting: Setting) -> Work:
    shape = (setting.scaled(48, least=16), 256, 256)
    z, y, x = (each - (side - 1) / 2 for each, side in zip(np.indices(shape), shape, strict=True))
    volume = cle.push(density(z, y, x).astype("float32"))
    results: dict[str, Any] = {}

    def step() -> None:
        turned = cle.rotate(volume, angle_z=DEGREES, centered=True, interpolate=True)
        stretched = cle.scale(turned, factor_z=STRETCH, centered=True, interpolate=True)
        results["volume"] = cle.pull(stretched)

    def check() -> None:
        sine, cosine = np.sin(np.radians(DEGREES)), np.cos(np.radians(DEGREES))
        wanted = density(z / STRETCH, cosine * y - sine * x, cosine * x + sine * y)
        error = abs(results["volume"] - wanted)[np.hypot(x, y) < 120].max()
        require(error < 0.01, f"the volume is off by {error:.2g}")

    return Work(step, check)


JOBS = [
    Job(
        "clesperanto-resampling",
        "pyclesperanto, turning and stretching a volume of 3 megavoxels",
        {OPENCL: resampling},
        needs=("pyclesperanto", "numpy"),
    )
]
