"""pyclesperanto finds and outlines the cells in a volume. SciPy does the same on the host."""

from typing import Any

from harness.job import OPENCL, Job, Setting, Work, lazy, require

np, cle, ndimage = lazy("numpy"), lazy("pyclesperanto"), lazy("scipy.ndimage")


def segmentation(setting: Setting) -> Work:
    shape = (setting.scaled(32, least=16), 200, 200)
    random = np.random.default_rng(1)
    centres = np.zeros(shape, "float32")
    centres[tuple(random.integers(4, side - 4, 2 * shape[0]) for side in shape)] = 2000
    volume = ndimage.gaussian_filter(centres, 1.5) + random.random(shape, "float32") + 10
    results: dict[str, Any] = {}

    def step() -> None:
        smooth = cle.gaussian_blur(cle.push(volume), sigma_x=1, sigma_y=1, sigma_z=1)
        peaks = cle.top_hat(smooth, radius_x=5, radius_y=5, radius_z=5, connectivity="box")
        mask = cle.greater_constant(peaks, scalar=3)
        labels = cle.connected_component_labeling(mask, connectivity="box")
        outlines = cle.maximum_z_projection(cle.detect_label_edges(labels))
        results.update(peaks=cle.pull(peaks), labels=cle.pull(labels), outlines=cle.pull(outlines))

    def check() -> None:
        smooth = ndimage.gaussian_filter(volume, 1, mode="nearest")
        error = abs(results["peaks"] - ndimage.white_tophat(smooth, 11, mode="nearest")).max()
        require(error < 0.01, f"the top hat is off by {error:.2g}")
        wanted = ndimage.label(results["peaks"] > 3, np.ones((3, 3, 3)))[1]
        found = results["labels"].max()
        require(found == wanted > 10, f"it found {found} cells, not {wanted}")
        require(results["outlines"][results["labels"].any(axis=0)].all(), "a cell has no outline")

    return Work(step, check)


JOBS = [
    Job(
        "clesperanto",
        "pyclesperanto, segmenting a volume of 1.3 megavoxels",
        {OPENCL: segmentation},
        needs=("pyclesperanto", "scipy", "numpy"),
    )
]
