"""A driver's devices share a platform, and a context may have several of them."""

import json
import sys

import pytest
from test_clients import CLIENTS, output_of

CLIENT = (sys.executable, CLIENTS / "several_devices.py")
LISTING = (
    "import json, pyopencl as cl\n"
    "print(json.dumps([[d.name for d in p.get_devices()] for p in cl.get_platforms()]))"
)


def test_platforms_follow_drivers_and_the_best_device_comes_first(machine):
    machine.add_driver("small", "devices 2", "units 2")
    machine.add_driver("large", "devices 2", "units 64")
    platforms = json.loads(output_of(machine.run(sys.executable, "-c", LISTING)))
    assert platforms == [["large 0", "large 1"], ["small 0", "small 1"]]


@pytest.mark.parametrize("kind", ["gpu", "integrated"])
def test_random_commands_agree_with_a_model(machine, kind):
    machine.add_driver("card", "devices 3", f"type {kind}")
    assert output_of(machine.run(*CLIENT, "random_commands", 1, 600)) == "3 devices\n"


@pytest.mark.parametrize("job", [("random_commands", 2, 300), ("builds_that_differ",)])
def test_devices_of_one_kind_on_a_real_driver(machine, job):
    machine.add_pocl()
    result = machine.run(*CLIENT, *job, flags=["--device", "pocl"], POCL_DEVICES="pthread pthread")
    assert output_of(result) == "2 devices\n"


@pytest.mark.parametrize("fault", ["crash launch 9", "kill read 7", "crash write 12 after"])
@pytest.mark.parametrize("once", [True, False])
def test_a_fault_of_one_device_is_recovered_from(machine, fault, once):
    option = f"once={machine.root}/struck" if once else ""
    machine.add_driver("card", "devices 2", f"{fault} device=1 {option}")
    result = machine.run(*CLIENT, "random_commands", 3, 200)
    assert result.stdout == "2 devices\n", result.stderr
    assert "card 1 failed while" in result.stderr
    assert "card 0 failed" not in result.stderr


def test_a_lost_context_names_the_device_at_fault(machine):
    machine.add_driver("card", "devices 2", "crash launch 3 device=1")
    result = machine.run(*CLIENT, "shared_input", flags=["--no-fallback"])
    assert result.returncode != 0
    assert "card 1 failed while launching blend" in result.stderr


def test_a_move_may_be_larger_than_its_room_on_the_host(machine):
    machine.add_driver("card", "devices 2")
    assert output_of(machine.run(*CLIENT, "large_move")) == "2 devices\n"


@pytest.mark.parametrize(
    ("job", "limit"),
    [("shared_input", "crash write 4"), ("last_device_alone", "crash allocate device=0")],
)
def test_no_more_is_moved_than_is_needed(machine, job, limit):
    machine.add_driver("card", "devices 2", limit)
    result = machine.run(*CLIENT, job, flags=["--no-fallback"], SUREFOOT_VERIFY=0)
    assert output_of(result) == "2 devices\n"


def test_a_device_without_room_refuses_and_the_context_stays_whole(machine):
    machine.add_driver("card", "devices 2", "refuses-buffer 4000000")
    result = machine.run(*CLIENT, "too_large")
    assert result.stdout == "2 devices\n", result.stderr
    assert "failed while" not in result.stderr
