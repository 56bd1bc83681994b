"""Surefoot inside another project's build. These only configure; delivery/ builds it too."""

import json
import os
import shlex

import pytest
import support
from support import ROOT, run

INSIDE = f'add_subdirectory("{ROOT}" surefoot)'
FUSSY_PARENT = """
set(CMAKE_CXX_FLAGS "-Werror -ffast-math -fsanitize=address -DFROM_THE_TOOLCHAIN")
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY_DEBUG ${CMAKE_BINARY_DIR}/mine)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/mine)
set(CMAKE_DEBUG_POSTFIX _d)
add_compile_options(-Weffc++)
"""
WHERE = """
file(GENERATE OUTPUT where-$<CONFIG> CONTENT
     "$<TARGET_FILE:app>;$<TARGET_FILE:surefoot-cpu>;$<TARGET_FILE:surefoot-icd>")
"""


def configure(folder, lines, *options, check=True):
    for name, text in support.with_surefoot_from(lines).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text + (WHERE if name == "CMakeLists.txt" else ""))
    return run("cmake", "-S", folder, "-B", folder / "build", *options, check=check)


def flags_of(folder, part):
    entries = json.loads((folder / "build/compile_commands.json").read_text())
    words = shlex.split(next(entry["command"] for entry in entries if part in entry["file"]))
    return words[1 : words.index("-o")]


def test_nothing_leaks_into_the_parent(tmp_path):
    configure(tmp_path, INSIDE, "-GUnix Makefiles")
    build = tmp_path / "build"
    assert not {"bin", "lib", "compile_commands.json", "CPackConfig.cmake"} & set(os.listdir(build))
    assert "CMAKE_BUILD_TYPE:STRING=\n" in (build / "CMakeCache.txt").read_text()
    assert not {"tests", "examples", "bench", "science"} & set(os.listdir(build / "surefoot"))
    assert (build / "where-").read_text().split(";")[0] == str(build / "app")

    run("cmake", build, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
    assert flags_of(tmp_path, f"{tmp_path}/main.cpp") == [
        f"-I{build}/app.kernels",
        f"-I{ROOT}/include",
        "-std=gnu++20",
    ]
    assert {"-O2", "-DNDEBUG"} <= set(flags_of(tmp_path, "src/ipc"))


@pytest.mark.parametrize(("generator", "folder"), [("Ninja", ""), ("Ninja Multi-Config", "Debug")])
def test_the_parents_settings_do_not_break_surefoot(tmp_path, generator, folder):
    options = ["-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    configure(tmp_path, FUSSY_PARENT + INSIDE, f"-G{generator}", *options)
    own = tmp_path / "build/surefoot" / folder
    assert (tmp_path / "build/where-Debug").read_text().split(";") == [
        str(tmp_path / "build/mine/app"),
        str(own / "bin/surefoot-cpu"),
        str(own / "lib/libsurefoot-icd.so"),
    ]
    flags = flags_of(tmp_path, "src/ipc")
    assert {"-O2", "-DFROM_THE_TOOLCHAIN"} <= set(flags)
    assert not [flag for flag in flags if flag.startswith(("-Werror", "-Weffc++", "-flto"))]
    assert flags.index("-fno-fast-math") > flags.index("-ffast-math")
    assert flags.index("-fno-sanitize=all") > flags.index("-fsanitize=address")
    assert {"-Werror", "-Weffc++", "-g"} <= set(flags_of(tmp_path, f"{tmp_path}/main.cpp"))


def test_a_missing_or_wrong_llvm_is_named(tmp_path):
    result = configure(tmp_path, INSIDE, f"-DSUREFOOT_LLVM_ROOT={tmp_path}/llvm", check=False)
    assert result.stderr.count("CMake Error") == 1
    assert "LLVM 19's static libraries" in result.stderr
    assert "apt install llvm-19-dev libclang-19-dev clang-19\n" in result.stderr

    header = tmp_path / "llvm/include/llvm/Config/llvm-config.h"
    header.parent.mkdir(parents=True)
    header.write_text("#define LLVM_VERSION_MAJOR 14\n")
    result = run("cmake", tmp_path / "build", check=False)
    assert "holds LLVM 14" in " ".join(result.stderr.split())
