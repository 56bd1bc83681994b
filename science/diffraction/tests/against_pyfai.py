"""Compares surefoot-integrate with pyFAI itself: every named detector, then seeded random set-ups.

Usage: against_pyfai.py PROGRAM [FIRST_SEED END_SEED]. `./dev agreement` runs it.
"""

import gc
import json
import logging
import subprocess
import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np
import pyFAI.integrator.azimuthal
from pyFAI.detectors import ALL_DETECTORS

SHAPE = (90, 130)


def poni_text(detector, config, **values):
    lines = {"poni_version": 2.1, "Detector": detector, "Detector_config": json.dumps(config)}
    return "".join(f"{key}: {value}\n" for key, value in {**lines, **values}.items())


def integrate(program, folder, frame, flags):
    np.save(folder / "frame.npy", frame)
    command = [program, "frame.npy", "--poni", "a.poni", "-o", "out.h5", "--force", *flags]
    subprocess.run([str(word) for word in command], cwd=folder, check=True)
    with h5py.File(folder / "out.h5") as file:
        data = file["entry/data"]
        found = {name: data[name][0] for name in ("intensity", "intensity_errors", "count")}
        return {**found, "radial": data[data.attrs["axes"][-1]][:]}


def pixel_centres(detector):
    if detector.CORNERS == 6:  # pyFAI's own centres come from four of the six corners.
        return np.moveaxis(detector.get_pixel_corners().mean(axis=2)[..., 1:], -1, 0)
    return detector.calc_cartesian_positions()[:2]


def is_wrong(program, folder, name, detector):
    """Whether the pixels that count, or their distances from a corner, differ from pyFAI's."""
    mask = detector.mask if detector.mask is not None else np.zeros(detector.shape, np.int8)
    down, across = pixel_centres(detector)
    radii = 1e3 * np.hypot(down, across, dtype=float)[mask == 0]
    place = {"Distance": 1, "Poni1": 0, "Poni2": 0, "Rot1": 0, "Rot2": 0, "Rot3": 0}
    (folder / "a.poni").write_text(poni_text(name, detector.get_config(), **place))
    flags = ["--npt", 16, "--split", "no", "--unit", "r_mm", "--no-solid-angle"]
    found = integrate(program, folder, (1 + mask).astype(np.int8), flags)
    counts, edges = np.histogram(radii, 16)
    return not (
        np.allclose(found["intensity"][counts > 0], 1)
        and found["count"].sum(dtype=float) == radii.size
        and np.allclose(found["count"], counts, rtol=1e-4, atol=2)
        and np.allclose(found["radial"], (edges[1:] + edges[:-1]) / 2, rtol=1e-5)
    )


def wrong_detectors(program, folder):
    for kind in dict.fromkeys(ALL_DETECTORS.values()):
        if not kind.IS_FLAT or not hasattr(kind, "MAX_SHAPE"):
            continue
        detector = kind()
        if kind.__name__.startswith(("ADSC", "Rayonix")):  # Binned, they are quicker too.
            detector.binning = (8, 8) if kind.__name__ != "ADSC_Q270" else (4, 4)
        if is_wrong(program, folder, kind.__name__, detector):
            yield kind.__name__
    # Frames that are too large bring a message with the name that an alias stands for.
    for alias, kind in ALL_DETECTORS.items():
        if kind.IS_FLAT and hasattr(kind, "MAX_SHAPE"):
            place = {"Distance": 1, "Poni1": 0, "Poni2": 0, "Rot1": 0, "Rot2": 0, "Rot3": 0}
            (folder / "a.poni").write_text(poni_text(alias, {}, **place))
            np.save(folder / "frame.npy", np.zeros((9, 9), np.int8))
            words = ["frame.npy", "--poni", "a.poni", "--unit", "r_mm", "--binning", "4096", "4096"]
            refusal = subprocess.run(
                [program, *words], cwd=folder, capture_output=True, text=True, check=False
            )
            if f"its detector, {kind.__name__}," not in refusal.stderr:
                yield f"the alias {alias}"


def random_case(random, folder):
    """Writes the files, and returns the frame, our flags and pyFAI's arguments."""
    pixel1, pixel2 = random.uniform(100e-6, 200e-6, 2)
    config = {"pixel1": pixel1, "pixel2": pixel2, "max_shape": SHAPE}
    config["orientation"] = int(random.integers(1, 5))
    place = {"Distance": random.uniform(0.01, 0.1), "Wavelength": 1e-10}
    place |= {f"Poni{axis}": random.uniform(-0.003, 0.015) for axis in (1, 2)}
    place |= {
        f"Rot{axis}": random.normal(0, 1.0 if random.random() < 0.1 else 0.05) for axis in (1, 2, 3)
    }
    (folder / "a.poni").write_text(poni_text("Detector", config, **place))
    frame = random.poisson(100, SHAPE).astype(np.int32)
    frame[random.random(SHAPE) < 0.02] = -1

    split = str(random.choice(["no", "bbox", "full"]))
    ours = {"split": split, "npt": int(random.choice([20, 70, 300]))}
    ours["unit"] = str(random.choice(["q_nm^-1", "q_A^-1", "2th_deg", "2th_rad", "r_mm"]))
    ours |= {"dummy": -1, "polarization": random.uniform(-1, 1)}
    ours["error-model"] = "azimuthal" if random.random() < 0.3 else "poisson"
    theirs = {"unit": ours["unit"], "method": (split, "csr", "cython"), "dummy": -1}
    theirs |= {"polarization_factor": ours["polarization"], "error_model": ours["error-model"]}
    images = {
        "mask": (random.random(SHAPE) < 0.1).astype(np.int8),
        "dark": random.uniform(0, 9, SHAPE).astype(np.float32),
        "flat": random.uniform(0.8, 1.2, SHAPE).astype(np.float32),
    }
    for role, image in images.items():
        if random.random() < 0.5:
            np.save(folder / f"{role}.npy", image)
            ours[role], theirs[role] = f"{role}.npy", image
    if random.random() < 0.4:
        ours["npt-azim"] = int(random.choice([8, 36]))
    geometry = pyFAI.load(str(folder / "a.poni"))
    for role, unit in (("radial", ours["unit"]), ("azimuth", "chi_deg")):
        if random.random() < 0.4:
            ends = np.quantile(geometry.center_array(SHAPE, unit), [0.2, 0.8]).tolist()
            ours[f"{role}-range"] = theirs[f"{role}_range"] = ends
    return frame, ours, theirs


def disagreement(program, folder, seed):
    frame, ours, theirs = random_case(np.random.default_rng(seed), folder)
    flags = [word for key, value in ours.items() for word in (f"--{key}", *np.ravel(value))]
    found = integrate(program, folder, frame, flags)
    geometry = pyFAI.load(str(folder / "a.poni"))
    if "npt-azim" in ours:
        wanted = geometry.integrate2d(frame, ours["npt"], ours["npt-azim"], **theirs)
    else:
        wanted = geometry.integrate1d(frame, ours["npt"], **theirs)
    # pyFAI holds corners in single precision, which shows in bins that have little in them.
    solid = wanted.count > 2
    bad = ~np.isclose(found["count"], wanted.count, rtol=1e-3, atol=2e-3)
    bad |= solid & ~np.isclose(found["intensity"], wanted.intensity, rtol=1e-4, atol=0)
    # In cakes, though not in patterns, pyFAI adds the dark to the variance.
    if not ("npt-azim" in ours and "dark" in ours and ours["error-model"] == "poisson"):
        bad |= solid & ~np.isclose(found["intensity_errors"], wanted.sigma, rtol=1e-3, atol=0)
    # One polygon may be shared out otherwise: the beam's own, or a sliver at a range's edge.
    if ours["split"] == "full" and 0 < np.abs(found["count"] - wanted.count)[bad].sum() < 2:
        bad &= np.isclose(found["count"], wanted.count, rtol=1e-4, atol=0)
    if np.allclose(found["radial"], wanted.radial, rtol=1e-5, atol=0) and not bad.any():
        return None
    where = np.argwhere(bad)
    return (
        f"seed {seed}: {bad.sum()} of {bad.size} bins, from {where.min(0, initial=9999)} to "
        f"{where.max(0, initial=0)}, with counts {found['count'][bad][:3]} for "
        f"{wanted.count[bad][:3]}: {' '.join(map(str, flags))}"
    )


def main():
    logging.disable(logging.WARNING)
    gc.freeze()  # pyFAI collects garbage often, and would spend most of its time on its modules.
    program = Path(sys.argv[1]).resolve()
    seeds = range(*map(int, sys.argv[2:])) if sys.argv[2:] else range(100)
    with tempfile.TemporaryDirectory() as name:
        problems = [] if sys.argv[2:] else list(wrong_detectors(program, Path(name)))
        problems += filter(None, (disagreement(program, Path(name), seed) for seed in seeds))
    print(*problems, f"{len(problems)} disagreements", sep="\n")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
