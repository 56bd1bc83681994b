"""Each model that has a size, called from Python with dispersity in its first, beside sasmodels."""

import importlib
import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from harness.job import SUREFOOT, Job, Setting, Work, lazy

np, core = lazy("numpy"), lazy("sasmodels.core")

MODELS = Path(__file__).parents[1] / "models"
# At high q sasmodels' averages are only roughly right for some models, so the low q are checked.
CHECKED_Q = 0.004


def points(is_triaxial: bool, setting: Setting) -> Any:
    return np.geomspace(0.001, 0.5, setting.scaled(50 if is_triaxial else 200, least=2))


def work(evaluate: Callable[[], Any], q: Any, factor: float = 1) -> Work:
    checked = int(np.searchsorted(q, CHECKED_Q))
    return Work(lambda: factor * evaluate()[:checked])


def in_sasmodels(
    name: str, settings: dict[str, float], is_triaxial: bool, setting: Setting
) -> Work:
    q = points(is_triaxial, setting)
    kernel = core.load_model(name, dtype="double", platform="dll").make_kernel([q])
    call_kernel = lazy("sasmodels.direct_model").call_kernel
    # It has this model's default axis ratio twice in the volume.
    factor = 1 / 1.5 if name == "flexible_cylinder_elliptical" else 1
    return work(partial(call_kernel, kernel, settings, cutoff=0), q, factor)


def in_surefoot(name: str, settings: dict[str, float], is_triaxial: bool, setting: Setting) -> Work:
    sys.path.insert(0, str(setting.build / "python"))
    scattering = importlib.import_module("surefoot.scattering")
    q = points(is_triaxial, setting)
    return work(partial(scattering.evaluate, name, q, **settings), q)


def jobs_for(path: Path) -> list[Job]:
    text = path.read_text()
    found = re.search(r"^parameter +(\w+)(\[\w+\])? +Ang .* size ", text, re.MULTILINE)
    if found is None:
        return []
    size = found[1] + ("1" if found[2] else "")
    settings = {f"{size}_pd": 0.1, f"{size}_pd_n": 35, f"{size}_pd_nsigma": 3, "background": 0}
    is_triaxial = re.search(r"^shape +triaxial", text, re.MULTILINE) is not None
    theirs = partial(in_sasmodels, path.stem, settings, is_triaxial)
    return [
        Job(
            f"model-{path.stem}",
            f"{50 if is_triaxial else 200} q × 35 of {size}",
            {SUREFOOT: partial(in_surefoot, path.stem, settings, is_triaxial), "sasmodels": theirs},
            expected=lambda setting: theirs(setting).step(),
            relative_tolerance=1e-2 if "bicelle_elliptical" in path.stem else 1e-5,
            needs=("sasmodels",),
        )
    ]


JOBS = [job for path in sorted(MODELS.glob("*.cl")) for job in jobs_for(path)]
