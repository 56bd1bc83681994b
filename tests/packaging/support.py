"""A user who is not root and has no OpenCL driver, and the projects of the guide."""

import os
import pwd
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SUREFOOT_BUILD_DIR", ROOT / "build")).resolve()
VERSION = re.search(r"project\(Surefoot VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
PYTHON = "/usr/bin/python3"
URL_IN_GUIDE = "file:///path/to/surefoot"


def run(*command, check=True, **options):
    """Runs a command as whoever runs the tests."""
    result = subprocess.run(
        [str(word) for word in command], capture_output=True, text=True, check=False, **options
    )
    assert result.returncode == 0 or not check, f"{command}\n{result.stdout}\n{result.stderr}"
    return result


class User:
    """Has a home with a space in its name. Is `nobody` if the tests run as root."""

    def __init__(self, home):
        self.home = home
        nobody = pwd.getpwnam("nobody")
        self.identity = {}
        if os.geteuid() == 0:
            self.identity = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        home.mkdir(mode=0o755, exist_ok=True)
        if self.identity:
            os.chown(home, nobody.pw_uid, nobody.pw_gid)
        self.vendors = home / "no drivers"
        self.vendors.mkdir()
        self.env = {
            "HOME": str(home),
            "PATH": "/bin:/usr/bin",  # So that CMake meets /lib, a link, before /usr/lib.
            "OCL_ICD_VENDORS": str(self.vendors),
            "SUREFOOT_PROBE_TIMEOUT": "200",  # A loaded machine must not pass for a hung driver.
        }

    def run(self, *command, check=True, cwd=None, **env):
        env = {name: str(value) for name, value in {**self.env, **env}.items()}
        return run(*command, check=check, cwd=cwd or self.home, env=env, **self.identity)

    def shell(self, script, **options):
        return self.run("/bin/bash", "-eo", "pipefail", "-c", script, **options)

    def write(self, files):
        """Writes files, given by their names under the home."""
        for name, text in files.items():
            self.run("/bin/mkdir", "-p", (self.home / name).parent)
            (self.home / name).write_text(text)


def blocks(page, language, heading=None):
    """The code blocks of a page of the guide, or of one of its sections."""
    text = (ROOT / "docs" / page).read_text()
    if heading:
        text = text.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    found = re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)
    assert found, f"{page} has no {language} block there"
    return found


def cmake_project():
    files = {"kernels/scale.cl": "c", "main.cpp": "cpp", "CMakeLists.txt": "cmake"}
    return {name: blocks("install.md", kind, "A CMake project")[0] for name, kind in files.items()}


def with_surefoot_from(lines):
    """The guide's CMake project, with other lines in place of find_package."""
    files = cmake_project()
    files["CMakeLists.txt"], count = re.subn(
        r"find_package.*", lambda _: lines, files["CMakeLists.txt"]
    )
    assert count == 1
    return files


def check_cmake_project(user, prefix):
    user.write(cmake_project())
    script = blocks("install.md", "sh", "A CMake project")[0]
    assert user.shell(script, PREFIX=prefix).stdout.splitlines()[-1] == "2 4 6 on cpu"


def check_pkg_config_project(user, prefix):
    user.write({"main.cpp": blocks("install.md", "cpp", "pkg-config")[0]})
    script = blocks("install.md", "sh", "pkg-config")[0]
    assert user.shell(script, PREFIX=prefix).stdout == "42 on cpu\n"


PYOPENCL_KERNEL = """
import numpy as np, pyopencl as cl
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
y = np.float32([1, 4, 9])
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=y)
source = "kernel void f(global float* y) { y[get_global_id(0)] = sqrt(y[get_global_id(0)]); }"
cl.Program(context, source).build().f(queue, y.shape, None, buffer)
cl.enqueue_copy(queue, y, buffer)
print(y.tolist(), "on", context.devices[0].platform.name)
"""
ON_THE_ENGINE = "[1.0, 2.0, 3.0] on Surefoot CPU\n"


def check_command(user, surefoot, python=PYTHON):
    """An unchanged OpenCL program fails for want of a driver, and works under `surefoot run`."""
    assert "PLATFORM_NOT_FOUND" in user.run(python, "-c", PYOPENCL_KERNEL, check=False).stderr
    assert user.run(surefoot, "run", "--", python, "-c", PYOPENCL_KERNEL).stdout == ON_THE_ENGINE


def is_binary(path):
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def binaries(folder):
    found = list(filter(is_binary, folder.rglob("*")))
    assert found
    return found


def dynamic_entries(binary, tag):
    return re.findall(rf"\({tag}\).*\[(.*)\]", run("readelf", "-d", binary).stdout)


def loaded_libraries(binary):
    """Where the dynamic loader finds each library that a binary needs."""
    listing = run("ldd", binary, env={"PATH": "/usr/bin:/bin"}).stdout
    assert "not found" not in listing, f"{binary}\n{listing}"
    return {name: Path(path).resolve() for name, path in re.findall(r"(\S+) => (.*) \(0x", listing)}


def check_self_contained(prefix):
    """Each binary takes Surefoot's libraries and SLEEF from its own install, and needs no LLVM.

    Nor does it load the libraries under the GPL that Debian's libtiff and Ceres do.
    """
    for binary in binaries(prefix):
        for name, path in loaded_libraries(binary).items():
            assert not re.search("LLVM|clang|jbig|cholmod", name), binary
            assert path.is_relative_to(prefix) == bool(re.match("lib(surefoot|sleef)", name)), (
                binary
            )
    assert "libsleef.so.3" in loaded_libraries(prefix / "bin/surefoot-cpu")
