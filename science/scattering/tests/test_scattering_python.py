"""surefoot.scattering, as scripts and notebooks use it."""

import inspect
import pickle
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from science_package import load

scattering = load("scattering")
pytestmark = pytest.mark.usefixtures("in_process")

Q = np.linspace(0.01, 0.25, 90)


def spheres(radius, q=Q, contrast=5):
    x = q * radius
    return 1e-4 * contrast**2 * 12 * np.pi * radius**3 * ((np.sin(x) - x * np.cos(x)) / x**3) ** 2


def measured(intensity):
    return scattering.Data(Q, intensity, 0.02 * intensity)


def test_the_manuals_example_runs():
    manual = (Path(__file__).parents[3] / "docs/scattering.md").read_text()
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], {})  # noqa: S102


def test_q_may_have_any_shape_and_type():
    def curve(q, **more):
        return scattering.evaluate("sphere", q, radius=np.int32(60), background=0, **more)

    assert curve(Q) == pytest.approx(spheres(60), rel=1e-9)
    assert curve(Q.reshape(9, 10).T[::-1]) == pytest.approx(spheres(60).reshape(9, 10).T[::-1])
    assert curve([1, 2]) == pytest.approx(spheres(60, np.array([1, 2])))
    assert curve(0.1).shape == ()
    assert curve([]).shape == (0,)
    assert curve(0.6 * Q, qy=0.8 * Q) == pytest.approx(spheres(60))
    assert curve(Q, dq=0.01) == pytest.approx(curve(scattering.Data(Q, Q, dq=np.full(90, 0.01))))
    assert curve(Q, dq=0.01) != pytest.approx(curve(Q), rel=0.1)


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda: scattering.evaluate("spere", Q), ValueError, "did you mean 'sphere'"),
        (lambda: scattering.evaluate("sphere", Q, radios=1), ValueError, "did you mean 'radius'"),
        (lambda: scattering.evaluate("sphere", Q, radius=-1), ValueError, "the minimum is 0"),
        (lambda: scattering.evaluate("sphere", Q, radius=[1, 2]), TypeError, "radius cannot be"),
        (lambda: scattering.evaluate("sphere", [np.nan]), ValueError, "q is nan at point 1"),
        (lambda: scattering.evaluate("barbell", Q, radius=50), ValueError, "radius_bell >= radius"),
        (lambda: scattering.Data(Q, Q[1:]), ValueError, r"but intensity has \(89,\)"),
        (lambda: scattering.fit("sphere", (Q, Q), "radius"), TypeError, "no measurement"),
        (lambda: scattering.fit("sphere", "gone.dat", "radius"), ValueError, "gone.dat"),
        (lambda: scattering.read_data("a.dat", qunit="1/nm"), TypeError, "no option qunit"),
        (lambda: scattering.fit_series("sphere", [], "radius"), ValueError, "no measurements"),
        (lambda: scattering.fit_series("sphere", [measured(Q)], "r"), ValueError, "no parameter"),
    ],
)
def test_mistakes_name_their_cause(call, kind, message):
    with pytest.raises(kind, match=message):
        call()


def test_a_model_is_a_plain_callable():
    optimize = pytest.importorskip("scipy.optimize")
    model = pickle.loads(
        pickle.dumps(scattering.Model("sphere", ["scale", "radius"], background=2))
    )
    assert str(inspect.signature(model)) == "(q, scale=1.0, radius=50.0)"
    found, _ = optimize.curve_fit(model, Q, 0.3 * spheres(60) + 2, [1, 55], bounds=model.bounds)
    assert found == pytest.approx([0.3, 60])
    with ThreadPoolExecutor(4) as pool:
        curves = list(pool.map(lambda radius: model(Q[radius:], 1, radius), range(1, 41)))
    for radius, curve in enumerate(curves, 1):
        assert curve == pytest.approx(spheres(radius, Q[radius:]) + 2)


def test_an_edited_model_file_is_read_again():
    table = "/* surefoot-sas model 1\nshape curve\n*/ real volume(Parameters p) { return 1; }\n"
    for value in (2, 3):
        Path("a+b.cl").write_text(
            f"{table}real intensity(real q, Parameters p) {{ return {value}; }}"
        )
        assert scattering.evaluate("a+b.cl*porod", 1, background=0) == value


def test_files_are_read_as_the_command_reads_them():
    columns = np.transpose([10 * Q, spheres(60), 0.02 * spheres(60)])
    np.savetxt("nm.dat", columns)
    with pytest.raises(ValueError, match="may be in 1/nm.*q_unit"):
        scattering.read_data("nm.dat")
    data = scattering.read_data(Path("nm.dat"), q_unit="1/nm", q_max=0.1)
    assert data.q == pytest.approx(Q[Q <= 0.1])
    np.savetxt("bare.dat", columns / [10, 1, 1])
    with pytest.warns(UserWarning, match="q has no unit"):
        result = scattering.fit(
            "sphere", "bare.dat", {"radius": (10, None)}, radius=60.1, background=0
        )
    assert result.values == {"radius": pytest.approx(60)}


def test_selected_points_keep_their_correlations():
    data = scattering.Data(Q[:4], Q[:4], 1, correlations=[[0.1, 0.2], [0.3, 0.4], [0.5, 0], [0, 0]])
    assert data[np.array([True, False, True, True])].correlations.tolist() == [
        [0.2, 0],
        [0.5, 0],
        [0, 0],
    ]


def test_a_search_with_a_tie_and_its_report():
    data = measured(0.02 * spheres(35) + 0.005 * spheres(105) + 0.001)
    free = {"A_scale": None, "B_scale": None, "A_radius": (10, 100)}
    ties = {"B_radius": "3 * A_radius"}
    result = scattering.fit("sphere+sphere", data, free, ties=ties, starts=10, A_radius=70)
    assert result.values["B_radius"] == pytest.approx(105)
    assert result.uncertainties["B_radius"] == pytest.approx(3 * result.uncertainties["A_radius"])
    assert result.minima[0].values["A_radius"] == pytest.approx(35)
    assert scattering.evaluate(result.model, Q, **result.parameters) == pytest.approx(
        data.intensity
    )
    assert re.search(r"B_radius +105 ± .* Ang +tied", repr(result))
    assert "<td>B_radius</td>" in result._repr_html_()
    pytest.importorskip("matplotlib")
    assert result.plot().lines[-1].get_ydata() == pytest.approx(result.intensity)


def test_measurements_with_different_models_share_what_they_have():
    data = {
        "h": measured(spheres(60, contrast=1.5) + 0.9),
        "d": measured(spheres(60) + 1e-5 / Q**4 + 0.1),
    }
    result = scattering.fit_together(
        ["sphere", "sphere+porod"],
        data,
        ["radius", "B_scale"],
        free_each="background",
        ties={"A_radius": "radius.h"},
        radius=59,
        sld_solvent=-0.5,
        B_scale=2e-5,
    )
    truth = {"radius": 60, "B_scale": 1e-5, "background.h": 0.9, "background.d": 0.1}
    assert result.values == pytest.approx(truth | {"A_radius.d": 60}, rel=1e-5)
    assert result.curves["d"].intensity == pytest.approx(data["d"].intensity, rel=1e-5)


def test_a_series_goes_on_past_a_bad_frame():
    radii = np.linspace(50, 70, 21)
    frames = (measured(spheres(r) + 1 if i != 3 else Q * np.nan) for i, r in enumerate(radii))
    with pytest.warns(RuntimeWarning, match="1 of 21 fits.*finite intensity"):
        table = scattering.fit_series(
            "sphere", frames, ["radius", "scale"], x=2 * radii, background=1
        )
    radii[3] = np.nan
    assert table.values["radius"] == pytest.approx(radii, nan_ok=True)
    assert list(table.errors) == [3]
    assert "20 of 21 fits converged" in repr(table)
    table.save("a.csv")
    assert np.genfromtxt("a.csv", delimiter=",", names=True)["radius"] == pytest.approx(
        radii, nan_ok=True
    )
    pytest.importorskip("matplotlib")
    assert len(table.plot("radius").lines[0].get_xdata()) == 20


FIT = """
import numpy as np
from surefoot import scattering
q = np.linspace(0.01, 0.2, 50)
def radius():
    curve = scattering.evaluate("sphere", q, radius=60, radius_pd=0.1)
    found = scattering.fit("sphere", scattering.Data(q, curve), "radius", radius_pd=0.1)
    return round(found.values["radius"], 4)
"""


def test_a_fit_carries_on_through_a_drivers_crash(machine, run_script):
    machine.add_driver("gpu", "crash launch 6 match=sas_sum_mesh")
    result = run_script(FIT + "print(radius())")
    assert result.stdout == "60.0\n"
    assert "gpu failed while" in result.stderr


def test_it_works_on_both_sides_of_a_fork(run_script):
    script = """
import multiprocessing
first = radius()
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(first, pool.apply(radius), radius())
"""
    assert run_script(FIT + script).stdout == "60.0 60.0 60.0\n"


def test_ctrl_c_ends_a_search_and_a_large_mesh(run_script):
    script = """
import os, signal, threading
data = scattering.Data(q, scattering.evaluate("sphere", q), 1)
sizes = {f"{name}_pd{end}": value for name in ("radius", "thickness") for end, value in (("", 0.1), ("_n", 1e5))}
for endless in (
    lambda: scattering.fit("sphere", data, "radius", starts=100_000, radius_pd=0.1, radius_pd_n=1000),
    lambda: scattering.evaluate("vesicle", q, **sizes),
):
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        endless()
    except KeyboardInterrupt:
        print("stopped")
print(radius())
"""
    assert run_script(FIT + script).stdout == "stopped\nstopped\n60.0\n"


def test_calls_by_name_take_a_device_and_a_precision():
    options = {"radius": 60, "background": 0, "device": "cpu", "precision": "float"}
    curve = scattering.evaluate("sphere", Q[:20], **options)
    assert 1e-9 < abs(curve / spheres(60)[:20] - 1).max() < 1e-4
    data = measured(spheres(61))
    for result in (
        scattering.fit("sphere", data, "radius", **options),
        scattering.fit_together("sphere", [data, data], "radius", **options),
        scattering.fit_series("sphere", [data], "radius", **options),
    ):
        assert result.values["radius"] == pytest.approx(61, rel=1e-4)
    with pytest.raises(Exception, match="no-such-device"):
        scattering.fit("sphere", data, "radius", device="no-such-device")
    with pytest.raises(ValueError, match="a Model has its own device"):
        scattering.evaluate(scattering.Model("sphere"), Q, device="cpu")


def test_a_subtracted_pattern_is_fitted_as_its_saved_file_is(tmp_path):
    diffraction = load("diffraction")
    geometry = diffraction.Geometry(
        distance=0.6, poni1=0, poni2=0, pixel_size=1e-4, wavelength=1e-10
    )
    integrate = diffraction.Integrator(geometry, 40, solid_angle=False)
    q = 4 * np.pi * np.sin(np.arctan(np.hypot(*np.indices((60, 60)) + 0.5) / 6000) / 2)
    counts = np.random.default_rng(1).poisson
    pattern = integrate(counts(spheres(60, q) + 3000)) - integrate(counts(2900, q.shape))
    assert pattern.intensity.min() > 0  # So the values do not show that these are not counts.
    diffraction.save(tmp_path / "a.dat", pattern)
    direct, saved = (
        scattering.fit("sphere", each, ["scale", "radius", "background"], radius=55)
        for each in (pattern, tmp_path / "a.dat")
    )
    assert direct.values == pytest.approx(saved.values, rel=1e-4)
    assert direct.uncertainties == pytest.approx(saved.uncertainties, rel=1e-3)
