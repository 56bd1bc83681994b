"""`surefoot sas`, as its users run it."""

import base64
import json
import math
import random
import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

import pytest
from machine import BUILD

pytestmark = pytest.mark.skipif(
    not (BUILD / "bin/surefoot-sas").exists(), reason="science/scattering was not built"
)

MANUAL = (Path(__file__).parents[3] / "docs/scattering.md").read_text()
FIT = "fit sphere data.csv radius=55 --free radius,scale,background"


def sas(machine, line, **options):
    return machine.cli("sas", *shlex.split(line), **options)


def output(machine, line, **options):
    result = sas(machine, line, **options)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def rows(text):
    return [list(map(float, line.split())) for line in text.splitlines() if line[0] != "#"]


def sphere(q, radius, contrast=5):
    x = q * radius
    form = 3 * (math.sin(x) - x * math.cos(x)) / x**3
    return 1e-4 * contrast**2 * 4 / 3 * math.pi * radius**3 * form**2


@pytest.fixture
def measured(machine):
    """Spheres of 60 Å with 2% noise, as a German spreadsheet saves them."""
    noise = random.Random(1)
    lines = ["\ufeffProbe 7", "q;I;dI"]
    for i in range(1, 81):
        q = i / 400
        exact = 0.01 * sphere(q, 60) + 0.05
        lines.append(f"{q};{exact * noise.gauss(1, 0.02)};{exact * 0.02}".replace(".", ","))
    (machine.root / "data.csv").write_bytes("\r\n".join(lines).encode())


def test_rows_and_json_hold_the_same_exact_numbers(machine):
    table = rows(output(machine, "eval sphere radius=60 --q -", stdin="0.2\n0.01\n"))
    assert [q for q, _ in table] == [0.2, 0.01]
    expected = [sphere(q, 60) + 0.001 for q in (0.2, 0.01)]
    assert [i for _, i in table] == pytest.approx(expected, rel=1e-13)
    found = json.loads(output(machine, "eval sphere --json radius=60 --q -", stdin="0.2\n0.01\n"))
    assert (found["format"], found["version"]) == ("surefoot-sas-eval", 1)
    assert (found["precision"], found["parameters"]["radius"]) == ("double", 60)
    assert found["I"] == [i for _, i in table]


@pytest.mark.parametrize(
    ("words", "q"),
    [
        ("0.001:0.1:3", [0.001, 0.01, 0.1]),
        ("0.001 0.1 3 radius=5", [0.001, 0.01, 0.1]),
        ("0,0.1,3 --linear", [0, 0.05, 0.1]),
    ],
)
def test_ranges(machine, words, q):
    found = rows(output(machine, f"eval sphere --q-range {words}"))
    assert [row[0] for row in found] == pytest.approx(q, rel=1e-15)


def test_the_settings_comment_repeats_the_result(machine):
    points = "--q-range 0.01:0.3:4"
    first = output(machine, f"eval vesicle radius_pd=0.1 radius_pd_type=schulz {points}")
    settings = re.search(r"^# settings: (.*)", first, re.MULTILINE)[1]
    assert "radius_pd_n=80" in settings
    assert output(machine, f"eval vesicle {settings} {points}") == first


def test_the_model_in_the_manual_is_two_touching_spheres(machine):
    (machine.root / "dumbbell.cl").write_text(re.search(r"```c\n(.*?)```", MANUAL, re.DOTALL)[1])
    assert "separation" in output(machine, "list dumbbell.cl@hardsphere")
    for q, found in rows(output(machine, "eval dumbbell.cl background=0 --q-range 0.01:0.5:9")):
        assert found == pytest.approx(sphere(q, 20) * (1 + math.sin(40 * q) / (40 * q)), rel=1e-8)


def test_a_built_in_model_is_a_model_file(machine):
    source = output(machine, "list sphere --source")
    (machine.root / "my @ <model>.cl").write_text(source, encoding="utf-16", newline="\r\n")
    job = "radius_pd=0.1 --q-range 0.01:0.3:5"
    own = output(machine, f"eval 'my @ <model>.cl@hardsphere' {job} --plot own.svg")
    assert rows(own) == rows(output(machine, f"eval sphere@hardsphere {job}"))
    assert (
        "my @ <model>@hardsphere"
        in ElementTree.parse(machine.root / "own.svg").getroot().itertext()
    )

    (machine.root / "bad.cl").write_text(source.replace("p.sld_solvent", "p.solvent"))
    result = sas(machine, f"eval bad.cl {job}")
    line = source[: source.index("p.sld_solvent")].count("\n") + 1
    assert (result.returncode, result.stdout) == (2, "")
    assert f"bad.cl:{line}:" in result.stderr


def test_list(machine):
    found = json.loads(output(machine, "list --json"))
    models = {model["name"]: model for model in found["models"]}
    assert found["version"] == 1
    text = output(machine, "list")
    assert all(name in text and f"`{name}`" in MANUAL for name in models)
    radius = models["sphere"]["parameters"][-1]
    assert [radius[key] for key in ("name", "default", "min", "max")] == ["radius", 50, 0, None]


def test_a_detector_is_drawn_as_a_map(machine):
    grid = "".join(f"{x / 100} {y / 100}\n" for y in range(-5, 6) for x in range(-5, 6))
    job = "eval cylinder theta=90 phi=0 --qxy -"
    found = {(x, y): i for x, y, i in rows(output(machine, f"{job} --plot a.png", stdin=grid))}
    assert found[0, 0.03] > 100 * found[0.03, 0]
    output(machine, f"{job} --plot a.svg", stdin=grid)
    image = ElementTree.parse(machine.root / "a.svg").getroot()[0].get("href")
    assert base64.b64decode(image.split(",")[1]) == (machine.root / "a.png").read_bytes()


@pytest.mark.usefixtures("measured")
def test_a_fit_recovers_the_truth_and_is_drawn(machine):
    found = json.loads(output(machine, f"{FIT} --json --plot fit.svg"))
    assert (found["version"], found["converged"], found["degrees_of_freedom"]) == (1, True, 77)
    assert 0.6 < found["reduced_chi_squared"] < 1.4
    for each, truth in zip(found["free"], (60, 0.01, 0.05), strict=True):
        assert abs(each["value"] - truth) < 3 * each["uncertainty"] < 0.02 * truth
    drawn = (machine.root / "fit.svg").read_text()
    assert {"data", "fit"} <= set(ElementTree.fromstring(drawn).itertext())

    text = output(machine, f"{FIT.replace('radius,', 'radius=:58,')} --plot fit.svg")
    assert re.search(r"^radius +58 .* at a bound$", text, re.MULTILINE)
    assert (machine.root / "fit.svg").read_text() != drawn


@pytest.mark.usefixtures("measured")
def test_a_plot_replaces_only_an_unedited_plot_unasked_and_never_an_input(machine):
    job = "eval sphere --data data.csv --plot a.svg"
    output(machine, job)
    plot = machine.root / "a.svg"
    for text in (plot.read_text().replace("sphere", "Figure 1"), ""):
        plot.write_text(text)
        refused = sas(machine, job)
        assert (refused.returncode, refused.stdout, plot.read_text()) == (2, "", text)
        assert "--force" in refused.stderr
    output(machine, f"{job} --force")
    assert "sphere" in plot.read_text()

    (machine.root / "link.svg").symlink_to("data.csv")
    (machine.root / "own.cl").write_text(output(machine, "list sphere --source"))
    for name in ("data.csv", "link.svg", "own.cl"):
        before = (machine.root / name).read_bytes()
        refused = sas(machine, f"eval own.cl@hardsphere --data data.csv --plot {name} --force")
        assert (refused.returncode, (machine.root / name).read_bytes()) == (2, before)
        assert "it is an input" in refused.stderr


def test_too_small_a_diameter_is_noted(machine):
    source = output(machine, "list cylinder --source")
    (machine.root / "half.cl").write_text(source.replace("return sqrt(", "return 0.5 * sqrt("))
    assert "diameter() must be" in sas(machine, "eval half.cl --q-range 0.01:0.5").stderr


@pytest.mark.usefixtures("measured")
def test_a_fit_survives_a_failover(machine):
    expected = json.loads(output(machine, f"{FIT} --json"))
    machine.add_driver("gpu", "crash launch 9 match=sas_sum_mesh")
    result = sas(machine, f"{FIT} --json")
    assert result.returncode == 0, result.stderr
    assert "gpu failed while" in result.stderr
    found = json.loads(result.stdout)
    assert found["evaluations"] > 9
    assert found["device"]["id"] == "cpu"
    assert found["parameters"] == pytest.approx(expected["parameters"], rel=1e-8)

    result = sas(machine, FIT, SUREFOOT_FALLBACK=0, SUREFOOT_DEVICE="gpu")
    assert (result.returncode, result.stdout) == (1, "")


@pytest.mark.usefixtures("measured")
@pytest.mark.parametrize(
    ("line", "status", "note"),
    [
        ("eval cylinder theta=3 --q-range 0.1:0.2:2", 0, "theta has no effect"),
        ("eval sphere radius_pd_n=9 --q-range 0.1:0.2:2", 0, "radius_pd is 0"),
        ("eval lamellar --q-range 0:0.2:3 --linear", 1, "1 of 3 points, the first at q = 0"),
        ("eval sphere radius=1e9 --q-range 1e-12:1:2 --precision float", 1, "float's range"),
        (f"{FIT} --q-max 0.1", 0, "40 of 80 rows left out"),
        (f"{FIT} --max-iterations 1", 1, "has not converged"),
    ],
)
def test_results_that_come_with_a_note(machine, line, status, note):
    result = sas(machine, line)
    assert result.returncode == status
    assert result.stdout.startswith("# model: ")
    assert note in result.stderr


@pytest.mark.usefixtures("measured")
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "a command is needed"),
        ("evl", "did you mean 'eval'?"),
        ("eval sphere --q-rang 1:2", "did you mean '--q-range'?"),
        ("eval sphere", "exactly one of"),
        ("eval sphere --q data.csv --data data.csv", "exactly one of"),
        ("eval sphere --q data.csv", "it has 3 columns"),
        ("eval sphere --q absent.txt", "absent.txt"),
        ("eval sphere --q .", "folder"),
        ("eval sphere raduis=3 --data data.csv", "did you mean 'radius'?"),
        ("eval sphere radius=-3 --data data.csv", "out of bounds"),
        ("eval sphere radius=3 radius=4 --data data.csv", "set twice"),
        ("eval sphere radius --data data.csv", "NAME=VALUE"),
        ("eval sphere --q-range 0:1", "needs --linear"),
        ("eval sphere --q-range 0.1:1:1e12", "from 1 to 16777216"),
        ("eval sphere --data data.csv --precision half", "the choices are"),
        ("eval sphere --data data.csv --cutoff x", "--cutoff: 'x' is not a finite number"),
        ("eval sphere --data data.csv --device nonesuch", "nonesuch"),
        ("eval sphere --data data.csv --plot a.png", "SVG"),
        ("fit sphere data.csv", "--free is required"),
        ("fit sphere data.csv --free radius=5", "NAME=MIN:MAX"),
        ("fit sphere data.csv --free radius_pd", "no slope at 0"),
        ("fit sphere data.csv --free radius,scale --q-max 0.005", "needs more points than 2"),
        ("fit cylinder data.csv --free theta", "all orientations"),
        ("fit sphere@hardsphere data.csv --free radius_effective", "radius_effective_mode=0"),
    ],
)
def test_wrong_usage_names_the_cause(machine, line, cause):
    result = sas(machine, line)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr
