"""surefoot integrate under MPI."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from integration import PIXEL_BY_PIXEL, assert_pixels, frames

pytestmark = pytest.mark.skipif(not shutil.which("mpirun"), reason="Open MPI is not installed")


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
