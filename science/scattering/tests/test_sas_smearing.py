"""Smeared intensities and fits, against integrals by brute force."""

import json

import numpy as np
import pytest
from machine import BUILD

pytestmark = pytest.mark.skipif(
    not (BUILD / "bin/surefoot-sas").exists(), reason="science/scattering was not built"
)


def sphere(q, radius):
    x = q * radius
    return 25e-4 * 4 / 3 * np.pi * radius**3 * (3 * (np.sin(x) - x * np.cos(x)) / x**3) ** 2


def box(qx, qy):
    """40 × 150 × 300 Å, with its longest side along the beam."""
    return 9e-4 * 40 * 150 * 300 * (np.sinc(qx * 20 / np.pi) * np.sinc(qy * 75 / np.pi)) ** 2


def rule(low, high, pieces):
    """Gauss's nodes on equal pieces, with weights that add up to 1."""
    x, weights = np.polynomial.legendre.leggauss(12)
    nodes = low + (high - low) * (np.arange(pieces)[:, None] + (x + 1) / 2) / pieces
    return nodes.ravel(), np.tile(weights, pieces) / (2 * pieces)


def through_pinhole(q, dq, radius):
    x, weights = rule(-2.5, 3, 100)
    curves = sphere(np.abs(q[:, None] + dq[:, None] * x), radius)
    return np.average(curves, axis=1, weights=weights * np.exp(-x * x / 2))


def through_slit(q, length, width, radius):
    along, along_weights = rule(-width, width, 20 if width else 1)
    across, across_weights = rule(0, length, 400 if length else 1)
    curves = (sphere(np.hypot(each + along[:, None], across), radius) for each in q)
    return [along_weights @ curve @ across_weights for curve in curves]


def through_ellipse(intensity, qx, qy, dq, dq_across):
    radius, weights = rule(0, 3, 4)
    offsets = np.outer(radius, np.exp(2j * np.pi * np.arange(96) / 96))
    centre = (qx + 1j * qy)[:, None, None]
    at = centre + centre / abs(centre) * (dq * offsets.real + 1j * dq_across * offsets.imag)
    rings = intensity(at.real, at.imag).mean(axis=2)
    return np.average(rings, axis=1, weights=weights * radius * np.exp(-(radius**2) / 2))


def sas(machine, line, **columns):
    rows = np.transpose(np.broadcast_arrays(*columns.values()))
    np.savetxt(machine.root / "a.dat", rows, header=" ".join(columns))
    result = machine.cli("sas", *line.split(), "background=0", "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize(("precision", "tolerance"), [("double", 1e-6), ("float", 2e-4)])
def test_a_pinhole_is_integrated_however_coarse_the_data(machine, precision, tolerance):
    q = np.geomspace(0.002, 0.3, 9)
    dq = 0.002 + 0.1 * q  # The first points reach past the beam.
    for radius in (20, 500, 3000):
        line = f"eval sphere radius={radius} --data a.dat --precision {precision}"
        found = sas(machine, line, q=q, I=1, dq=dq)["I"]
        assert found == pytest.approx(through_pinhole(q, dq, radius), rel=tolerance)
    sharp = sas(machine, f"{line} --no-smearing", q=q[:3], I=1, dq=dq[:3])["I"]
    assert sharp == pytest.approx(sphere(q[:3], radius), rel=tolerance)


@pytest.mark.parametrize(
    ("length", "width"), [(0.117, 0), (0, 0.002), (0.05, 0.002), (1e-3, 0.004)]
)
def test_a_slit_is_integrated(machine, length, width):
    q = np.geomspace(1e-4, 0.05, 7)
    expected = pytest.approx(through_slit(q, length, width, 2000), rel=1e-6)
    line = "eval sphere radius=2000 --data a.dat"
    assert sas(machine, line, q=q, I=1, dQl=length, dQw=width)["I"] == expected
    line += f" --slit-length {length} --slit-width {width}"
    assert sas(machine, line, q=q, I=1, dq=q / 10)["I"] == expected


def test_a_fit_through_a_slit_finds_the_truth(machine):
    q = np.geomspace(1e-4, 3e-3, 25)
    measured = 0.01 * np.array(through_slit(q, 0.117, 0, 5000))
    line = "fit sphere a.dat radius=4700 --free radius,scale"
    found = sas(machine, line, q=q, I=measured, dI=measured / 100, dq=-0.117)
    assert [each["value"] for each in found["free"]] == pytest.approx([5000, 0.01], rel=1e-5)


@pytest.mark.parametrize(
    ("model", "intensity", "truth"),
    [
        ("sphere radius=95", lambda x, y: sphere(np.hypot(x, y), 100), {"radius": 100}),
        (
            "parallelepiped length_a=40 length_b=140 length_c=300 theta=0 phi=5 psi=0",
            box,
            {"length_b": 150, "phi": 0},
        ),
    ],
    ids=["isotropic", "oriented"],
)
def test_a_detector_is_fitted_with_its_resolution(machine, model, intensity, truth):
    qx, qy = (each.ravel() for each in np.meshgrid(*[np.linspace(-0.08, 0.08, 10)] * 2))
    measured = through_ellipse(intensity, qx, qy, 0.006, 0.003)
    name, *start = model.split()
    line = f"fit {name} a.dat {' '.join(start)} --free {','.join(truth)} --plot a.png"
    found = sas(
        machine, line, qx=qx, qy=qy, I=measured, dI=measured / 100, dq=0.006, dq_across=0.003
    )
    assert {name: found["parameters"][name] for name in truth} == pytest.approx(truth, abs=1e-3)
    assert found["I"] == pytest.approx(measured, rel=1e-5)
    assert (machine.root / "a.png").read_bytes().startswith(b"\x89PNG")
