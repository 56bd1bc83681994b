"""`surefoot check` finds what one vendor lets through and another refuses."""

import os

import pytest

GUARDED = """#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double real;
#else
typedef float real;
#endif
kernel void scale(global real* a) { a[0] *= 0.5; }
"""


def check(machine, source, *flags, name="k.cl"):
    path = machine.root / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(source.encode())
    return machine.cli("check", name, *flags)


def outcomes(result):
    """Whether each trial passed, by its title up to any id."""
    lines = [line for line in result.stdout.splitlines() if line.startswith(("ok  ", "FAILED  "))]
    return {line[8:].split(" (")[0]: line.startswith("ok") for line in lines}


@pytest.mark.parametrize("saved", [GUARDED, "\ufeff" + GUARDED.replace("\n", "\r\n")])
def test_a_portable_file_passes_on_every_device(machine, saved):
    machine.add_driver("card")
    machine.add_driver("lesser", "type cpu", "lacks cl_khr_fp64")
    result = check(machine, saved)
    assert (result.returncode, result.stderr) == (0, "")
    assert {"strict OpenCL C 1.2", "card", "lesser", "Surefoot CPU"} <= set(outcomes(result))
    assert result.stdout.endswith("k.cl is portable\n")


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (
            "float first(float* p) { return *p; }\nkernel void k(global float* a) { *a = first(a); }",
            "address space",
        ),
        ("kernel void k(global float* a) {\n  double x = *a; *a = x; }", "cl_khr_fp64"),
        (
            "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\nkernel void k(global double* a) {}",
            "cl_khr_fp64",
        ),
        ("kernel void k(global long* a) {\n  atom_add(a, 1L); }", "atom_add"),
        ("kernel void k(global int* a) {\n  int address = a; }", "pointer to integer"),
        (
            "\nkernel void k(write_only image2d_t a) { write_imagef(a, (int2)0, (float4)0); }",
            "image2d_t",
        ),
    ],
)
def test_what_the_engine_lets_through_is_still_not_portable(machine, source, words):
    result = check(machine, source)
    assert result.returncode == 1
    assert outcomes(result)["Surefoot CPU"]
    error = next(line for line in result.stdout.splitlines() if "error:" in line)
    assert error.startswith("k.cl:2:") and words in error


def test_an_error_directive_is_a_guard_but_a_device_without_doubles_still_fails(machine):
    source = "#ifndef cl_khr_fp64\n#error doubles\n#endif\nkernel void k(global double* a) {}\n"
    assert check(machine, source).returncode == 0
    machine.add_driver("lesser", "lacks cl_khr_fp64")
    result = check(machine, source)
    assert (result.returncode, outcomes(result)["lesser"]) == (1, False)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (
            "\nkernel void k(global int* a) { local int t[N]; t[*a] = 1; barrier(1); *a = t[0]; }",
            "k.cl:2: error: the kernel k needs 4100 bytes of local memory, and this device has 4096",
        ),
        (
            "constant int t[N] = {1, 2};\nkernel void k(global int* a) { *a = t[*a]; }",
            "k.cl: error: the program needs 4100 bytes of constant memory, and this device has 4096",
        ),
    ],
)
def test_too_much_memory_for_a_device_that_is_present(machine, source, message):
    machine.add_driver("small", "local-memory 4096", "constant-memory 4096")
    machine.add_driver("large")
    assert check(machine, source, "-DN=1024").returncode == 0
    result = check(machine, source, "-D", "N=1025")
    assert (result.returncode, message in result.stdout) == (1, True), result.stdout
    assert [name for name, passed in outcomes(result).items() if not passed] == ["small"]
    assert check(machine, source, "-DN=1025", "--device", "large").returncode == 0


def test_errors_name_the_file_and_line_through_headers_and_definitions(machine):
    (machine.root / "my headers").mkdir()
    (machine.root / "my headers/far.h").write_text("\n\nint far(void) { return lost; }\n")
    (machine.root / "src").mkdir()
    (machine.root / "src/near.h").write_text("#include <far.h>\n")
    source = '#include "near.h"\nkernel void k(global int* a) { *a = SUM; }\nint x = gone;\n'
    machine.add_pocl()
    machine.add_driver("card", "ignores-line", "wrong doubles")
    result = check(machine, source, "-I", "my headers", "-DSUM=1 + 2", name="src/a b.cl")
    assert result.returncode == 1
    assert not any(outcomes(result).values())
    for log in result.stdout.split("FAILED")[1:]:
        assert ("far.h:3:" in log and "src/a b.cl:3:" in log) or "the same log" in log
        assert "SUM" not in log and "program.cl" not in log


@pytest.mark.parametrize(
    ("plan", "words"),
    [
        ("reject typedef double", "will not build"),
        ("crash build", "SIGSEGV"),
        ("hang build", "error: "),
    ],
)
def test_a_compiler_that_refuses_crashes_or_hangs_fails_only_its_own_device(machine, plan, words):
    machine.add_driver("card", plan)
    result = check(machine, GUARDED, *(["--patience=0.3"] if "hang" in plan else []))
    assert (result.returncode, words in result.stdout) == (1, True)
    assert [name for name, passed in outcomes(result).items() if not passed] == ["card"]


def test_unreadable_input_is_named_before_any_driver_is_loaded(machine):
    machine.add_driver("card")
    os.mkfifo(machine.root / "pipe.cl")
    (machine.root / "empty.cl").write_text("\n")
    (machine.root / "wide.cl").write_text(GUARDED, encoding="utf-16")
    (machine.root / "k.cl").write_text(GUARDED)
    with open(machine.root / "huge.cl", "wb") as huge:
        huge.truncate(1 << 30)
    for *arguments, words in (
        ("gone.cl", "gone.cl: No such file"),
        ("pipe.cl", "pipe.cl is not a regular file"),
        ("empty.cl", "empty.cl is empty"),
        ("wide.cl", "wide.cl is not UTF-8"),
        ("huge.cl", "huge.cl is larger than"),
        ("k.cl", "-I", "nowhere", "nowhere"),
        ("k.cl", "-D", "=1", "-D takes"),
        ("FILE is required",),
    ):
        result = machine.cli("check", *arguments)
        assert (result.returncode, result.stdout, words in result.stderr) == (2, "", True), words
    assert machine.loads("card") == []


def test_a_log_stays_text(machine):
    result = check(machine, "#error \x1b[2J\n")
    assert result.returncode == 1
    assert "\x1b" not in result.stdout
