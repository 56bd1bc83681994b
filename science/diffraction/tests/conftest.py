import importlib.util
from pathlib import Path

import pytest
from machine import BUILD

if not all(map(importlib.util.find_spec, ["h5py", "tifffile", "fabio"])):
    collect_ignore_glob = ["test_*.py"]
pytest.register_assert_rewrite("integration")


@pytest.fixture
def integrate(machine, monkeypatch, tmp_path_factory):
    """Runs the command in the test's own folder, which has a.poni."""
    from integration import MPIRUN, PONI

    if not (BUILD / "bin/surefoot-integrate").exists():
        pytest.skip("surefoot-integrate is not built")
    monkeypatch.chdir(machine.root)
    Path("a.poni").write_text(PONI)
    machine.env["SUREFOOT_CACHE_DIR"] = str(tmp_path_factory.getbasetemp() / "integrate-cache")

    def run(*words, status=0, ranks=1, **env):
        poni = [] if "--poni" in words else ["--poni", "a.poni"]
        launcher = [*MPIRUN, "-n", ranks] if ranks > 1 else []
        result = machine.execute(
            *launcher, machine.surefoot, "integrate", "-q", *words, *poni, **env
        )
        assert result.returncode == status, result.stderr
        return result

    return run
