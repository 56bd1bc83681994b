"""Random sequences of OpenCL calls, with faults at random moments, against a plain model.

SUREFOOT_TEST_SEEDS=FIRST,COUNT runs others, or more. SUREFOOT_TEST_DRIVER names one more driver's
library to kill.
"""

import os
import re
from collections import Counter
from pathlib import Path

import pytest
from machine import SYSTEM_LIBRARIES

DRIVERS = {
    "pocl": SYSTEM_LIBRARIES / "libpocl.so.2",
    "rusticl": SYSTEM_LIBRARIES / "libRusticlOpenCL.so.1",
}
if "SUREFOOT_TEST_DRIVER" in os.environ:
    DRIVERS["other"] = Path(os.environ["SUREFOOT_TEST_DRIVER"])

ENDING = re.compile(
    r"seed \d+ (?:is right, and expects:\n(.*?)end|ended in error \S+)\n", re.DOTALL
)


def seeds(usual_count):
    first, count = os.environ.get("SUREFOOT_TEST_SEEDS", f"0,{usual_count}").split(",")
    return int(first), int(count)


def count_right(result, count):
    """How many sequences ended with the model's bytes. Each printed what the model did, once."""
    assert result.returncode == 0, result.stdout[-300:] + result.stderr[-2000:]
    parts = ENDING.split(result.stdout)
    printed, expected = parts[0:-1:2], parts[1::2]
    assert len(expected) == count
    for actual, wanted in zip(printed, expected, strict=True):
        assert wanted is None or actual == wanted
    return count - expected.count(None)


@pytest.mark.parametrize(("kind", "usual_count"), [("gpu", 50), ("integrated", 20)])
def test_planned_faults_of_every_kind_lose_nothing(machine, kind, usual_count):
    first, count = seeds(usual_count)
    machine.timeout += count
    driver = machine.add_driver("gpu", f"type {kind}")
    plan = f"{driver}.faults"
    program = machine.build / "tests/planned_faults"
    result = machine.run(
        program, plan, first, count, SUREFOOT_PATIENCE=0.3, SUREFOOT_CHECKPOINT_BUDGET="none"
    )
    assert count_right(result, count) == count
    lines = result.stderr.splitlines()
    assert len(lines) >= count * 0.8
    assert sum("Surefoot CPU" in line for line in lines) >= count * 0.4


@pytest.mark.parametrize("name", DRIVERS)
def test_a_killed_driver_leaves_the_right_answer_or_an_honest_error(machine, name):
    first, count = seeds(16)
    machine.timeout += 5 * count
    link = machine.root / "driver"
    link.symlink_to(DRIVERS[name].parent)
    machine.register(name, link / DRIVERS[name].name)
    environment = {"RUSTICL_ENABLE": "llvmpipe"}
    (device,) = machine.driver_devices(**environment)
    program = machine.build / "tests/killed_drivers"
    result = machine.run(program, link, first, count, flags=["--device", device], **environment)
    right = count_right(result, count)

    lines = result.stderr.splitlines()
    losses = [line for line in lines if re.search("context (is|was) lost", line)]
    assert len(losses) == count - right
    assert all("depends on the order of work-items" in line for line in losses), losses
    assert sum("Surefoot CPU" in line for line in lines) >= count // 2
    outcomes = Counter(
        re.sub(r".*The work goes on, | \(.*?\)|\. Run .*", "", line) for line in lines
    )
    print(f"{right} of {count} are right:", *outcomes.most_common(), sep="\n")
