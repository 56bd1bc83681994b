"""surefoot integrate, on files that other programs wrote, and against pyFAI's results."""

import base64
import bz2
import gzip
import importlib.util
import io
import os
import pty
import re
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest
from machine import BUILD

np = pytest.importorskip("numpy")
h5py = pytest.importorskip("h5py")
tifffile = pytest.importorskip("tifffile")
EdfImage = pytest.importorskip("fabio.edfimage").EdfImage
CbfImage = pytest.importorskip("fabio.cbfimage").CbfImage

PROGRAM = BUILD / "bin/surefoot-integrate"
pytestmark = pytest.mark.skipif(not PROGRAM.exists(), reason="surefoot-integrate is not built")

TESTS = Path(__file__).parent
SUBSET = TESTS / "data/reference"
ALL_REFERENCES = Path(
    os.environ.get("SUREFOOT_TEST_REFERENCE", TESTS / "../../../../shared/reference")
)
specification = importlib.util.spec_from_file_location("cases", TESTS / "reference.py")
reference = importlib.util.module_from_spec(specification)
specification.loader.exec_module(reference)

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
needs_mpi = pytest.mark.skipif(not shutil.which("mpirun"), reason="Open MPI is not installed")


@pytest.fixture
def integrate(machine, monkeypatch, tmp_path_factory):
    """Runs the command in the test's own folder, which has a.poni."""
    monkeypatch.chdir(machine.root)
    Path("a.poni").write_text(PONI)
    machine.env["SUREFOOT_CACHE_DIR"] = str(tmp_path_factory.getbasetemp() / "integrate-cache")

    def run(*words, status=0, ranks=1, **env):
        poni = [] if "--poni" in words else ["--poni", "a.poni"]
        launcher = [*MPIRUN, "-n", ranks] if ranks > 1 else []
        result = machine.execute(
            *launcher, machine.surefoot, "integrate", "-q", *words, *poni, **env
        )
        assert result.returncode == status, result.stderr
        return result

    return run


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


@pytest.mark.parametrize("device", ["cpu", "pocl"])
@pytest.mark.parametrize("folder", [SUBSET, ALL_REFERENCES / "diffraction"], ids=["some", "all"])
def test_results_are_pyfais(machine, integrate, folder, device):
    if not folder.exists():
        pytest.skip("SUREFOOT_TEST_REFERENCE names no folder of reference values")
    cases = reference.cases(folder)
    if device == "pocl":
        machine.add_pocl()
        cases = cases[5:6] if folder == SUBSET else cases
    names = sorted(path.name for path in folder.glob("frame.*"))
    for number, case in enumerate(cases):
        words = reference.arguments(case, folder, names[number % len(names)])
        result = integrate(*words, "--device", device, SUREFOOT_FALLBACK=0)
        assert result.stderr == ""
        assert reference.worst_error(case, result.stdout) < reference.tolerance(case), case["id"]


def test_numpy_files(integrate):
    files = {f"{name}{order}.npy": frames(2, order + name) for name in TYPES for order in "<>"}
    files["half.npy"] = frames(1, ">f2")[0]
    files["bool.npy"] = frames(1)[0] > 0
    files["fortran.npy"] = np.asfortranarray(frames(1, ">i2")[0])
    files["grid.npy"] = np.asfortranarray(frames(6).reshape(2, 3, *SHAPE))
    for name, array in files.items():
        np.save(name, array)
    assert_read(integrate, files)


def test_tiff_files(integrate):
    ways = [
        {},
        {"byteorder": ">", "rowsperstrip": 4},
        {"tile": (16, 16), "bigtiff": True},
        {"compression": "zlib", "byteorder": ">", "rowsperstrip": 5},
    ]
    files = {}
    for name in TYPES:
        for number, way in enumerate(ways):
            files[f"{name}-{number}.tif"] = stack = frames(1 + number % 2, name)
            tifffile.imwrite(f"{name}-{number}.tif", stack, photometric="minisblack", **way)
    files["bits.tif"] = frames(1)[0] > 0
    tifffile.imwrite("bits.tif", files["bits.tif"])
    files["imagej.tif"] = frames(5, "u2")
    tifffile.imwrite("imagej.tif", files["imagej.tif"], imagej=True, truncate=True, byteorder=">")
    files["preview.tif"] = frames(1)[0]
    with tifffile.TiffWriter("preview.tif") as writer:
        writer.write(files["preview.tif"])
        writer.write(np.zeros((4, 4), "u1"), subfiletype=1)
    assert_read(integrate, files)


def test_edf_and_cbf_files(integrate):
    files = {}
    for name in TYPES:
        files[f"{name}.edf"] = stack = frames(2, name)
        image = EdfImage(data=stack[0], header={"Title": "a {brace} = b"})
        image.append_frame(data=stack[1])
        image.write(f"{name}.edf")
    for name in ["i1", "u1", "i2", "u2", "i4", "i8"]:
        files[f"{name}.cbf"] = frames(1, name)[0]
        CbfImage(data=files[f"{name}.cbf"]).write(f"{name}.cbf")
    files["old.edf"] = frames(1, ">u2")
    packed = gzip.compress(files["old.edf"].tobytes())
    header = "\r\n{\r\nbyteorder=HighByteFirst;\r\nDataType = UnsignedShort ;\r\nDim_1=37;Dim_2=21;"
    header += f"\r\nCompression = GzipCompression ;\r\nSize = {len(packed)} ;\r\n}}\r\n"
    Path("old.edf").write_bytes(header.encode() + packed)
    assert_read(integrate, files)


def test_files_that_are_packed_whole(integrate):
    stack = frames(2)
    np.save("a.npy", stack)
    tifffile.imwrite("b.tif", stack, photometric="minisblack", compression="zlib")
    EdfImage(data=stack[0]).write("c.edf")
    CbfImage(data=stack[1]).write("d.cbf")
    files = {}
    for name, held in {
        "a.npy": stack,
        "b.tif": stack,
        "c.edf": stack[0],
        "d.cbf": stack[1],
    }.items():
        plain = Path(name).read_bytes()
        for ending, pack in {".gz": gzip.compress, ".bz2": bz2.compress}.items():
            Path(name + ending).write_bytes(pack(plain[:999]) + pack(plain[999:]))
            files[name + ending] = held
    assert_read(integrate, files)
    integrate("c.edf.gz", "d.cbf.bz2", "--npt", 5, "-o", "texts")
    assert sorted(os.listdir("texts")) == ["c.dat", "d.dat"]
    damaged = bytearray(Path("c.edf.gz").read_bytes())
    damaged[-6] ^= 1
    Path("c.edf.gz").write_bytes(damaged)
    assert "compressed data is damaged" in integrate("c.edf.gz", status=2).stderr


def counted(integrate, *words, status=0):
    """For each frame, its mean and the number of pixels left out of it."""
    whole = ["--npt", 1, "--split", "no", "--no-solid-angle", "-o", "out.h5", "--force"]
    integrate(*words, *whole, status=status)
    found = results()
    return list(zip(found["intensity"][:, 0], np.prod(SHAPE) - found["count"][:, 0], strict=True))


def test_an_edf_headers_dummy_is_left_out(integrate):
    frame = np.full(SHAPE, 10, "f4")
    frame[3], frame[4] = 0, 500.5
    image = EdfImage(data=frame, header={"Dummy": "500", "DDummy": "1"})
    image.append_frame(data=frame, header={"Dummy": "0"})
    image.write("a.edf")
    assert counted(integrate, "a.edf") == [(9.5, 37), (pytest.approx(frame.mean()), 0)]
    assert [lost for _, lost in counted(integrate, "a.edf", "--keep-marked")] == [0, 0]


def test_a_nexus_pixel_mask_is_left_out(integrate):
    stack = np.full((2, *SHAPE), 10, "u2")
    stack[:, 5, 5:8] = 999
    mask = np.where(stack[0] == 999, 16, 2**31).astype("u4")  # Bit 31 only describes a pixel.
    with h5py.File("eiger.h5", "w") as file:
        file["entry/data/data_000001"] = stack
        file["entry/instrument/detector/detectorSpecific/pixel_mask"] = mask
    with h5py.File("two.nxs", "w") as file:
        for name, its_mask in {"saxs": mask[::-1], "waxs": mask}.items():
            file[f"entry/instrument/{name}/data"] = stack
            file[f"entry/instrument/{name}/pixel_mask"] = its_mask
        file["entry/data/data"] = file["entry/instrument/waxs/data"]
    with h5py.File("layers.nxs", "w") as file:
        file["entry/instrument/detector/data"] = stack
        file["entry/instrument/detector/pixel_mask"] = mask[None]
        file["entry/instrument/detector/pixel_mask_2"] = (
            np.arange(stack.size).reshape(stack.shape) < 4
        )
    found = counted(integrate, "eiger.h5", "two.nxs", "layers.nxs")
    assert found == [(10, 3)] * 4 + [(10, 7), (10, 3)]

    with h5py.File("eiger.h5", "r+") as file:
        file["entry/instrument/other/pixel_mask"] = mask
    assert "several detectors" in integrate("eiger.h5", "-o", "no.h5", status=2).stderr
    assert counted(integrate, "eiger.h5", "--keep-marked")[0][1] == 0


def test_hdf5_files(integrate):
    files = {}
    with h5py.File("many.h5", "w", userblock_size=1024) as file:
        for name in [*TYPES, ">i4", ">f8", "f2"]:
            files[f"many.h5::/{name}"] = file[name] = frames(2, name)
        files["many.h5::bool"] = file["bool"] = frames(1)[0] > 0
    with h5py.File("grid.h5", "w") as file:
        files["grid.h5"] = grid = frames(12).reshape(3, 4, *SHAPE)
        file.create_dataset("deep/down", data=grid, chunks=(2, 3, 8, 8), compression="gzip")
        file["monitor"] = np.arange(12)
    with h5py.File("nexus.nxs", "w") as file:
        files["nexus.nxs"] = file["scan1/plot/counts"] = frames(3)
        file["scan1/plot/other"] = frames(4)
        file.attrs["default"] = "scan1"
        file["scan1"].attrs["default"] = np.bytes_("plot")
        file["scan1/plot"].attrs["signal"] = "counts"
    assert_read(integrate, files)
    assert "choose among /" in integrate("many.h5", status=2).stderr
    assert "no frames at 'typo'" in integrate("grid.h5::typo", status=2).stderr


def write_eiger_run(stacks):
    Path("run").mkdir()
    with h5py.File("run/master.h5", "w") as master:
        master["entry/instrument/detector/detectorSpecific/pixel_mask"] = np.zeros(SHAPE, "u4")
        for number, stack in enumerate(stacks, 1):
            name = f"data_{number:06}"
            master[f"entry/data/{name}"] = h5py.ExternalLink(f"{name}.h5", "entry/data/data")
            with h5py.File(f"run/{name}.h5", "w") as file:
                file.create_dataset(
                    "entry/data/data", data=stack, chunks=(1, *SHAPE), **BITSHUFFLE_LZ4
                )


def test_an_eiger_run_with_bitshuffle_and_a_lost_file(integrate):
    stacks = [frames(count, "u4") for count in (3, 4, 2)]
    write_eiger_run(stacks)
    os.remove("run/data_000002.h5")
    mask = "run/master.h5::/entry/instrument/detector/detectorSpecific/pixel_mask"
    result = integrate("run/master.h5", *PIXEL_BY_PIXEL, "--mask", mask, "-o", "out.h5", status=2)
    assert "data_000002" in result.stderr
    assert_pixels([*stacks[0], *stacks[2]], bad=[3])
    result = integrate("run/master.h5", "-o", "none.h5", status=2, HDF5_PLUGIN_PATH="nowhere")
    assert "install the package bitshuffle" in result.stderr
    assert not Path("none.h5").exists()


def test_frames_that_hdf5_would_fill_with_zeros_are_errors(integrate):
    stack = frames(2)
    with h5py.File("stopped.h5", "w") as file:
        file.create_dataset("data", (3, *SHAPE), "i4", chunks=(1, *SHAPE))[:2] = stack
    layout = h5py.VirtualLayout((3, *SHAPE), "i4")
    layout[0] = h5py.VirtualSource("gone.h5", "data", SHAPE)
    layout[1:] = h5py.VirtualSource("stopped.h5", "data", (3, *SHAPE))[:2]
    with h5py.File("virtual.h5", "w") as file:
        file.create_virtual_dataset("data", layout)
    result = integrate("stopped.h5", "virtual.h5", *PIXEL_BY_PIXEL, "-o", "out.h5", status=2)
    assert "never written (frame 2)" in result.stderr
    assert "'gone.h5', which is missing" in result.stderr
    assert_pixels([*stack, *stack], bad=[2, 3])


def test_unwritten_frames_are_found_in_any_layout(integrate):
    frame = frames(1)[0]
    frame[:8] = 0
    with h5py.File("tiles.h5", "w") as file:
        file.create_dataset("data", (2, *SHAPE), "i4", chunks=(1, 8, 8))[0, 8:] = frame[8:]
    with h5py.File("plain.h5", "w") as file:
        file.create_dataset("data", (1, *SHAPE), "i4")
    result = integrate("tiles.h5", "plain.h5", *PIXEL_BY_PIXEL, "-o", "out.h5", status=2)
    assert result.stderr.count("never written") == 2
    assert_pixels([frame], bad=[1, 2])


def test_a_virtual_frame_is_only_as_good_as_its_source(integrate):
    stack = frames(4)
    Path("run").mkdir()
    for name in ("good", "cut", "renamed", "short"):
        with h5py.File(f"run/{name}.h5", "w") as file:
            file["other" if name == "renamed" else "data"] = stack[: 1 if name == "short" else 2]
    with h5py.File("run/stopped.h5", "w") as file:
        file.create_dataset("data", (2, *SHAPE), "i4", chunks=(1, *SHAPE))[0] = stack[2]
    cut("run/cut.h5", 0.7)
    layout = h5py.VirtualLayout((13, *SHAPE), "i4")
    # The sources take turns, as the writers of a fast detector do.
    for turn, name in enumerate(["good", "cut", "renamed", "stopped", "gone"]):
        layout[turn:10:5] = h5py.VirtualSource(f"{name}.h5", "data", (2, *SHAPE))
    layout[10] = h5py.VirtualSource(".", "link", SHAPE)
    layout[11:] = h5py.VirtualSource("short.h5", "data", (9, *SHAPE))[:2]
    with h5py.File("run/virtual.h5", "w") as file:
        file["link"] = h5py.ExternalLink("gone.h5", "data")
        file.create_virtual_dataset("data", layout)
    Path("alias.h5").symlink_to("run/virtual.h5")
    result = integrate("alias.h5", *PIXEL_BY_PIXEL, "-o", "out.h5", status=2)
    assert "'cut.h5', which cannot be opened: truncated" in result.stderr
    assert "'stopped.h5', where it was never written (frame 8)" in result.stderr
    assert_pixels(stack[[0, 2, 1, 0]], bad=[1, 2, 4, 6, 7, 8, 9, 10, 12])


def test_a_mask_is_not_taken_for_frames_that_are_lost(integrate):
    with h5py.File("master.h5", "w") as file:
        file["entry/data/data"] = h5py.ExternalLink("gone.h5", "data")
        file["entry/instrument/detector/pixel_mask"] = np.zeros(SHAPE, "u4")
    for name in ("master.h5", "master.h5::/entry/data/data"):
        assert "/entry/data/data cannot be opened" in integrate(name, status=2).stderr


def test_a_crash_in_libhdf5_loses_only_its_frame(machine, integrate):
    stack = frames(6)
    with h5py.File("stack.h5", "w") as file:
        data = file.create_dataset("data", data=stack, chunks=(1, *SHAPE), **BITSHUFFLE_LZ4)
        start = data.id.get_chunk_info(2).byte_offset
    with open("stack.h5", "r+b") as file:
        file.seek(start + 8)
        file.write(b"\0\0\0\x20\x7f\xff\xff\xff")  # The plugin trusts this first block's length.
    result = integrate("stack.h5", *PIXEL_BY_PIXEL, "-o", "out.h5", status=2)
    assert "stack.h5: damaged: libhdf5 crashed while reading it (frame 2)" in result.stderr
    assert_pixels(stack[[0, 1, 3, 4, 5]], bad=[2])


def test_bad_frames_name_file_and_cause_and_lose_no_others(integrate):
    stack = frames(4)
    np.save("odd.npy", stack[0].T)
    np.save("cut.npy", stack)
    image = EdfImage(data=stack[0])
    image.write("huge.edf")
    image.append_frame(data=stack[1])
    image.write("cut.edf")
    for name in ("cut.cbf", "flipped.cbf"):
        CbfImage(data=stack[0]).write(name)
    with tifffile.TiffWriter("cut.tif") as writer:
        for frame in stack[:2]:
            writer.write(frame, contiguous=False)
    tifffile.imwrite("colour.tif", np.zeros((*SHAPE, 3), "u1"))
    with h5py.File("cut.h5", "w") as file:
        file["data"] = stack
    for name in ("cut.npy", "cut.edf", "cut.cbf", "cut.tif", "cut.h5"):
        cut(name, 0.7)
    Path("huge.edf").write_bytes(Path("huge.edf").read_bytes().replace(b"= 37", b"= 4000000000"))
    damaged = bytearray(Path("flipped.cbf").read_bytes())
    damaged[-200] ^= 1
    Path("flipped.cbf").write_bytes(damaged)
    Path("empty.tif").touch()
    Path("\x1b[2J.txt").write_text("hello")
    causes = {
        "odd.npy": "37 x 21 pixels, but 21 x 37",
        **dict.fromkeys(["cut.npy", "cut.edf", "cut.tif", "cut.cbf", "cut.h5"], "truncated"),
        "huge.edf": "too large",
        "flipped.cbf": "checksum",
        "colour.tif": "colour image",
        "empty.tif": "empty",
        "absent.tif": "No such file",
        "\x1b[2J.txt": "not a TIFF",
    }
    result = integrate(*causes, *PIXEL_BY_PIXEL, "-o", "out.h5", status=2)
    *lines, summary = result.stderr.splitlines()
    for line, (name, cause) in zip(lines, causes.items(), strict=True):
        assert name.replace("\x1b", "\\x1b") + ": " in line
        assert cause in line
    assert "12 of 16 frames could not be read" in summary
    assert_pixels(stack[[0, 1, 0, 0]], bad=[0, 3, 5, *range(7, 16)])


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


@pytest.mark.parametrize("fault", ["crash launch 31", "kill write 20", "error read 9"])
def test_a_series_survives_a_failover(machine, integrate, fault):
    stack = frames(40)
    np.save("stack.npy", stack)
    machine.add_driver("gpu", fault)
    result = integrate("stack.npy", *PIXEL_BY_PIXEL, "-o", "out.h5", "--device", "gpu")
    assert "nothing lost" in result.stderr
    assert_pixels(stack)


def test_a_lost_device_keeps_the_frames_before_it(machine, integrate):
    stack = frames(40)
    np.save("stack.npy", stack)
    machine.add_driver("gpu", "crash launch 11 match=sum_bins")
    words = ["stack.npy", *PIXEL_BY_PIXEL, "-o", "out.h5", "--device", "gpu"]
    assert "stopped after 10 of 40" in integrate(*words, status=1, SUREFOOT_FALLBACK=0).stderr
    assert_pixels(stack[:10])


def test_progress_shows_on_a_terminal_and_ctrl_c_keeps_the_results(machine, integrate):
    stack = frames(300)
    np.save("stack.npy", stack)
    machine.add_driver("gpu", *(f"slow launch {2 * n} seconds=0.2" for n in range(1, 300)))
    # A shell's background jobs ignore SIGINT, and the program would respect that.
    words = ["env", "--default-signal=INT", PROGRAM, "stack.npy", "--poni", "a.poni"]
    words += [*PIXEL_BY_PIXEL, "-o", "out.h5"]
    screen, terminal = pty.openpty()
    environment = machine.environment(TERM="xterm", SUREFOOT_DEVICE="gpu")
    with subprocess.Popen(
        [str(word) for word in words], stderr=terminal, env=environment
    ) as process:
        os.close(terminal)
        shown = b""
        while b"of 300 frames" not in shown:
            shown += os.read(screen, 999)
        process.send_signal(signal.SIGINT)
    os.close(screen)
    assert process.returncode == 130
    kept = len(results()["error"])
    assert 0 < kept < 300
    assert_pixels(stack[:kept])


def test_a_full_disk_is_reported_and_keeps_the_frames_before_it(machine, integrate):
    stack = frames(100)
    np.save("stack.npy", stack)
    script = 'trap "" XFSZ; exec "$@"'
    words = [PROGRAM, "stack.npy", "--poni", "a.poni", *PIXEL_BY_PIXEL, "-o", "out.h5"]
    machine.add_driver("gpu", f"await launch file={machine.root}/go")
    command = [str(word) for word in ("sh", "-c", script, "sh", *words, "--device", "gpu")]
    with subprocess.Popen(command, stderr=subprocess.PIPE, env=machine.env, text=True) as process:
        while not list(Path().glob(".out.h5*")) and process.poll() is None:
            time.sleep(0.01)
        # Only now, since the workers' shared memory counts as files too.
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (2 << 20, 2 << 20))
        Path("go").touch()
        message = process.communicate()[1]
    assert process.returncode == 1
    kept = len(results()["error"])
    assert kept >= 6
    assert message.splitlines() == [
        f"surefoot integrate: stopped after {kept} of 100 frames; the results of {kept} are written",
        "surefoot integrate: out.h5: cannot write: File too large (ulimit -f allows 2097152 bytes)",
    ]
    assert_pixels(stack[:kept])
    assert [name for name in os.listdir() if "out.h5" in name] == ["out.h5"]


def test_the_number_of_threads_changes_no_bit(integrate):
    np.save("frame.npy", frames(1, shape=(700, 300))[0])
    texts = [integrate("frame.npy", SUREFOOT_THREADS=threads).stdout for threads in (1, 5)]
    assert texts[0] == texts[1]
    assert np.loadtxt(io.StringIO(texts[0])).shape == (1000, 3 + texts[0].count(" corr"))


@needs_mpi
def test_ranks_write_what_one_rank_writes(integrate):
    np.save("stack.npy", frames(9))
    Path("bad.edf").write_text("{")
    words = ["stack.npy", "bad.edf", "stack.npy", "--npt", 200, "--npt-azim", 20]
    alone = integrate(*words, "-o", "1.h5", "--plot", "1.png", status=2)
    shared = integrate(*words, "-o", "3.h5", "--plot", "3.png", status=2, ranks=3)
    assert Path("1.h5").read_bytes() == Path("3.h5").read_bytes()
    assert Path("1.png").read_bytes() == Path("3.png").read_bytes()
    assert shared.stderr.count(alone.stderr) == 1

    np.save("frame.npy", frames(1)[0])
    assert integrate("frame.npy", ranks=2).stdout == integrate("frame.npy").stdout
    refusal = integrate("frame.npy", "--mask", "bad.edf", status=2, ranks=2)
    assert refusal.stderr.count("bad.edf: truncated") == 1


@needs_mpi
def test_ranks_share_the_frames_and_survive_a_crash(machine, integrate):
    stack = frames(20)
    np.save("stack.npy", stack)
    # A rank that did more than its ten frames would fail over again.
    crash = f"crash launch 4 match=sum_bins once={machine.root}/struck"
    machine.add_driver("gpu", crash, "error launch 11 match=sum_bins")
    words = ["stack.npy", *PIXEL_BY_PIXEL, "-o", "out.h5", "--device", "gpu"]
    result = integrate(*words, ranks=2)
    assert result.stderr.count("nothing lost") == 1
    assert_pixels(stack)
