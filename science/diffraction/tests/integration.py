"""What the tests of surefoot integrate share: frames, and ways to tell what became of them."""

import os

import h5py
import numpy as np
from machine import BUILD

PROGRAM = BUILD / "bin/surefoot-integrate"
SHAPE = (21, 37)
PONI = """PixelSize1: 1e-4
PixelSize2: 1e-4
Distance: 0.01
Poni1: -0.000271828
Poni2: -0.00314159
Rot1: 0
Rot2: 0
Rot3: 0
Wavelength: 1e-10
"""
# So many bins that each holds one pixel at most, and the pattern gives the pixels back.
PIXEL_BY_PIXEL = ["--npt", 20000, "--unit", "r_mm", "--split", "no", "--no-solid-angle"]
BITSHUFFLE_LZ4 = {"compression": 32008, "compression_opts": (0, 2)}
TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8"]
MPIRUN = [
    "mpirun",
    "--allow-run-as-root",
    "--oversubscribe",
    "--bind-to",
    "none",
    "--mca",
    "btl",
    "self,vader",
]
MPIRUN += ["--mca", "oob_tcp_if_include", "lo"]


def frames(count, dtype="i4", shape=SHAPE):
    """They use every byte of the type, and its sign."""
    kind = np.dtype(dtype)
    top = 1e4 if kind.kind == "f" else min(np.iinfo(kind).max, 2**50)
    low = 0 if kind.kind == "u" else -top / 3
    return np.random.default_rng(count).uniform(low, top, (count, *shape)).astype(kind)


def results(path="out.h5"):
    with h5py.File(path) as file:
        found = {name: values[:] for name, values in file["entry/data"].items()}
        return {**found, "error": file["entry/frames/error"].asstr()[:].tolist()}


def assert_pixels(expected, bad=()):
    """The rows of out.h5 that are not `bad` hold exactly these frames."""
    found = results()
    assert [row for row, error in enumerate(found["error"]) if error] == list(bad)
    assert np.isnan(found["intensity"][list(bad)]).all()
    rows, columns = np.indices(SHAPE) + 0.5
    radii = np.hypot(rows + 2.71828, columns + 31.4159).ravel()
    bins = ((radii - radii.min()) / (radii.max() * (1 + 2**-23) - radii.min()) * 20000).astype(int)
    alone = np.bincount(bins)[bins] == 1
    assert alone.mean() > 0.9
    wanted = np.array([np.ravel(frame).astype("f4")[alone] for frame in expected])
    np.testing.assert_array_equal(np.delete(found["intensity"], bad, 0)[:, bins[alone]], wanted)


def assert_read(integrate, files):
    """`files` gives the frames that each name should hold."""
    integrate(*files, *PIXEL_BY_PIXEL, "-o", "out.h5")
    assert_pixels([frame for held in files.values() for frame in np.reshape(held, (-1, *SHAPE))])


def cut(path, fraction):
    os.truncate(path, int(os.path.getsize(path) * fraction))


def counted(integrate, *words, status=0):
    """For each frame, its mean and the number of pixels left out of it."""
    whole = ["--npt", 1, "--split", "no", "--no-solid-angle", "-o", "out.h5", "--force"]
    integrate(*words, *whole, status=status)
    found = results()
    return list(zip(found["intensity"][:, 0], np.prod(SHAPE) - found["count"][:, 0], strict=True))
