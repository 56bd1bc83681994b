"""Compares every built-in model with sasmodels, at sasmodels' own random parameters.

Usage: against_sasmodels.py [--seeds N] [--write FILE] [MODEL...], with surefoot.scattering on the
path. `./dev agreement` runs it. --write stores one case of each model for the tests.

Each seed tries I(q), with dispersity in every other one, and where the model has them I(qx, qy) and
P@S with each effective radius. Where sasmodels' curve is over 1e-5 from ours, a second opinion
decides: see `second_opinions`.
"""

import argparse
import copy
import functools
import json
import sys
from collections import Counter
from pathlib import Path

import numpy as np
from sasmodels import compare, core, direct_model
from surefoot import scattering

TOLERANCE = 1e-5
# q times the largest size. The mean over directions in NumPy takes its square in time.
REACH = 150
EXACT_SI = str(Path(__file__).with_name("sine_integral.c").resolve())


@functools.cache
class Theirs:
    def __init__(self, name, dtype="double", exact_si=False):
        self.info = core.load_model_info(name)
        if exact_si:
            self.info = copy.copy(self.info)
            self.info.source = [EXACT_SI if "sas_Si" in each else each for each in self.info.source]
        self.model = core.build_model(self.info, dtype=dtype, platform="dll")

    def __call__(self, settings, *q):
        kernel = self.model.make_kernel([np.asarray(each) for each in q])
        return np.asarray(direct_model.call_kernel(kernel, dict(settings), cutoff=0), float)


def random_settings(theirs, ours, seed):
    with compare.push_seed(seed):
        drawn = compare.randomize_pars(theirs.info, compare.get_pars(theirs.info))
    compare.constrain_pars(theirs.info, drawn)
    settings = {
        name: float(np.clip(float(f"{drawn[name]:.5g}"), each.lower, each.upper))
        for name, each in ours.parameters.items()
        if name in drawn
    } | {"background": 0.0}
    if ours.name == "hayter_msa":
        # Beyond 50 Debye lengths its solution fails, and calculator_test.cpp checks the closure.
        settings |= {
            "concentration_salt": (20 / settings["radius_effective"]) ** 2 / 100,
            "dielectconst": 78,
        }
    sizes = [each.name for each in ours.parameters.values() if each.kind == "size"]
    if sizes and seed % 2:
        name = sizes[seed // 2 % min(len(sizes), 3)]
        settings |= {f"{name}_pd": 0.1, f"{name}_pd_n": 4, f"{name}_pd_nsigma": 2}
    return settings


def largest_size(ours, settings):
    rows = [each for each in ours.parameters.values() if each.kind == "size"]
    lengths = [settings[each.name] for each in rows if each.unit == "Ang"]
    ratios = [settings[each.name] for each in rows if each.unit != "Ang"]
    return 2 * max(lengths) * max([1, *ratios]) * (1 + 3 * settings.get("sigma_d", 0))


def mean_over_directions(theirs, settings, q):
    """sasmodels' own I(qx, qy), averaged by a rule that is fine enough for REACH."""
    cosines, weights = (half[100:] for half in np.polynomial.legendre.leggauss(200))
    has_psi = "psi" in settings
    total = np.zeros(len(q))
    for psi in (np.arange(100) + 0.5) * 0.9 if has_psi else [0]:
        turned = settings | {"theta": 90, "phi": 0} | ({"psi": psi} if has_psi else {})
        qx, qy = np.outer(q, cosines), np.outer(q, np.sqrt(1 - cosines**2))
        total += theirs(turned, qx.ravel(), qy.ravel()).reshape(qx.shape) @ weights
    return total / (100 if has_psi else 1)


def second_opinions(theirs, settings, q):
    """Each mends one way in which sasmodels' curve can be wrong, with sasmodels' own code."""
    if len(q) == 1 and "theta" in settings and "@" not in theirs.info.id:
        yield "its I(qx, qy), averaged finely", mean_over_directions(theirs, settings, *q)
    if theirs.info.id == "pearl_necklace":
        yield "it with an exact Si", Theirs(theirs.info.id, exact_si=True)(settings, *q)
    if not callable(theirs.info.Iq):
        yield "it in long double", Theirs(theirs.info.id, "quad")(settings, *q)


def expected(theirs, settings, *q):
    if theirs.info.id == "flexible_cylinder_elliptical":
        # It has the axis ratio twice in the chain's volume.
        return theirs(settings, *q) / settings["axis_ratio"]
    return theirs(settings, *q)


def gap(found, wanted):
    """Relative, but for values that are as good as 0 beside the rest."""
    floor = 1e-14 * np.abs(wanted).max() + 1e-300
    return float(np.max(np.abs(found - wanted) / (np.abs(wanted) + floor)))


def judge(theirs, settings, *q):
    """Who agrees with us, how well, and their values."""
    found = scattering.evaluate(
        theirs.info.id, q[0], **dict(zip(["qy"], q[1:], strict=False)), **settings
    )
    wanted = expected(theirs, settings, *q)
    # Its hayter_msa has older physical constants.
    if gap(found, wanted) <= TOLERANCE * (5 if theirs.info.id == "hayter_msa" else 1):
        return "sasmodels", gap(found, wanted), wanted
    if np.isnan(wanted).any() and np.isfinite(found).all():
        return "sasmodels is NaN", 0, found
    for who, other in second_opinions(theirs, settings, q):
        if gap(found, other) <= TOLERANCE:
            print(f"{theirs.info.id}: sasmodels is {gap(wanted, other):.1e} from {who}")
            return who, gap(found, other), other
    print(f"{theirs.info.id} is {gap(found, wanted):.1e} off at {settings}")
    return "NOBODY", gap(found, wanted), wanted


def check_table(theirs, ours):
    rows = [each for each in theirs.info.parameters.call_parameters if each.type != "magnetic"]
    wanted = {each.id: each.default for each in rows}
    found = {name: each.default for name, each in ours.parameters.items()}
    # Of the thin-walled prism it has no I(qx, qy), and so no angles.
    assert wanted.items() <= found.items() and found.keys() - wanted.keys() <= {
        "theta",
        "phi",
        "psi",
    }, (ours.name, found, wanted)


def structure_trials(name, settings):
    """Dilute, since a hollow particle fills far more than its material does."""
    modes = scattering.Model(f"{name}@hardsphere").parameters.get("radius_effective_mode")
    for mode in range(1, int(modes.upper) + 1) if modes else ():
        # For half the total length it adds the part of the spheres that is cut off.
        if (name, mode) != ("capped_cylinder", 5):
            beta = {"structure_factor_mode": mode % 2} if Theirs(name).info.have_Fq else {}
            yield settings | beta | {"radius_effective_mode": mode, "volfraction": 0.02}


def trials(name, seeds):
    theirs, ours = Theirs(name), scattering.Model(name)
    check_table(theirs, ours)
    is_averaged = any(each.kind == "angle" for each in ours.parameters.values())
    for seed in range(seeds):
        settings = random_settings(theirs, ours, seed)
        top = min(0.5, REACH / largest_size(ours, settings)) if is_averaged else 0.5
        q = np.array([float(f"{each:.4g}") for each in np.geomspace(top / 400, top, 12)])
        yield theirs, settings, q
        if "theta" in settings:
            yield theirs, settings, q * np.cos(np.arange(12)), q * np.sin(np.arange(12))
    if not theirs.info.structure_factor:
        # Its I(q) of an elliptical bicelle is right only for a circle.
        defaults = {"background": 0} | ({"x_core": 1} if "bicelle_elliptical" in name else {})
        for settings in structure_trials(name, defaults):
            yield Theirs(f"{name}@hardsphere"), settings, np.geomspace(0.002, 0.03, 5)


def write_cases(path, cases):
    lines = []
    for name, (settings, q, values) in cases.items():
        defaults = {key: each.default for key, each in scattering.Model(name).parameters.items()}
        changed = {key: value for key, value in settings.items() if defaults.get(key) != value}
        case = {"id": name, "model": name, "parameters": changed, "dispersity": {}, "cutoff": 0}
        case |= {"q": q, "I": [float(f"{value:.9g}") for value in values], "tolerance": TOLERANCE}
        lines.append(json.dumps(case, separators=(",", ":")))
    credit = "Computed by sasmodels 1.1 (SasView, BSD-3-Clause), through against_sasmodels.py."
    Path(path).write_text(f'{{"credit": "{credit}",\n"cases": [\n' + ",\n".join(lines) + "\n]}\n")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("models", nargs="*", default=scattering.models())
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--write")
    arguments = parser.parse_args()
    totals, cases = Counter(), {}
    for name in arguments.models:
        counts, worst = Counter(), 0.0
        for theirs, settings, *q in trials(name, arguments.seeds):
            try:
                who, distance, values = judge(theirs, settings, *q)
            except ValueError as error:
                print(f"{name}: {error}")
                counts["refused"] += 1
                continue
            counts[who] += 1
            worst = max(worst, distance)
            is_plain = len(q) == 1 and theirs.info.id == name and np.all(values[::3] > 0)
            if who not in ("NOBODY", "sasmodels is NaN") and is_plain and name not in cases:
                cases[name] = [settings, q[0][::3].tolist(), values[::3].tolist()]
        print(f"{name:42} {worst:.0e}  {dict(counts)}", flush=True)
        totals += counts
    print(dict(totals))
    if arguments.write:
        write_cases(arguments.write, cases)
    return int(totals["NOBODY"] > 0)


if __name__ == "__main__":
    sys.exit(main())
