"""Images on drivers. tests/unit/icd has the cases, and runs them on the engine."""

import re
import statistics
import sys

import pytest
from test_clients import CLIENTS, output_of
from test_failover import ENGINE, RESTARTED


def pipeline(machine, *arguments):
    command = (sys.executable, "-W", "ignore", CLIENTS / "image_pipeline.py", *arguments)
    return machine.run(*command, PYOPENCL_NO_CACHE=1)


@pytest.mark.parametrize("driver", ["gpu", "integrated", "pocl"])
def test_the_icds_cases_hold_on_a_driver(machine, driver):
    machine.add_pocl() if driver == "pocl" else machine.add_driver("card", f"type {driver}")
    (device,) = machine.driver_devices()
    # PoCL 3.1 itself crashes on a sampler's typedef and on an image over a buffer, and writes no
    # half of one channel.
    excluded = "*Typedefs:*OneOverABuffer*:*AFillStores*" if driver == "pocl" else ""
    command = (machine.build / "tests/icd_test", f"--gtest_filter=Images*-{excluded}")
    result = machine.run(*command, flags=["--device", device], SUREFOOT_TEST_ANY_DEVICE=1)
    assert "[       OK ] Images.HostPointersWithGapsFollowKernels" in output_of(result)


def test_a_device_shows_its_drivers_formats_and_limits(machine):
    machine.add_pocl()
    listing = """
import pyopencl as cl
(device,) = cl.get_platforms()[0].get_devices()
context = cl.Context([device])
print(device.image2d_max_width, device.image3d_max_depth, device.image_max_buffer_size)
for flags in (cl.mem_flags.READ_ONLY, cl.mem_flags.WRITE_ONLY):
    for kind in (cl.mem_object_type.IMAGE2D, cl.mem_object_type.IMAGE3D):
        print(cl.get_supported_image_formats(context, flags, kind))
"""
    alone = output_of(machine.execute(sys.executable, "-c", listing))
    assert "RGBA, FLOAT" in alone
    command = (sys.executable, "-c", listing)
    assert output_of(machine.run(*command, flags=["--device", "portable"])) == alone


@pytest.mark.parametrize("channels", ["UNORM_INT8", "HALF_FLOAT", "FLOAT"])
@pytest.mark.parametrize("destination", [RESTARTED, ENGINE])
def test_a_pipeline_survives_its_driver(machine, channels, destination):
    option = f"once={machine.root}/struck" if destination == RESTARTED else ""
    machine.add_driver("gpu", f"crash launch 7 after {option}")
    result = pipeline(machine, channels)
    assert result.stdout == "right\n", result.stderr
    assert f"with nothing lost, on {destination}" in result.stderr.splitlines()[-1]


@pytest.mark.parametrize("rows_left_out", [0, 5])
@pytest.mark.parametrize("launch", [100, 101, 102])
def test_checkpoints_skip_only_what_kernels_are_about_to_overwrite(machine, rows_left_out, launch):
    machine.add_driver("gpu", f"crash launch {launch} after")
    command = (sys.executable, "-W", "ignore", CLIENTS / "frame_stream.py", rows_left_out)
    result = machine.run(
        *command, SUREFOOT_LOG="debug", SUREFOOT_VERIFY=0, SUREFOOT_CHECKPOINT_BUDGET=1e-4
    )
    assert result.stdout == "right\n", result.stderr
    assert "The work goes on, with nothing lost" in result.stderr
    on_driver = result.stderr[: result.stderr.index("has stopped")]
    checkpoints = re.findall(r"full checkpoint: (\d+) bytes .* ms, (\d+) copied", on_driver)
    saved = statistics.mode(int(downloaded) + int(copied) for downloaded, copied in checkpoints)
    assert saved == (1536 * 1536 * 16 + 5 * 1536 * 4 if rows_left_out else 0)


def test_images_that_the_engine_cannot_hold_pin_the_context(machine):
    machine.add_driver("gpu", "image-width 200000", "crash launch 1")
    result = pipeline(machine, "FLOAT", 200000)
    assert result.returncode != 0
    assert "it cannot move elsewhere, as Surefoot CPU" in result.stderr
    assert "cannot hold its images, of up to 200000 x 2 x 1 pixels" in result.stderr


def test_1d_arrays_stay_on_a_driver_that_copies_only_their_first_layer(machine):
    machine.add_driver("card", "copies-one-layer")
    command = (machine.build / "tests/icd_test", "--gtest_filter=*RandomTransfers*/1DArray")
    result = machine.run(*command, flags=["--device", "gpu"], SUREFOOT_TEST_ANY_DEVICE=1)
    assert "[  PASSED  ] 1 test." in result.stdout
    assert result.stderr == ""
