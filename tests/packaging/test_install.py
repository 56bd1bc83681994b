"""`cmake --install`, moved to another folder, as its users meet it."""

import json
import os
import re

import pytest
import support
from support import BUILD, ROOT, VERSION, run

import science


@pytest.fixture(scope="module")
def prefix(scratch):
    run("cmake", "--install", BUILD, "--prefix", scratch / "first place")
    return (scratch / "first place").rename(scratch / "moved install")


def test_pkg_config_project_runs_a_kernel(user, prefix):
    support.check_pkg_config_project(user, prefix)
    version = user.run(
        "pkg-config", "--modversion", "surefoot", PKG_CONFIG_PATH=prefix / "lib/pkgconfig"
    )
    assert version.stdout == VERSION + "\n"


def test_command_works_through_a_link(user, prefix):
    (user.home / "surefoot").symlink_to(prefix / "bin/surefoot")
    support.check_command(user, user.home / "surefoot")


def test_binaries_use_their_own_install(prefix):
    support.check_self_contained(prefix)


def test_no_search_path_names_the_build_or_the_working_directory(prefix):
    for binary in support.binaries(prefix) + support.binaries(BUILD / "bin"):
        for entries in support.dynamic_entries(binary, "RU?N?PATH"):
            assert "" not in entries.split(":"), binary
            assert binary.is_relative_to(BUILD) or str(BUILD) not in entries, binary


def test_no_build_file_names_the_checkout_or_the_first_place(prefix):
    files = [*prefix.glob("lib/cmake/Surefoot/*"), *prefix.glob("lib/pkgconfig/*")]
    assert len(files) >= 6
    for file in files:
        for place in (str(ROOT) + "/", str(BUILD) + "/", "first place"):
            assert place not in file.read_text(), file


class TestEmbeddedKernels:
    """One project for each generator, whose tests each write the kernel that they need."""

    @pytest.fixture(scope="class", params=["Ninja", "Unix Makefiles"])
    def user(self, request, new_user, prefix):
        user = new_user()
        user.env["CMAKE_GENERATOR"] = request.param
        support.check_cmake_project(user, prefix)
        return user

    @staticmethod
    def build(user):
        return user.run("cmake", "--build", "build", check=False)

    def test_a_changed_header_is_embedded_again(self, user):
        kernel = "kernel void scale(global float* y, float a) { y[get_global_id(0)] *= a * MORE; }"
        user.write({"kernels/scale.cl": '#include "my parts/outer.h"\n' + kernel})
        user.write({"kernels/my parts/outer.h": '#include "inner.h"\n'})
        for more, expected in ((10, "20 40 60"), (100, "200 400 600")):
            user.write({"kernels/my parts/inner.h": f"#define MORE {more}\n"})
            assert "Embedding kernels/scale.cl" in self.build(user).stdout
            assert user.run("build/app").stdout == expected + " on cpu\n"
        assert "Embedding" not in self.build(user).stdout

    def test_a_bad_kernel_fails_the_build_until_it_is_mended(self, user):
        user.write({"kernels/scale.cl": "kernel void scale() {\n  nonsense;\n}\n"})
        for _ in range(2):
            result = self.build(user)
            assert result.returncode != 0
            assert re.search("kernels/scale.cl:2:.*nonsense", result.stdout + result.stderr)
        user.write({"kernels/scale.cl": support.cmake_project()["kernels/scale.cl"]})
        assert self.build(user).returncode == 0
        assert user.run("build/app").stdout == "2 4 6 on cpu\n"


def configure(user, prefix, lines):
    user.write(
        {"CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\n" + lines}
    )
    return user.run("cmake", "-S.", "-Bbuild", f"-DCMAKE_PREFIX_PATH={prefix}", check=False)


def test_find_package_sees_through_a_linked_lib_folder(user, prefix):
    (user.home / "root").mkdir()
    (user.home / "root/lib").symlink_to(prefix / "lib")
    lines = """find_package(Surefoot REQUIRED)
               find_package(Surefoot REQUIRED)
               get_target_property(folders Surefoot::surefoot INTERFACE_INCLUDE_DIRECTORIES)
               message(STATUS "in ${folders}.")"""
    assert f"in {prefix}/include." in configure(user, user.home / "root", lines).stdout


@pytest.mark.parametrize(
    ("wanted", "message"),
    [("99.0", 'requested version "99.0"'), ("COMPONENTS fluids", "no library named fluids")],
)
def test_find_package_refuses_what_is_not_there(user, prefix, wanted, message):
    result = configure(user, prefix, f"find_package(Surefoot {wanted} REQUIRED)")
    assert result.returncode != 0
    assert message in " ".join(result.stderr.split())


def rendered(page):
    result = run("groff", "-man", "-ww", "-Tutf8", "-P-cbou", "-rLL=2000n", page)
    assert result.stderr == ""
    return result.stdout


def test_man_page_has_every_command_flag_and_setting(user, prefix):
    page = rendered(prefix / "share/man/man1/surefoot.1")
    surefoot = prefix / "bin/surefoot"
    listed = user.run(surefoot, "--help").stdout.split("Subcommands:")[1]
    commands = re.findall(r"^  (\w+)", listed, re.MULTILINE)
    assert {"run", "devices", "doctor"} <= set(commands)
    for command in commands:
        assert re.search(rf"^   {command}$", page, re.MULTILINE)
        if f"surefoot-{command}(1)" not in page:
            for flag in re.findall(
                r"^  (--[\w-]+)", user.run(surefoot, command, "-h").stdout, re.MULTILINE
            ):
                assert re.search(rf"^ +{flag}\b", page, re.MULTILINE), flag
    variables = re.findall(
        r"^\| `(SUREFOOT_\w+)`", (ROOT / "docs/settings.md").read_text(), re.MULTILINE
    )
    assert len(variables) >= 15
    for variable in variables:
        assert variable in page
    assert f"Surefoot {VERSION}" in page


def test_science_libraries_work(user, prefix):
    if not science.libraries_in(BUILD):
        pytest.skip("none was built")
    assert science.libraries_in(prefix) == science.libraries_in(BUILD)
    science.check_libraries(user, prefix)


@pytest.mark.parametrize("name", science.PROGRAM_JOBS)
def test_science_program_works_and_has_a_man_page(user, prefix, name):
    if not (BUILD / f"bin/surefoot-{name}").exists():
        pytest.skip("it was not built")
    science.PROGRAM_JOBS[name](user, prefix / "bin/surefoot")
    page = rendered(prefix / f"share/man/man1/surefoot-{name}.1")
    assert re.search(r"^ +--device DEVICE\s+cpu, gpu", page, re.MULTILINE)


def test_licences_go_with_the_code(prefix):
    folder = prefix / "share/doc/surefoot"
    assert "Apache License" in (folder / "LICENSE").read_text()
    if not os.path.exists("/usr/share/doc/llvm-19-dev/copyright"):
        pytest.skip("this system has no copyright files where Debian keeps them")
    assert "LLVM Exceptions" in (folder / "LICENSE.llvm").read_text()
    assert "Boost Software License" in (folder / "LICENSE.sleef").read_text()
    assert "NCSA" in (folder / "LICENSE.spirv-llvm-translator").read_text()


def test_runtime_and_library_suffice_for_a_linked_program(user, scratch):
    for component in ("Runtime", "Library"):
        run("cmake", "--install", BUILD, "--prefix", scratch / "least", "--component", component)
    support.check_self_contained(scratch / "least")
    assert (scratch / "least/lib/libsurefoot.so.0").exists()
    assert not (scratch / "least/include").exists()
    devices = json.loads(user.run(scratch / "least/bin/surefoot", "devices", "--json").stdout)
    assert [device["id"] for device in devices] == ["cpu"]
