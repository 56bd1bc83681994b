#!/usr/bin/env bash
# The steps of `./dev arm`, which runs this under emulate.sh.
set -euo pipefail
cd "$(dirname "$0")/../.."

readonly python=$PWD/build-arm/sysroot/usr/bin/python3
# These run on a kernel. QEMU's user mode can deadlock in the forked child of a program with threads,
# ignores limits on memory, and has a thread of its own.
export KERNEL_TESTS='Processes.*:CompilerLimits.Macros*:CompilerLimits.Data:CompilerLimits.Memory*'
KERNEL_TESTS+=':Contexts.LinkingStartsNothing*'
export SUREFOOT_PROBE_TIMEOUT=600

say() { printf '\n== %s\n' "$*" >&2; }

run_pytest() {
  SUREFOOT_BUILD_DIR=$PWD/build-arm SUREFOOT_TEST_TIMEOUT=7200 "$python" -m pytest -q "$@"
}

# build [TARGET...]
build() {
  say "Building for Arm"
  if [[ ! -e build-arm/binders/done ]]; then
    "$python" -m venv build-arm/binders
    build-arm/binders/bin/pip install -q --disable-pip-version-check --no-compile "$NANOBIND"
    touch build-arm/binders/done
  fi
  cmake --preset arm --log-level=WARNING >/dev/null
  cmake --build build-arm --parallel "$(nproc)" --target "${@:-all}" >&2
}

# One process runs a whole suite, since QEMU translates LLVM anew in each. But the API lists its
# devices once in a process, so each of its tests needs its own.
run_suite() {
  local log=build-arm/tests/$1.log command=("build-arm/tests/$1_test" "--gtest_filter=-$KERNEL_TESTS")
  [[ $1 != api ]] || command=(ctest --test-dir build-arm -L '^api$' -E LinkingStarts --output-on-failure)
  if XDG_CACHE_HOME=$PWD/build-arm/tests/cache "${command[@]}" >"$log" 2>&1; then
    echo "$1: $(grep -a -e '^\[  PASSED' -e 'tests passed' "$log")"
  else
    echo "$1 failed:" && cat "$log" && false
  fi
}

# run_suites [SUITE...]
run_suites() {
  local suites=("$@")
  (($# > 0)) || mapfile -t suites < <(cut -d';' -f1 build-arm/tests/suites.txt)
  build "${suites[@]/%/_test}"
  say "Testing the libraries"
  export -f run_suite
  # shellcheck disable=SC2016
  printf '%s\n' "${suites[@]}" | xargs -P "$(nproc)" -n1 bash -c 'run_suite "$0"'
}

run_faults() {
  build surefoot_product surefoot-test-driver planned_faults
  say "Testing failover, and random faults in 200 sequences"
  run_pytest tests/system/test_failover.py
  SUREFOOT_TEST_SEEDS=${SUREFOOT_TEST_SEEDS:-0,100} \
    run_pytest tests/system/test_random_faults.py -k planned_faults
}

run_system() {
  local programs=(surefoot{,-cpu,-driver,-example-saxpy,-example-simulation})
  build surefoot_product surefoot-test-driver "${programs[@]}" {support,ipc,icd,compiler,api}_test
  say "Booting Linux with pages of 16 KiB, for the demo and the tests of memory and fork"
  tests/arm/boot.sh "grep -m1 'KernelPageSize: *16 kB' /proc/self/smaps
    sh examples/demo.sh '$PWD/build-arm'
    build-arm/tests/support_test --gtest_brief=1
    build-arm/tests/ipc_test --gtest_brief=1
    for suite in icd compiler api; do
      build-arm/tests/\${suite}_test --gtest_brief=1 --gtest_filter='$KERNEL_TESTS'
    done" \
    examples/demo.sh "${programs[@]/#/build-arm/bin/}" build-arm/tests/{support,ipc,icd,compiler,api}_test \
    build-arm/lib/libsurefoot{,-icd,-test-driver}.so*
}

run_package() {
  build surefoot_installed surefoot-example-saxpy
  # ccache serves the wheels' builds only if LLVM has the same relative path there.
  local folder suffix
  suffix=$("$python" -c 'import sysconfig; print(sysconfig.get_config_var("EXT_SUFFIX"))')
  for folder in build-arm{,-science}-wheel; do
    mkdir -p "$folder" && ln -sfn ../build-arm/sysroot "$folder/sysroot"
  done
  CXX=aarch64-linux-gnu-g++ CMAKE_TOOLCHAIN_FILE=$PWD/cmake/Arm.cmake \
    CMAKE_ARGS=-DPython_EXECUTABLE=$PWD/build-arm/binders/bin/python \
    _PYTHON_HOST_PLATFORM=linux-aarch64 SETUPTOOLS_EXT_SUFFIX=$suffix DEB_HOST_ARCH=arm64 \
    DPKG_ADMINDIR=$PWD/build-arm/sysroot/var/lib/dpkg .ci/package.sh build-arm
  say "Using the wheels in Arm's Python, with no driver"
  run_pytest tests/arm/test_wheels.py
}

run_cycles() {
  build sampled_launch
  say "Estimating cycles"
  /usr/bin/python3 tests/arm/cycles.py "$@"
}

step=${1:-all}
shift || true
case $step in
  build) build "$@" ;;
  suites | faults | system | package | cycles) "run_$step" "$@" ;;
  all) for step in suites faults system package cycles; do "run_$step"; done ;;
  *)
    cat <<'END'
Usage: ./dev arm [STEP]

Without a step, it takes them all.

  build [TARGET...]    Cross-build in build-arm
  suites [SUITE...]    The C++ tests, under QEMU
  faults               The failover tests, and 200 sequences of random faults
  system               The demo and the tests of memory and fork, on a kernel with pages of 16 KiB
  package              Make the packages, and use the wheels in Arm's Python
  cycles [KERNEL...]   Estimate the cycles of the benchmark's kernels, as NEON and as scalar code
END
    [[ $step == help ]]
    ;;
esac
