"""surefoot integrate on the frames that other programs write."""

import bz2
import gzip
import os
from pathlib import Path

import h5py
import numpy as np
import tifffile
from fabio.cbfimage import CbfImage
from fabio.edfimage import EdfImage
from integration import PIXEL_BY_PIXEL, SHAPE, TYPES, assert_pixels, assert_read, cut, frames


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
