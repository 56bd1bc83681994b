"""Runs the tests whose names match a pattern, after building only what they need.

A C++ test is called SUITE.Fixture.Test, as ctest lists it, and a Python test PATH::function.
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
GTEST = re.compile(r"^(?:TYPED_)?TEST(?:_[FP])?\(\s*(\w+),\s*(\w+)\s*\)", re.MULTILINE)
PYTEST = re.compile(r"^def (test_\w+)", re.MULTILINE)
# These have commands of their own, which first install or make what they test.
APART = (ROOT / "tests/arm", ROOT / "tests/clients", ROOT / "tests/packaging/delivery")


def text_of(file: Path) -> str:
    return file.read_text(encoding="utf-8") if file.exists() else ""


def matching_suites(build: Path, pattern: re.Pattern[str]) -> list[str]:
    """Names are read from the sources, since a suite can list its tests only once it is built."""
    suites = []
    for line in text_of(build / "tests/suites.txt").splitlines():
        suite, folder, *sources = line.split(";")
        texts = (text_of(Path(folder, source)) for source in sources)
        names = [".".join((suite, *test)) for text in texts for test in GTEST.findall(text)]
        if any(map(pattern.search, [*names, f"{suite}.Guide.Line"])):
            suites.append(suite)
    return suites


def matching_python_tests(pattern: re.Pattern[str]) -> dict[Path, list[str]]:
    files = [*ROOT.glob("tests/**/test_*.py"), *ROOT.glob("science/*/tests/**/test_*.py")]
    found = {}
    for file in sorted(files):
        names = (f"{file.relative_to(ROOT)}::{test}" for test in PYTEST.findall(text_of(file)))
        if not any(map(file.is_relative_to, APART)):
            found[file] = [name for name in names if pattern.search(name)]
    return {file: names for file, names in found.items() if names}


def built_programs(build: Path) -> list[str]:
    listing = subprocess.check_output(["ninja", "-C", build, "-t", "targets", "all"], text=True)
    return re.findall(r"^((?:bin|tests|lib)/[^/:]+): C\w*_LINKER", listing, re.MULTILINE)


def targets_for(file: Path, programs: list[str]) -> set[str]:
    """The product, and each program that the file or the modules that it can import name."""
    helpers = [*ROOT.glob("tests/fixtures/*.py"), *file.parent.glob("*.py")]
    text = "".join(text_of(each) for each in helpers if each == file or each.name[:5] != "test_")
    targets = {program for program in programs if Path(program).name in text}
    if file.is_relative_to(ROOT / "tests/packaging"):
        targets.add("surefoot_installed")
    if "science_package" in text_of(file):
        targets.add("surefoot_python")
    return targets | {"surefoot_product"}


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev test", description=__doc__)
    parser.add_argument("pattern", help="a regular expression, such as ^icd or test_failover")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="a configured folder")
    parser.add_argument("--dry-run", action="store_true", help="print the commands instead")
    options = parser.parse_args()
    try:
        pattern = re.compile(options.pattern)
    except re.error as error:
        parser.error(f"{options.pattern!r} is no regular expression: {error}")
    build = options.build.resolve()
    suites = matching_suites(build, pattern)
    files = matching_python_tests(pattern)
    if not suites and not files:
        parser.error(f"no test's name matches {options.pattern!r}")
    programs = built_programs(build)
    targets = {f"{suite}_test" for suite in suites}
    targets = targets.union(*(targets_for(file, programs) for file in files))
    jobs = subprocess.check_output(["nproc"], text=True).strip()
    commands = [["ninja", "-C", str(build), "-j", jobs, *sorted(targets)]]
    if suites:
        ctest = ["ctest", "--test-dir", str(build), "-j", jobs, "--output-on-failure"]
        built = f"^({'|'.join(suites)})$"
        commands.append([*ctest, "--no-tests=error", "-L", built, "-R", options.pattern])
    if files:
        pytest = ["env", f"SUREFOOT_BUILD_DIR={build}", sys.executable, "-m", "pytest", "-q"]
        commands.append([*pytest, *(name for names in files.values() for name in names)])
    for command in commands:
        if options.dry_run:
            print(*command)
        elif status := subprocess.run(command, cwd=ROOT, check=False).returncode:
            return status
    return 0


if __name__ == "__main__":
    sys.exit(main())
