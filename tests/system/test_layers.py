"""The rules of the tree's layout: which layer includes which, and where system calls are."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LAYERS = re.search(r"foreach\(layer ([^)]*)\)", (ROOT / "CMakeLists.txt").read_text())[1].split()
ENGINE_INFO = "backends/cpu/info/"
# These run in workers. The rest is loaded into the user's program, and may use none of them.
WORKER_LAYERS = {"compiler", "backends/cpu", "backends/opencl"}
SUPPORT_FOR_PLATFORM = {f"support/{name}.hpp" for name in ("clock", "error", "log", "text")}

SYSTEM_HEADER = re.compile(
    r"(sys|linux|asm|bits|net|netinet|arpa)/.*|c(signal|setjmp)|(\w*intrin|arm_\w+|cpuid|dirent"
    r"|dlfcn|elf|execinfo|fcntl|ftw|glob|grp|link|malloc|netdb|poll|pthread|pwd|sched|semaphore"
    r"|setjmp|signal|spawn|syscall|termios|ucontext|unistd|windows)\.h"
)
# Those that the standard headers declare as well, and so need no include of their own.
SYSTEM_CALL = re.compile(
    r"(?<![\w.>:])(::|std::)?(pthread_\w+|sched_\w+|posix_\w+|clock_gettime|nanosleep|syscall"
    r"|getpid|gete?uid|isatty|sysconf|usleep|setenv|unsetenv|putenv|mk[od]?s?temps?|realpath"
    r"|popen|fileno|fdopen|mmap|munmap|madvise|ftruncate|fsync|dup2|execvp?e?|_exit)\("
)
INTRINSIC = re.compile(
    r"\b(_mm\d*_\w+|__m(128|256|512)\w*|__builtin_(ia32|cpu|arm|aarch64)_\w+|__rdtsc)\b"
    r"|\b(asm|__asm__)\s+(volatile|__volatile__)"
)
COMMENT_OR_STRING = re.compile(
    r'R"(\w*)\(.*?\)\1"|//[^\n]*|/\*.*?\*/|"(\\.|[^"\\\n])*"|\'(\\.|[^\'\\\n])\'', re.DOTALL
)
INCLUDE = re.compile(r'^\s*#\s*include\s*([<"])([^>"]+)', re.MULTILINE)


def layer_of(path):
    """Of a path under src/. None if it is in no layer."""
    return next((layer for layer in ["platform", *LAYERS] if path.startswith(layer + "/")), None)


def may_include(user, header):
    """`user` is a path from the root, and `header` one from src/."""
    target = layer_of(header)
    if user.startswith("science/"):
        return target in ("support", "platform")
    layer = layer_of(user.removeprefix("src/"))
    if layer is None:
        return False
    if layer == "platform":
        return target == "platform" or header in SUPPORT_FOR_PLATFORM
    if target == "platform":
        return True
    if user.startswith(f"src/{ENGINE_INFO}") and target in WORKER_LAYERS:
        return header.startswith(ENGINE_INFO)
    if header.startswith(ENGINE_INFO):
        return LAYERS.index(layer) >= LAYERS.index("compiler")
    if target in WORKER_LAYERS and layer != target:
        return (layer, target) == ("backends/cpu", "compiler")
    return LAYERS.index(target) <= LAYERS.index(layer)


def violations(path, text):
    is_platform = path.startswith("src/platform/")
    for bracket, header in INCLUDE.findall(text):
        if header.startswith(("llvm/", "llvm-c/", "clang/")):
            allowed = path.startswith("src/compiler/")
        elif header.startswith("surefoot/"):
            allowed = path.startswith(("include/", "science/", "src/api/"))
        elif bracket == "<":
            allowed = is_platform or not SYSTEM_HEADER.fullmatch(header)
        else:
            allowed = layer_of(header) is None or may_include(path, header)
        if not allowed:
            yield f"{path} includes {header}"
    if not is_platform:
        code = COMMENT_OR_STRING.sub("", text)
        for pattern in (SYSTEM_CALL, INTRINSIC):
            yield from (f"{path} uses {found[0]}" for found in pattern.finditer(code))


@pytest.mark.parametrize("folder", ["include", "src", "science"])
def test_sources_keep_to_their_layers(folder):
    files = [
        file.relative_to(ROOT)
        for file in sorted((ROOT / folder).rglob("*.[ch]pp"))
        if not {"tests", "bench"} & set(file.relative_to(ROOT).parts)
    ]
    assert files
    assert [v for file in files for v in violations(str(file), (ROOT / file).read_text())] == []


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("src/hal/a.cpp", '#include "runtime/context.hpp"'),
        ("src/platform/a.cpp", '#include "support/settings.hpp"'),
        ("src/devices/a.cpp", '#include "backends/cpu/engine.hpp"'),
        ("src/verify/a.cpp", '#include "compiler/compiler.hpp"'),
        ("src/backends/opencl/a.cpp", '#include "compiler/compiler.hpp"'),
        ("src/backends/cpu/info/a.cpp", '#include "compiler/compiler.hpp"'),
        ("src/backends/cpu/a.cpp", "#include <llvm/IR/Module.h>"),
        ("src/icd/a.cpp", '#include "surefoot/context.hpp"'),
        ("include/surefoot/a.hpp", '#include "support/error.hpp"'),
        ("science/photon/src/a.cpp", '#include "runtime/context.hpp"'),
        ("science/photon/src/a.cpp", "#include <sys/stat.h>"),
        ("src/cli/a.cpp", "#include <csignal>"),
        ("src/cli/a.cpp", 'setenv("A", "1", 1);'),
        ("src/ipc/a.cpp", "__builtin_ia32_pause();"),
    ],
)
def test_each_rule_is_enforced(path, line):
    assert len(list(violations(path, line))) == 1
