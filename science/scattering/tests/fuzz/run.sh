#!/usr/bin/env bash
# Fuzzes the readers under ASan and UBSan. Usage, from the project's root: run.sh BUILD SECONDS
set -euo pipefail
build=$(realpath "$1")
out=$build/fuzz/scattering
here=science/scattering
mkdir -p "$out/corpus"
PYTHONPATH=tests/fixtures:$here/tests /usr/bin/python3 -B - "$out/corpus" <<'SEEDS'
import pathlib, sys, test_sas_formats
for name, (text, _) in test_sas_formats.READABLE.items():
    pathlib.Path(sys.argv[1], name).write_text(text)
SEEDS
printf '#include "%s"\n' $here/tests/fuzz/data_fuzzer.cpp $here/src/{data,formats/*}.cpp >"$out/all.cpp"
read -ra libraries < <(pkg-config --cflags --libs hdf5 expat fmt libpng)
clang++-19 -std=c++20 -O1 -gline-tables-only -fsanitize=fuzzer,address,undefined \
  -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS -I. -Isrc -Iinclude -Iscience -I$here/{include,src} \
  "$out/all.cpp" "$build"/science/common/libsurefoot_science_{hdf5,common}.a \
  "$build/src/support/libsurefoot_support.a" "${libraries[@]}" \
  -L"$build/lib" -Wl,-rpath,"$build/lib" -lsurefoot -o "$out/fuzzer"
"$out/fuzzer" -max_total_time="$2" -timeout=20 -artifact_prefix="$out/" "$out/corpus"
