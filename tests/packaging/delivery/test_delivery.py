"""Every way to get Surefoot, used outside the checkout with its build tree gone.

SUREFOOT_DIST_DIR names packages to test in place of new ones.
"""

import os
import re
import shutil
import zipfile
from pathlib import Path

import pytest
import support
from support import ON_THE_ENGINE, PYOPENCL_KERNEL, PYTHON, ROOT, URL_IN_GUIDE, VERSION, blocks, run

import science


@pytest.fixture(scope="module")
def repository(scratch):
    """The checkout as it stands, with its uncommitted changes, as the branch main of a new one."""
    folder = scratch / "the repository"
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in names.stdout.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ["git", "-C", folder, "-c", "user.name=tests", "-c", "user.email=tests@localhost"]
    run(*git, "init", "--initial-branch=main")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--message=The checkout under test")
    return folder


@pytest.fixture(scope="module")
def builder(scratch):
    """The environment of full builds. They are the tester's own, so that ccache can serve them."""
    (scratch / "temporary files").mkdir()
    return {
        **os.environ,
        "CCACHE_BASEDIR": str(scratch),
        "TMPDIR": str(scratch / "temporary files"),
    }


@pytest.fixture(scope="module")
def dist(request, scratch, builder):
    if given := os.environ.get("SUREFOOT_DIST_DIR"):
        return Path(shutil.copytree(given, scratch / "the packages"))
    checkout = scratch / "a checkout"
    run("git", "clone", request.getfixturevalue("repository"), checkout)
    run(checkout / "dev", "package", env={"XZ_OPT": "-0", **builder})  # A quick archive.
    packages = (checkout / "build/dist").rename(scratch / "the packages")
    shutil.rmtree(checkout)
    return packages


def only(folder, pattern):
    (path,) = folder.glob(pattern)
    return path


def check_science(new_user, prefix):
    assert science.libraries_in(prefix) == sorted(science.LIBRARY_JOBS)
    science.check_libraries(new_user(), prefix)
    for check in science.PROGRAM_JOBS.values():
        check(new_user(), prefix / "bin/surefoot")


def test_archive_after_being_moved(new_user, user, dist):
    user.run("tar", "-xf", only(dist, "*.tar.xz"))
    prefix = (user.home / f"surefoot-{VERSION}-linux-{os.uname().machine}").rename(
        user.home / "moved here"
    )
    support.check_self_contained(prefix)
    support.check_cmake_project(new_user(), prefix)
    support.check_pkg_config_project(new_user(), prefix)
    support.check_command(new_user(), prefix / "bin/surefoot")
    check_science(new_user, prefix)


def as_root(*command):
    return run(*([] if os.geteuid() == 0 else ["sudo"]), *command)


def field(deb, name):
    return run("dpkg-deb", "--field", deb, name).stdout.strip()


def files_of(package):
    return [Path(line) for line in run("dpkg-query", "--listfiles", package).stdout.splitlines()]


def owner(library):
    """The package of a library, which dpkg may know under /lib or under /usr/lib."""
    found = run("dpkg-query", "--search", library, str(library).removeprefix("/usr"), check=False)
    return found.stdout.split(":")[0]


def names_in(relation):
    """The packages of "a (>= 1) | b", or of a list with commas."""
    return {term.split()[0].split(":")[0] for term in re.split("[|,]", relation) if term.strip()}


def check_depends(deb):
    """Depends asks for each library that is linked, and for nothing else.

    Where several packages provide a library, it names a choice of them or a virtual package, and
    this machine may have any.
    """
    package = field(deb, "Package")
    owners = {
        owner(path)
        for binary in filter(support.is_binary, files_of(package))
        for name, path in support.loaded_libraries(binary).items()
        if name in support.dynamic_entries(binary, "NEEDED")
    }
    provides = ["dpkg-query", "--show", "--showformat=${Provides}"]
    present = [{name} | names_in(run(*provides, name).stdout) for name in owners - {package}]
    asked = [names_in(term) for term in field(deb, "Depends").split(",")]
    assert not [names for names in present if not any(names & choice for choice in asked)]
    assert not [choice for choice in asked if not any(names & choice for names in present)]


def test_deb_files(new_user, user, dist):
    debs = sorted(dist.glob("*.deb"))
    packages = [field(deb, "Package") for deb in debs]
    assert sorted(packages) == ["surefoot", "surefoot-science"]
    assert not Path("/usr/bin/surefoot").exists(), "this test would replace an installed Surefoot"
    apt = ["apt-get", "-o", "DPkg::Lock::Timeout=600", "--yes", "--no-install-recommends"]
    for deb in debs:
        for entry in run("dpkg-deb", "--contents", deb).stdout.splitlines():
            assert entry.split()[5].startswith("./usr/") and not entry.endswith(".icd"), entry
    drivers = run("clinfo", "--list").stdout
    as_root(*apt, "install", *debs)
    try:
        files = [file for package in packages for file in files_of(package)]
        assert run("clinfo", "--list").stdout == drivers
        for file in filter(lambda file: not file.is_symlink(), files):
            assert (file.stat().st_uid, file.stat().st_mode & 0o026) == (0, 0o004), file
        for deb, package in zip(debs, packages, strict=True):
            check_depends(deb)
            assert Path(f"/usr/share/doc/{package}/copyright") in files
        assert Path("/usr/share/man/man1/surefoot.1.gz") in files

        support.check_cmake_project(new_user(), "")
        support.check_pkg_config_project(new_user(), "")
        support.check_command(user, "surefoot")
        check_science(new_user, Path("/usr"))
    finally:
        as_root(*apt, "purge", *packages)
    assert not [file for file in files if "surefoot" in str(file).lower() and file.exists()]


def pip_environment():
    """How the tester's pip reaches its index."""
    wanted = re.compile("PIP_(?!CACHE)|SSL_|.*_proxy", re.IGNORECASE)
    return {name: value for name, value in os.environ.items() if wanted.match(name)}


def check_python_environment(user, venv):
    """Nothing but the environment's own programs is on the PATH."""
    user.env["PATH"] = str(venv / "bin")
    python = venv / "bin/python"
    activated = "import surefoot; surefoot.activate()\n" + PYOPENCL_KERNEL
    trace = ["/usr/bin/strace", "-f", "-o", "opened", "-e", "trace=openat,execve"]
    assert user.run(*trace, python, "-c", activated).stdout == ON_THE_ENGINE
    opened = (user.home / "opened").read_text()
    assert f'execve("{venv}/lib/' in opened
    assert not re.findall(r'"/(?:usr|lib).*(?:llvm|clang|gcc/|sleef).*', opened, re.IGNORECASE)

    support.check_command(user, "surefoot", python)
    for snippet in blocks("python.md", "python"):
        user.run(python, "-c", snippet)
    package = only(venv, "lib/*/site-packages/surefoot")
    support.check_self_contained(package)
    science.check_python_package(user, python, package)


def test_wheels_in_a_clean_environment(user, dist):
    wheel = only(dist, f"surefoot-{VERSION}-py3-none-manylinux_*_{os.uname().machine}.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert "surefoot/py.typed" in names
    for licence in ("LICENSE", "LICENSE.llvm", "LICENSE.sleef"):
        assert f"surefoot-{VERSION}.dist-info/licenses/{licence}" in names
    assert {name.split("/")[0] for name in names} == {"surefoot", f"surefoot-{VERSION}.dist-info"}

    more = only(dist, f"surefoot_science-{VERSION}-cp3*-manylinux_*_{os.uname().machine}.whl")
    its_names = zipfile.ZipFile(more).namelist()
    assert "surefoot/_science/_native/tensor.pyi" in its_names
    for licence in ("LICENSE", "LICENSE.hdf5", "LICENSE.tiff", "LICENSE.nanobind"):
        assert f"surefoot_science-{VERSION}.dist-info/licenses/{licence}" in its_names
    assert all(name.endswith("/") for name in set(names) & set(its_names))

    venv = user.home / "an environment"
    user.run(PYTHON, "-m", "venv", venv)
    wanted = [wheel, f"{more}[plot]", "pyopencl"]
    user.run(venv / "bin/pip", "install", "--no-compile", *wanted, **pip_environment())
    check_python_environment(user, venv)


def test_pip_install_from_git(user, scratch, repository, builder):
    venv = scratch / "environment from git"
    run(PYTHON, "-m", "venv", venv)
    url = f"git+{repository.as_uri()}"
    # As in ./dev package, these only let ccache supply the objects. It needs the build's folder
    # at the top of the checkout, and pip would put both wheels' at different depths.
    cached = {"CXX": "c++", "CMAKE_ARGS": "-DSUREFOOT_WERROR=ON", **builder}
    for folder, wanted in (
        ("build-wheel", [url, "pyopencl"]),
        ("../build-wheel", [f"{url}#subdirectory=science", "matplotlib"]),
    ):
        install = [venv / "bin/pip", "install", "--no-compile", *wanted]
        run(*install, env={**cached, "SKBUILD_BUILD_DIR": folder})
    assert not list(Path(builder["TMPDIR"]).glob("pip-*"))
    check_python_environment(user, venv)


def test_fetch_content_with_makefiles_and_no_build_type(user, scratch, repository, builder):
    fetch, install = blocks("install.md", "cmake", "FetchContent")
    files = support.with_surefoot_from(fetch.replace(URL_IN_GUIDE, repository.as_uri()))
    files["CMakeLists.txt"] += install
    project = scratch / "a project"
    for name, text in files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    build = project / "build"
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", len(os.sched_getaffinity(0)))
    run("cmake", "-GUnix Makefiles", "-S", project, "-B", build, env=builder)
    run("cmake", "--build", build, "--parallel", jobs, env=builder)
    assert user.run(build / "app").stdout == "2 4 6 on cpu\n"

    run("cmake", "--install", build, "--prefix", scratch / "app installed")
    shutil.rmtree(project)
    prefix = (scratch / "app installed").rename(scratch / "app moved")
    assert user.run(prefix / "bin/app").stdout == "2 4 6 on cpu\n"
    support.check_self_contained(prefix)
    assert not (prefix / "include").exists()
