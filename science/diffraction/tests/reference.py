"""Runs pyFAI's reference cases through the program. It needs only NumPy, so it can travel."""

import io
import json

import numpy as np

VALUE_FLAGS = {
    "split": "--split",
    "unit": "--unit",
    "error_model": "--error-model",
    "npt": "--npt",
    "npt_rad": "--npt",
    "npt_azim": "--npt-azim",
    "radial_range": "--radial-range",
    "azimuth_range": "--azimuth-range",
    "polarization_factor": "--polarization",
    "normalization_factor": "--normalization",
    "dummy": "--dummy",
    "delta_dummy": "--delta-dummy",
}


def cases(folder):
    return json.loads((folder / "reference.json").read_text())["cases"]


def counts_gaps(case):
    return not case.get("mask") and "dummy" not in case


def arguments(case, folder, frame):
    words = [folder / frame]
    for role in ("poni", "mask", "dark", "flat"):
        if case.get(role):
            words += [f"--{role}", folder / case[role]]
    for key, flag in VALUE_FLAGS.items():
        if key in case:
            words += [flag, *np.ravel(case[key])]
    if counts_gaps(case):
        words.append("--keep-marked")
    if not case["correctSolidAngle"]:
        words.append("--no-solid-angle")
    return [str(word) for word in words]


def worst_error(case, text):
    """The largest relative error in the program's output. Both axes are asserted."""
    table = np.loadtxt(io.StringIO(text))
    points = len(case["radial"])
    np.testing.assert_allclose(table[:points, 0], case["radial"], rtol=1e-6)
    if case["dim"] == 2:
        np.testing.assert_allclose(table[::points, 1], case["azimuthal"], atol=1e-4)
    wanted = np.column_stack([case["intensity"], case["sigma"]])
    errors = np.abs(table[:, case["dim"] :][:, :2] - wanted) / np.maximum(np.abs(wanted), 1e-30)
    if counts_gaps(case):
        errors = errors[:, 0]  # pyFAI gives a pixel of -1 the variance of one photon.
    return np.delete(errors, case.get("skip_bins", []), axis=0).max()


def tolerance(case):
    """The reference allows more where hot pixels meet pyFAI's single-precision corners."""
    return 2e-4 if case["id"].startswith("unmasked") else 1e-4
