"""surefoot photon, as a user runs it."""

import csv
import json
import math
import os
import pty
import select
import signal
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from launchers import MPIRUN, needs_mpirun
from machine import BUILD

pytestmark = pytest.mark.skipif(
    not (BUILD / "bin/surefoot-photon").exists(), reason="science/photon is not built"
)

EXAMPLES = Path(__file__).parents[3] / "examples/photon"
LAYERS = EXAMPLES / "three_layers.mci"
TOTALS = ("specular", "diffuse_reflectance", "absorbed", "transmittance")


def parsed(run):
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


def photon(machine, *arguments, **env):
    return parsed(machine.cli("photon", *arguments, "--json", **env))


def refusal(machine, *arguments):
    run = machine.cli("photon", *arguments)
    assert (run.returncode, run.stdout) == (2, "")
    return run.stderr


def assert_three_layer_totals(result):
    """By adding and doubling."""
    for name, expected in zip(TOTALS, (0.024373, 0.237856, 0.641723, 0.096048), strict=True):
        assert abs(result[name] - expected) < 5 * result["standard_errors"][name] + 1e-6, name
    assert sum(result[name] for name in TOTALS) == pytest.approx(1, abs=1e-5)


def test_an_mcml_run_gives_its_totals_and_files(machine):
    arguments = (LAYERS, "--photons", "5e4", "-o", "out", "--plot", "out/slice.png")
    result = photon(machine, *arguments)
    assert (result["version"], result["photons"], result["interrupted"]) == (1, 50000, False)
    assert_three_layer_totals(result)

    out = machine.root / "out"
    assert json.loads((out / "result.json").read_text()) == result
    assert (out / "slice.png").read_bytes().startswith(b"\x89PNG")
    rows = list(csv.DictReader((out / "depth.csv").read_text().splitlines()))
    assert float(rows[0]["z_cm"]) == 0.005
    absorbed = sum(float(row["absorbed_per_cm"]) * 0.01 for row in rows)
    assert absorbed == pytest.approx(result["absorbed"], abs=1e-6)

    assert "--force" in refusal(machine, *arguments)
    assert photon(machine, *arguments, "--force") == result


def mco_sections(path):
    """The numbers under each flag of an MCML output file."""
    sections = {}
    for line in path.read_text().splitlines():
        words = line.partition("#")[0].split()
        if len(words) == 1 and words[0][0].isalpha():
            sections[words[0]] = numbers = []
        elif words and not words[0].endswith(".mco"):
            numbers += map(float, words)
    return {flag: np.array(numbers) for flag, numbers in sections.items()}


def test_an_mcml_run_writes_its_mco(machine):
    # The bins end within the second layer, and much light leaves beyond the last ring.
    settings = "20000\n0.05 0.02\n3 4 6\n2\n1\n1.37 1 100 0.9 0.1\n1.37 2 10 0 0.1\n1.2\n"
    (machine.root / "a.mci").write_text("1.0\n1\nskin.mco A\n" + settings)
    result = photon(machine, "a.mci", "-o", "out")
    assert {**photon(machine, "a.mci"), "fluence_grid": result["fluence_grid"]} == result
    mco = mco_sections(machine.root / "out/skin.mco")
    flags = "A1 InParm RAT A_l A_z Rd_r Rd_a Tt_r Tt_a A_rz Rd_ra Tt_ra"
    assert list(mco) == flags.split()
    assert mco["InParm"].tolist() == [float(word) for word in settings.split()]

    def expect(found, wanted):
        np.testing.assert_allclose(found, wanted, rtol=1e-4)

    def with_the_rest_last(name, sizes):
        profile = result["profiles"][name]
        shares = np.array(profile["density"]) * sizes
        shares[-1] += profile["outside"]
        return shares

    expect(mco["RAT"], [result[name] for name in TOTALS])
    expect(mco["A_l"], [layer["absorbed"] for layer in result["layers"]])
    rings = np.diff(np.pi * (0.02 * np.arange(5)) ** 2)
    edges, step = np.linspace(0, np.pi / 2, 7, retstep=True)
    cones, middles = -2 * np.pi * np.diff(np.cos(edges)), edges[1:] - step / 2
    expect(mco["A_z"] * 0.05, with_the_rest_last("absorbed_by_depth", 0.05))
    absorbed = mco["A_rz"].reshape(4, 3)
    expect(rings @ absorbed, mco["A_z"])
    # Within the first layer and the rings, absorption is mu_a times the fluence.
    fluence = np.load(machine.root / "out/fluence.npy")
    np.testing.assert_allclose(absorbed[:3, :2], fluence[:3, :2], rtol=0.05)
    for flag, name in (("Rd", "reflectance"), ("Tt", "transmittance")):
        by_radius = with_the_rest_last(f"{name}_by_radius", rings)
        by_angle = with_the_rest_last(f"{name}_by_angle", cones)
        expect(mco[f"{flag}_r"] * rings, by_radius)
        expect(mco[f"{flag}_a"] * 2 * np.pi * np.sin(middles) * step, by_angle)
        joint = mco[f"{flag}_ra"].reshape(4, 6) * np.outer(rings, cones * np.cos(middles))
        expect(joint.sum(axis=1), by_radius)
        expect(joint.sum(axis=0), by_angle)


def test_a_beam_that_meets_nothing_says_so(machine):
    scene = '[[solid]]\nshape = "sphere"\nradius = 1\nposition = [5, 0, 3]\n'
    (machine.root / "a.toml").write_text(scene)
    run = machine.cli("photon", "a.toml", "--photons", 9, "--json")
    assert parsed(run)["transmittance"] == 1
    assert "misses: no light entered" in run.stderr
    assert "a.toml:1: solid 1: no light entered it; it spans (4, -1, 2)" in run.stderr


def test_fluence_accounts_for_what_is_absorbed(machine):
    (machine.root / "block.toml").write_text(
        '[[solid]]\nname = "a \\"b\\"\\u001b"\nshape = "cuboid"\nsize = [1, 2, 3]\n'
        "mu_a = 2\nmu_s = 20\nn = 1.3\n"
        '[source]\ntype = "isotropic"\nposition = [0.25, -0.5, 1.25]\n'
        "[fluence]\nx = [-0.5, 0.5]\ny = [-1, 1]\nz = [-1.5, 1.5]\ncells = [10, 30, 6]\n"
    )
    result = photon(machine, "block.toml", "--photons", "2e4", "-o", ".", "--plot", "a.png")
    fluence = np.load(machine.root / "fluence.npy")
    assert fluence.shape == (10, 30, 6)
    assert np.unravel_index(fluence.argmax(), fluence.shape) == (7, 7, 5)
    assert 2 * fluence.mean() * 6 == pytest.approx(result["absorbed"], rel=0.01)
    assert result["solids"][0]["name"] == 'a "b"\\x1b'

    run = machine.cli("photon", "block.toml", "--photons", 9, "--plot", "b.png", "--slice", "z=1")
    assert "\x1b" not in run.stdout
    width, height = struct.unpack(">II", (machine.root / "b.png").read_bytes()[16:24])
    assert height > width
    assert "misses the grid" in refusal(machine, "block.toml", "--plot", "c.png", "--slice", "z=9")


def test_the_examples_run(machine):
    vessel = photon(machine, EXAMPLES / "vessel.toml", "--photons", 300)
    assert vessel["solids"][0]["absorbed"] > 0.1
    photon(machine, EXAMPLES / "ball_lens.toml", "--photons", 5000, "-o", "lens")
    on_axis = np.load(machine.root / "lens/fluence.npy")[0]
    assert 1.4 < -1.3 + 0.01 * on_axis.argmax() < 1.51


def test_the_seed_alone_decides_the_result(machine):
    results = [
        photon(machine, LAYERS, "--photons", 20001, "--seed", seed, SUREFOOT_THREADS=threads)
        for seed, threads in ((5, 1), (5, 11), (6, 1))
    ]
    assert results[0] == results[1]
    assert results[0]["absorbed"] != results[2]["absorbed"]


def test_each_of_several_runs_has_its_own_files(machine):
    run = "{}.mco A\n100\n0.1 0.1\n2 2 1\n1\n1\n1 {} 0 0 1\n1\n"
    (machine.root / "two.mci").write_text("1.0\n2\n" + run.format("a", 0) + run.format("../b", 99))
    result = photon(machine, "two.mci", "-o", "out", "--plot", "p.png")
    assert [(run["name"], run["absorbed"]) for run in result["runs"]] == [("a", 0), ("b", 1)]
    for name in ("out/a/result.json", "out/b/fluence.npy", "p-a.png", "p-b.png"):
        assert (machine.root / name).exists()


def test_a_full_disk_does_not_cost_the_printed_result(machine):
    (machine.root / "out").mkdir()
    (machine.root / "out/depth.csv").symlink_to("/dev/full")
    run = machine.cli("photon", LAYERS, "--photons", 100, "--json", "-o", "out")
    assert run.returncode == 1
    assert "depth.csv: cannot write: No space left" in run.stderr
    assert json.loads(run.stdout)["photons"] == 100


def test_wrong_usage(machine):
    assert "missing.toml" in refusal(machine, "missing.toml")
    for count in ("0", "-5", "1.5", "many"):
        assert "--photons" in refusal(machine, LAYERS, f"--photons={count}")
    assert "nowhere" in refusal(machine, LAYERS, "--photons", "1e15", "--plot", "nowhere/a.png")


def test_ctrl_c_keeps_what_was_computed(machine):
    terminal, stderr = pty.openpty()
    # A shell's background job, as the tests may be, ignores SIGINT.
    command = ("env", "--default-signal=INT", machine.surefoot, "photon", LAYERS, "--json")
    command += ("--photons", "1e13", "-o", "part")
    with subprocess.Popen(
        command, env=machine.environment(), cwd=machine.root, stdout=subprocess.PIPE, stderr=stderr
    ) as process:
        try:
            assert select.select([terminal], [], [], 200)[0]
            assert b"photons" in os.read(terminal, 1000)
            process.send_signal(signal.SIGINT)
            part = json.loads(process.communicate(timeout=200)[0])
        finally:
            process.kill()
    assert (process.returncode, part["interrupted"]) == (130, True)
    whole = photon(machine, LAYERS, "--photons", part["photons"], "-o", "whole")
    assert whole == {**part, "interrupted": False}
    assert same_fluence(machine, "part", "whole")


def same_fluence(machine, *folders):
    return len({(machine.root / name / "fluence.npy").read_bytes() for name in folders}) == 1


def on_two_ranks(machine, first, second=None, second_env=()):
    program = (machine.surefoot, "photon")
    ranks = ("-n", 1, *program, *first, ":", "-n", 1, "env", *second_env, *program)
    return machine.execute(*MPIRUN, *ranks, *(second or first))


@needs_mpirun
def test_two_ranks_give_the_same_result_as_one(machine):
    arguments = (LAYERS, "--photons", 50001, "--json", "-o")
    assert parsed(on_two_ranks(machine, (*arguments, "two"))) == photon(machine, *arguments, "one")
    assert same_fluence(machine, "one", "two")


@needs_mpirun
def test_one_ranks_driver_crashes(machine):
    driver = machine.add_driver("Fragile", "units 1", "crash launch 1 after", register=False)
    arguments = (LAYERS, "--photons", "2e5", "--json")
    run = on_two_ranks(machine, arguments, second_env=[f"OCL_ICD_VENDORS={driver}"])
    assert "Fragile" in run.stderr
    assert parsed(run)["photons"] == 200000
    assert_three_layer_totals(parsed(run))


@needs_mpirun
def test_a_failure_on_any_rank_ends_all_with_one_message(machine):
    endless = (LAYERS, "--photons", "1e13")
    for run, message in [
        (on_two_ranks(machine, ["missing.mci"]), "missing.mci"),
        (on_two_ranks(machine, endless, ["missing.mci"]), "missing.mci"),
        (on_two_ranks(machine, endless, (*endless, "--seed", 2)), "rank 1 has other input"),
    ]:
        assert (run.returncode, run.stdout, run.stderr.count(message)) == (2, "", 1), run.stderr

    driver = machine.add_driver("Fragile", "units 1", "crash launch 1", register=False)
    run = on_two_ranks(
        machine, endless, second_env=[f"OCL_ICD_VENDORS={driver}", "SUREFOOT_FALLBACK=0"]
    )
    assert (run.returncode, run.stdout) == (1, "")
    assert "Fragile" in run.stderr


def test_mpi_is_not_loaded_without_a_launcher(machine):
    run = machine.cli("photon", LAYERS, "--photons", 1, "--json", LD_DEBUG="files", SLURM_NTASKS=4)
    assert math.isfinite(parsed(run)["absorbed"])
    assert "libsurefoot-photon" in run.stderr
    assert "libmpi" not in run.stderr
