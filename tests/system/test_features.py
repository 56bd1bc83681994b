"""A feature that fails its test is hidden, and the rest of the device stays usable."""

import json
import sys
from pathlib import Path

import pytest

ADAPTIVE = Path(__file__).parent / "clients/adaptive.py"
WRONG_ATOMICS = "wrong surefoot_self_test_int64_atomics"


@pytest.mark.parametrize(
    ("plan", "hidden"),
    [
        (["wrong doubles"], ["doubles"]),
        ([WRONG_ATOMICS], ["int64_atomics"]),
        (["reject self_test_doubles"], ["doubles"]),
        (["crash launch in-self-test match=doubles"], ["doubles"]),
        (
            ["abort build in-self-test match=test_doubles", WRONG_ATOMICS],
            ["doubles", "int64_atomics"],
        ),
    ],
)
def test_only_the_feature_is_lost(machine, plan, hidden):
    machine.add_driver("card", *plan)
    result = machine.run(machine.saxpy)
    assert machine.saxpy_device(result) == "card"
    assert f"the device is used without {hidden[0]}" in result.stderr
    card = machine.devices()[0]
    assert (card["hidden_features"], card["doubles"]) == (hidden, "doubles" not in hidden)
    assert [test["name"] for test in card["self_tests"] if test["status"] != "ok"] == hidden
    assert len(card["self_tests"]) == 8
    assert "no healthy driver" in machine.run("true", flags=["--direct"]).stderr


@pytest.mark.parametrize(
    ("plan", "claims", "moves"),
    [
        (["wrong doubles"], [0, 1], 1),
        ([WRONG_ATOMICS], [1, 0], 1),
        (["lacks cl_khr_fp64"], [0, 1], 0),
        (["wrong doubles", "crash launch match=macros"], [0, 1], 2),
    ],
)
def test_macros_agree_with_extensions_and_unguarded_use_moves_on(machine, plan, claims, moves):
    machine.add_driver("card", *plan)
    result = machine.run(sys.executable, ADAPTIVE, PYOPENCL_NO_CACHE=1)
    assert result.returncode == 0, result.stderr
    report = json.loads(result.stdout)
    assert (report["device"], report["claims"], report["macros"]) == ("card", claims, claims)
    assert (report["root"], report["count"]) == (2**0.5, 3 << 32)
    assert (report["double_config"] == 0) == ("wrong doubles" in plan)
    assert result.stderr.count("with nothing lost, on Surefoot CPU") == moves
