"""The files of release 0.1 keep their meaning, and its outputs and flags are all still there.

It runs surefoot-photon, surefoot-sas and surefoot-integrate.
"""

import json
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from machine import BUILD

STORED = Path(__file__).parents[1] / "fixtures/release-0.1"
BINARIES = Path(__file__).parent / "clients/program_binaries.py"
FLAGS = json.loads((STORED / "commands/flags.json").read_text())
SCENES = ["layers.toml", "solids.toml", "slab.mci"]
SAS = {
    "list": "list dumbbell.cl",
    "eval": "eval dumbbell.cl@hardsphere radius=15 radius_pd=0.1 radius_pd_n=9 volfraction=0.2 "
    "radius_effective_mode=2 --q-range 0.01:0.3:6",
    "fit": "fit sphere spheres.txt radius=37 scale=0.02 --free radius=10:100,scale,background",
}
INTEGRATE = {
    "pattern.dat": "frame.npy --npt 12 --unit q_A^-1",
    "cake.dat": "frame.npy --npt 3 --npt-azim 4 --unit 2th_deg --split no",
    "patterns.h5": "frames.npy --npt 12 --split full --polarization 0.9",
    "cakes.h5": "frames.npy --npt 3 --npt-azim 4 --unit r_mm",
}


def output(machine, line):
    command, *arguments = line.split()
    if (
        command in ("photon", "sas", "integrate")
        and not (BUILD / f"bin/surefoot-{command}").exists()
    ):
        pytest.skip(f"surefoot-{command} is not built")
    result = machine.cli(command, *arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


def copy_inputs(machine, folder):
    shutil.copytree(STORED / folder, machine.root, dirs_exist_ok=True)
    return machine.root / "results"


def leaves(tree, path=""):
    """Each value in a JSON tree, by a path such as /layers/0/name."""
    if not isinstance(tree, dict | list):
        return {path: tree}
    branches = tree.items() if isinstance(tree, dict) else enumerate(tree)
    return {at: x for key, branch in branches for at, x in leaves(branch, f"{path}/{key}").items()}


def assert_kept(new_text, old_text, may_change, **tolerance):
    """New fields may be added. Those whose paths match `may_change` need only be there."""
    new, old = leaves(json.loads(new_text)), leaves(json.loads(old_text))
    assert old.keys() - new.keys() == set()
    fixed = {at: value for at, value in old.items() if not re.search(may_change, at)}
    assert {at: new[at] for at in fixed} == pytest.approx(fixed, **tolerance)


def test_every_key_of_a_config_file_takes_effect(machine):
    config = machine.root / "config/surefoot/config.toml"
    config.parent.mkdir(parents=True)
    shutil.copy(STORED / "config.toml", config)
    for name in ("card", "other", "skipped"):
        machine.add_driver(name)
    home = {"HOME": machine.root}
    assert machine.saxpy_device(machine.run(machine.saxpy, **home)) == "card"
    assert machine.loads("other") and not machine.loads("skipped")
    assert any((machine.root / "scratch/surefoot").iterdir())
    engine = machine.devices(**home)[-1]
    assert (engine["id"], engine["compute_units"], engine["type"]) == ("cpu", 3, "gpu")


@pytest.mark.parametrize("device", ["cpu", "portable"])
def test_each_kind_of_program_binary_runs_without_its_header(machine, device):
    machine.add_pocl()
    command = [sys.executable, BINARIES, "run", STORED / "binaries"]
    result = machine.run(*command, flags=["--device", device])
    assert (result.returncode, result.stdout) == (0, "51 52 53 54\n"), result.stderr


@pytest.mark.parametrize("command", FLAGS)
def test_no_flag_is_gone(machine, command):
    offered = re.findall(r"--?[a-zA-Z][\w-]*", output(machine, f"{command} --help"))
    assert set(FLAGS[command]) - set(offered) == set()


@pytest.mark.parametrize("command", ["devices", "doctor"])
def test_reports_keep_their_fields(machine, command):
    machine.add_driver("card")
    new, old = output(machine, f"{command} --json"), STORED / f"commands/{command}.json"

    def fields(text):
        return {re.sub(r"/\d+", "", at) for at in leaves(json.loads(text))}

    assert set(json.loads(old.read_text())) - fields(new) == set()


@pytest.mark.parametrize("scene", SCENES)
def test_a_scene_gives_the_same_light_in_the_same_files(machine, scene):
    """Another processor rounds otherwise, so the tolerances are those of other photons."""
    old = copy_inputs(machine, "photon") / Path(scene).stem
    new = machine.root / "new"
    output(machine, f"photon {scene} -o new")
    result = [(each / "result.json").read_text() for each in (new, old)]
    assert_kept(*result, "device|profiles.*standard_errors", rel=0.1, abs=0.015)
    fluence = [np.load(each / "fluence.npy") for each in (new, old)]
    np.testing.assert_allclose(*fluence, rtol=0.1, atol=0.02 * fluence[1].max())
    for table in old.glob("*.csv"):
        found, wanted = (
            np.genfromtxt(x / table.name, delimiter=",", names=True) for x in (new, old)
        )
        assert found.dtype.names[: len(wanted.dtype)] == wanted.dtype.names
        for column in (name for name in wanted.dtype.names if not name.endswith("error")):
            assert found[column] == pytest.approx(wanted[column], rel=0.1, abs=0.015), column


@pytest.mark.parametrize("name", SAS)
def test_a_model_file_and_a_measurement_give_the_same_json(machine, name):
    old = copy_inputs(machine, "scattering") / f"{name}.json"
    new = output(machine, f"sas {SAS[name]} --json")
    assert_kept(new, old.read_text(), "device|iterations|evaluations", rel=1e-3, abs=1e-6)


@pytest.mark.parametrize("name", ["pattern.dat", "cake.dat"])
def test_integrated_text_keeps_its_header_and_columns(machine, name):
    old = (copy_inputs(machine, "diffraction") / name).read_text()
    new = output(machine, f"integrate {INTEGRATE[name]} --poni setup.poni")
    assert new.startswith("# format: surefoot-integrate ")
    names = [set(re.findall(r"^# ([\w ]+):", text, re.MULTILINE)) for text in (new, old)]
    assert names[0] >= names[1]
    found, wanted = (np.loadtxt(text.splitlines()) for text in (new, old))
    np.testing.assert_allclose(found[:, : wanted.shape[1]], wanted, rtol=1e-4)


@pytest.mark.parametrize("name", ["patterns.h5", "cakes.h5"])
def test_a_nexus_file_keeps_its_datasets_and_attributes(machine, name):
    h5py = pytest.importorskip("h5py")
    results = copy_inputs(machine, "diffraction")
    output(machine, f"integrate {INTEGRATE[name]} --poni setup.poni -o new.h5")
    with h5py.File(machine.root / "new.h5") as new, h5py.File(results / name) as old:
        paths = ["/"]
        old.visit(paths.append)
        for path in paths:
            assert set(new[path].attrs) >= set(old[path].attrs), path
            if path.startswith("entry/data/"):
                assert new[path].dtype == old[path].dtype
                assert new[path].attrs.get("units") == old[path].attrs.get("units")
                np.testing.assert_allclose(new[path], old[path], rtol=1e-4, err_msg=path)
