"""surefoot.diffraction, against the command and NumPy."""

import dataclasses
import os
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import numpy as np
import pytest
import science_package
from integration import BITSHUFFLE_LZ4, PONI, SHAPE, TYPES, frames, results

diffraction = science_package.load("diffraction")
InputError = science_package.load("_errors").InputError
pytestmark = pytest.mark.usefixtures("in_process")

GEOMETRY = diffraction.Geometry(
    distance=0.01, poni1=-0.000271828, poni2=-0.00314159, pixel_size=1e-4, wavelength=1e-10
)


def whole(**options):
    """Its one bin is a frame's mean."""
    return diffraction.Integrator(GEOMETRY, 1, split="no", solid_angle=False, **options)


def counts(seed=0):
    return np.random.default_rng(seed).poisson(50, SHAPE).astype("i4")


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({}, ""),
        (
            {"npt_azim": 4, "unit": "2th_deg", "split": "full", "exact": True},
            "--npt-azim 4 --unit 2th_deg --split full --exact",
        ),
        (
            {"mask": "mask.npy", "dark": "dark.npy", "flat": "flat.npy", "polarization": 0.9},
            "--mask mask.npy --dark dark.npy --flat flat.npy --polarization 0.9",
        ),
        (
            {"radial_range": (21, 30), "azimuth_range": (5, 20), "solid_angle": False},
            "--radial-range 21 30 --azimuth-range 5 20 --no-solid-angle",
        ),
        (
            {"dummy": 50, "delta_dummy": 2, "error_model": "azimuthal", "correlations": False},
            "--dummy 50 --delta-dummy 2 --error-model azimuthal --no-correlations",
        ),
    ],
)
def test_it_saves_what_the_command_does(integrate, options, flags):
    arrays = {"a": counts(), "mask": counts(1) > 55, "dark": counts(2) / 9, "flat": counts(3) / 50}
    for name, values in arrays.items():
        np.save(name, values)
    expected = integrate("a.npy", "--npt", 30, "--normalization", 2.5, *flags.split()).stdout
    pattern = diffraction.Integrator("a.poni", 30, **options)("a.npy", normalization=2.5)
    diffraction.save("a.dat", pattern)
    assert sorted(Path("a.dat").read_text().splitlines()) == sorted(expected.splitlines())
    assert pattern.is_counted == ("dark" not in options and "error_model" not in options)
    with pytest.raises(InputError, match="overwrite=True"):
        diffraction.save("a.dat", pattern)


def test_a_geometry_is_that_of_its_file():
    Path("a.poni").write_text(PONI, encoding="utf-16")
    read = diffraction.Geometry.read("a.poni")
    assert repr(read) == repr(GEOMETRY)
    assert (read.distance, read.poni, read.shape) == (0.01, (-0.000271828, -0.00314159), None)
    assert diffraction.Geometry.read("a.poni", wavelength=2e-10).wavelength == 2e-10
    named = diffraction.Geometry(distance=1, poni1=0, poni2=0, detector="Pilatus100k")
    assert (named.shape, named.pixel_size) == ((195, 487), (172e-6, 172e-6))
    assert "Pilatus100k" in diffraction.detector_names()


@pytest.mark.parametrize("unit", ["q_nm^-1", "q_A^-1", "2th_deg", "2th_rad", "r_mm"])
def test_every_unit_gives_q(unit):
    rows, columns = np.indices(SHAPE) + 0.5
    angles = np.arctan(np.hypot(rows + 2.71828, columns + 31.4159) / 100)
    integrator = diffraction.Integrator(GEOMETRY, 9, unit=unit, split="no", solid_angle=False)
    pattern = integrator(4 * np.pi * np.sin(angles / 2))
    np.testing.assert_allclose(pattern.q_angstrom, pattern.intensity, rtol=0.02)


def test_arrays_of_any_type_and_layout():
    integrate, frame = whole(), counts()
    wide = np.repeat(frame, 2, axis=1)
    for given in [
        *(frame.astype(order + name) for name in [*TYPES, "f2"] for order in "<>"),
        np.asfortranarray(frame),
        wide[:, ::2],
        frame.tolist(),
        np.frombuffer(b"\0" + frame.tobytes(), "i4", offset=1).reshape(SHAPE),
    ]:
        assert integrate(given).intensity[0] == pytest.approx(frame.mean())
    assert integrate(frame > 50).intensity[0] == pytest.approx((frame > 50).mean())
    assert integrate(frame[:5]).count[0] == 5 * SHAPE[1]


def test_numpy_copies_no_frame():
    integrate, frame = whole(), np.ones((500, 500), "u2")
    frame.flags.writeable = False
    integrate(frame)
    tracemalloc.start()
    pattern = integrate(frame)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < frame.nbytes / 10
    assert not pattern.intensity.flags.owndata


def test_what_numpy_or_a_file_masks_is_left_out():
    frame = counts()
    hot = frame > 55
    assert whole()(np.ma.masked_array(frame, hot)).intensity[0] == pytest.approx(frame[~hot].mean())
    assert whole(dark=np.ma.masked_array(0 * frame, hot))(frame).count[0] == (~hot).sum()
    with h5py.File("a.h5", "w") as file:
        file["entry/data/data"] = frame
        file["entry/instrument/detector/pixel_mask"] = hot.astype("u4")
    read = diffraction.read("a.h5")
    np.testing.assert_array_equal(read, frame)
    doubled = dataclasses.replace(read, pixels=2 * read.pixels)
    for given in ("a.h5", read, doubled, pickle.loads(pickle.dumps(read))):
        assert whole()(given).count[0] == (~hot).sum()
    assert whole(keep_marked=True)(read).count[0] == frame.size


def test_a_series_of_files_goes_to_nexus_as_from_the_command(integrate):
    stack = np.abs(frames(5))
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("data", data=stack[:4], chunks=(1, *SHAPE), **BITSHUFFLE_LZ4)
    np.save("b.npy", stack[4])
    integrate("a.h5", "b.npy", "--npt", 20, "-o", "out.h5")
    integrator = diffraction.Integrator("a.poni", 20)
    series = integrator.series(["a.h5", Path("b.npy")])
    os.mkdir("elsewhere")
    os.chdir("elsewhere")
    diffraction.save("ours.h5", series)
    np.testing.assert_equal(results("ours.h5"), results("../out.h5"))
    for given in (stack, iter(stack), list(stack), diffraction.Frames("../a.h5"), "../a.h5"):
        patterns = list(integrator.series(given, iter(2 ** np.arange(9))))
        for index, pattern in enumerate(patterns):
            assert pattern.index == index
            assert (pattern.intensity * 2**index == results("ours.h5")["intensity"][index]).all()
        assert len(patterns) >= 4


def test_a_bad_frame_raises_or_is_skipped_and_a_file_keeps_those_before():
    for name in "ac":
        np.save(name, counts())
    Path("b.npy").write_bytes(Path("a.npy").read_bytes()[:200])
    names = ["a.npy", "b.npy", "c.npy"]
    with pytest.raises(InputError, match=r"b.npy: truncated.*frame 1 of the series"):
        diffraction.save("out.h5", whole().series(names))
    assert len(results()["intensity"]) == 1
    with pytest.warns(RuntimeWarning, match="frame 1 is skipped.*b.npy"):
        kept = list(whole().series(names, [1, 2, 4], errors="skip"))
    assert [(pattern.file, pattern.normalization) for pattern in kept] == [
        ("a.npy", 1),
        ("c.npy", 4),
    ]


def test_a_difference_has_the_errors_and_correlations_of_its_scatter():
    integrate = diffraction.Integrator(GEOMETRY, 60)
    random = np.random.default_rng(1)
    draws = [
        integrate(random.poisson(90, SHAPE)) - np.float32(2) * integrate(random.poisson(30, SHAPE))
        for _ in range(1000)
    ]
    values, last = np.array([each.intensity for each in draws])[:, 5:-5], draws[-1]
    assert values.mean() == pytest.approx(
        30 * integrate(np.ones(SHAPE)).intensity[5:-5].mean(), rel=0.01
    )
    assert (values.std(axis=0) / last.sigma[5:-5]).mean() == pytest.approx(1, abs=0.02)
    neighbours = np.corrcoef(values.T).diagonal(1)
    assert neighbours.mean() == pytest.approx(last.correlations[5:-6, 0].mean(), abs=0.02)
    assert neighbours.mean() > 0.3

    counted = integrate(counts())
    assert [each.is_counted for each in (counted * 2, last, dataclasses.replace(counted))] == [
        True,
        False,
        False,
    ]
    diffraction.save("a.dat", last)
    assert "# dark: " in Path("a.dat").read_text()
    with pytest.raises(ValueError, match="read-only"):
        counted.intensity[:] -= 1
    with pytest.raises(InputError, match="different bins"):
        counted - whole()(counts())


def test_errors_name_the_cause():
    np.save("stack.npy", frames(2))
    pilatus = diffraction.Geometry(distance=1, poni1=0, poni2=0, detector="Pilatus100k")
    for cause, attempt in {
        "absent.poni: .*No such file": lambda: diffraction.Integrator("absent.poni"),
        "unit is 'q_nm', not one of 'q_nm": lambda: whole(unit="q_nm"),
        "npt is -1": lambda: diffraction.Integrator(GEOMETRY, -1),
        "no wavelength": lambda: diffraction.Integrator(pilatus),
        "195 x 487": lambda: diffraction.Integrator(pilatus, unit="r_mm")(counts()),
        "the mask is 2 x 2": lambda: whole(mask=np.zeros((2, 2)))(counts()),
        r"series\(\) takes a stack": lambda: whole()(frames(2)),
        "holds 2 frames": lambda: whole()("stack.npy"),
        "complex": lambda: whole()(counts() * 1j),
        "normalization 0": lambda: whole()(counts(), 0),
        "3 normalizations for 2 frames": lambda: whole().series("stack.npy", [1, 2, 3]),
        "absent.h5: .*No such file": lambda: whole().series("absent.h5"),
        "no working device matches": lambda: whole(device="abacus")(counts()),
    }.items():
        with pytest.raises(InputError, match=cause):
            attempt()
    with pytest.raises(TypeError, match="radial_range cannot be 3"):
        whole(radial_range=3)


def test_threads_and_pickles_get_their_own_frames_results():
    integrator = diffraction.Integrator(GEOMETRY, 20)
    stack = [counts(seed) for seed in range(40)]
    expected = [integrator(frame).intensity for frame in stack]
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(pickle.loads(pickle.dumps(integrator)), stack)
        np.testing.assert_equal([pickle.loads(pickle.dumps(p)).intensity for p in found], expected)


def test_patterns_show_themselves():
    np.save("<b>.npy", counts())
    pattern = diffraction.Integrator(GEOMETRY, 20)("<b>.npy")
    assert f"{pattern.intensity[-1]:.6g}" in repr(pattern).splitlines()[-1]
    assert "&lt;b&gt;.npy" in pattern._repr_html_()
    ax = pattern.plot(color="red")
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), pattern.intensity)
    assert (ax.get_xlabel(), ax.get_yscale()) == ("q (1/nm)", "log")
    cake = diffraction.Integrator(GEOMETRY, 20, 6)(counts())
    assert cake.intensity.shape == (6, 20)
    assert "6 azimuths" in repr(cake)
    assert cake.plot().collections[0].get_array().max() == cake.intensity.max()
