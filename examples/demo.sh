#!/bin/sh
# Usage: demo.sh BUILD
#
# What `./dev demo` shows, with the programs of the build at the absolute path BUILD.
set -eu

say() { printf '\n== %s\n' "$*" >&2; }

say "The devices that work, best first: surefoot devices"
"$1/bin/surefoot" devices
say "A plain OpenCL program: surefoot run -- surefoot-example-saxpy"
"$1/bin/surefoot" run -- "$1/bin/surefoot-example-saxpy"
say "A simulation on a test driver that crashes at launch 137 of each process"
env -u OCL_ICD_FILENAMES OCL_ICD_VENDORS="$1/lib/libsurefoot-test-driver.so" \
  SUREFOOT_TEST_FAULT="crash launch 137" \
  "$1/bin/surefoot" run --device gpu -- "$1/bin/surefoot-example-simulation"
