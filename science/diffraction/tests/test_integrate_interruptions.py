"""A series meets a driver's fault, Ctrl-C or a full disk."""

import os
import pty
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from integration import PIXEL_BY_PIXEL, PROGRAM, assert_pixels, frames, results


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
