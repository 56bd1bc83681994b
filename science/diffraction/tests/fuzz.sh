#!/usr/bin/env bash
# Fuzzes the readers under ASan and UBSan. Usage, from the project's root: fuzz.sh BUILD SECONDS
set -euo pipefail
build=$(realpath "$1")
out=$build/fuzz
mkdir -p "$out/readers-corpus"
printf '#include "%s"\n' science/diffraction/tests/reader_fuzzer.cpp \
  science/diffraction/src/{frame,poni,detectors,detector_config,detector_models,pixel_grid,spline}.cpp \
  science/diffraction/src/formats/{frame_file,stored,npy_frames,edf,cbf,tiff,fit2d_mask,unpack,bitshuffle,hdf5*}.cpp >"$out/readers.cpp"
printf '#include "%s"\n' support/error.hpp science/common/{files,npy,numbers,suggest,text,hdf5/hdf5}.cpp >"$out/common.cpp"
read -ra libraries < <(pkg-config --cflags --libs hdf5 libtiff-4 libmd liblz4 libzstd zlib)
clang++-19 -std=c++20 -O1 -gline-tables-only -fsanitize=fuzzer,address,undefined \
  -fno-sanitize-recover=all -I. -Isrc -Iinclude -Iscience -Iscience/diffraction/include "$out/readers.cpp" \
  "$out/common.cpp" "$build/src/support/libsurefoot_support.a" "${libraries[@]}" -lbz2 \
  -L"$build/lib" -Wl,-rpath,"$build/lib" -lsurefoot -o "$out/readers"
"$out/readers" -max_total_time="$2" -timeout=20 -malloc_limit_mb=4096 -artifact_prefix="$out/" \
  "$out/readers-corpus" science/diffraction/tests/data/samples
