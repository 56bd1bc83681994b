#!/usr/bin/env bash
# Usage: package.sh BUILD
#
# Puts the .deb files, the archive and the wheels of a finished build in BUILD/dist.
set -euo pipefail
build=$1 python=/usr/bin/python3

say() { printf '\n== %s\n' "$*" >&2; }

tools=$PWD/$build/packagers
[[ -x $tools/bin/pip ]] || "$python" -m venv "$tools"
env -u _PYTHON_HOST_PLATFORM \
  "$tools/bin/pip" install -q --disable-pip-version-check auditwheel==6.8.2 patchelf==0.19.3.0
umask 022
rm -rf "$build/dist" "$build/wheel"
say "Making the .deb files"
cpack --config "$build/CPackConfig.cmake" >&2
rm -rf "$build/dist/_CPack_Packages"
say "Making the archive"
version=$("$build/bin/surefoot" --version)
name=${version/ /-}-$("$python" -c 'import sysconfig; print(sysconfig.get_platform())')
cmake --install "$build" --strip --prefix "$PWD/$build/dist/$name" >/dev/null
XZ_OPT=${XZ_OPT:--T0} tar -C "$build/dist" --owner=0 --group=0 --sort=name --remove-files \
  -cJf "$build/dist/$name.tar.xz" "$name"
say "Making the wheels"
# The release preset's compiler, flags and depth of folder let ccache supply every object.
pip_wheel=("$tools/bin/pip" wheel -q --disable-pip-version-check --no-deps -w "$build/wheel")
export CXX=${CXX:-c++} CMAKE_ARGS="-DSUREFOOT_WERROR=ON ${CMAKE_ARGS:-}"
SKBUILD_BUILD_DIR=$build-wheel "${pip_wheel[@]}" .
SKBUILD_BUILD_DIR=$PWD/$build-science-wheel "${pip_wheel[@]}" ./science
# This checks what the programs need of a system, and gives each wheel the tag that says so.
PATH=$tools/bin:$PATH auditwheel repair --wheel-dir "$build/dist" "$build/wheel"/*.whl
rm -rf "$build/wheel"
ls -sh1 "$build/dist"/*
