"""The files of instruments and reduction programs, as `surefoot sas data` reads them."""

import json
import random

import h5py
import numpy as np
import pytest
from machine import BUILD

pytestmark = pytest.mark.skipif(
    not (BUILD / "bin/surefoot-sas").exists(), reason="science/scattering was not built"
)

Q = np.linspace(0.01, 0.2, 20)
INTENSITY = 30 / (1 + (40 * Q) ** 2) ** 2
ERROR = 0.02 * INTENSITY
DQ = 0.001 + 0.02 * Q
POOR_FIT = INTENSITY * (0.85 - 3 * Q)
CURVE = {"q": Q, "I": INTENSITY, "dI": ERROR}
TWO_THETA = 2 * np.arcsin(Q * 1.5 / (4 * np.pi))  # At 1.5 Å.
QX, QY = np.meshgrid(np.linspace(-0.05, 0.05, 6), np.linspace(-0.03, 0.03, 4))
PIXELS = 2 + 10 * QX + QY
MAP = {"qx": QX, "qy": QY, "I": PIXELS, "dI": PIXELS / 10}
COLUMNS = ("q", "qx", "qy", "I", "dI", "dq", "dq_across", "slit_length", "slit_width")


def table(*columns, between=" "):
    rows = np.transpose([np.ravel(each) for each in np.broadcast_arrays(*columns)])
    return "".join(between.join(f"{value:.9e}" for value in row) + "\n" for row in rows)


def cansas(*entries):
    body = "".join(
        f"<SASentry><Title>{title}</Title><SASdata>\n{points}</SASdata></SASentry>"
        for title, points in entries
    )
    return (
        f'<?xml version="1.0"?>\n<SASroot version="1.1" xmlns="urn:cansas1d:1.1">{body}</SASroot>'
    )


def idata(**fields):
    """Each field is its values and its unit."""
    return "".join(
        "<Idata>"
        + "".join(f'<{tag} unit="{u}">{v[i]:.9e}</{tag}>' for tag, (v, u) in fields.items())
        + "</Idata>\n"
        for i in range(len(Q))
    )


def run(machine, name, text, *flags):
    if text is not None:
        (machine.root / name).write_text(text)
    return machine.cli("sas", "data", name, "--json", *flags)


def check(result, expected):
    assert result.returncode == 0, result.stderr
    found = json.loads(result.stdout)
    assert found.keys() & COLUMNS == expected.keys()
    for key, values in expected.items():
        wanted = np.ravel(values) if np.ndim(values) else values
        np.testing.assert_allclose(found[key], wanted, rtol=1e-6, err_msg=key)
    return found


def check_refused(result, cause):
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr


NIST = (
    "FILE: A.SA3   CREATED: 22-JAN-2008 02:45:55\nLABEL: silica\n"
    "MON CNT   LAMBDA   DET ANG   DET DIST   TRANS   THICK\n1e+08 6 0 4 0.72 0.2\n"
    "The 6 columns are | Q (1/A) | I(Q) (1/cm) | std. dev. I(Q) (1/cm) | sigmaQ | meanQ | Shadow|\n"
)
PDH = "sample\nSAXS BOX\n  20 0 0 0 0 0 0 0\n0.0 260.0 0.0 1.0 0.1542\n25.0 1.5 0.0 0.0 0.0\n"
ISIS = " LOQ Tue 20-FEB-2001\n Wav 2.20 > 10.00\n 20 0 0 0 1 20 0\n 0 0 0 0\n 3 (F12.5,2E16.6)\n"
PYFAI = "# == pyFAI calibration ==\n# Wavelength: 1.5e-10 m\n# Mask applied: None\n# --> a.edf\n"
PYFAI_JSON = '# {\n#  "poni_version": 2.1,\n#  "dist": 0.6,\n#  "wavelength": 1.5e-10\n# }\n'
RADIUS = 600 * np.tan(TWO_THETA)
READABLE = {
    "pinhole.ABS": (
        NIST + table(Q - 1e-4, INTENSITY, ERROR, DQ, Q, 1),
        {**CURVE, "dq": DQ},
    ),
    "slit.cor": (
        "COR FILE CREATED: Mon\nEMP LEVEL: 0.76 ; BKG LEVEL: 0.41\n"
        + table(Q, INTENSITY, ERROR, -0.117, -0.117, -0.117),
        {**CURVE, "slit_length": 0.117},
    ),
    "lab.pdh": (PDH + table(10 * Q, INTENSITY, ERROR), CURVE),
    "units.pdh": (
        PDH
        + table(Q, INTENSITY, ERROR)
        + '<fileinfo><column key="X"><value key="unit">A^-1</value></column></fileinfo>\n',
        CURVE,
    ),
    "isis.txt": (ISIS + table(Q, INTENSITY, ERROR), CURVE),
    "fit2d.chi": (
        "a.tif: Q-Space Scan\nQ (Inverse Nanometres)\nIntensity\n   20\n"
        + table(10 * Q, INTENSITY),
        {"q": Q, "I": INTENSITY},
    ),
    "atsas.dat": (
        "Sample description: BSA\nSample:   c= 4.250 mg/ml  Code: bsa\nParent(s): a_001.dat\n"
        + table(Q, INTENSITY, ERROR)
        + "creator: datop\nrange-from: 1\nExposure time [s]: 0.045\n",
        CURVE,
    ),
    "crysol.fit": (
        " 6lyz.pdb  Dro:0.075  Ra:1.400 RGT:15.32 Vol: 17411. Chi^2: 0.203\n"
        + table([0, 0.005], 0, 0, 30)
        + table(Q, INTENSITY, ERROR, 1.01 * INTENSITY),
        CURVE,
    ),
    "no_errors.fit": (
        " 6lyz.pdb  Dro:0.075\n" + table(0.005, 0, 30) + table(Q, INTENSITY, 1.01 * INTENSITY),
        {"q": Q, "I": INTENSITY},
    ),
    "dammin.fir": (
        "sExp | iExp | Err | iFit | Chi^2= 1.02\n" + table(Q, INTENSITY, ERROR, 1.01 * INTENSITY),
        CURVE,
    ),
    "poor.fit": (
        " T= 0.3E-03 Rf =0.13\n" + table(Q, INTENSITY, POOR_FIT),
        {"q": Q, "I": INTENSITY},
    ),
    "poor.fir": ("ellipsoid: a=17.4\n" + table(Q, INTENSITY, ERROR, POOR_FIT / 5), CURVE),
    "gasbor.fir": (
        " sExp iExp Err iExp* iFit // Chi^2 =   2.81  1.07\n"
        + table(Q, INTENSITY, ERROR, INTENSITY + 1, POOR_FIT),
        CURVE,
    ),
    "mixture.fit": (
        " 1SPH  1.00  0.00  72.34  2  1.2194\n" + table(Q, INTENSITY, 1.01 * INTENSITY),
        {"q": Q, "I": INTENSITY},
    ),
    "sasfit.dat": (table(Q, INTENSITY, -1, -1), {"q": Q, "I": INTENSITY}),
    "steradians.csv": (
        "q (1/nm),I (1/(m sr)),dI (m^-1 sr^-1)\n"
        + table(10 * Q, 100 * INTENSITY, 100 * ERROR, between=","),
        CURVE,
    ),
    "own_units.dat": (
        "q(1/nm) I(1/cm) dI(1/m) dq(1/A)\n" + table(10 * Q, INTENSITY, 100 * ERROR, DQ),
        {**CURVE, "dq": DQ},
    ),
    "pyfai_q.dat": (PYFAI + "#  q_nm^-1  I  sigma\n" + table(10 * Q, INTENSITY, ERROR), CURVE),
    "pyfai_angle.dat": (
        PYFAI + "#  2th_deg  I  sigma\n" + table(np.degrees(TWO_THETA), INTENSITY, ERROR),
        CURVE,
    ),
    "pyfai_radius.dat": (PYFAI_JSON + "# r_mm I sigma\n" + table(RADIUS, INTENSITY, ERROR), CURVE),
    "mantid.csv": (
        "# X , Y , E , DX\n1\n" + table(Q, INTENSITY, ERROR, DQ, between=","),
        {**CURVE, "dq": DQ},
    ),
    "origin.dat": (
        "q I dI\nnm\\+(-1) cm\\+(-1) cm\\+(-1)\n" + table(10 * Q, INTENSITY, ERROR),
        CURVE,
    ),
    "footer.dat": (table(10 * Q, INTENSITY, ERROR) + "# q in 1/nm\n", CURVE),
    "no_unit.dat": ("# /data/nmr/a, 10nm-100nm, 2 /nm^3\n" + table(Q, INTENSITY, ERROR), CURVE),
    "remark.dat": ("# q (1/A) I sigma\n# 0.002 /nm^3\n" + table(Q, INTENSITY, ERROR), CURVE),
    "per_metre.csv": (
        "q [1/m],I [1/m],dI\n" + table(1e10 * Q, 100 * INTENSITY, 100 * ERROR, between=","),
        CURVE,
    ),
    "fwhm.dat": (
        "q I dI dq(FWHM)\n" + table(Q, INTENSITY, ERROR, 2.354820045 * DQ),
        {**CURVE, "dq": DQ},
    ),
    "cansas.xml": (
        cansas(("a", idata(Q=(10 * Q, "1/nm"), I=(100 * INTENSITY, "1/m"), Idev=(ERROR, "1/cm")))),
        CURVE,
    ),
    "slit.xml": (
        cansas(("a", idata(Q=(Q, "1/A"), I=(INTENSITY, "1/cm"), dQl=(Q * 0 + 1, "1/nm")))),
        {"q": Q, "I": INTENSITY, "slit_length": 0.1},
    ),
    "nist_2d.dat": (
        "Data columns are Qx - Qy - I(Qx,Qy) - err(I) - Qz - SigmaQ_parall - SigmaQ_perp - fSubS\n"
        "ASCII data created Mon\n" + table(*MAP.values(), 0, 0.003, 0.002, 1),
        {**MAP, "dq": 0.003, "dq_across": 0.002},
    ),
    "named_2d.csv": ("Qx,Qy,I,dI\n" + table(*MAP.values(), between=","), MAP),
    "isis_2d.txt": (
        "title\n 6 q (1/Angstrom)\n 6 q (1/Angstrom)\n 0 Cross Section (1/cm)\n 1\nname\n"
        f" 6\n{table(QX[0])} 4\n{table(QY[:, 0])} 6 4 2.0\n 3(8E12.4)\n"
        + table(PIXELS / 2)
        + table(PIXELS / 20),
        MAP,
    ),
    "danse.sans": (
        (
            "FORMATVERSION:2\nWAVELENGTH:6\nDISTANCE:5\nCENTER_X:1\nCENTER_Y:0\nPIXELSIZE:0.5\n"
            "SIZE_X:2\nSIZE_Y:1\nDATA:\n5 1\n7 2\n"
        ),
        {"qx": [0, np.pi / 3000], "qy": np.pi / 3000, "I": [5, 7], "dI": [1, 2]},
    ),
}


@pytest.mark.parametrize("name", READABLE)
def test_a_format_gives_its_values_in_our_units(machine, name):
    text, expected = READABLE[name]
    check(run(machine, name, text), expected)
    check(run(machine, "again.txt", machine.cli("sas", "data", name).stdout), expected)


@pytest.mark.parametrize(
    ("text", "flags", "expected"),
    [
        (table(10 * Q, INTENSITY, ERROR), "--q-unit 1/nm", CURVE),
        ("# binned in 1/nm\n" + table(Q, INTENSITY, ERROR), "--q-unit 1/Ang", CURVE),
        ("2th_rad I dI\n" + table(TWO_THETA, INTENSITY, ERROR), "--wavelength 1.5", CURVE),
        (table(Q, INTENSITY, ERROR, 7 - 20 * Q), "--columns 1,2,3", CURVE),
        (table(Q, INTENSITY, INTENSITY), "--columns 1,2", {"q": Q, "I": INTENSITY}),
        (table(Q, INTENSITY, POOR_FIT), "--columns 1,2", {"q": Q, "I": INTENSITY}),
        (table(Q + 0.05, INTENSITY), "--q-unit 1/nm", {"q": Q / 10 + 0.005, "I": INTENSITY}),
        (table(*MAP.values()), "--2d", MAP),
        (PYFAI_JSON + table(Q, INTENSITY, ERROR), "--q-unit 1/Ang", CURVE),
        (PYFAI_JSON + table(RADIUS, INTENSITY, ERROR), "--q-unit r_mm", CURVE),
    ],
    ids=range(10),
)
def test_what_is_in_doubt_is_refused_with_the_flag_that_settles_it(machine, text, flags, expected):
    check_refused(run(machine, "a.dat", text), flags.split()[0])
    check(run(machine, "a.dat", text, *flags.split()), expected)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Thickness 2\nSpinEchoLength_unit A\nBEGIN_DATA\n300 -0.01 0.001 2\n", "SESANS"),
        ("# columns: q_nm^-1 chi_deg intensity sigma\n0.1 5 3 1\n", "cake"),
        (PYFAI_JSON + '# "rot1": 0.3,\n# r_mm I\n50 1\n', "tilted detector"),
        ("Angle (deg) Intensity\n0.1 5\n", "'Angle (deg)' is not q"),
        ("time I\n0.1 5\n", "'time' is not q"),
        ("d_A I\n300 5\n200 4\n", "is not q"),
        (PDH + table(Q[:9], 1, 1), "promises 20 rows, but it has 9"),
        (READABLE["isis_2d.txt"][0][:-40], "cut short"),
        (READABLE["cansas.xml"][0][:-40], "damaged XML"),
        ('<?xml version="1.0"?><svg/>', "not canSAS"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><SASroot>&b;</SASroot>', "entities"),
        ("<SASroot>" + "<a>" * 64, "over 64 deep"),
        (cansas(("a", idata(Q=(Q, "furlong"), I=(INTENSITY, "")))), "unknown unit 'furlong'"),
        ("FORMATVERSION:1\nSIZE_X:5000\nSIZE_Y:5000\nDATA:\n1\n", "up to 2^24"),
    ],
    ids=range(14),
)
def test_a_refusal_names_its_cause(machine, text, cause):
    check_refused(run(machine, "a.dat", text), cause)


def test_several_data_sets_are_listed_and_chosen(machine):
    text = cansas(*[(f"run {n}", idata(Q=(Q, "1/A"), I=(n * INTENSITY, "1/cm"))) for n in (5, 7)])
    check_refused(run(machine, "a.xml", text), "--data-set NUMBER or NAME:\n  1  run 5\n  2  run 7")
    for choice in ("2", "run 7"):
        check(run(machine, "a.xml", None, "--data-set", choice), {"q": Q, "I": 7 * INTENSITY})
    check_refused(run(machine, "a.xml", None, "--data-set", "3"), "none is '3'")


def add_sasdata(file, entry, axes, **datasets):
    group = file.create_group(f"{entry}/sasdata")
    group.attrs.update(NX_class="NXdata", canSAS_class="SASdata", signal="I", I_axes=axes)
    for name, (values, unit) in datasets.items():
        group.create_dataset(name, data=values).attrs["units"] = unit
    return group


@pytest.fixture
def nxcansas(machine):
    with h5py.File(machine.root / "a.h5", "w") as file:
        curve = {"I": (100 * INTENSITY, "1/m"), "Idev": (100 * ERROR, "1/m")}
        add_sasdata(file, "a", "Q", Q=(10 * Q, "1/nm"), Qdev=(DQ, "1/angstrom"), **curve)
        add_sasdata(file, "b", "Q", Q=(Q, "1/A"), dQl=(0 * Q + 0.1, "1/A"), **curve)
        pixels = {"I": (PIXELS, "1/cm"), "Idev": (PIXELS / 10, "1/cm"), "Mask": (QX > 0, "")}
        add_sasdata(file, "c", "Q,Q", Qx=(QX, "1/A"), Qy=(QY, "1/A"), **pixels)
        add_sasdata(file, "d", "Q,Q", Q=([QX, QY, 0 * QX], "1/A"), **pixels)
        add_sasdata(file, "e", "Time,Q", Q=(Q, "1/A"), I=([INTENSITY, 2 * INTENSITY], "1/cm"))
    return machine.root / "a.h5"


@pytest.mark.usefixtures("nxcansas")
def test_nxcansas(machine):
    def chosen(choice):
        return run(machine, "a.h5", None, "--data-set", choice)

    check_refused(run(machine, "a.h5", None), "6  e/sasdata[1]")
    assert check(chosen("a/sasdata"), {**CURVE, "dq": DQ})["intensity_unit"] == "1/cm"
    check(chosen("2"), {**CURVE, "slit_length": 0.1})
    for choice in "34":
        check(chosen(choice), {key: values[QX < 0] for key, values in MAP.items()})
    check(chosen("6"), {"q": Q, "I": 2 * INTENSITY})


def test_hdf5_that_is_not_a_curve_names_the_cause(machine):
    def refusal(change):
        with h5py.File(machine.root / "a.h5", "w") as file:
            change(add_sasdata(file, "a", "Q", Q=(Q, "1/A"), I=(INTENSITY, "1/cm")))
        return run(machine, "a.h5", None)

    check_refused(refusal(lambda group: group.pop("Q")), "`surefoot integrate` reduces")
    check_refused(refusal(lambda group: group.update(SpinEchoLength=Q)), "SESANS")
    check_refused(refusal(lambda group: group.update(Idev=Q[1:])), "shape does not fit")
    check_refused(refusal(lambda group: group.attrs.update(I_axes="chi,Q")), "cakes")
    link = h5py.ExternalLink("b.h5", "/errors")
    check_refused(refusal(lambda group: group.update(Idev=link)), "another file")


def test_damaged_hdf5_is_read_or_refused(machine, nxcansas):
    sound = nxcansas.read_bytes()
    noise = random.Random(5)
    statuses = set()
    for _ in range(30):
        damaged = bytearray(sound)
        for _ in range(10):
            damaged[noise.randrange(8, len(sound))] = noise.randrange(256)
        nxcansas.write_bytes(damaged)
        statuses.add(run(machine, "a.h5", None, "--data-set", "1").returncode)
    assert statuses == {0, 2}
