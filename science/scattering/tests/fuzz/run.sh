#!/usr/bin/env bash
# Fuzzes the parsers under ASan and UBSan. Usage, from the project's root: run.sh BUILD SECONDS
set -euo pipefail
build=$(realpath "$1")
seconds=$2
out=$build/fuzz/scattering
here=science/scattering
mkdir -p "$out"/{data,model}_corpus
PYTHONPATH=tests/fixtures:$here/tests /usr/bin/python3 -B - "$out/data_corpus" <<'SEEDS'
import pathlib, sys, test_sas_formats
for name, (text, _) in test_sas_formats.READABLE.items():
    pathlib.Path(sys.argv[1], name).write_text(text)
SEEDS
cp $here/models/{barbell,onion,hardsphere,parallelepiped}.cl "$out/model_corpus"
printf '%s' '-2.5e-3 * sqrt(radius.2 + pi)^2 / (exp(x) - log(y ** 2))' >"$out/model_corpus/formula"
read -ra libraries < <(pkg-config --cflags --libs hdf5 expat fmt libpng)

# fuzz NAME SOURCE...
fuzz() {
  printf '#include "%s"\n' "$here/tests/fuzz/$1_fuzzer.cpp" "${@:2}" >"$out/$1.cpp"
  clang++-19 -std=c++20 -O1 -gline-tables-only -fsanitize=fuzzer,address,undefined \
    -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS -I. -Isrc -Iinclude -Iscience -I$here/{include,src} \
    "$out/$1.cpp" "$build"/science/common/libsurefoot_science_{hdf5,common}.a \
    "$build/src/support/libsurefoot_support.a" "${libraries[@]}" \
    -L"$build/lib" -Wl,-rpath,"$build/lib" -lsurefoot -o "$out/$1_fuzzer"
  "$out/$1_fuzzer" -max_total_time="$seconds" -timeout=20 -artifact_prefix="$out/" "$out/$1_corpus"
}

fuzz data $here/src/{data,formats/*}.cpp
fuzz model $here/src/{model_file,fitting/formula}.cpp
