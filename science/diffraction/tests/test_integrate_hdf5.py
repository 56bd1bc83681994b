"""surefoot integrate on HDF5 files, whole and damaged."""

import os
import subprocess
from pathlib import Path

import h5py
import numpy as np
from integration import (
    BITSHUFFLE_LZ4,
    PIXEL_BY_PIXEL,
    SHAPE,
    TYPES,
    assert_pixels,
    assert_read,
    cut,
    frames,
)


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


def test_bitshuffle_needs_no_plugin(integrate):
    files = {}
    with h5py.File("a.h5", "w") as file:
        # Blocks of the usual size and of others, plain and with LZ4.
        for number, settings in enumerate([(0, 2), (0, 0), (8, 2), (264, 2), (264, 0)]):
            for name in ("u1", "i2", "u4", "f8"):
                files[f"a.h5::{name}{number}"] = stack = frames(3, name)
                options = {"compression": 32008, "compression_opts": settings}
                file.create_dataset(f"{name}{number}", data=stack, chunks=stack.shape, **options)
        file.create_dataset("other", (1, *SHAPE), "u1", compression=305, allow_unknown_filter=True)
    files[Path(__file__).parent / "data/bitshuffle_zstd.h5"] = np.arange(np.prod(SHAPE)) ** 2
    integrate(*files, *PIXEL_BY_PIXEL, "-o", "out.h5", HDF5_PLUGIN_PATH="nowhere")
    assert_pixels([frame for held in files.values() for frame in np.reshape(held, (-1, *SHAPE))])
    assert "plugin for HDF5's filter 305" in integrate("a.h5::other", status=2).stderr


def test_a_bitshuffled_chunk_is_not_trusted(integrate):
    stack = frames(1)
    with h5py.File("a.h5", "w") as file:
        data = file.create_dataset("data", (7, *SHAPE), "i4", chunks=(1, *SHAPE), **BITSHUFFLE_LZ4)
        data[0] = stack[0]
        chunk = data.id.read_direct_chunk((0, 0, 0))[1]
        spoilt = [chunk[:at] + b"\x7f" + chunk[at + 1 :] for at in (0, 6, 11, 12)]
        for index, bad in enumerate([*spoilt, chunk[:10], chunk[:-1]], 1):
            data.id.write_direct_chunk((index, 0, 0), bad)
    result = integrate("a.h5", *PIXEL_BY_PIXEL, "-o", "out.h5", status=2)
    assert result.stderr.count("a bitshuffled chunk is damaged") == 6
    assert_pixels(stack, bad=range(1, 7))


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


CRASHING_PLUGIN = """
#include <stdlib.h>
static size_t filter() { abort(); }
static struct { int version, id, encodes, decodes; void *name, *can, *set, *filter; } info =
    {1, 305, 1, 1, "crashes", 0, 0, filter};
int H5PLget_plugin_type() { return 0; }
void* H5PLget_plugin_info() { return &info; }
"""


def test_a_crash_in_libhdf5_loses_only_its_frame(machine, integrate):
    Path("plugin.c").write_text(CRASHING_PLUGIN)
    subprocess.run(["cc", "-shared", "-fPIC", "plugin.c", "-o", "lib/libcrash.so"], check=True)
    stack = frames(6)
    with h5py.File("stack.h5", "w") as file:
        options = {"chunks": (1, *SHAPE), "compression": 305, "allow_unknown_filter": True}
        data = file.create_dataset("data", stack.shape, "i4", **options)
        for index, frame in enumerate(stack):  # All but one skip the filter.
            data.id.write_direct_chunk((index, 0, 0), frame.tobytes(), filter_mask=index != 2)
    words = ["stack.h5", *PIXEL_BY_PIXEL, "-o", "out.h5"]
    result = integrate(*words, status=2, HDF5_PLUGIN_PATH=machine.root / "lib")
    assert "stack.h5: damaged: libhdf5 crashed while reading it (frame 2)" in result.stderr
    assert_pixels(stack[[0, 1, 3, 4, 5]], bad=[2])
