"""Fits of `surefoot sas` to several measurements, with ties, from many starts and in series."""

import csv
import io
import json
import shlex
from xml.etree import ElementTree

import numpy as np
import pytest
from machine import BUILD

pytestmark = pytest.mark.skipif(
    not (BUILD / "bin/surefoot-sas").exists(), reason="science/scattering was not built"
)

Q = np.linspace(0.01, 0.25, 90)


def ball(radius):
    x = Q * radius
    return 4 * np.pi * radius**3 * (np.sin(x) - x * np.cos(x)) / x**3


def coated(radius, thickness, core, shell, solvent):
    outer = radius + thickness
    amplitude = (core - shell) * ball(radius) + (shell - solvent) * ball(outer)
    return 1e-4 * amplitude**2 / (4 / 3 * np.pi * outer**3)


def spheres(radius):
    return coated(radius, 0, 1, 1, 6)


def write(machine, name, intensity, header="q(1/A) I dI"):
    np.savetxt(machine.root / name, np.transpose([Q, intensity, 0.02 * intensity]), header=header)


def sas(machine, line, status=0):
    result = machine.cli("sas", *shlex.split(line))
    assert result.returncode == status, result.stderr
    return result.stderr if status == 2 else result.stdout


def values(machine, line):
    found = json.loads(sas(machine, line + " --json"))
    return {each["name"]: each["value"] for each in found["free"] + found["tied"]}


def test_contrast_variation(machine):
    write(machine, "h.dat", 0.01 * coated(40, 15, 1, 3, -0.56) + 0.9)
    write(machine, "d=1.dat", 0.01 * coated(40, 15, 1, 3, 6.36) + 0.05)
    job = "fit core_shell_sphere h.dat d=1.dat radius=43 thickness=12 --free-each background "
    job += "--free scale,radius,thickness,sld_shell "
    truth = {"scale": 0.01, "radius": 40, "thickness": 15, "sld_shell": 3}
    truth |= {"background.1": 0.9, "background.2": 0.05}
    for solvents in ("sld_solvent=-0.56,6.36", "sld_solvent.2=6.36 sld_solvent=-0.56"):
        assert values(machine, job + solvents) == pytest.approx(truth, rel=1e-5)
    assert "# measurement 2: d=1.dat" in sas(machine, job + "sld_solvent=-0.56,6.36 --plot a.svg")
    assert "fit 2" in "".join(ElementTree.parse(machine.root / "a.svg").getroot().itertext())
    assert "3 values for 2 measurements" in sas(machine, job + "sld_solvent=1,2,3", 2)
    assert "an input" in sas(machine, job + "--plot d=1.dat --force", 2)


def test_a_sum_with_a_tie_from_many_starts(machine):
    write(machine, "a.dat", 0.02 * spheres(35) + 0.005 * spheres(105) + 0.001)
    job = "fit sphere+sphere a.dat A_radius=70 --free A_scale,B_scale,A_radius=10:100 "
    job += "--tie 'B_radius = 3 * A_radius'"
    assert values(machine, job)["A_radius"] != pytest.approx(35, rel=0.01)
    truth = {"A_scale": 0.02, "B_scale": 0.005, "A_radius": 35, "B_radius": 105}
    assert values(machine, job + " --starts 10") == pytest.approx(truth, rel=1e-5)
    assert "The lowest of" in sas(machine, job + " --starts 10")


def test_a_series_goes_on_past_what_cannot_be_read(machine):
    for radius in (50, 51, 52):
        write(machine, f"{radius}.dat", spheres(radius) + 0.001)
    (machine.root / "=bad.dat").write_text("no numbers\n")
    job = "series sphere =bad.dat 50.dat 51.dat gone.dat 52.dat --free radius --plot a.svg"
    rows = list(csv.DictReader(io.StringIO(sas(machine, job, 1))))
    radii = [float(row["radius"]) for row in rows]
    assert radii == pytest.approx([np.nan, 50, 51, np.nan, 52], nan_ok=True)
    assert [row["converged"] for row in rows] == list("01101")
    assert rows[0]["file"] == "'=bad.dat"
    assert "gone.dat" in rows[3]["error"]
    fits = json.loads(sas(machine, job + " --json", 1))["fits"]
    assert [each["estimates"][0]["value"] for each in fits][2:4] == [pytest.approx(51), None]
    assert "did you mean 'radius'" in sas(machine, "series sphere 50.dat 51.dat --free radios", 2)


def test_a_fit_says_when_it_assumed_the_unit_of_q(machine):
    job = "fit sphere a.dat --free radius"
    write(machine, "a.dat", spheres(50))
    assert "1/nm" not in sas(machine, job)
    write(machine, "a.dat", spheres(50), "")
    assert "If it is in 1/nm, give --q-unit 1/nm" in sas(machine, job)
    assert json.loads(sas(machine, job + " --json"))["q_unit_assumed"]
    assert "1/nm" not in sas(machine, job + " --q-unit 1/Ang")
