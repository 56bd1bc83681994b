"""What holds for all of the Python modules, in processes of their own."""

import os
import pty
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import science_package

science_package.load("_science")
ROOT = Path(__file__).parents[3]

PRELUDE = """
import os, signal, sys, threading, time
import numpy as np
import surefoot
from surefoot import diffraction, photon, scattering, tensor

geometry = diffraction.Geometry(distance=0.6, poni1=0, poni2=0, pixel_size=1e-4, wavelength=1e-10)
mean = diffraction.Integrator(geometry, 1, solid_angle=False)
slab = photon.Scene([photon.Layer(1, photon.Material(mu_a=1))])

def work(level):
    assert abs(mean(np.full((8, 8), level, "i4")).intensity[0] - level) < 1e-4
    assert abs(photon.run(slab, 10**4).transmittance - np.exp(-1)) < 0.02
    assert (tensor.ones(5) * level).sum().item() == 5 * level
    assert abs(scattering.evaluate("sphere", [0.01], scale=level)[0] / level - 1244.93) < 0.01
"""

SPHERES = """
import numpy as np
y, x = np.indices((120, 120)) + 0.5
angle = np.arctan(np.hypot(x, y) * 1e-4 / 0.6)
qr = 4 * np.pi * np.sin(angle / 2) * 60
np.save("spheres.npy", 1e4 * (3 * (np.sin(qr) - qr * np.cos(qr)) / qr**3) ** 2 * np.cos(angle) ** 3)
with open("saxs.poni", "w") as poni:
    poni.write("PixelSize1: 1e-4\\nPixelSize2: 1e-4\\nDistance: 0.6\\nWavelength: 1e-10\\n")
    poni.writelines(f"{key}: 0\\n" for key in "Poni1 Poni2 Rot1 Rot2 Rot3".split())
"""


def blocks(page):
    text = (ROOT / page).read_text()
    return "\n".join(re.findall(r"^```python\n(.*?)^```$", text, re.MULTILINE | re.DOTALL))


def test_the_tutorial(machine, run_script):
    run_script(blocks("docs/tutorial.md"))
    assert (machine.root / "radius.png").read_bytes().startswith(b"\x89PNG")


def test_the_guide(run_script):
    assert run_script(blocks("docs/science-python.md")).stderr == ""


FRAME_TO_FIT = """
from surefoot import diffraction, photon, scattering

pattern = diffraction.Integrator("saxs.poni", npt=40)(np.load("spheres.npy"))
result = scattering.fit("sphere", pattern, free=["scale", "radius"], radius=55)
print(result.values["radius"])
"""


def test_from_a_frame_to_a_fit(machine, run_script):
    shutil.copy(ROOT / "examples/photon/vessel.toml", machine.root)
    more = 'print(photon.run("vessel.toml", photons=10**4).absorbed)'
    radius, absorbed = map(float, run_script(SPHERES + FRAME_TO_FIT + more).stdout.split())
    assert radius == pytest.approx(60, rel=0.005)
    assert 0.5 < absorbed < 0.8


def test_a_fit_carries_on_through_a_drivers_crash(machine, run_script):
    expected = float(run_script(SPHERES + FRAME_TO_FIT).stdout)
    machine.add_driver("gpu", "crash launch 7")
    result = run_script(SPHERES + FRAME_TO_FIT, SUREFOOT_DEVICE="gpu")
    assert "The work goes on" in result.stderr
    assert float(result.stdout) == pytest.approx(expected, rel=1e-6)


def test_a_lost_device_raises_and_the_next_call_starts_afresh(machine, run_script):
    machine.add_driver("gpu", f"crash launch 1 match=sum_bins once={machine.root}/struck")
    script = """
try:
    mean(np.ones((8, 8), "i4"))
except surefoot.DeviceError as error:
    print(error)
print(mean(np.full((8, 8), 3, "i4")).intensity.round(3))
"""
    output = run_script(PRELUDE + script, SUREFOOT_DEVICE="gpu", SUREFOOT_FALLBACK=0).stdout
    assert re.fullmatch(r"(?s).*SIGSEGV.*\n\[3\.\]\n", output)


def test_forked_children_work_and_leave_their_parent_whole(run_script):
    script = """
import h5py, multiprocessing
with h5py.File("stack.h5", "w") as file:
    file["data"] = np.arange(200, dtype="i4")[:, None, None] * np.ones((8, 8), "i4")
stack, kept = diffraction.Frames("stack.h5"), tensor.arange(3)
series = mean.series("stack.h5")
next(series)

def job(level):
    work(level)
    assert [frame.pixels[0, 0] for frame in stack] == list(range(200))
    return mean(stack[level])

job(1)
if os.fork() == 0:
    for inherited in (kept.numpy, lambda: next(series)):
        try:
            inherited()
            os._exit(1)
        except surefoot.Error as error:
            assert "fork" in str(error), error
    job(2)
    sys.exit()  # With all of Python's clean-up.
job(3)
assert os.wait()[1] == 0
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert [round(float(each.intensity[0])) for each in pool.map(job, [4, 5, 6])] == [4, 5, 6]
assert kept.tolist() == [0, 1, 2]
assert [each.index for each in series] == list(range(1, 200))
"""
    assert run_script(PRELUDE + script).stderr == ""


@pytest.mark.parametrize("ours_first", [False, True])
def test_it_works_beside_pyopencl_and_h5py(machine, run_script, ours_first):
    machine.add_pocl()
    others = """
import h5py, pyopencl as cl, pyopencl.array
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
"""
    both = """
with h5py.File("in.h5", "w") as file:
    file.create_dataset("data", data=np.full((2, 8, 8), 5, "i4"), compression=32008, compression_opts=(0, 2))
    file.flush()
    diffraction.save("out.h5", mean.series("in.h5"))
    file["more"] = 1
assert np.allclose(h5py.File("out.h5")["entry/data/intensity"], 5)
assert cl.array.to_device(queue, np.float32([1, 2])).get().tolist() == [1, 2]
work(2)
"""
    script = PRELUDE + "work(1)\n" + others if ours_first else others + PRELUDE
    assert run_script(script + both, SUREFOOT_DEVICE="cpu").stderr == ""


ENDLESS = {
    "photons": "simulation.trace(10**15)",
    "series": "all(mean.series(iter(lambda: [[1]], None)))",
    "tensor": "(tensor.ones((500, 500), 'f4') @ tensor.ones((500, 500), 'f4')).numpy()",
}


@pytest.mark.parametrize("name", ENDLESS)
def test_other_threads_run_during_long_calls_and_ctrl_c_ends_them(machine, run_script, name):
    if name == "tensor":
        machine.add_driver("gpu", "hang launch 1 match=matmul")
    script = f"""
simulation = photon.Simulation(slab, device="cpu")
simulation.trace(1)
def interrupt():
    for _ in range(100):
        time.sleep(0.02)
    os.kill(os.getpid(), signal.SIGINT)
threading.Thread(target=interrupt).start()
try:
    {ENDLESS[name]}
except KeyboardInterrupt:
    print("stopped", simulation.result().photons > 1)
"""
    assert run_script(PRELUDE + script).stdout == f"stopped {name == 'photons'}\n"


def test_python_may_end_while_a_thread_is_in_a_call(run_script):
    script = """
simulation = photon.Simulation(slab)
threading.Thread(target=simulation.trace, args=(10**15,), daemon=True).start()
threading.Thread(target=lambda: all(mean.series(iter(lambda: [[1]], None))), daemon=True).start()
time.sleep(1)
"""
    assert run_script(PRELUDE + script).stderr == ""


def test_progress_shows_on_a_terminal_and_not_in_a_short_log(machine, run_script):
    script = """
class Slow(list):
    def __iter__(self):
        for frame in list.__iter__(self):
            time.sleep(0.1)
            yield frame
all(mean.series(Slow([np.ones((8, 8), "i4")] * 9)))
"""
    assert run_script(PRELUDE + script).stderr == ""
    screen, terminal = pty.openpty()
    command = [sys.executable, "-c", PRELUDE + script]
    subprocess.run(command, stderr=terminal, env=machine.env, check=True)
    shown = os.read(screen, 9999).decode()
    os.close(terminal)
    os.close(screen)
    assert re.fullmatch(r"(\r\[[#.]+\] \d+% +\d of 9 frames[^\r]*)+\r +\r", shown)


def test_plot_says_that_it_needs_matplotlib(run_script):
    script = """
sys.modules["matplotlib"] = None
try:
    mean(np.ones((8, 8), "i4")).plot()
except ImportError as error:
    print(error)
"""
    assert "pip install matplotlib" in run_script(PRELUDE + script).stdout


def test_the_extension_needs_only_glibc_and_exports_only_its_entry():
    [module] = science_package.SITE.glob("surefoot/_science/_native.*.so")
    needed = re.findall(r"(\S+) =>", subprocess.check_output(["ldd", module], text=True))
    assert sorted(needed) == ["libc.so.6", "libm.so.6"]
    exported = subprocess.check_output(["nm", "-D", "--defined-only", "-j", module], text=True)
    assert exported.split() == ["PyInit__native"]
    version = sys.modules["surefoot"].__version__
    assert f'"surefoot=={version}"' in (ROOT / "science/pyproject.toml").read_text()
