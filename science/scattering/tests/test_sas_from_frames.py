"""From a detector's frames, through `surefoot integrate`, to a fit."""

import json

import numpy as np
import pytest
from machine import BUILD

pytestmark = pytest.mark.skipif(
    not all((BUILD / f"bin/surefoot-{name}").exists() for name in ("sas", "integrate")),
    reason="science/scattering or science/diffraction was not built",
)

SIDE, PIXEL, DISTANCE, RADIUS = 96, 1e-4, 0.6, 60


def expected_counts(peak):
    """Of spheres on a flat background, with the beam at a corner and a wavelength of 1 Å."""
    centres = (np.arange(SIDE) + 0.5) * PIXEL
    angle = np.arctan(np.hypot(centres, centres[:, None]) / DISTANCE)
    x = 4 * np.pi * np.sin(angle / 2) * RADIUS
    return peak * ((3 * (np.sin(x) - x * np.cos(x)) / x**3) ** 2 + 0.002) * np.cos(angle) ** 3


def integrate(machine, frames, *flags):
    np.save(machine.root / "frames.npy", frames)
    (machine.root / "a.poni").write_text(
        f'poni_version: 2\nDetector: Detector\nDetector_config: {{"pixel1": {PIXEL}, '
        f'"pixel2": {PIXEL}}}\nDistance: {DISTANCE}\nPoni1: 0\nPoni2: 0\nRot1: 0\nRot2: 0\nRot3: 0\n'
        "Wavelength: 1e-10\n"
    )
    result = machine.cli("integrate", "frames.npy", "--poni", "a.poni", "--force", *flags)
    assert result.returncode == 0, result.stderr


def sas(machine, *words):
    result = machine.cli("sas", *words, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def fitted(machine, *data):
    """The radius, the scale and the background, each with its uncertainty."""
    found = sas(machine, "fit", "sphere", *data, "radius=55", "--free", "radius,scale,background")
    return [(each["value"], each["uncertainty"]) for each in found["free"]]


@pytest.mark.parametrize("unit", ["q_nm^-1", "q_A^-1", "2th_deg", "2th_rad", "r_mm"])
def test_every_radial_unit_gives_the_radius(machine, unit):
    for name in ("a.dat", "a.h5"):
        integrate(machine, expected_counts(1000), "--unit", unit, "--npt", 100, "-o", name)
        assert fitted(machine, name)[0][0] == pytest.approx(RADIUS, rel=1e-3)


def test_rows_that_are_left_out_keep_their_neighbours_correlations(machine):
    integrate(machine, expected_counts(1000), "--npt", 300, "-o", "a.dat")
    stored = np.loadtxt(machine.root / "a.dat")
    stored[100, 1] = np.nan
    header = [line for line in (machine.root / "a.dat").read_text().splitlines() if line[0] == "#"]
    np.savetxt(machine.root / "a.dat", stored, header="\n".join(header), comments="")
    found = sas(machine, "data", "a.dat", "--drop-invalid")
    correlations = np.reshape(found["correlations"], (299, -1))
    assert correlations[99].tolist() == pytest.approx([*stored[99, 4:], 0])
    assert correlations[100].tolist() == pytest.approx(stored[101, 3:])


@pytest.mark.parametrize(("peak", "dark"), [(10, 0), (10, 0.5), (1000, 20)])
def test_fits_have_no_bias_and_their_errors_are_their_scatter(machine, peak, dark):
    """By default there are several bins to a pixel, and the faint frames have many empty ones."""
    frames = np.random.default_rng(1).poisson(expected_counts(peak) + dark, (200, SIDE, SIDE))
    np.save(machine.root / "dark.npy", np.full((SIDE, SIDE), dark, np.float32))
    integrate(
        machine, frames.astype(np.int32), "-o", "a.h5", *["--dark", "dark.npy"][: 2 * bool(dark)]
    )
    found = sas(
        machine, "series", "sphere", "a.h5", "radius=55", "--free", "radius,scale,background"
    )
    fits = [
        [(each["value"], each["uncertainty"]) for each in row["estimates"]] for row in found["fits"]
    ]
    for place, truth in ((0, RADIUS), (2, peak * 0.002)):
        values, errors = np.array(fits)[:, place].T
        assert errors.mean() / values.std(ddof=1) == pytest.approx(1, abs=0.15)
        assert values.mean() == pytest.approx(truth, abs=0.6 * errors.mean())


def test_text_and_nexus_say_alike_how_the_counts_were_made(machine):
    frame = np.random.default_rng(2).poisson(expected_counts(10) + 1).astype(np.int32)
    np.save(machine.root / "dark.npy", np.ones_like(frame))
    for flags in ((), ("--dark", "dark.npy")):
        for name in ("a.dat", "a.h5"):
            integrate(machine, frame, "-o", name, *flags)
        (machine.root / "b.dat").write_text(machine.cli("sas", "data", "a.h5").stdout)
        for name in ("a.dat", "b.dat"):
            assert np.allclose(fitted(machine, name), fitted(machine, "a.h5"), rtol=1e-3)
