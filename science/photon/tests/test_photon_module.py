"""surefoot.photon, against the command and against Beer's law."""

import dataclasses
import json
import math
import pickle
from pathlib import Path

import numpy as np
import pytest
import science_package

photon = science_package.load("photon")
InputError = science_package.load("_errors").InputError
pytestmark = pytest.mark.usefixtures("in_process")

EXAMPLES = Path(__file__).parents[3] / "examples/photon"
INK = photon.Material(mu_a=1)
SLAB = photon.Scene([photon.Layer(1, INK, "ink")])
CORNERS = [[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (0, 1)]
FACES = [[0, 1, 3, 2], [4, 5, 7, 6], [0, 1, 5, 4], [2, 3, 7, 6], [0, 2, 6, 4], [1, 3, 7, 5]]


def test_a_file_gives_the_commands_numbers(machine, tmp_path_factory):
    scene = EXAMPLES / "vessel.toml"
    cache = tmp_path_factory.getbasetemp() / "python-cache"
    program = machine.build / "bin/surefoot-photon"
    machine.execute(program, scene, "--photons", 2000, "-o", "out", SUREFOOT_CACHE_DIR=cache)
    expected = json.loads(Path("out/result.json").read_text())
    result = photon.run(scene, photons=2e3)
    assert type(result.absorbed) is float
    for name, error in expected["standard_errors"].items():
        assert (getattr(result, name), result.standard_errors[name]) == (expected[name], error)
    for ours, theirs in zip(
        result.layers + result.solids, expected["layers"] + expected["solids"], strict=True
    ):
        assert dataclasses.asdict(ours) == theirs
    for name, theirs in expected["profiles"].items():
        ours = getattr(result, name)
        assert (ours.step, ours.density.tolist()) == (theirs["step"], theirs["density"])
        assert ours.standard_errors.tolist() == theirs["standard_errors"]["density"]
    np.testing.assert_array_equal(result.fluence, np.load("out/fluence.npy"))

    ax = result.plot()
    assert (ax.get_xlabel(), ax.get_ylabel(), ax.get_title()) == ("x (cm)", "z (cm)", "y = 0 cm")
    np.testing.assert_array_equal(
        ax.collections[0].get_array().ravel(), result.fluence[:, 2].T.ravel()
    )
    assert result.plot(plane=("z", 0.04)).get_ylabel() == "y (cm)"
    assert repr(result).split()[-3:-1] == ["vessel", f"{result.solids[0].absorbed:.6f}"]
    assert "<td>  in vessel</td>" in result._repr_html_()
    assert pickle.loads(pickle.dumps(result)).absorbed == result.absorbed


def test_objects_make_the_scene_of_a_file():
    skin = {"g": 0.9, "n": 1.4}
    built = photon.Scene(
        [
            photon.Layer(0.006, photon.Material(17, 375, **skin), "epidermis"),
            photon.Layer(math.inf, photon.Material(0.5, 357, **skin), "dermis"),
        ],
        [
            photon.Solid(
                photon.Cylinder(radius=0.01, length=1),
                photon.Material(230, 94, 0.9, 1.37),
                position=(0, 0, 0.04),
                rotation_degrees=(90, 0, 0),
                name="vessel",
            )
        ],
        photon.Source(diameter=0.06),
        grid=photon.Grid((-0.08, -0.02, 0), (0.08, 0.02, 0.1), (160, 5, 100)),
        photons=200_000,
        name="vessel",
    )
    loaded = photon.load(EXAMPLES / "vessel.toml")
    assert dataclasses.replace(loaded, profiles=None) == built
    ours, theirs = photon.run(built, 500), photon.run(loaded, 500)
    assert ours.absorbed_by_depth.density.tolist() == theirs.absorbed_by_depth.density.tolist()
    assert photon.Material.reduced(1, 10, g=0.75).mu_s == 40


def test_every_shape_follows_beers_law():
    triangles = [[a, *rest] for a, b, c, d in FACES for rest in ((b, c), (c, d))]
    lines = [f"v {x} {y} {z}" for x, y, z in CORNERS]
    lines += [
        f"g face{at}\nf {' '.join(str(v + 1) for v in face)}" for at, face in enumerate(FACES)
    ]
    Path("box.obj").write_text("\n".join(lines))
    shapes = [photon.Cuboid((3, 2, 1)), photon.Sphere(0.5), photon.Ellipsoid((3, 2, 0.5))]
    shapes += [photon.Cylinder(2, 1), photon.Mesh(CORNERS, triangles), photon.Mesh.read("box.obj")]
    solids = [
        photon.Solid(shape, photon.Material(mu_a=0.2), position=np.array([0, 0, 2 * at + 1]))
        for at, shape in enumerate(shapes)
    ]
    result = photon.run(photon.Scene(solids=solids), 50_000)
    expected = np.exp(-0.2 * np.arange(6)) * (1 - math.exp(-0.2))
    np.testing.assert_allclose([solid.absorbed for solid in result.solids], expected, rtol=0.05)
    assert [each.name for each in result.solids[5].surfaces if each.entering] == ["face4"]


def test_steps_add_up_to_a_run():
    simulation = photon.Simulation(SLAB, seed=7, fluence=True)
    simulation.trace(3000)
    simulation.trace(17_000)
    result = simulation.result()
    assert result.absorbed == photon.run(SLAB, 20_000, seed=7, fluence=True).absorbed
    assert result.absorbed != photon.run(SLAB, 20_000, fluence=True).absorbed
    assert result.absorbed == pytest.approx(
        1 - math.exp(-1), abs=4 * result.standard_errors["absorbed"]
    )
    assert result.fluence.shape == (result.grid.cells[0], result.grid.cells[2])
    assert result.plot().get_xlabel() == "r (cm)"
    depths = result.absorbed_by_depth
    np.testing.assert_array_equal(depths.plot().lines[0].get_xdata(), depths.centres)
    assert np.polyfit(depths.centres, np.log(depths.density), 1)[0] == pytest.approx(-1, abs=0.15)


def test_errors_and_warnings_name_the_cause():
    run = ["10", "0.1 0.1", "1 1 1", "1", "1", "1 1 0 0 1", "1"]
    Path("two.mci").write_text("\n".join(["1.0", "2", "a.mco A", *run, "b.mco A", *run]))
    assert [scene.photons for scene in photon.load_all("two.mci")] == [10, 10]
    open_mesh = photon.Solid(photon.Mesh(CORNERS, [[0, 1, 2]]), INK)
    for cause, scene in {
        "has 2 runs": "two.mci",
        "absent.toml: .*No such file": "absent.toml",
        "layer 1: mu_a is -1": photon.Scene([photon.Layer(1, photon.Material(-1))]),
        "empty": photon.Scene(),
        "in place of a world": dataclasses.replace(SLAB, world=INK),
        "photons is 0.5": dataclasses.replace(SLAB, photons=0.5),
        "mesh is open": photon.Scene(solids=[open_mesh]),
        "the mesh lacks": photon.Scene(
            solids=[photon.Solid(photon.Mesh(CORNERS, [[0, 1, -1]]), INK)]
        ),
        "rows of 3 integers": photon.Scene(solids=[photon.Solid(photon.Mesh(CORNERS, FACES), INK)]),
    }.items():
        with pytest.raises(InputError, match=cause):
            photon.run(scene)
    with pytest.raises(TypeError, match="Layer.thickness cannot be 'thin'"):
        photon.run(photon.Scene([photon.Layer("thin", INK)]))
    missed = photon.Solid(photon.Sphere(1), INK, position=(9, 0, 0), name="ball")
    with pytest.warns(RuntimeWarning, match="no light"):
        photon.run(photon.Scene(solids=[missed]), 100)
