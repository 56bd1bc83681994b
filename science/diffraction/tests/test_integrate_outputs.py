"""What surefoot integrate writes, and the requests that it refuses."""

import base64
import os
import re
from pathlib import Path
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
from integration import (
    PONI,
    frames,
    results,
)


def test_inputs_that_disagree_are_named(integrate):
    np.save("frame.npy", frames(1)[0])
    np.save("mask.npy", np.zeros((5, 5), bool))
    np.save("darks.npy", frames(3))
    Path("pilatus.poni").write_text(PONI + "Detector: Pilatus100k")
    Path("old.poni").write_text(PONI.replace("Wavelength", "#"))
    for words, message in [
        (["--mask", "mask.npy"], "mask.npy: the mask is 5 x 5 pixels, but frame.npy is 21 x 37"),
        (["--dark", "darks.npy"], "darks.npy: it holds 3 frames"),
        (["--poni", "pilatus.poni"], "pilatus.poni: its detector, Pilatus100k, is 195 x 487"),
        (["--poni", "old.poni"], "old.poni: it has no wavelength"),
        (["--poni", "frame.npy"], "frame.npy: it is a binary file, not text"),
        (["--unit", "q_nm"], "did you mean 'q_nm^-1'"),
        (["--npt-azim", 0], "--npt-azim"),
        (["--plot", "a.png"], "name a .svg file"),
        (["frame.npy"], "give -o"),
        (["frame.npy", "-o", "two.dat"], "cannot hold 2 frames"),
        (["-o", "frame.npy", "--force"], "one of the inputs"),
        (["-o", "no/such/folder.h5"], "cannot write in its folder"),
    ]:
        result = integrate("frame.npy", *words, status=2)
        assert message in result.stderr
        assert (result.stdout, result.stderr.count("\n")) == ("", 1)
    given = integrate("frame.npy", "--poni", "old.poni", "--wavelength", 1e-10).stdout
    assert given == integrate("frame.npy").stdout.replace("a.poni", "old.poni")


@pytest.mark.parametrize("cake", [[], ["--npt-azim", 5]])
def test_text_and_hdf5_agree_and_carry_their_version(integrate, cake):
    np.save("stack.npy", frames(3))
    integrate("stack.npy", "--npt", 30, *cake, "-o", "out.h5")
    integrate("stack.npy", "--npt", 30, *cake, "-o", "new/folder")
    found = results()
    paths = sorted(Path("new/folder").iterdir())
    assert [path.name for path in paths] == [f"stack_000{index}.dat" for index in range(3)]
    for index, path in enumerate(paths):
        assert path.read_text().startswith("# format: surefoot-integrate 1\n")
        table = np.loadtxt(path, dtype="f4")
        np.testing.assert_allclose(table[:30, 0], found["q"], rtol=1e-7)
        values = table[:, 2 if cake else 1 :]
        np.testing.assert_array_equal(values[:, 0], found["intensity"][index].ravel())
        np.testing.assert_array_equal(values[:, 1], found["intensity_errors"][index].ravel())
        if not cake:
            assert "# columns: q_nm^-1 intensity sigma corr1 corr2\n" in path.read_text()
            np.testing.assert_array_equal(values[:, 2:], found["correlations"][index])
    with h5py.File("out.h5") as file:
        assert (file.attrs["format"], file.attrs["format_version"]) == ("surefoot-integrate", 1)
        data = file[file.attrs["default"]]["data"]
        assert data["intensity"].shape[1:] == tuple(
            len(data[axis]) for axis in data.attrs["axes"][1:]
        )
        assert file["entry/frames/index"][:].tolist() == [0, 1, 2]
        assert file["entry/process/parameters/split"].asstr()[()] == "bbox"


def test_nothing_is_replaced_without_force(integrate):
    for name in ("x.npy", "y.npy"):
        np.save(name, frames(1)[0])
    Path("out").mkdir()
    for output, existing in [("out", "out/y.dat"), ("out.h5", "out.h5")]:
        Path(existing).write_text("precious")
        assert "--force" in integrate("x.npy", "y.npy", "-o", output, status=2).stderr
        assert Path(existing).read_text() == "precious"
        assert output != "out" or os.listdir("out") == ["y.dat"]
        integrate("x.npy", "y.npy", "-o", output, "--force")
        assert Path(existing).stat().st_size > 1000
    integrate("x.npy", "./x.npy", "-o", "twice")
    assert sorted(os.listdir("twice")) == ["0000_x.dat", "0001_x.dat"]


def test_plots(integrate):
    np.save("a<&>.npy", np.abs(frames(20)))
    integrate("a<&>.npy", "--npt", 50, "-o", "1.h5", "--plot", "1.svg")
    texts = "".join(ElementTree.parse("1.svg").getroot().itertext())
    assert re.findall(r"a<&>.npy \[(\d+)\]", texts) == ["0", "3", "7", "11", "15", "19"]
    integrate("a<&>.npy", "--npt", 50, "--npt-azim", 9, "-o", "2.h5", "--plot", "2.png")
    assert Path("2.png").read_bytes().startswith(b"\x89PNG")
    integrate("a<&>.npy", "--npt", 50, "--npt-azim", 9, "-o", "3.h5", "--plot", "3.svg")
    [image] = ElementTree.parse("3.svg").getroot()
    png = Path("2.png").read_bytes()
    assert image.get("href") == "data:image/png;base64," + base64.b64encode(png).decode()
    assert int(image.get("height")) == int.from_bytes(png[20:24], "big")
