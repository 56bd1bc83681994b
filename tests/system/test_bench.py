"""The benchmark's verdicts. Its figures are not tested."""

from pathlib import Path

RUN = Path(__file__).parents[2] / "bench/run"


def cells_by_row(table):
    rows = [line.strip("| ").split(" | ") for line in table.splitlines() if line.startswith("|")]
    return {row[0]: row[1:] for row in rows[2:]}


def test_the_engine_gets_every_kernel_right(machine):
    result = machine.execute(RUN, machine.build, "--contenders", "engine", "--rounds", "1")
    assert result.returncode == 0, result.stderr
    rows = cells_by_row(result.stdout)
    assert len([title for title in rows if title.startswith("`")]) >= 12
    assert {"**geometric mean**", "first build + launch", "launch + finish, µs"} <= rows.keys()


def test_a_contender_with_a_wrong_result_gets_no_time(machine):
    impostor = machine.add_driver("pocl", "wrong scan", register=False)
    options = ["--contenders", "engine,pocl", "--kernels", "matmul,scan", "--rounds", "1"]
    result = machine.execute(RUN, machine.build, *options, OCL_ICD_FILENAMES=impostor)
    assert result.returncode == 1
    assert "1 wrong results: element 0 " in result.stderr
    matmul, scan, mean = (cells[1] for cells in cells_by_row(result.stdout).values())
    assert matmul.endswith("×)")
    assert scan == mean == "failed"
