"""A small job with a known answer for each science library and program of an install."""

import json
import math

import pytest
import support

LIBRARY_JOBS = {
    "tensor": """
        surefoot::Tensor<float> c(context, {{3, 2, 4}, {9, 7, 5}});
        assert((matmul(c.t(), c) + 1.0f).sum().item() == 531);""",
    "scattering": """
        using namespace surefoot::scattering;
        const Model sphere("sphere");
        Calculator calculator(sphere, Points::logarithmic(0.01, 0.1, 2));
        assert(std::abs(calculator(Parameters(sphere))[0] - 1244.9334) < 1e-3);""",
    "diffraction": """
        using namespace surefoot::diffraction;
        const Geometry geometry{.detector = {.pixel1 = 1e-4, .pixel2 = 1e-4}, .distance = 0.1};
        Integrator integrator(context, geometry, {16, 16},
                              {.points = 4, .unit = Unit::r_mm, .solid_angle = false});
        const std::vector<float> flat(256, 7);
        assert(std::abs(integrator.integrate({{16, 16}, flat}).intensity[1] - 7) < 1e-4);""",
    "photon": """
        surefoot::photon::Scene scene;
        scene.layers.push_back({.thickness = 1, .material = {.mu_a = 1, .mu_s = 0}});
        const auto result = surefoot::photon::simulate(context, scene, 10000);
        assert(std::abs(result.transmittance.value - std::exp(-1)) < 0.02);""",
}


def libraries_in(prefix):
    files = prefix.glob("lib/libsurefoot-*.so.0")
    return sorted(file.name.removeprefix("libsurefoot-").removesuffix(".so.0") for file in files)


def check_libraries(user, prefix):
    """One program uses them all. It is linked by CMake, and again with pkg-config's flags."""
    names = libraries_in(prefix)
    headers = ["cassert", "cmath", "surefoot/surefoot.hpp", *(f"surefoot/{n}.hpp" for n in names)]
    source = "".join(f"#include <{header}>\n" for header in headers)
    jobs = "".join(f"{{{LIBRARY_JOBS[name]}}}\n" for name in names)
    project = f"""cmake_minimum_required(VERSION 3.20)
        project(app CXX)
        find_package(Surefoot REQUIRED COMPONENTS {" ".join(names)})
        add_executable(app main.cpp)
        target_link_libraries(app PRIVATE {" ".join(f"Surefoot::{name}" for name in names)})"""
    source += f"int main() {{\nsurefoot::Context context;\n{jobs}}}\n"
    user.write({"main.cpp": source, "CMakeLists.txt": project})
    user.shell(
        f"""cmake -S . -B build -DCMAKE_PREFIX_PATH="$PREFIX" && cmake --build build
        build/app
        pkg-config --libs {" ".join(f"surefoot-{name}" for name in names)} |
          xargs c++ build/CMakeFiles/app.dir/main.cpp.o -o app
        ./app""",
        PREFIX=prefix,
        PKG_CONFIG_PATH=prefix / "lib/pkgconfig",
    )


def check_sas(user, surefoot):
    output = user.run(surefoot, "sas", "eval", "sphere", "--q-range", "0.01:0.1:2").stdout
    qr, volume = 0.1 * 50, 4 / 3 * math.pi * 50**3
    amplitude = 3 * (math.sin(qr) - qr * math.cos(qr)) / qr**3
    assert float(output.split()[-1]) == pytest.approx(1e-4 * 5**2 * volume * amplitude**2 + 0.001)


def check_integrate(user, surefoot):
    poni = 'Detector: Detector\nDetector_config: {"pixel1": 1e-4, "pixel2": 1e-4}\nDistance: 0.1\n'
    poni += "Poni1: 0\nPoni2: 0\nRot1: 0\nRot2: 0\nRot3: 0\nWavelength: 1e-10\n"
    user.write({"setup.poni": "poni_version: 2\n" + poni})
    user.run("python3", "-c", "import numpy; numpy.save('flat.npy', numpy.full((16, 16), 7.0))")
    options = ["--poni", "setup.poni", "--npt", "4", "--no-solid-angle"]
    output = user.run(surefoot, "integrate", "flat.npy", *options).stdout
    rows = [line.split() for line in output.splitlines() if not line.startswith("#")]
    assert [float(row[1]) for row in rows] == pytest.approx([7] * 4)


def check_photon(user, surefoot):
    lines = ["1.0", "1", "slab.mco A", "10000", "0.1 0.1", "1 1 1", "1", "1", "1 1 0 0 1", "1"]
    user.write({"slab.mci": "\n".join(lines) + "\n"})
    result = json.loads(user.run(surefoot, "photon", "slab.mci", "--json").stdout)
    assert result["transmittance"] == pytest.approx(math.exp(-1), abs=0.02)


PROGRAM_JOBS = {"sas": check_sas, "integrate": check_integrate, "photon": check_photon}


def check_python_package(user, python, package):
    """Its binaries need only glibc, and the guide's scripts work."""
    for binary in support.binaries(package / "_science"):
        assert set(support.loaded_libraries(binary)) <= {"libc.so.6", "libm.so.6"}, binary
    data = support.ROOT / "science/diffraction/tests/data/bitshuffle_zstd.h5"
    (user.home / "a.h5").write_bytes(data.read_bytes())
    script = "from surefoot import diffraction; print(diffraction.read('a.h5').pixels[1, 3])"
    assert user.run(python, "-c", script, HDF5_PLUGIN_PATH="nowhere").stdout == "1600\n"
    for page in ("tutorial.md", "science-python.md"):
        user.run(python, "-c", "\n".join(support.blocks(page, "python")))
    assert (user.home / "radius.png").exists()
