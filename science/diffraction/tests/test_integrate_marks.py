"""surefoot integrate leaves out the pixels that a file marks, or says why it cannot."""

import h5py
import numpy as np
import pytest
from fabio.edfimage import EdfImage
from integration import SHAPE, counted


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


def write_masked(name):
    """Returns the open file, which has yet to get its mask, and that mask."""
    stack = np.full((1, *SHAPE), 10, "u2")
    stack[:, 5, 5:8] = 999
    file = h5py.File(name, "w")
    file["entry/data/data"] = stack
    return file, (stack[0] == 999).astype("u4")


MASK = "/entry/instrument/detector/detectorSpecific/pixel_mask"


@pytest.mark.parametrize("depth", range(2, 6))
def test_a_damaged_header_on_the_way_to_a_mask_is_an_error(integrate, depth):
    path = "/".join(MASK.split("/")[: depth + 1])
    file, mask = write_masked("a.h5")
    with file:
        file[MASK] = mask
        header = h5py.h5o.get_info(file[path].id).addr
    assert counted(integrate, "a.h5") == [(10, 3)]
    with open("a.h5", "r+b") as damaged:
        damaged.seek(header)
        damaged.write(b"\xff" * 4)
    message = integrate("a.h5", status=2).stderr
    assert f"damaged where a pixel mask may be: {path} cannot be opened" in message
    assert counted(integrate, "a.h5", "--keep-marked")[0][1] == 0


def test_a_mask_that_is_lost_or_does_not_fit_is_an_error(integrate):
    layout = h5py.VirtualLayout(SHAPE, "u4")
    layout[:] = h5py.VirtualSource("gone.h5", "mask", SHAPE)
    ways = {
        "cannot be opened": lambda file, _: file.update({MASK: h5py.ExternalLink("gone.h5", "m")}),
        "'gone.h5', which is missing": lambda file, _: file.create_virtual_dataset(MASK, layout),
        "does not have the frames' shape": lambda file, mask: file.update({MASK: mask.T}),
        "does not hold integers": lambda file, mask: file.update({MASK: mask.astype("c8")}),
    }
    for cause, add_mask in ways.items():
        file, mask = write_masked("a.h5")
        with file:
            add_mask(file, mask)
        message = integrate("a.h5", status=2).stderr
        assert MASK in message
        assert cause in message


def test_flags_and_other_instruments_lost_files_do_not_hide_a_mask(integrate):
    file, mask = write_masked("a.h5")
    with file:
        file[MASK] = mask
        file["entry/instrument/detector/pixel_mask_applied"] = 0
        file["entry/instrument/camera"] = file["entry/log"] = h5py.ExternalLink("gone.h5", "x")
    assert counted(integrate, "a.h5") == [(10, 3)]
